algorithm_sources += files('attribution.c', 'network.c', 'plasticity.c', 'report.c',
  'softmax.c', 'spectrum.c', 'stack.c', 'tester.c')
