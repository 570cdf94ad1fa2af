#!/bin/sh
# Prepares a new PostgreSQL server, 15 or later, for compose.cluster.yaml. The postgres image runs
# it once, and then restarts the server.
set -eu

echo "host replication standby all scram-sha-256" >>"$PGDATA/pg_hba.conf"

# psql reads the passwords from its environment, so that no command line holds them.
psql --no-psqlrc --quiet --set ON_ERROR_STOP=1 --username postgres <<'SQL'
\getenv coppice_password COPPICE_PASSWORD
\getenv standby_password STANDBY_PASSWORD
-- A statement that failed would be logged, password and all.
SET log_min_error_statement = panic;
CREATE ROLE coppice LOGIN PASSWORD :'coppice_password';
CREATE ROLE standby LOGIN REPLICATION PASSWORD :'standby_password';
CREATE DATABASE coppice OWNER coppice;
ALTER SYSTEM SET wal_keep_size = '1GB';
-- Not a flag of the server, under which the statements above would wait for a standby for ever.
ALTER SYSTEM SET synchronous_standby_names = 'standby';
SQL
