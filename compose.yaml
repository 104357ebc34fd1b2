# Needs Compose 2.30 or later. See docs/deployment.md.
name: confluence-mcp

x-container: &container
  build:
    context: .
    args:
      PYTHON_IMAGE: ${BUILD_PYTHON_IMAGE:-python:3.13}
      PIP_INDEX_URL: ${BUILD_INDEX_URL:-}
      EXTRA: ${BUILD_EXTRA:-}
  # Unparsed, so that `$` and `#` in a password mean the same here as in a local run.
  env_file:
    - path: .env
      format: raw
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  restart: unless-stopped
  # Calls in flight get 25 s to finish.
  stop_grace_period: 35s

x-environment: &environment
  ENV_IS_UNPARSED: "1"
  CONTAINER_PUBLISHED_ON: &address ${PUBLISH_ADDRESS:-127.0.0.1}
  # The ports in .env are the host's. Inside the containers they are fixed.
  MCP_HOST: 0.0.0.0
  MCP_PORT: "8003"
  GRPC_HOST: 0.0.0.0
  GRPC_PORT: "50051"

x-healthcheck: &healthcheck
  interval: 5s
  timeout: 4s
  start_period: 2m

services:
  search-service:
    <<: *container
    command: [python, -m, search_service]
    environment:
      <<: *environment
      # The gateway's secrets are withheld.
      MCP_AUTH_TOKEN: ""
      OAUTH_CLIENT_SECRET: ""
      OAUTH_ENCRYPTION_KEY: ""
    ports:
      - host_ip: *address
        published: ${GRPC_PUBLISHED_PORTS:-${GRPC_PORT:-50051}}
        target: 50051
    healthcheck:
      <<: *healthcheck
      # The port opens only once the service is ready, and this works with or without TLS.
      test: [CMD, python, -c, "import socket; socket.create_connection(('127.0.0.1', 50051))"]

  gateway:
    <<: *container
    command: [confluence-mcp, gateway]
    environment:
      <<: *environment
      SEARCH_SERVICE_ADDRESS: search-service:50051
      # The search service's secrets are withheld.
      CONFLUENCE_USERNAME: ""
      CONFLUENCE_API_TOKEN: ""
      CONFLUENCE_HEADERS: ""
      LLM_REWRITE_API_KEY: ""
      RERANK_API_KEY: ""
      HF_TOKEN: ""
      HTTPS_PROXY: ""
      HTTP_PROXY: ""
    ports:
      - host_ip: *address
        published: ${MCP_PORT:-8003}
        target: 8003
    depends_on:
      search-service:
        condition: service_healthy
    healthcheck:
      <<: *healthcheck
      test:
        - CMD
        - python
        - -c
        - >-
          from urllib.request import ProxyHandler, build_opener;
          build_opener(ProxyHandler({})).open('http://127.0.0.1:8003/readyz')
