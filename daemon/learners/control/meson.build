learner_sources += files('choice.c', 'one_step.c')
