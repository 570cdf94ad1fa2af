daemon_includes = include_directories('.')

subdir('base')
subdir('kernels')
subdir('data')
subdir('learners')

core_lib = static_library('core', base_sources, kernel_sources, data_sources, learner_sources,
  include_directories: daemon_includes, link_with: kernel_tiers)
core_dep = declare_dependency(link_whole: core_lib, include_directories: daemon_includes,
  dependencies: [maths_dep, threads_dep])
