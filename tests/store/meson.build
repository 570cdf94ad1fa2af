store_fixture_lib = static_library('store_fixture', 'fixture.c', 'show.c',
  dependencies: [memory_store_dep, check_dep])

foreach name : ['conformance', 'differential', 'full_disk', 'parts', 'sqlite']
  test('store_' + name,
    executable('test_store_' + name, 'test_' + name + '.c', test_main,
      name == 'sqlite' ? files('../faults/disk.c') : [],
      link_with: store_fixture_lib, dependencies: [memory_store_dep, check_dep]),
    suite: 'store', timeout: 300)
endforeach
