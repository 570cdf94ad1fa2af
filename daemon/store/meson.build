store_sources = files('change.c', 'commit.c', 'cursor.c', 'database.c', 'statements.c',
  'store.c')
store_sources += custom_target('migrations', output: 'migrations.c', input: migration_files,
  command: [embed, '@OUTPUT@', 'embedded_migrations', '@INPUT@'])
