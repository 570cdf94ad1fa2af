test('libcoppice', executable('test_library', 'test_library.c', 'mock.c', test_main,
  dependencies: [check_dep, coppice_dep, maths_dep, threads_dep]), suite: 'client', timeout: 300)
test('failover', executable('test_failover', 'test_failover.c', 'mock.c', test_main,
  dependencies: [check_dep, coppice_dep, threads_dep]), suite: 'client', timeout: 300)
test('reader', executable('test_reader', 'test_reader.c', test_main,
  dependencies: [check_dep, reader_dep]), suite: 'client', timeout: 300)
executable('tour', 'tour.c', dependencies: coppice_dep)
