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

store_libs = [core_dep, dependency('sqlite3', version: '>=3.37'), libpq_dep]
store_lib = static_library('store', store_sources, dependencies: store_libs)
store_dep = declare_dependency(link_with: store_lib, dependencies: store_libs)
memory_store_lib = static_library('memory_store', memory_store_sources, dependencies: store_dep,
  build_by_default: false)
memory_store_dep = declare_dependency(link_with: memory_store_lib, dependencies: store_dep)

cjson_dep = dependency('libcjson')
mhd_dep = dependency('libmicrohttpd', version: '>=0.9.75')
server_libs = [store_dep, cjson_dep, mhd_dep, dependency('libcurl', version: '>=7.80')]
server_libs += dependency('gnutls')
server_lib = static_library('server', runtime_sources, api_sources, http_sources,
  dependencies: server_libs)
server_dep = declare_dependency(link_with: server_lib, dependencies: server_libs)

main_sources = files('databases.c', 'location.c', 'machine.c', 'main.c', 'options.c')
coppiced = executable('coppiced', main_sources, dependencies: server_dep, install: true)
