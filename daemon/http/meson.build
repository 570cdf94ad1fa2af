http_sources = files('access.c', 'connection.c', 'listener.c', 'loop.c', 'passage.c', 'relay.c',
  'audit.c', 'request.c', 'secrets.c', 'server.c')
