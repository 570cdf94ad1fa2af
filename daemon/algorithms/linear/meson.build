algorithm_sources += files('linear.c')
