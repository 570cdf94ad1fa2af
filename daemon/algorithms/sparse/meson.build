algorithm_sources += files('components.c', 'groups.c', 'learning.c', 'reports.c', 'sparse.c',
  'table.c')
