simulation_lib = static_library('simulation', 'calls.c', 'examples.c', 'node.c', 'simulation.c',
  include_directories: test_includes, dependencies: server_dep)
simulation_dep = declare_dependency(link_with: simulation_lib, include_directories: test_includes,
  dependencies: [server_dep, memory_store_dep])

# scripts/simulate runs this.
executable('simulate', 'simulate.c', dependencies: simulation_dep)

foreach name : ['races', 'simulation', 'time']
  test(name,
    executable('test_' + name, 'test_' + name + '.c', test_main,
      dependencies: [simulation_dep, check_dep]),
    suite: 'faults', timeout: 600)
endforeach
