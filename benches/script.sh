#!/usr/bin/env bash
# A script that calls an uncached Query for each of 10, 1,000 and 10,000 rows, on the embedded host.
# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

start_stub
for rows in 10 1000 10000; do
  start_ontact "$rows"
  for _ in 1 2 3 4 5; do
    before=$(stub_requests)
    curl -fsS --noproxy '*' -o "$WORK/run" -w '%{time_total}\n' -H "Authorization: Bearer $ONTACT_TOKEN" \
      -d "{\"payload\":{\"rows\":$rows}}" "$ONTACT_URL/v1/actions/CountUrgent/invoke"
    jq -e ".results == [$rows]" "$WORK/run" >/dev/null || die "wrong result: $(<"$WORK/run")"
    (($(stub_requests) - before - 1 == rows)) || die "the stub didn't see one call for each row"
  done >"$WORK/times"
  jq -sc "sort | (.[2] * 1e4 | round / 10) as \$ms | {rows: $rows, median_ms: \$ms, us_per_row: (\$ms * 1000 / $rows | round), peak_mb: $(peak_mb)}" "$WORK/times"
  stop_ontact
done
