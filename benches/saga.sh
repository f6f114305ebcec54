#!/usr/bin/env bash
# The two-step saga on each of SAGA_PEERS and then on the embedded host, with policy, contracts, locks, writeback and
# provenance on. With STORED, also on a host that holds that many finished runs.
# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

SAGA_URL=$ONTACT_URL/v1/actions/Shipment.expedite/invoke
SAGA='{"key":"SHP-{n}","payload":{"reason":"late"}}'

succeeded() {
  curl -fsS --noproxy '*' -H "Authorization: Bearer $ONTACT_TOKEN" "$ONTACT_URL/metrics" |
    awk '/^ontact_run.*_count\{.*status="succeeded"/ { n += $NF } END { print n + 0 }'
}

# wrk takes a 202 for a success, so the host's own count of runs is held against the calls that the stub saw.
measure() {
  local before calls runs status
  before=$(stub_requests) runs=$(succeeded)
  bench_http "$1" "$SAGA_URL" "$SAGA" "$ONTACT_PID" "Authorization: Bearer $ONTACT_TOKEN" >"$WORK/results"
  sleep 1
  calls=$(($(stub_requests) - before - 1)) runs=$(($(succeeded) - runs))
  for status in running compensating failed needs_attention; do
    [[ $("$ONTACT_BIN" runs --status "$status" --limit 1 --json) == '[]' ]] || die "some runs are $status"
  done
  ((calls == 2 * runs)) || die "$runs runs succeeded, but the stub saw $calls calls"
  jq -se "all(.errors == 0) and (map(.per_second) | add) * $SECONDS_PER_RUN <= $runs" "$WORK/results" >/dev/null ||
    die "wrk counted more than the $runs runs that succeeded, or met errors"
  cat "$WORK/results"
}

# The folder is kept among the peers, since it takes minutes to fill.
fill() {
  start_ontact 10000 "$1"
  [[ ! -f $1/filled ]] || return 0
  for _ in {1..600}; do
    BODY=$SAGA wrk -t1 -c64 -d5s -s "$PEERS/post.lua" -H "Authorization: Bearer $ONTACT_TOKEN" "$SAGA_URL" >/dev/null
    (($(succeeded) < STORED)) || break
  done
  (($(succeeded) >= STORED)) || die "the store didn't fill"
  touch "$1/filled"
}

for peer in ${SAGA_PEERS-restate}; do
  if [[ $peer == restate ]]; then bash "$PEERS/restate/run.sh" rust; else bash "$PEERS/$peer/run.sh"; fi
done
start_stub
start_ontact 10000
measure ontact
stop_ontact
if [[ -n ${STORED:-} ]]; then
  fill "$PEER_CACHE/ontact-$STORED"
  CONNECTIONS=64 measure ontact-stored
fi
