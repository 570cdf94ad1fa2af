http_sources = files('access.c', 'listener.c', 'loop.c', 'request.c', 'server.c')
