client_includes = include_directories('.', 'include')
client_deps = [dependency('libcurl', version: '>=7.66'),
  dependency('libcjson', version: '>=1.7.13', include_type: 'system'), maths_dep, threads_dep]

# The soname changes only if the interface breaks, which it must not.
libcoppice = both_libraries('coppice',
  'lib/calls.c', 'lib/client.c', 'lib/example.c', 'lib/reply.c', 'lib/text.c',
  include_directories: client_includes, dependencies: client_deps,
  gnu_symbol_visibility: 'hidden', version: '1.0.0', install: true)
install_headers('include/coppice.h')
import('pkgconfig').generate(libcoppice.get_shared_lib(), name: 'coppice', filebase: 'coppice',
  description: 'Client of the Coppice online learning server')

# What a program outside this project sees: the public header and the shared library.
coppice_dep = declare_dependency(include_directories: include_directories('include'),
  link_with: libcoppice.get_shared_lib())

subdir('examples')
