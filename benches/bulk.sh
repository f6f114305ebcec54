#!/usr/bin/env bash
# Plans, runs and cancels 1,000, 10,000 and 100,000 targets on the embedded host. Fails unless time is
# linear, memory stays under 300 MB, and planning 10,000 takes less time than running 1,000.
# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

# The peers' stub has the saga's undo too: it answers any method on the same two paths.
start_stub
for size in 1000 10000 100000; do
  start_ontact "$size"
  before=$(stub_requests) t0=$(now_ms)
  plan=$("$ONTACT_BIN" plan Shipment.expedite --filter 'status = IN_TRANSIT' --payload '{"reason":"late"}' --json | jq -r .id)
  t1=$(now_ms)
  run=$("$ONTACT_BIN" execute "$plan" --json | jq -er "select(.counts == {succeeded: $size}) | .id")
  t2=$(now_ms)
  "$ONTACT_BIN" cancel "$run" --json | jq -e ".counts == {cancelled: $size}" >/dev/null
  t3=$(now_ms)
  (($(stub_requests) - before - 1 == 4 * size)) || die "the stub didn't see four calls for each target"
  jq -nc "{targets: $size, plan_ms: $((t1 - t0)), run_ms: $((t2 - t1)), cancel_ms: $((t3 - t2)), peak_mb: $(peak_mb)}" | tee -a "$WORK/results"
  stop_ontact
done

jq -sc '
  def growth(f): (.[2] | f) / (.[1] | f) * 10 | round / 10;
  {plan_growth: growth(.plan_ms), run_growth: growth(.run_ms), cancel_growth: growth(.cancel_ms), peak_mb: (map(.peak_mb) | max),
   plan_10000_over_run_1000: (.[1].plan_ms / .[0].run_ms * 100 | round / 100)}' "$WORK/results" | tee "$WORK/ratios"
jq -e '([.plan_growth, .run_growth, .cancel_growth] | max) <= 15 and .peak_mb < 300 and .plan_10000_over_run_1000 < 1' "$WORK/ratios" >/dev/null
