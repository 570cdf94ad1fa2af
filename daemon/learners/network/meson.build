learner_sources += files('network.c', 'report.c', 'search_params.c', 'softmax.c', 'tester.c')
