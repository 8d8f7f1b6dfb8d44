# Build from the repository's top: docker build -f compose/Dockerfile .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags=-s -o /splitql-proxy ./cmd/splitql-proxy

# A Ray node that can host workers. Ray is told not to report usage or ask cloud metadata services.
FROM rayproject/ray:2.54.0-py311 AS ray
COPY --from=build /splitql-proxy /usr/local/bin/splitql-proxy
COPY compose/ray/ray_bootstrap_config.yaml /home/ray/
COPY compose/ray/splitql_serve.py /opt/splitql/
ENV PYTHONPATH=/opt/splitql \
    RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL=http://127.0.0.1:9 \
    RAY_SERVE_PROXY_PREFER_LOCAL_NODE_ROUTING=0

# The proxy, a bare worker, or with the command "worker" a Lambda function.
FROM debian:bookworm-slim AS proxy
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /splitql-proxy /usr/local/bin/splitql-proxy
RUN useradd --uid 1000 --create-home splitql && install -d -o splitql /lake
USER 1000
EXPOSE 5433
ENTRYPOINT ["splitql-proxy"]
CMD ["serve", "--config", "/etc/splitql/splitql.toml"]
