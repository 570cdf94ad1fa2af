api_sources = files('answer.c', 'catalogue.c', 'challengers.c', 'checkpoints.c', 'decode_definition.c',
  'decode_examples.c', 'describe.c', 'exchange.c', 'forget.c', 'inputs.c', 'insight.c', 'order.c', 'plain.c',
  'problem.c', 'role.c', 'routes.c', 'scan.c', 'scores.c', 'site.c', 'telemetry.c', 'tree.c',
  'afterword.c', 'backup.c')
api_sources += files('layers.c', 'logs.c', 'nodes.c', 'pending.c', 'placement.c', 'thresholds.c')
api_sources += files('decision_log.c', 'decisions.c', 'decode_choice.c', 'decode_policy.c',
  'estimates.c')
api_sources += custom_target('openapi', output: 'openapi.c', input: openapi_file,
  command: [embed, '@OUTPUT@', 'embedded_openapi', '@INPUT@'])
api_sources += custom_target('web', output: 'web.c', input: web_files,
  command: [embed, '@OUTPUT@', 'embedded_web', '@INPUT@'])
