#!/usr/bin/env bash
# The invoke function from its start to its first answer, beside a Node function, and again with 1,000 more actions
# and schema.org. Lambda, DynamoDB, the issuer and the ERP are stand-ins, and the graph is Oxigraph.
# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

if [[ -z ${ONTACT_INVOKE:-} ]]; then
  cargo build -q --release --manifest-path "$BENCHES/../Cargo.toml" -p ontact-functions --bin invoke
  ONTACT_INVOKE=$TARGET/release/invoke
fi
need_node
need_npm "$PEER_CACHE/lambda-npm" @aws-sdk/client-dynamodb@3.1189.0 esbuild@0.28.2
# Bundled, it starts sooner.
NODE_PATH=$PEER_CACHE/lambda-npm/node_modules "$PEER_CACHE/lambda-npm/node_modules/.bin/esbuild" \
  "$BENCHES/start/function.cjs" --bundle --minify --platform=node --log-level=error --outfile="$WORK/function.cjs"

cd "$WORK" || exit
certificate() { openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "$1.key" -out "$1.pem" -subj "/CN=$1" "${@:2}" 2>/dev/null; }
certificate ca
certificate server -CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE

cp -R "$BENCHES/../ontologies/samples/supply-chain" project
"$ONTACT_BIN" compile --project project --out sample.snapshot --data-out data.nt >&2
python3 "$BENCHES/generate.py" project 1000
cp "$ONTACT_REFERENCE/suites/ontologies/schemaorg.ttl" project/model/
"$ONTACT_BIN" compile --project project --out large.snapshot >&2

start_graph data.nt
need_ports 15402
spawn issuer "$ONTACT_BIN" issuer --listen 127.0.0.1:15402 --data issuer
retry curl -fsS --noproxy '*' http://127.0.0.1:15402/keys
NODE=$(command -v node) ONTACT_BIN=$ONTACT_BIN \
  python3 "$BENCHES/start/measure.py" "$WORK" "$ONTACT_INVOKE" "$GRAPH_URL" http://127.0.0.1:15402/keys
