store_sources = files('change.c', 'group.c', 'queue.c', 'reads.c', 'rows.c', 'trace_text.c',
  'transaction.c', 'sqlite/commit.c', 'sqlite/database.c', 'sqlite/reads.c', 'sqlite/reserve.c',
  'sqlite/scrub.c', 'sqlite/space.c', 'sqlite/sqlite.c', 'sqlite/statements.c', 'sqlite/tidy.c', 'sqlite/writes.c')
store_sources += custom_target('migrations', output: 'migrations.c', input: migration_files,
  command: [embed, '@OUTPUT@', 'embedded_migrations', '@INPUT@'])

# For tests only.
memory_store_sources = files('memory/backend.c', 'memory/disk.c', 'memory/reads.c',
  'memory/writes.c')
