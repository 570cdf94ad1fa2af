algorithm_sources += files('choice.c', 'gauge.c', 'normed.c', 'one_step.c', 'streaming.c', 'trace.c')
