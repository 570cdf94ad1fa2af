engine_sources = files('episodes.c', 'metrics.c', 'model.c')
engine_sources += files('tasks/classification.c', 'tasks/control.c', 'tasks/forecast.c',
  'tasks/regression.c', 'tasks/tasks.c')
