foreach name : ['every_algorithm']
  test(name, executable('test_' + name, 'test_' + name + '.c', test_main, dependencies: support_dep),
    suite: 'core', timeout: 900)
endforeach
