# A cluster on one host. docs/guides/cluster.md has the details.
#
#   echo "REDIS_PASSWORD=$(openssl rand -hex 24)" > .env && mkdir -p dumps
#   docker compose up --detach --scale worker=8     # one core each
#   docker compose run --rm nightly                 # by hand, or from cron
#   docker compose up --detach flower               # workers and tasks at http://127.0.0.1:5555
#
# To upgrade: git pull, `docker compose build --pull`, and the same `up` again.

x-plymill: &plymill
  image: localhost/plymill # one image, so that an upgrade reaches the nightly job too
  build:
    context: .
    dockerfile: ops/Dockerfile
  environment:
    PLYMILL_BROKER: redis://:${REDIS_PASSWORD:?put REDIS_PASSWORD in .env}@redis:6379/0
    PLYMILL_LAKE: ${LAKE:-/var/lib/plymill/lake}
    PLYMILL_LOG_FORMAT: json
  env_file: .env # also AWS_* for a lake on S3, and any other PLYMILL_* setting
  volumes:
    - data:/var/lib/plymill
    - ${DUMPS:-./dumps}:/srv/dumps:ro
    - ${NIGHTLY:-./ops/nightly.toml}:/etc/plymill/nightly.toml:ro
  depends_on:
    redis:
      condition: service_healthy
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  shm_size: 256m # newer Stockfish versions share their network there
  stop_grace_period: 2m # time for a last commit; workers need a second

services:
  redis:
    image: redis:7-alpine
    # Nothing is saved: coordinators and workers put back whatever a restart loses.
    command:
      - redis-server
      - --requirepass
      - ${REDIS_PASSWORD:?put REDIS_PASSWORD in .env}
      - --save
      - ""
      - --maxmemory
      - 256mb
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put REDIS_PASSWORD in .env}
    healthcheck:
      test: [CMD-SHELL, "redis-cli ping | grep -q PONG"]
      interval: 5s
    restart: unless-stopped

  worker:
    <<: *plymill
    command: [worker, --jobs, "1", --dump-root, /srv/dumps]
    scale: 2
    restart: unless-stopped

  nightly:
    <<: *plymill
    command: [nightly, /etc/plymill/nightly.toml]
    profiles: [nightly] # not started by `up`

  flower:
    <<: *plymill
    entrypoint: [celery, -A, plymill, flower]
    command: [--port=5555]
    ports: ["127.0.0.1:5555:5555"] # it has no login
    profiles: [flower]
    restart: unless-stopped

volumes:
  data:
