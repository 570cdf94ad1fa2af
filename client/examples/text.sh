#!/bin/sh
# Learn from text and tags, and see which words matter. Needs curl.
# shellcheck source-path=SCRIPTDIR source=common.sh
. "$(dirname "$0")/common.sh"

inbox=/v1/learners/inbox-curl
call PUT $inbox --data '{"task": "classification", "classes": ["ham", "spam"],
    "inputs": [{"name": "message", "type": "text"}, {"name": "flags", "type": "tags"}]}'

call POST $inbox/update --header 'Content-Type: application/x-ndjson' --data-binary @- <<'END'
{"x": {"message": "Claim your free prize now", "flags": ["link", "stranger"]}, "y": "spam"}
{"x": {"message": "Are we still on for lunch?", "flags": []}, "y": "ham"}
{"x": {"message": "A free phone is waiting, reply now", "flags": ["stranger"]}, "y": "spam"}
{"x": {"message": "Running late, start lunch without me", "flags": ["reply"]}, "y": "ham"}
{"x": {"message": "You won a prize! Call now, free", "flags": ["link"]}, "y": "spam"}
{"x": {"message": "Thanks for lunch, see you on Monday", "flags": ["reply"]}, "y": "ham"}
END

# The explanation names the strongest words of this message under "terms".
call POST $inbox/predict --data '{"x": {"message": "Your free prize"}, "explain": true}'

# The strongest words of all messages, with their effects on one class.
call GET "$inbox/inputs/message?class=spam&limit=5"
call GET $inbox/experts
call DELETE $inbox
