# One daemon on http://127.0.0.1:8470, with its database on a volume. From this folder:
#
#     export COMPOSE_FILE=compose.single.yaml
#     docker compose up --build --detach
#     docker compose exec coppice cat /data/token
name: coppice-single

services:
  coppice:
    build: ../..
    restart: unless-stopped
    # A stop checkpoints every changed learner. One that is cut short loses nothing.
    stop_grace_period: 2m
    # The daemon budgets for 75% of this.
    mem_limit: "${COPPICE_NODE_MEMORY:-2g}"
    ports: ["127.0.0.1:8470:8470"]
    volumes: ["data:/data"]
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

volumes:
  data:
