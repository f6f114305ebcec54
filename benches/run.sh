#!/usr/bin/env bash
# The headline ratios of docs/performance.md, from one run. It fails if one misses what it must reach.
set -euo pipefail
here=$(dirname "$0")

results=$(
  SAGA_PEERS=${SAGA_PEERS-temporal dbos restate} STORED=${STORED:-1000000} "$here/saga.sh" &&
    "$here/cached.sh" && "$here/start.sh" && ACTIONS=1000 "$here/check.sh"
)
echo "$results"
table=$(jq -rsf "$here/ratios.jq" <<<"$results")
echo "$table"
[[ $table != *MISSED* ]]
