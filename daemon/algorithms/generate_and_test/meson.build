algorithm_sources += files('generate_and_test.c', 'search_params.c')
