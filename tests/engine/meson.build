# It links no store, no JSON reader and no runtime.
test('engine', executable('test_engine', 'test_engine.c', test_main, dependencies: support_dep),
  suite: 'core', timeout: 300)
test('sections', executable('test_sections', 'test_sections.c', test_main,
  dependencies: support_dep), suite: 'core')
test('curves', executable('test_curves', 'test_curves.c', test_main, dependencies: support_dep),
  suite: 'core', timeout: 300)
test('comparison', executable('test_comparison', 'test_comparison.c', test_main,
  dependencies: support_dep), suite: 'core', timeout: 300)
test('watches', executable('test_watches', 'test_watches.c', test_main, dependencies: support_dep),
  suite: 'core', timeout: 300)
test('clumps', executable('test_clumps', 'test_clumps.c', test_main, dependencies: support_dep),
  suite: 'core', timeout: 300)
test('forgetting', executable('test_forgetting', 'test_forgetting.c', test_main,
  dependencies: [support_dep, server_dep]), suite: 'core')
test('estimate', executable('test_estimate', 'test_estimate.c', test_main,
  dependencies: support_dep), suite: 'core', timeout: 300)
