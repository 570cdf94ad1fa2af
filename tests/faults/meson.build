rig_lib = static_library('rig', 'rig.c', include_directories: test_includes,
  dependencies: server_dep)
rig_dep = declare_dependency(link_with: rig_lib, include_directories: test_includes,
  dependencies: server_dep)

test('failures',
  executable('test_failures', 'test_failures.c', 'scenario.c', 'disk.c', test_main,
    dependencies: [rig_dep, check_dep],
    link_args: ['-Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup,--wrap=free']),
  suite: 'faults', timeout: 900)

test('recovery',
  executable('test_recovery', 'test_recovery.c', 'disk.c', test_main,
    dependencies: [rig_dep, check_dep]),
  suite: 'faults')

test('key_index',
  executable('test_key_index', 'test_key_index.c', test_main, dependencies: [rig_dep, check_dep]),
  suite: 'faults')

# The daemon itself, on a disk that end-to-end tests can fill, break and stall.
executable('coppiced_faulty', main_sources, 'disk.c', 'disk_by_file.c',
  include_directories: test_includes, dependencies: server_dep)

# With this file's functions at hand, the linker takes nothing of store/postgres/ from the library.
executable('coppiced_without_libpq', main_sources, '../../daemon/store/postgres/absent.c',
  dependencies: server_dep)
