#!/bin/sh
# Hear of a broken input before any label comes, and see which features gave way. Needs curl and jq.
# shellcheck source-path=SCRIPTDIR source=common.sh
. "$(dirname "$0")/common.sh"

tips=/v1/learners/tips-curl
call PUT $tips --data '{"task": "regression", "algorithm": "generate_and_test",
                        "params": {"features": 8}}'

# send ROUTE COUNT UNIT: bills of 10 to 50, times the unit.
send() {
    awk -v count="$2" -v unit="$3" 'BEGIN {
        for (row = 0; row < count; row++) {
            bill = 10 + 40 * rand()
            printf "{\"x\": {\"bill\": %.2f}, \"y\": %.2f}\n", bill * unit, bill / 8
        }
    }' | call POST "$tips/$1" --header 'Content-Type: application/x-ndjson' --data-binary @- \
        --output /dev/null
}

send update 600 1
call GET "$tips/replacements?limit=3"

# Upstream, someone changes euros to cents.
send predict 1500 100
events=$(call GET $tips/events)
echo "$events"

# To follow every learner, ask again and again for what came after the last id seen.
call DELETE $tips
call GET "/v1/events?after=$(echo "$events" | jq '.events[-1].id')"
