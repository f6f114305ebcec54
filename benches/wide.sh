#!/usr/bin/env bash
# Every feature through each interface, on both graphs, with SIZE assets and with ten times as many.
# It prints a JSON line for each measurement, and then a table. ONLY is a pattern for the features to time.
# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

: "${SIZE:=2000}" "${GRAPHS:=embedded remote}" "${ONLY:=}"
((SIZE >= 2000 && SIZE % 200 == 0)) || die "SIZE must be a multiple of 200, and at least 2000"
ONTACT_URL=http://127.0.0.1:16400
GRAPH_URL=http://127.0.0.1:16401
SYSTEMS_URL=http://127.0.0.1:16000
export ONTACT_URL ONTACT_BIN ONTACT_SECRET_ANTHROPIC_API_KEY=a-key-for-the-stand-in
export ONTACT_SYSTEM_{DEPOT,GENERATED,ANTHROPIC,OPENAI}_URL=$SYSTEMS_URL
unset ONTACT_GRAPH_{QUERY,UPDATE}_URL

# measure SIZE GRAPH
measure() {
  local project=$WORK/fleet-$1 graph_pid=
  DATA=$WORK/data-$1-$2
  need_ports "${ONTACT_URL##*:}" "${SYSTEMS_URL##*:}"
  if [[ $2 == remote ]]; then
    start_graph "$project/data/fleet.nt"
    graph_pid=${SPAWNED[-1]}
    ONTACT_GRAPH_QUERY_URL=$GRAPH_URL/query ONTACT_GRAPH_UPDATE_URL=$GRAPH_URL/update serve "$project"
  else
    serve "$project"
  fi
  python3 "$BENCHES/wide/timing.py" --size "$1" --project "$project" --data "$DATA" --only "$ONLY" \
    --systems-port "${SYSTEMS_URL##*:}" --host-pid "$ONTACT_PID" ${graph_pid:+--graph-pid "$graph_pid"} |
    tee -a "$WORK/measured.jsonl"
  stop_ontact
  if [[ $graph_pid ]]; then
    kill "$graph_pid"
    wait "$graph_pid" || (($? == 143))
  fi
}

for size in "$SIZE" $((SIZE * 10)); do
  cp -R "$BENCHES/wide/project" "$WORK/fleet-$size"
  python3 "$BENCHES/wide/fleet.py" "$WORK/fleet-$size" "$size"
  python3 "$BENCHES/generate.py" "$WORK/fleet-$size" $((size / 20))
  for graph in $GRAPHS; do measure "$size" "$graph"; done
done
python3 "$BENCHES/wide/growth.py" <"$WORK/measured.jsonl"
