#!/bin/sh
# Choose an article, reward it, learn from a log, and estimate a policy. Needs curl and jq.
# shellcheck source-path=SCRIPTDIR source=common.sh
. "$(dirname "$0")/common.sh"

news=/v1/learners/news-curl
call PUT $news --data '{"task": "choice", "params": {"keep_history": 86400}}'

articles='[{"id": "a1", "x": {"topic": "ski"}}, {"id": "a2", "x": {"topic": "surf"}}]'
call POST $news/choose --data '{"id": "visit-1", "x": {"country": "NO"}, "baseline": "a2",
    "candidates": '"$articles"'}'
call POST $news/reward --data '{"id": "visit-1", "reward": 1}'

# Another system tossed a coin. Norwegians clicked on skiing, and Brazilians on surfing.
log=$(jq --null-input --argjson articles "$articles" '[range(80) | {
    x: {country: ["NO", "BR"][. % 2]}, candidates: $articles,
    choice: $articles[. / 2 % 2].id, probability: 0.5,
    reward: (if . % 2 == . / 2 % 2 then 1 else 0 end)}]')
call POST $news/update --data "$log" --output /dev/null
call POST $news/predict --data '{"x": {"country": "BR"}, "candidates": '"$articles"'}'
call GET $news/metrics

# What would a rule of our own have earned?
kept=$(call GET "$news/decisions?limit=100")
picks=$(printf %s "$kept" | jq '{decisions: [.decisions[] |
    {id, choice: (if .x.country == "NO" then "a1" else "a2" end)}]}')
call POST $news/evaluate --data "$picks"
call DELETE $news
