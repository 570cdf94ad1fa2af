foreach name : ['reading', 'sparse', 'sparse_streams', 'words']
  test(name, executable('test_' + name, 'test_' + name + '.c', 'examples.c', test_main,
    dependencies: support_dep), suite: 'sparse', timeout: 900)
endforeach
