project('coppice', 'c',
  version: '0.1.0',
  meson_version: '>=0.61',
  default_options: ['c_std=c11', 'buildtype=release', 'warning_level=2'])

cc = meson.get_compiler('c')

add_project_arguments(
  '-D_GNU_SOURCE',
  '-DCOPPICE_VERSION="@0@"'.format(meson.project_version()),
  # A fused multiply-add rounds once where the two operations round twice, and only some CPUs
  # have one, so contraction would make a learner's bits depend on the machine.
  '-ffp-contract=off',
  # Neither changes a result; they let the compiler vectorise sqrt and comparisons.
  '-fno-math-errno', '-fno-trapping-math',
  '-fstack-protector-strong',
  '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wformat=2', '-Wvla',
  '-Wconversion', '-Wno-sign-conversion',
  language: 'c')

maths_dep = cc.find_library('m')
threads_dep = dependency('threads')

embed = find_program('scripts/embed.py')

subdir('schema')
subdir('daemon')
subdir('client')
subdir('scripts/install')
subdir('tests')
