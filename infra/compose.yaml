# Tokens come from .env in the repository's root. Choose the bots with profiles:
#   docker compose -f infra/compose.yaml --profile slack --profile telegram up -d
name: cairn

x-cairn: &cairn
  build:
    context: ..
    dockerfile: infra/Dockerfile
  init: true
  restart: unless-stopped
  env_file:
    - path: ../.env
      required: false
  environment:
    CAIRN_GRAPH_URL: redis://falkordb:6379
    CAIRN_REDIS_URL: redis://redis:6379
    # These two listen only if signed HTTP or a webhook is set up. Publish their ports then.
    SLACK_HOST: 0.0.0.0
    TELEGRAM_WEBHOOK_HOST: 0.0.0.0
  volumes:
    - models:/cache
  networks: [default, stores]
  depends_on:
    falkordb: { condition: service_healthy }
    redis: { condition: service_healthy }
  mem_limit: 2g
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# The stores have no password, so they publish no port and sit on a network with no way out.
x-store: &store
  restart: unless-stopped
  networks: [stores]
  # Enough for about 140,000 messages: see "Memory" in docs/operations.md.
  mem_limit: 2g
  healthcheck:
    test: ["CMD-SHELL", "redis-cli ping | grep -q PONG"]
    interval: 5s
    start_period: 5m

services:
  slack:
    <<: *cairn
    profiles: [slack]
    command: [slack]

  telegram:
    <<: *cairn
    profiles: [telegram]
    command: [telegram]

  worker:
    <<: *cairn
    command: [worker]

  falkordb:
    <<: *store
    image: falkordb/falkordb-server:v4.16.3
    environment:
      REDIS_ARGS: --appendonly yes --appendfsync always --crash-log-enabled no
      # In place of the image's own: a 1 s timeout, 10,000 rows and 25 queued queries.
      # CMD_INFO would keep a copy of recent queries, and so of messages.
      # Without EFFECTS_THRESHOLD 0, the server may fail to replay its own log.
      FALKORDB_ARGS: MAX_QUEUED_QUERIES 1000 RESULTSET_SIZE -1 CMD_INFO no EFFECTS_THRESHOLD 0
    volumes:
      # Not /data, where other Redis images keep theirs.
      - graph:/var/lib/falkordb/data

  redis:
    <<: *store
    image: redis:8.2
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --save, ""]
    volumes:
      - redis:/data

networks:
  stores:
    internal: true

volumes:
  graph:
  redis:
  models:
