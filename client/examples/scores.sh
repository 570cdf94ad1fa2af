#!/bin/sh
# Judge a classifier of a rare class, and choose a threshold for it. Needs curl and jq.
# shellcheck source-path=SCRIPTDIR source=common.sh
. "$(dirname "$0")/common.sh"

fraud=/v1/learners/fraud-curl
call PUT $fraud --data '{"task": "classification", "algorithm": "linear", "classes": ["ok", "fraud"]}'

# From here on, a misspelt label is refused and does not become a third class.
call PATCH $fraud --data '{"classes_closed": true}'

# Large payments are more often fraud.
awk 'BEGIN {
    for (row = 0; row < 2000; row++) {
        size = rand()
        printf "{\"x\": {\"amount\": %d}, \"y\": \"%s\"}\n", 1000 * size,
            rand() < 0.3 * size ^ 6 ? "fraud" : "ok"
    }
}' | call POST $fraud/update --header 'Content-Type: application/x-ndjson' --data-binary @- \
    --output /dev/null

metrics=$(call GET $fraud/metrics)
echo "$metrics" | jq '.recent | {brier, fraud: .classes.fraud}'
call GET "$fraud/metrics/calibration?class=fraud"

# The highest threshold that catches four frauds in five.
table=$(call GET "$fraud/metrics/thresholds?class=fraud")
echo "$table" | jq '.thresholds | map(select(.recall >= 0.8)) | last'
call DELETE $fraud
