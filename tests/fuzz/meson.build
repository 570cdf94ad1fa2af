fuzz_lib = static_library('fuzz_target', 'target.c', dependencies: rig_dep)
here = meson.current_source_dir()
corpora = {
  'bodies': [here / 'corpus/bodies/*'],
  'decoders': [here / 'corpus/decoders/*'],
  'log': [here / 'corpus/log/*'],
  'reader': [here / 'corpus/reader/*'],
  'routing': [here / 'corpus/routing/*'],
  'snapshot': [here / 'corpus/snapshot/*', here / '../fixtures/*/*.snapshot'],
  'sparse': [here / 'corpus/sparse/*'],
  'times': [here / 'corpus/times/*'],
  'tokens': [here / 'corpus/tokens/*'],
  'words': [here / 'corpus/words/*'],
}

promise_dep = declare_dependency(sources: 'promise.c', dependencies: check_dep)
serverless = {
  'log': [reader_dep, promise_dep],
  'reader': [reader_dep, promise_dep],
  'sparse': [support_dep, promise_dep],
  'times': [core_dep, promise_dep],
  'tokens': [rig_dep, promise_dep],
  'words': [core_dep, promise_dep],
}

foreach name, corpus : corpora
  source = 'fuzz_' + name + '.c'
  subject = serverless.get(name, [declare_dependency(link_with: fuzz_lib), rig_dep])
  test('replay_' + name,
    executable('replay_' + name, source, 'replay.c', dependencies: subject),
    args: corpus, suite: 'fuzz', timeout: 300)
  # scripts/fuzz builds these.
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz_' + name, source, dependencies: subject,
      link_args: '-fsanitize=fuzzer')
  endif
endforeach
