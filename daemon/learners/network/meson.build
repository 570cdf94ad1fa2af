learner_sources += files('attribution.c', 'network.c', 'report.c', 'search_params.c',
  'softmax.c', 'tester.c')
