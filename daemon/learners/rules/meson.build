learner_sources += files('bits.c', 'condition.c', 'elf.c', 'elf_matrix.c', 'wording.c')
