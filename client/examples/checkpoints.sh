#!/bin/sh
# Take a checkpoint, undo a mistake, and copy a learner through a snapshot. Needs curl and jq.
# shellcheck source-path=SCRIPTDIR source=common.sh
. "$(dirname "$0")/common.sh"

rent=/v1/learners/rent-curl
call PUT $rent --data '{"task": "regression"}'
call POST $rent/update --data '[{"x": {"rooms": 1}, "y": 700}, {"x": {"rooms": 3}, "y": 1500}]'

checkpoint=$(call POST $rent/checkpoints --data '{"label": "known to be good"}')
id=$(echo "$checkpoint" | jq .id)
call POST $rent/update --data '{"x": {"rooms": 2}, "y": 99999999}'
call GET $rent/checkpoints
call POST "$rent/checkpoints/$id/restore"
call DELETE "$rent/checkpoints/$id"

snapshot=$(mktemp)
trap 'rm -f "$snapshot"' EXIT
call GET $rent/snapshot --output "$snapshot"
call PUT $rent-copy/snapshot --header 'Content-Type: application/octet-stream' \
    --data-binary "@$snapshot"

call DELETE $rent
call DELETE $rent-copy
