# dclint disable service-keys-order top-level-properties-order
# SPLITQL_PASSWORD=$(openssl rand -hex 16) docker compose up; see docs/cluster.md.
name: splitql

# One secret serves as every password and token of this demonstration.
x-secrets: &secrets
  AWS_ACCESS_KEY_ID: splitql
  AWS_EC2_METADATA_DISABLED: 'true'
  AWS_SECRET_ACCESS_KEY: ${SPLITQL_PASSWORD:?set it to at least 16 letters and digits}
  SPLITQL_PASSWORD: ${SPLITQL_PASSWORD}
  SPLITQL_WORKER_TOKEN: ${SPLITQL_PASSWORD}

x-proxy: &proxy
  build:
    context: ..
    dockerfile: compose/Dockerfile
    target: proxy
  volumes:
    - ./config:/etc/splitql:ro
    - lake:/lake:ro
  environment: *secrets
  networks: [default, storage]

x-ray: &ray
  build:
    context: ..
    dockerfile: compose/Dockerfile
    target: ray
  volumes:
    - ./config:/etc/splitql:ro
    - ./ray/serve.yaml:/opt/splitql/serve.yaml:ro
  environment: *secrets
  networks: [storage]
  profiles: [ray]
  shm_size: 1gb

services:
  lake:
    <<: *proxy
    volumes:
      - lake:/lake
    command: [demo, --write, /lake/demo]

  metabase:
    image: metabase/metabase:v0.56.x
    depends_on: [proxy]
    environment:
      MB_ANON_TRACKING_ENABLED: 'false'
      MB_CHECK_FOR_UPDATES: 'false'
    ports:
      - '127.0.0.1:3000:3000'

  postgres:
    image: postgres:17.6
    environment:
      POSTGRES_PASSWORD: ${SPLITQL_PASSWORD}
      POSTGRES_USER: demo
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, demo]
      interval: 2s
      retries: 30
    profiles: [upstream]

  proxy:
    <<: *proxy
    depends_on:
      lake:
        condition: service_completed_successfully
    ports:
      - '127.0.0.1:5433:5433'
    command: [serve, --config, /etc/splitql/lake.toml]

  proxy-ray:
    <<: *proxy
    depends_on:
      s3-upload:
        condition: service_completed_successfully
    ports:
      - '127.0.0.1:5437:5433'
    command: [serve, --config, /etc/splitql/ray.toml]
    profiles: [ray]

  proxy-s3:
    <<: *proxy
    depends_on:
      s3-upload:
        condition: service_completed_successfully
    ports:
      - '127.0.0.1:5436:5433'
    command: [serve, --config, /etc/splitql/s3.toml]
    profiles: [s3]

  proxy-upstream:
    <<: *proxy
    depends_on:
      lake:
        condition: service_completed_successfully
      postgres:
        condition: service_healthy
    ports:
      - '127.0.0.1:5435:5433'
    command: [serve, --config, /etc/splitql/upstream.toml]
    profiles: [upstream]

  ray-head:
    <<: *ray
    command:
      - sh
      - -c
      - ray start --head --num-cpus=0 --include-dashboard=false --node-ip-address=$$(hostname -i) && serve run /opt/splitql/serve.yaml

  ray-node:
    <<: *ray
    depends_on: [ray-head]
    command:
      - sh
      - -c
      - ray start --address=ray-head:6379 --num-cpus=1 --node-ip-address=$$(hostname -i) --block
    restart: on-failure
    scale: 2

  s3:
    image: minio/minio:RELEASE.2025-01-20T14-49-07Z
    environment:
      MINIO_BROWSER: 'off'
      MINIO_CALLHOME_ENABLE: 'off'
      MINIO_ROOT_PASSWORD: ${SPLITQL_PASSWORD}
      MINIO_ROOT_USER: splitql
      MINIO_UPDATE: 'off'
    networks: [storage]
    command: [server, /data]
    healthcheck:
      test: [CMD, mc, ready, local]
      interval: 2s
      retries: 30
    profiles: [s3, ray]

  s3-upload:
    image: minio/minio:RELEASE.2025-01-20T14-49-07Z
    depends_on:
      lake:
        condition: service_completed_successfully
      s3:
        condition: service_healthy
    volumes:
      - lake:/lake:ro
    environment:
      MC_HOST_s3: http://splitql:${SPLITQL_PASSWORD}@s3:9000
    networks: [storage]
    entrypoint: [sh, -c, mc mb --ignore-existing s3/lake && mc mirror --overwrite /lake/demo s3/lake/demo]
    profiles: [s3, ray]

networks:
  # Ray and the S3 server have no route out.
  storage:
    internal: true

volumes:
  lake:
