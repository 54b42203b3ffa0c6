# yclens with a ClickHouse server and Redis. docs/deployment.md says how to start it.
# The passwords go into URLs, so make them of letters and digits: openssl rand -hex 24
name: yclens

services:
  yclens:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    environment:
      YCLENS_CONFIG: /etc/yclens/config.yaml
      YCLENS_CLICKHOUSE: clickhouse://yclens:${CLICKHOUSE_PASSWORD:?set it in deploy/.env}@clickhouse:9000/yclens
      YCLENS_REDIS: redis://:${REDIS_PASSWORD:?set it in deploy/.env}@redis:6379
    ports:
      - 127.0.0.1:8080:8080
    volumes:
      - ${CONFIG_DIR:?set it in deploy/.env to the folder that holds config.yaml}:/etc/yclens:ro
      - yclens:/var/lib/yclens
    depends_on:
      clickhouse: {condition: service_healthy}
      redis: {condition: service_healthy}
    init: true
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 90s
    restart: unless-stopped

  clickhouse:
    image: clickhouse/clickhouse-server:26.7
    environment:
      CLICKHOUSE_DB: yclens
      CLICKHOUSE_USER: yclens
      CLICKHOUSE_PASSWORD: ${CLICKHOUSE_PASSWORD:?set it in deploy/.env}
    volumes:
      - clickhouse:/var/lib/clickhouse
    ulimits:
      nofile: 262144
    healthcheck:
      # By its name, because it listens on loopback alone while it is still setting itself up.
      test: [CMD, wget, --quiet, --spider, "http://clickhouse:8123/ping"]
      interval: 5s
      retries: 24
    restart: unless-stopped

  # It holds only what may be lost, so it saves nothing.
  redis:
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in deploy/.env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in deploy/.env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
    restart: unless-stopped

volumes:
  yclens:
  clickhouse:
