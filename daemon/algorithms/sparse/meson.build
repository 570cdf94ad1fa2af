algorithm_sources += files('components.c', 'groups.c', 'learning.c', 'prediction.c', 'reports.c', 'sparse.c',
  'table.c')
