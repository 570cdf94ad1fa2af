foreach name : ['elf']
  test(name, executable('test-' + name, 'test_@0@.c'.format(name), 'driver.c', test_main,
    dependencies: [core_dep, check_dep]), timeout: 300)
endforeach
