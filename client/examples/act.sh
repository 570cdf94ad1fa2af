#!/bin/sh
# A contextual bandit: choose a banner for a visitor, then report the reward.
# shellcheck source-path=SCRIPTDIR source=common.sh
. "$(dirname "$0")/common.sh"

banner=/v1/learners/banner-curl
call PUT $banner --data '{"task": "control", "actions": ["shoes", "books", "tea"]}'
call POST $banner/act --data '{"episode": "visit-1", "x": {"device": "phone", "hour": 21}}'
call POST $banner/act --data '{"episode": "visit-1", "reward": 1, "terminated": true}'
call DELETE $banner
