algorithm_sources += files('bins.c', 'booster.c', 'forest.c', 'grower.c', 'level_means.c',
  'refit.c', 'row_ring.c')
