learner_sources += files('adaptive.c')
