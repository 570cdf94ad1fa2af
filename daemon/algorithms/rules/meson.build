algorithm_sources += files('bits.c', 'condition.c', 'wording.c', 'elf.c', 'elf_matrix.c', 'fit.c',
  'least_squares.c', 'rule.c', 'rule_set.c', 'rules.c', 'search.c', 'solver.c', 'split.c', 'table.c',
  'tracker.c', 'window.c')
