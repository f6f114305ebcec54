# shellcheck shell=bash
# Shared by the benchmarks that serve benches/project against the peers' nginx stub.

BENCHES=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
: "${ONTACT_REFERENCE:?set ONTACT_REFERENCE to the reference folder, which has peers/}"
# shellcheck source=/dev/null
. "$ONTACT_REFERENCE/peers/lib.sh"

ONTACT_URL=http://127.0.0.1:15400
if [[ -z ${ONTACT_BIN:-} ]]; then
  cargo build -q --release --manifest-path "$BENCHES/../Cargo.toml" -p ontact
  ONTACT_BIN=${CARGO_TARGET_DIR:-$BENCHES/../target}/release/ontact
fi

# start_ontact SHIPMENTS: a new host with that many; its pid is left in ONTACT_PID.
start_ontact() {
  local project=$WORK/project-$1
  cp -R "$BENCHES/project" "$project"
  mkdir "$project/data"
  awk -v count="$1" 'BEGIN {
    print "@prefix b: <https://example.org/bench#> ."
    for (n = 0; n < count; n++)
      printf "<https://example.org/shipment/%d> a b:Shipment ; b:shipment_no \"SHP-%d\" ; b:serial %d ; b:status \"IN_TRANSIT\" ; b:priority \"NORMAL\" .\n", n, n, n
  }' >"$project/data/shipments.ttl"
  ONTACT_TOKEN=$("$ONTACT_BIN" token --project "$project" --sub bench --role operator)
  export ONTACT_URL ONTACT_TOKEN ONTACT_SECRET_STUB_KEY=a-key-for-the-stub
  need_ports "${ONTACT_URL##*:}"
  # The first start loads the data. The one that is measured finds it in the data folder.
  serve "$project"
  stop_ontact
  rm -r "$project/data"
  serve "$project"
}

serve() {
  spawn ontact "$ONTACT_BIN" serve --project "$1" --listen "${ONTACT_URL#http://}"
  ONTACT_PID=$!
  retry curl -fsS --noproxy '*' "$ONTACT_URL/healthz"
}

stop_ontact() {
  kill "$ONTACT_PID"
  # A host that has only just started may not catch the signal yet.
  wait "$ONTACT_PID" || (($? == 143))
}

# The requests that the stub has served, less the one that asks.
stub_requests() { curl -fsS --noproxy '*' "$STUB_URL/status" | awk 'NR == 3 { print $3 - 1 }'; }

peak_mb() { awk '/^VmHWM/ { print int($2 / 1024) }' "/proc/$ONTACT_PID/status"; }
