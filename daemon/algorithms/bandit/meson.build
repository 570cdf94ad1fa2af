algorithm_sources += files('bandit.c', 'crosses.c', 'erase.c', 'facets.c', 'insight.c', 'link.c',
  'replay.c', 'roster.c', 'towers.c')
