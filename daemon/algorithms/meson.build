algorithm_sources = files('params.c', 'registry.c')

subdir('network')
subdir('trees')
subdir('amounts')
subdir('adaptive')
subdir('generate_and_test')
subdir('rules')
subdir('control')
