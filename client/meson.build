client_includes = include_directories('.', 'include')
client_deps = [dependency('libcurl', version: '>=7.80'),
  dependency('libcjson', version: '>=1.7.13', include_type: 'system'), maths_dep, threads_dep]

# The soname changes only if the interface breaks, which it must not.
libcoppice = both_libraries('coppice',
  'lib/calls.c', 'lib/client.c', 'lib/example.c', 'lib/reply.c', 'lib/retry.c', 'lib/text.c',
  'lib/transport.c', 'lib/urls.c',
  include_directories: client_includes, dependencies: client_deps,
  gnu_symbol_visibility: 'hidden', version: '1.0.0', install: true)
install_headers('include/coppice.h')
import('pkgconfig').generate(libcoppice.get_shared_lib(), name: 'coppice', filebase: 'coppice',
  description: 'Client of the Coppice online learning server')

# What a program outside this project sees: the public header and the shared library.
coppice_dep = declare_dependency(include_directories: include_directories('include'),
  link_with: libcoppice.get_shared_lib())

reader_dep = declare_dependency(include_directories: client_includes, dependencies: client_deps,
  link_with: [libcoppice.get_static_lib(),
    static_library('reader', 'reader/amount.c', 'reader/asides.c', 'reader/cell.c',
      'reader/column.c', 'reader/date.c', 'reader/fields.c', 'reader/frame.c', 'reader/layout.c',
      'reader/name.c', 'reader/notes.c', 'reader/problem.c', 'reader/record.c', 'reader/rows.c',
      'reader/source.c', 'reader/survey.c', 'reader/tags.c', 'reader/instant.c',
      'reader/decision.c', 'reader/dsjson.c', 'reader/entries.c', 'reader/log.c',
      'reader/loss.c', 'reader/namespaces.c', 'reader/repeats.c',
      include_directories: client_includes, link_with: libcoppice.get_static_lib(),
      dependencies: [client_deps, dependency('libutf8proc'),
        cc.find_library('csv', has_headers: 'csv.h')])])

# Linked statically, so that it runs from any prefix with no word to the dynamic linker.
coppice = executable('coppice',
  'cli/forget.c', 'cli/horizon.c',
  'cli/challengers.c', 'cli/choose.c', 'cli/evaluate.c', 'cli/logged.c', 'cli/policies.c',
  'cli/demo.c', 'cli/feed.c', 'cli/inspect.c', 'cli/intake.c', 'cli/known.c', 'cli/learn.c',
  'cli/main.c', 'cli/manage.c', 'cli/move.c', 'cli/options.c', 'cli/predict.c', 'cli/print.c',
  'cli/remarks.c', 'cli/save.c', 'cli/session.c', 'cli/single.c', 'cli/targets.c', 'cli/terms.c',
  'cli/chronicle.c', 'cli/replay.c', 'cli/trial.c', 'cli/warnings.c', 'cli/scores.c',
  dependencies: [reader_dep, dependency('libutf8proc')], install: true)

install_man('man/coppice.1', 'man/libcoppice.3')

subdir('examples')
