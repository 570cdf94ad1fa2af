http_sources = files('access.c', 'connection.c', 'listener.c', 'loop.c', 'request.c', 'server.c')
