install_man('coppiced.8')

# Under the prefix, where systemd finds it for /usr and /usr/local, and never under a multiarch
# libdir, where it does not.
configure_file(input: 'coppiced.service.in', output: 'coppiced.service',
  configuration: {'bindir': get_option('prefix') / get_option('bindir')},
  install: true, install_dir: 'lib/systemd/system')
