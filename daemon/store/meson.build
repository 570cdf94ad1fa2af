store_sources = files('change.c', 'group.c', 'queue.c', 'reads.c', 'rows.c', 'trace_text.c',
  'transaction.c', 'sqlite/commit.c', 'sqlite/database.c', 'sqlite/reads.c', 'sqlite/reserve.c',
  'sqlite/scrub.c', 'sqlite/space.c', 'sqlite/sqlite.c', 'sqlite/statements.c', 'sqlite/tidy.c', 'sqlite/writes.c',
  'sqlite/endpoint.c', 'sqlite/gather.c', 'sqlite/replies.c', 'transfer.c')
store_sources += files('sqlite/backup.c')
store_sources += custom_target('migrations', output: 'migrations.c', input: migration_files,
  command: [embed, '@OUTPUT@', 'embedded_migrations', '@INPUT@'])

libpq_dep = dependency('libpq', version: '>=14', required: false)
if libpq_dep.found()
  store_sources += files('postgres/commit.c', 'postgres/cursor.c', 'postgres/endpoint.c',
    'postgres/link.c', 'postgres/links.c', 'postgres/migrations.c', 'postgres/ownership.c',
    'postgres/open.c', 'postgres/reads.c', 'postgres/uri.c', 'postgres/writes.c')
  store_sources += custom_target('postgres_migrations', output: 'postgres_migrations.c',
    input: postgres_migration_files,
    command: [embed, '@OUTPUT@', 'embedded_postgres_migrations', '@INPUT@'])
else
  store_sources += files('postgres/absent.c')
endif

# For tests only.
memory_store_sources = files('memory/backend.c', 'memory/disk.c', 'memory/reads.c',
  'memory/writes.c')
