algorithm_sources += files('action.c', 'normed.c', 'one_step.c', 'reward_scale.c',
  'streaming.c', 'trace.c')
