daemon_includes = include_directories('.')

subdir('base')
subdir('kernels')

core_lib = static_library('core', base_sources, kernel_sources,
  include_directories: daemon_includes, link_with: kernel_tiers)
core_dep = declare_dependency(link_with: core_lib, include_directories: daemon_includes,
  dependencies: [maths_dep, threads_dep])
