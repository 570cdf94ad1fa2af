api_sources = files('decode_definition.c', 'decode_examples.c', 'exchange.c', 'plain.c', 'routes.c',
  'scan.c', 'telemetry.c', 'tree.c')
api_sources += custom_target('openapi', output: 'openapi.c', input: openapi_file,
  command: [embed, '@OUTPUT@', 'embedded_openapi', '@INPUT@'])
api_sources += custom_target('web', output: 'web.c', input: web_files,
  command: [embed, '@OUTPUT@', 'embedded_web', '@INPUT@'])
