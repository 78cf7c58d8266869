# With tokens and the model's key in .env: docker compose -f deploy/compose.yaml up --build
name: threadsheet

x-bot: &bot
  build:
    context: ..
    dockerfile: deploy/Dockerfile
    args:
      EXTRAS: ${EXTRAS:-}
  env_file:
    - path: ../.env
      required: false
  environment:
    REDIS_URL: redis://redis:6379/0
    THREADSHEET_PORT: "8080"
    # /tmp is in memory. It holds this much for each of 16 turns, and one cell's largest file.
    THREADSHEET_SPILL_MB: "256"
  depends_on:
    redis:
      condition: service_healthy
  # On one machine the containers share their files through this volume, and need no S3.
  volumes:
    - files:/data
    # For the sources file and a Google key.
    - ../config:/config:ro
  # The jail needs no privilege: Docker's default seccomp profile allows Landlock and seccomp.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  read_only: true
  tmpfs: ["/tmp:size=6g"]
  pids_limit: 4096
  mem_limit: ${MEMORY:-16g}
  init: true
  restart: unless-stopped
  stop_grace_period: 40s
  healthcheck:
    test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8080/readyz', timeout=4)"]
    interval: 15s
    start_period: 30s

services:
  events:
    <<: *bot
    command: [serve, --no-worker]

  worker:
    <<: *bot
    command: [worker]
    deploy:
      replicas: 2

  redis:
    image: redis:7.4-alpine
    # A question is on disk before it is acknowledged, and nothing is ever evicted.
    command: [redis-server, --appendonly, "yes", --appendfsync, always, --maxmemory-policy, noeviction]
    volumes:
      - redis:/data
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s

volumes:
  files:
  redis:
