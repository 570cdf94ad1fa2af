algorithm_sources += files('adaptive.c', 'expert.c', 'insight.c', 'lens.c', 'memory.c', 'mixer.c')
