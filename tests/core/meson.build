foreach name : ['base', 'data', 'every_algorithm', 'field_faults', 'generate_and_test', 'kernels',
                'layers', 'numbers', 'plasticity']
  test(name, executable('test_' + name, 'test_' + name + '.c', test_main,
    name == 'kernels' ? files('../portability/tiers.c') : [], dependencies: support_dep),
    suite: 'core', timeout: 900)
endforeach

test('machine', executable('test_machine', 'test_machine.c', '../../daemon/machine.c', test_main,
  dependencies: support_dep), suite: 'core')
