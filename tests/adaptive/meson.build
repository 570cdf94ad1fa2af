foreach name : ['adaptive', 'amounts', 'blend', 'insight', 'parts', 'robustness', 'trees', 'weights']
  test(name, executable('test_' + name, 'test_' + name + '.c', 'stream.c', test_main,
    dependencies: support_dep), suite: 'adaptive', timeout: 900)
endforeach
