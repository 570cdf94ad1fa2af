#!/bin/sh
# Try another model beside a live one, promote it, and go back. Needs curl and jq.
# shellcheck source-path=SCRIPTDIR source=common.sh
. "$(dirname "$0")/common.sh"

inbox=/v1/learners/inbox-curl
call PUT $inbox --data '{"task": "classification", "revision": 1}'
call PUT $inbox/challengers/words --data \
    '{"algorithm": "linear", "inputs": [{"name": "subject", "type": "text"}]}'

# Revision 1 takes each subject for a new level, so only the challenger can learn these.
mail=$(jq --null-input '[range(600) | (. * . * . % 1009 < 300) as $spam | {
    x: {subject: "\(if $spam then "claim your prize" else "minutes of meeting" end) no. \(.)"},
    y: (if $spam then "spam" else "ham" end)}]')
call POST $inbox/update --data "$mail" --output /dev/null
call GET $inbox/challengers
call GET $inbox/challengers/words

call POST $inbox/challengers/words/promote
call POST $inbox/predict --data '{"x": {"subject": "a prize for you"}}'

call POST $inbox/challengers/previous/promote
call DELETE $inbox/challengers/previous
call DELETE $inbox
