# Copy compose.env to .env and fill it in, then: docker compose up --detach --build
name: cadewatch

x-service: &service
  restart: unless-stopped
  logging:
    driver: local

x-cadewatch: &cadewatch
  <<: *service
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 20s
  env_file:
    - path: .env
      required: false
  environment:
    CADEWATCH_URL: ${CADEWATCH_URL:?Give the https address in .env}
    CADEWATCH_SOURCES: ${CADEWATCH_SOURCES:-/recorders}
    DATABASE_URL: postgres://cadewatch:${POSTGRES_PASSWORD:?Choose a password in .env}@postgres/cadewatch
    CELERY_BROKER_URL: redis://redis:6379/0
  volumes:
    - home:/var/lib/cadewatch
    # rslave: a share that the host mounts later appears here too.
    - ${RECORDERS:-/mnt/recorders}:/recorders:ro,rslave
  depends_on:
    postgres: {condition: service_healthy}
    redis: {condition: service_healthy}

services:
  web:
    <<: *cadewatch
    command: cadewatch serve --only web --host 0.0.0.0
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
      interval: 30s
      start_period: 5m

  worker:
    <<: *cadewatch
    command: cadewatch serve --only default --only intake

  analyses:
    <<: *cadewatch
    command: cadewatch serve --only analyses --analyses ${ANALYSES:-1}

  scheduler:
    <<: *cadewatch
    command: cadewatch serve --only scheduler

  postgres:
    <<: *service
    image: postgres:17
    shm_size: 256mb
    # Its log would quote the rows that a statement failed on.
    command: postgres -c log_min_error_statement=panic -c log_error_verbosity=terse
    environment:
      POSTGRES_USER: cadewatch
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, cadewatch]
      interval: 5s
      retries: 30

  redis:
    <<: *service
    image: redis:7
    # It holds only hints, which the scheduler makes again.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

  proxy:
    <<: *service
    image: caddy:2
    environment:
      CADEWATCH_URL: ${CADEWATCH_URL}
      PROXY_TLS: ${PROXY_TLS:-internal}
      PROXY_TO: web:8000
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - ${CERTIFICATES:-/etc/cadewatch/tls}:/tls:ro
      - proxy:/data

volumes:
  home:
  database:
  proxy:
