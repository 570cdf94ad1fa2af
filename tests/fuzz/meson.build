fuzz_lib = static_library('fuzz_target', 'target.c', dependencies: rig_dep)
here = meson.current_source_dir()
corpora = {
  'bodies': [here / 'corpus/bodies/*'],
  'decoders': [here / 'corpus/decoders/*'],
  'routing': [here / 'corpus/routing/*'],
  'snapshot': [here / 'corpus/snapshot/*', here / '../fixtures/*/*.snapshot'],
}

foreach name, corpus : corpora
  source = 'fuzz_' + name + '.c'
  test('replay_' + name,
    executable('replay_' + name, source, 'replay.c', link_with: fuzz_lib, dependencies: rig_dep),
    args: corpus, suite: 'fuzz', timeout: 300)
  # scripts/fuzz builds these.
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz_' + name, source, link_with: fuzz_lib, dependencies: rig_dep,
      link_args: '-fsanitize=fuzzer')
  endif
endforeach
