# shellcheck shell=bash
# Shared by the benchmarks that serve benches/project against the peers' nginx stub.

BENCHES=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
: "${ONTACT_REFERENCE:?set ONTACT_REFERENCE to the reference folder, which has peers/}"
# shellcheck source=/dev/null
. "$ONTACT_REFERENCE/peers/lib.sh"

ONTACT_URL=http://127.0.0.1:15400
GRAPH_URL=http://127.0.0.1:15401
TARGET=$(realpath -m "${CARGO_TARGET_DIR:-$BENCHES/../target}")
if [[ -z ${ONTACT_BIN:-} ]]; then
  cargo build -q --release --manifest-path "$BENCHES/../Cargo.toml" -p ontact
  ONTACT_BIN=$TARGET/release/ontact
fi
ONTACT_BIN=$(realpath "$ONTACT_BIN")

# start_ontact SHIPMENTS [DATA_FOLDER]: a new host with that many; its pid is left in ONTACT_PID.
start_ontact() {
  local project
  project=$(mktemp -d "$WORK/project.XXXXXX")
  DATA=${2:-$project/.ontact}
  cp -R "$BENCHES/project/." "$project"
  mkdir "$project/data"
  awk -v count="$1" 'BEGIN {
    print "@prefix b: <https://example.org/bench#> ."
    for (n = 0; n < count; n++)
      printf "<https://example.org/shipment/%d> a b:Shipment ; b:shipment_no \"SHP-%d\" ; b:serial %d ; b:status \"IN_TRANSIT\" ; b:priority \"NORMAL\" .\n", n, n, n
  }' >"$project/data/shipments.ttl"
  ONTACT_TOKEN=$("$ONTACT_BIN" token --data "$DATA" --sub bench --role operator)
  export ONTACT_URL ONTACT_TOKEN ONTACT_SECRET_STUB_KEY=a-key-for-the-stub
  need_ports "${ONTACT_URL##*:}"
  # The first start loads the data. The one that is measured finds it in the data folder.
  serve "$project"
  stop_ontact
  rm -r "$project/data"
  serve "$project"
}

serve() {
  spawn ontact "$ONTACT_BIN" serve --project "$1" --data "${DATA:-$1/.ontact}" --listen "${ONTACT_URL#http://}"
  ONTACT_PID=$!
  retry curl -fsS --noproxy '*' "$ONTACT_URL/healthz"
}

stop_ontact() {
  kill "$ONTACT_PID"
  # A host that has only just started may not catch the signal yet.
  wait "$ONTACT_PID" || (($? == 143))
}

# start_graph N_TRIPLES: Oxigraph in memory, on GRAPH_URL.
start_graph() {
  need_pip "$PEER_CACHE/oxigraph" oxigraph==0.5.13
  need_ports "${GRAPH_URL##*:}"
  spawn graph "$PEER_CACHE/oxigraph/bin/oxigraph" serve --bind "${GRAPH_URL#http://}"
  retry curl -fsS --noproxy '*' -H 'Content-Type: application/n-triples' --data-binary "@$1" \
    "$GRAPH_URL/store?graph=urn:ontact:graph:data"
}

# The requests that the stub has served, less the one that asks.
stub_requests() { curl -fsS --noproxy '*' "$STUB_URL/status" | awk 'NR == 3 { print $3 - 1 }'; }

peak_mb() { awk '/^VmHWM/ { print int($2 / 1024) }' "/proc/$ONTACT_PID/status"; }
