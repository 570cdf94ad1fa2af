learner_sources = files('episodes.c', 'generate_and_test.c', 'model.c', 'params.c', 'registry.c')

subdir('network')
subdir('adaptive')
subdir('rules')
subdir('control')
