support_lib = static_library('support', 'allocations.c', 'notation.c', 'subject.c', 'world.c',
  include_directories: daemon_includes, dependencies: check_dep)
support_dep = declare_dependency(link_whole: support_lib, dependencies: [check_dep, core_dep],
  link_args: ['-Wl,--wrap=malloc', '-Wl,--wrap=calloc', '-Wl,--wrap=realloc'])
