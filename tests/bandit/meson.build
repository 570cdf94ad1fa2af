test('bandit', executable('test_bandit', 'test_bandit.c', test_main, dependencies: support_dep),
  suite: 'bandit', timeout: 900)
