#!/bin/sh
# Runs the standby of compose.cluster.yaml. At its first start, it copies the server that the
# connection string $PRIMARY names, logging in with $PGPASSWORD.
set -eu

if [ ! -d "$PGDATA" ]; then
    # Renamed into place, so that a kill cannot leave half a copy.
    rm -rf "$PGDATA.new"
    pg_basebackup --dbname "$PRIMARY user=standby application_name=standby" --no-password \
        --pgdata "$PGDATA.new" --checkpoint fast --write-recovery-conf
    chmod 700 "$PGDATA.new"
    mv "$PGDATA.new" "$PGDATA"
fi
exec postgres "$@"
