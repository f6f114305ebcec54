#!/usr/bin/env bash
# Runs the adapters' tests on a second implementation of each service: LocalStack's SQS and Secrets Manager,
# dynoxide's DynamoDB, and Virtuoso. It needs Python 3.13 and virtuoso-t, and installs the rest.
set -euo pipefail

ONTACT_STACK_STATE=$(mktemp -d)
# shellcheck source=localstack/stack.sh
source "$(dirname "${BASH_SOURCE[0]}")/stack.sh"
trap 'down; rm -rf "$state"' EXIT
mkdir "$state/tmp"
port=${ONTACT_STACK_FIRST_PORT:-4570}

adapters() { (cd "$root" && cargo test --locked -p "$1" --test "$2" -- --ignored "${@:3}"); }

localstack() {
  python=${ONTACT_PYTHON_3_13:-python3.13}
  install localstack 'localstack-core[runtime]==2026.3.0' 'cbor2<6' 'pyopenssl<26.1' service-identity
  # Only hypercorn keeps to the address that it is given.
  start localstack "$port" DISABLE_EVENTS=1 SKIP_SSL_CERT_DOWNLOAD=1 DNS_ADDRESS=0 GATEWAY_SERVER=hypercorn \
    GATEWAY_LISTEN="127.0.0.1:$port" LOCALSTACK_HOST="127.0.0.1:$port" SQS_ENDPOINT_STRATEGY=path \
    FILESYSTEM_ROOT="$state/localstack" SERVICES=sqs,secretsmanager,sts AWS_ENDPOINT_URL= \
    "$cache/localstack/bin/python" -m localstack.runtime.main
  AWS_ENDPOINT_URL=http://127.0.0.1:$port adapters ontact-aws emulated a_nudge a_secret
}

dynoxide() {
  [[ -x $cache/dynoxide/bin/dynoxide ]] || cargo install dynoxide-rs --version '^3.2' --debug --root "$cache/dynoxide" \
    --no-default-features --features native-sqlite,http-server,cli
  start dynoxide $((port + 1)) "$cache/dynoxide/bin/dynoxide" --host 127.0.0.1 --port $((port + 1))
  AWS_ENDPOINT_URL=http://127.0.0.1:$((port + 1)) adapters ontact-aws emulated --skip a_nudge --skip a_secret
}

virtuoso() {
  local sql=127.0.0.1:$((port + 2)) url=http://127.0.0.1:$((port + 3))/sparql
  cat >"$state/virtuoso.ini" <<INI
[Database]
DatabaseFile = $state/virtuoso.db
ErrorLogFile = $state/virtuoso.errors
LockFile = $state/virtuoso.lck
TransactionFile = $state/virtuoso.trx
xa_persistent_file = $state/virtuoso.pxa
TempStorage = TempDatabase
[TempDatabase]
DatabaseFile = $state/virtuoso-temp.db
TransactionFile = $state/virtuoso-temp.trx
[Parameters]
ServerPort = $sql
DisableUnixSocket = 1
NumberOfBuffers = 20000
[HTTPServer]
ServerPort = 127.0.0.1:$((port + 3))
ServerThreads = 20
INI
  start virtuoso $((port + 3)) virtuoso-t +foreground +configfile "$state/virtuoso.ini"
  # A new database's administrator is dba, with that as the password.
  isql-vt "$sql" dba dba 'exec=GRANT SPARQL_UPDATE TO "SPARQL"' >/dev/null
  # Virtuoso fails the two that are skipped. docs/aws.md says what follows from that.
  ONTACT_GRAPH_QUERY_URL=$url ONTACT_GRAPH_UPDATE_URL=$url adapters ontact-remote graph \
    --skip of_racing_writes --skip no_query_reaches
}

(($#)) || set -- localstack dynoxide virtuoso
for service in "$@"; do
  case $service in
    localstack) localstack ;;
    dynoxide) dynoxide ;;
    virtuoso) virtuoso ;;
    *) fail "usage: $0 [localstack] [dynoxide] [virtuoso]" ;;
  esac
  down
done
