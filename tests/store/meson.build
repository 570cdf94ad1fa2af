if not libpq_dep.found()
  warning('the tests of the stores need libpq, and are left out')
  subdir_done()
endif

store_fixture_deps = [memory_store_dep, check_dep]
store_fixture_lib = static_library('store_fixture', 'fixture.c', 'shared.c', 'show.c',
  dependencies: store_fixture_deps)
with_postgres = find_program('../../scripts/with-postgres')

foreach name : ['conformance', 'differential', 'full_disk', 'ownership', 'parts', 'sqlite']
  program = executable('test_store_' + name, 'test_' + name + '.c', test_main,
    name == 'sqlite' ? files('../faults/disk.c') : [],
    link_with: store_fixture_lib, dependencies: store_fixture_deps)
  if name in ['conformance', 'differential', 'ownership']
    test('store_' + name, with_postgres, args: [program], suite: 'store', timeout: 300)
  else
    test('store_' + name, program, suite: 'store', timeout: 300)
  endif
endforeach
