#!/bin/sh
# The routes that concern the daemon as a whole.
# shellcheck source-path=SCRIPTDIR source=common.sh
. "$(dirname "$0")/common.sh"

call GET /healthz
call GET /readyz
call GET /v1/cluster
call GET /v1/algorithms
call GET '/v1/learners?limit=10'
# On PostgreSQL this is refused, and pg_dump takes its place.
call GET /v1/backup --output /dev/null --write-out '%{size_download} bytes of backup\n' || [ $? = 22 ]
call GET /metrics
call GET /openapi.json --output /dev/null --write-out '%{size_download} bytes of OpenAPI\n'
call GET / --output /dev/null --write-out '%{size_download} bytes of dashboard\n'
