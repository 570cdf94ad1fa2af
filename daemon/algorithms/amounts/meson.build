algorithm_sources += files('error_scale.c', 'histogram.c', 'amounts.c')
