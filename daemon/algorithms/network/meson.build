algorithm_sources += files('attribution.c', 'network.c', 'report.c',
  'softmax.c', 'tester.c')
