#!/bin/sh
# Predict an amount with an interval around it, and check the totals. Needs curl and jq.
# shellcheck source-path=SCRIPTDIR source=common.sh
. "$(dirname "$0")/common.sh"

sales=/v1/learners/sales-curl
call PUT $sales --data '{"task": "regression"}'

# Warm days sell more, and vary more.
awk 'BEGIN {
    for (day = 0; day < 500; day++) {
        t = int(30 * rand())
        printf "{\"x\": {\"temperature\": %d}, \"y\": %d}\n", t, t * (2 + 2 * rand())
    }
}' | call POST $sales/update --header 'Content-Type: application/x-ndjson' --data-binary @- \
    --output /dev/null

# The prediction is the mean. Eight sales in ten should lie between the outer quantiles.
call POST $sales/predict --data '[{"x": {"temperature": 5}, "quantiles": [0.1, 0.5, 0.9]},
                                 {"x": {"temperature": 25}, "quantiles": [0.1, 0.5, 0.9]}]'

# A value that it cannot use brings a warning, which names the mend.
call POST $sales/predict --data '{"x": {"temperature": "mild"}}'

metrics=$(call GET $sales/metrics)
echo "$metrics" | jq '.all | {total_ratio, coverage}'
call DELETE $sales
