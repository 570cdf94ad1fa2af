# Three daemons behind HAProxy, on http://127.0.0.1:8470. From this folder:
#
#     mkdir -p routes && touch routes/overrides.map
#     printf 'COPPICE_TOKEN=%s\nOWNER=%s\n' "$(openssl rand -hex 32)" "$(id -u):$(id -g)" > .env
#     docker compose up --build --detach
name: coppice

x-node: &node
  build: ../..
  restart: unless-stopped
  stop_grace_period: 1m
  # Without a limit, each node would budget for 75% of the host's memory.
  mem_limit: "${COPPICE_NODE_MEMORY:-2g}"
  environment:
    COPPICE_TOKEN: "${COPPICE_TOKEN:?set COPPICE_TOKEN to the token that all nodes share}"

services:
  node1:
    <<: *node
    volumes: ["node1:/data"]
  node2:
    <<: *node
    volumes: ["node2:/data"]
  node3:
    <<: *node
    volumes: ["node3:/data"]

  proxy:
    image: haproxy:2.6
    restart: unless-stopped
    depends_on: [node1, node2, node3]
    # As the owner of routes/, so that the route script can reach its socket from the host.
    user: "${OWNER:?set OWNER to the uid:gid that owns routes/}"
    ports: ["127.0.0.1:8470:8470"]
    environment:
      COPPICE_BIND: ":8470"
      COPPICE_NODE1: node1:8470
      COPPICE_NODE2: node2:8470
      COPPICE_NODE3: node3:8470
      COPPICE_ROUTES: /routes
      COPPICE_FOLLOW_DNS: "1"
    volumes:
      - ./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro
      - ./routes:/routes

volumes:
  node1:
  node2:
  node3:
