testbeds_lib = static_library('testbeds',
  '../testbeds/bandits.c', '../testbeds/elf_run.c', '../testbeds/games.c', '../testbeds/physics.c',
  '../testbeds/pupil.c', '../testbeds/table.c', '../testbeds/teacher.c',
  '../testbeds/trial.c',
  include_directories: [test_includes, daemon_includes])
testbeds_dep = declare_dependency(link_with: testbeds_lib, include_directories: test_includes,
  dependencies: core_dep)

# scripts/reproduce runs this.
executable('testbed', '../testbeds/testbed.c', dependencies: testbeds_dep)

foreach name : ['agents', 'episodes', 'testbeds', 'trace']
  test('control ' + name,
    executable('test_control_' + name, 'test_' + name + '.c', test_main,
      dependencies: [support_dep, testbeds_dep]),
    timeout: 600)
endforeach
