http_sources = files('access.c', 'decode_definition.c', 'decode_examples.c', 'exchange.c',
  'listener.c', 'loop.c', 'plain.c', 'request.c', 'routes.c', 'scan.c', 'server.c', 'telemetry.c',
  'tree.c')
http_sources += custom_target('openapi', output: 'openapi.c', input: openapi_file,
  command: [embed, '@OUTPUT@', 'embedded_openapi', '@INPUT@'])
http_sources += custom_target('web', output: 'web.c', input: web_files,
  command: [embed, '@OUTPUT@', 'embedded_web', '@INPUT@'])
