#!/bin/sh
# Create a learner, teach it, ask it, and look inside it. Needs curl and jq.
# shellcheck source-path=SCRIPTDIR source=common.sh
. "$(dirname "$0")/common.sh"

cafe=/v1/learners/cafe-curl
call PUT $cafe --data '{"task": "classification", "algorithm": "generate_and_test",
                        "params": {"features": 4, "trace_every": 1}}'

# One example. The answer is the prediction made before learning from it.
call POST $cafe/update --data '{"x": {"temperature": 24, "sky": "clear"}, "y": "busy"}'

# Several, one a line. With a key, the call can be repeated and is still learned once.
call POST $cafe/update --header 'Content-Type: application/x-ndjson' \
    --header 'Idempotency-Key: monday' --data-binary @- <<'END'
{"x": {"temperature": 6, "sky": "rain"}, "y": "quiet"}
{"x": {"temperature": 27, "sky": "clear"}, "y": "busy"}
{"x": {"temperature": 11, "sky": "rain"}, "y": "quiet"}
END

call POST $cafe/predict --data '{"x": {"temperature": 22, "sky": "clear"}, "explain": true}'

# A label that comes later needs only the id.
call POST $cafe/predict --data '{"x": {"temperature": 9, "sky": "clear"}, "id": "tuesday"}'
call POST $cafe/update --data '{"id": "tuesday", "y": "quiet"}'

call GET $cafe/metrics
call GET $cafe/metrics/history
call GET $cafe/inputs
call GET $cafe/layers
features=$(call GET $cafe/features)
echo "$features"
best=$(echo "$features" | jq '.features[0].id')
call GET "$cafe/features/$best"
call GET "$cafe/traces?feature=$best"

call PATCH $cafe --data '{"params": {"metrics_window": 200}}'
call GET $cafe
call DELETE $cafe
