#!/usr/bin/env bash
# The two-step saga on Restate and then on the embedded host, with policy, contracts, locks, writeback and
# provenance on. Prints each measurement and the ratios, and fails if Ontact is the slower.
# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

bash "$ONTACT_REFERENCE/peers/restate/run.sh" rust | tee "$WORK/results"

start_stub
start_ontact 10000
before=$(stub_requests)
bench_http ontact "$ONTACT_URL/v1/actions/Shipment.expedite/invoke" '{"key":"SHP-{n}","payload":{"reason":"late"}}' \
  "$ONTACT_PID" "Authorization: Bearer $ONTACT_TOKEN" | tee -a "$WORK/results"

# wrk takes a 202 for a success, so the runs are counted from their provenance, and their calls at the stub.
sleep 2
calls=$(($(stub_requests) - before - 1))
runs=$("$ONTACT_BIN" query --json 'SELECT (COUNT(*) AS ?n) { ?run ontact:outcome "succeeded" }' | jq -r '.results.bindings[0].n.value')
for status in running failed needs_attention; do
  [[ $("$ONTACT_BIN" runs --status "$status" --limit 1 --json) == '[]' ]] || die "some runs are $status"
done
((calls == 2 * runs)) || die "$runs runs succeeded, but the stub saw $calls calls"

jq -sc --argjson runs "$runs" '
  def at($peer; $n): .[] | select(.peer == $peer and .connections == $n);
  def ratio($n; f): (at("ontact"; $n) | f) / (at("restate-rust"; $n) | f) * 100 | round / 100;
  {runs_checked: $runs, throughput_at_64: ratio(64; .per_second), median_latency_at_1: ratio(1; .p50_ms),
   memory_at_64: ratio(64; .rss_mb), errors: ([.[].errors] | add)}' "$WORK/results" | tee "$WORK/ratios"
jq -e '.throughput_at_64 >= 1 and .median_latency_at_1 <= 1 and .errors == 0' "$WORK/ratios" >/dev/null
