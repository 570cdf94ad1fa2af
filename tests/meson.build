# These programs need no test library.
subdir('bench')
subdir('portability')

check_dep = dependency('check', required: false)
if not check_dep.found()
  subdir_done()
endif

test_includes = include_directories('.')
# Check's macros convert freely between integer types, and pass spare arguments to printf. They
# also take long to optimise.
check_dep = declare_dependency(dependencies: check_dep, include_directories: test_includes,
  compile_args: ['-Wno-conversion', '-Wno-format-extra-args', '-O1'])

# Each test program defines test_suite(); this supplies main().
test_main = files('support/main.c')

subdir('support')
subdir('client')
subdir('core')
subdir('engine')
subdir('adaptive')
subdir('sparse')
subdir('rules')
subdir('control')
subdir('bandit')
subdir('store')
subdir('faults')
subdir('fuzz')
subdir('simulation')
