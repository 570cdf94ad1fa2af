daemon_includes = include_directories('.')

subdir('base')
subdir('kernels')
subdir('data')
subdir('algorithms')
subdir('engine')
subdir('store')
subdir('runtime')
subdir('web')
subdir('api')
subdir('http')

utf8proc_dep = dependency('libutf8proc')
core_lib = static_library('core', base_sources, kernel_sources, data_sources, algorithm_sources,
  engine_sources, include_directories: daemon_includes, link_with: kernel_tiers,
  dependencies: utf8proc_dep)
core_dep = declare_dependency(link_with: core_lib, include_directories: daemon_includes,
  dependencies: [maths_dep, threads_dep, utf8proc_dep])

cjson_dep = dependency('libcjson')
mhd_dep = dependency('libmicrohttpd', version: '>=0.9.75')
server_libs = [core_dep, cjson_dep, mhd_dep, dependency('sqlite3', version: '>=3.37')]
server_lib = static_library('server', store_sources, runtime_sources, api_sources, http_sources,
  dependencies: server_libs)
server_dep = declare_dependency(link_with: server_lib, dependencies: server_libs)

main_sources = files('machine.c', 'main.c', 'options.c')
coppiced = executable('coppiced', main_sources, dependencies: server_dep, install: true)
