http_sources = files('access.c', 'connection.c', 'listener.c', 'loop.c', 'passage.c', 'relay.c',
  'request.c', 'server.c')
