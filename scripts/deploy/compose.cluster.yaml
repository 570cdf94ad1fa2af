# Three nodes on PostgreSQL with a synchronous standby, behind a balancer on http://127.0.0.1:8470.
# From this folder:
#
#     (umask 077; for name in COPPICE_TOKEN COPPICE_PASSWORD STANDBY_PASSWORD POSTGRES_PASSWORD; do
#         echo "$name=$(openssl rand -hex 32)"; done > cluster.env)
#     export COMPOSE_FILE=compose.cluster.yaml COMPOSE_ENV_FILES=cluster.env
#     docker compose up --build --detach
#
# docs/deployment.md says how to promote the standby, which nothing here does by itself.
name: coppice-cluster

x-node: &node
  build: ../..
  restart: unless-stopped
  stop_grace_period: 1m
  # Without a limit, each node would budget for 75% of the host's memory.
  mem_limit: "${COPPICE_NODE_MEMORY:-2g}"
  # No commit ends until the standby is there.
  depends_on:
    standby: {condition: service_healthy}

x-node-settings: &node-settings
  COPPICE_DB: postgresql://coppice@primary,standby/coppice
  COPPICE_TOKEN: "${COPPICE_TOKEN:?set COPPICE_TOKEN to the token that all nodes share}"
  PGPASSWORD: "${COPPICE_PASSWORD:?set COPPICE_PASSWORD, with which nodes log in to PostgreSQL}"

x-postgres: &postgres
  image: postgres:15
  restart: unless-stopped
  stop_grace_period: 1m
  # Over TCP, where the server that only sets the database up does not listen.
  healthcheck:
    test: [CMD, pg_isready, --quiet, --host=127.0.0.1]
    interval: 2s
    start_period: 5m

services:
  primary:
    <<: *postgres
    environment:
      POSTGRES_PASSWORD: "${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD, for PostgreSQL's superuser}"
      COPPICE_PASSWORD: "${COPPICE_PASSWORD:?}"
      STANDBY_PASSWORD: "${STANDBY_PASSWORD:?set STANDBY_PASSWORD, with which the standby logs in}"
    volumes:
      - primary:/var/lib/postgresql/data
      - ./postgres-primary.sh:/docker-entrypoint-initdb.d/coppice.sh:ro

  standby:
    <<: *postgres
    depends_on:
      primary: {condition: service_healthy}
    user: postgres
    entrypoint: [sh, /postgres-standby.sh]
    environment:
      PRIMARY: host=primary
      PGPASSWORD: "${STANDBY_PASSWORD:?}"
      # Below the volume's root, so that a finished copy can be renamed into place.
      PGDATA: /var/lib/postgresql/data/standby
    volumes:
      - standby:/var/lib/postgresql/data
      - ./postgres-standby.sh:/postgres-standby.sh:ro

  node1:
    <<: *node
    environment: {<<: *node-settings, COPPICE_ADVERTISE: "http://node1:8470"}
  node2:
    <<: *node
    environment: {<<: *node-settings, COPPICE_ADVERTISE: "http://node2:8470"}
  node3:
    <<: *node
    environment: {<<: *node-settings, COPPICE_ADVERTISE: "http://node3:8470"}

  balancer:
    image: haproxy:2.6
    restart: unless-stopped
    depends_on: [node1, node2, node3]
    ports: ["127.0.0.1:8470:8470"]
    environment:
      COPPICE_BIND: ":8470"
      COPPICE_NODE1: node1:8470
      COPPICE_NODE2: node2:8470
      COPPICE_NODE3: node3:8470
      COPPICE_FOLLOW_DNS: "1"
    volumes:
      - ./balancer.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro

volumes:
  primary:
  standby:
