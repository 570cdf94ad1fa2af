#!/bin/sh
# Hold labels that come late, correct one, and learn them in order of prediction. Needs curl.
# shellcheck source-path=SCRIPTDIR source=common.sh
. "$(dirname "$0")/common.sh"

# Only frauds get reported. An order with no report after 14 days counts as honest.
fraud=/v1/learners/fraud-curl
call PUT $fraud --data '{"task": "classification", "classes": ["honest", "fraud"], "clock": "event",
                         "params": {"label_delay": 1209600, "default_y": "honest"}}'

call POST $fraud/predict --data '[
    {"id": "order-1", "x": {"amount": 20}, "time": "2024-05-01T09:00:00Z"},
    {"id": "order-2", "x": {"amount": 950}, "time": "2024-05-01T09:05:00Z"},
    {"id": "order-3", "x": {"amount": 35}, "time": "2024-05-02T17:30:00Z"},
    {"id": "test-order", "x": {"amount": 1}, "time": "2024-05-03T08:00:00Z"}]'

# The weekly report. Each label is held, so sending another corrects it.
call POST $fraud/update --data '[{"id": "order-2", "y": "fraud", "time": "2024-05-06"},
                                {"id": "order-3", "y": "fraud", "time": "2024-05-06"}]'
call POST $fraud/update --data '{"id": "order-3", "y": "honest", "time": "2024-05-08"}'

call GET "$fraud/pending?held=true"
call GET $fraud/pending/order-2
call DELETE $fraud/pending/test-order

# Any later example would move the clock too. The three orders are now learned: "step" is 3.
call PATCH $fraud --data '{"time": "2024-05-20"}'
call DELETE $fraud
