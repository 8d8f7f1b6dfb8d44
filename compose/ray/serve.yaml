# serve run serve.yaml
proxy_location: HeadOnly
http_options:
  host: 0.0.0.0
  port: 8000
applications:
  - name: splitql
    import_path: splitql_serve:build
    args:
      config: /etc/splitql/ray.toml
      cpus: 1
      min_replicas: 2
      max_replicas: 8
