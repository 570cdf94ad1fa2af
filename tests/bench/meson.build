# The portable kernels again, as a compiler that cannot vectorise would build them.
scalar_kernels = static_library('kernels-scalar', portable_source,
  c_args: ['-fno-tree-vectorize', '-fno-tree-slp-vectorize', '-Dkernels_portable=kernels_scalar'],
  include_directories: daemon_includes)

executable('step', 'step.c', dependencies: core_dep, link_with: scalar_kernels)
executable('decision', 'decision.c', dependencies: core_dep)
executable('load', 'load.c', dependencies: core_dep)
