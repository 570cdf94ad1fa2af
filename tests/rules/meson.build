foreach name : ['elf', 'rules', 'solver']
  test(name, executable('test-' + name, 'test_@0@.c'.format(name), 'driver.c', test_main,
    dependencies: support_dep), timeout: 600)
endforeach
