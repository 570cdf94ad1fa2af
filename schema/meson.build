# In order: a database's user_version is the number of these that it has had.
migration_files = files('001-initial.sql', '002-revisions-and-restores.sql',
  '003-labels-events-and-history.sql', '004-replies-by-place.sql',
  '005-checkpoints-in-parts.sql')
openapi_file = files('openapi.json')
postgres_migration_files = files('postgres/001-initial.sql', 'postgres/002-ownership.sql',
  'postgres/003-checkpoints-in-parts.sql')
