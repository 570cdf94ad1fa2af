executable('digest', 'digest.c', dependencies: core_dep)
