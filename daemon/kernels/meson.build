portable_source = files('portable.c')
kernel_sources = portable_source + files('kernels.c', 'neon.c')

# Only this file may hold AVX2 instructions, so the binary still starts on any x86-64.
kernel_tiers = []
if host_machine.cpu_family() == 'x86_64'
  kernel_tiers += static_library('kernels-avx2', 'avx2.c',
    c_args: '-mavx2', include_directories: daemon_includes)
endif
