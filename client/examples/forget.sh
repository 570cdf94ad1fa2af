#!/bin/sh
# Take a bad batch back, and erase a customer. Needs curl and jq.
# shellcheck source-path=SCRIPTDIR source=common.sh
. "$(dirname "$0")/common.sh"

basket=/v1/learners/basket-curl
call PUT $basket --data \
    '{"task": "regression", "params": {"keep_history": 2592000, "checkpoint_every": 86400}}'

# orders PRICE: a hundred orders by twenty customers.
orders() {
    jq --null-input --argjson price "$1" \
        '[range(100) | {x: {user: "u-\(. % 20)", items: (. % 7)}, y: (. % 7 * $price)}]'
}
call POST $basket/update --data "$(orders 4)" --output /dev/null
call POST $basket/update --data "$(orders 400)" --output /dev/null # in cents, by mistake
call POST $basket/update --data "$(orders 4)" --output /dev/null

call POST $basket/forget --data '{"steps": [101, 200]}' --header 'Idempotency-Key: cents'
call POST $basket/predict --data '{"x": {"user": "u-3", "items": 5}}'

call POST $basket/forget --data '{"where": {"user": "u-17"}, "dry_run": true}'
call POST $basket/forget --data '{"where": {"user": "u-17"}}'
call GET $basket/checkpoints
call DELETE $basket
