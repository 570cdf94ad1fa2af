executable('digest', 'digest.c', 'tiers.c', include_directories: include_directories('..'),
  dependencies: core_dep)
