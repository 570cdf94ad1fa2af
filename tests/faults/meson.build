rig_lib = static_library('rig', 'rig.c', include_directories: test_includes,
  dependencies: server_dep)
rig_dep = declare_dependency(link_with: rig_lib, include_directories: test_includes,
  dependencies: server_dep)
