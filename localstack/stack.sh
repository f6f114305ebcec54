#!/usr/bin/env bash
# Runs template.yaml on local emulators, with or without Docker. docs/aws.md lists the variables that it reads.
set -euo pipefail

usage() {
  cat >&2 <<'TEXT'
usage: localstack/stack.sh COMMAND
  up PROJECT_DIR       start afresh: emulators, functions, and the project with its data and secrets
  up --docker DIR      the same on LocalStack, under Docker Compose
  deploy PROJECT_DIR   put a changed project on the running stack
  account              start an empty account, to deploy to with sam
  services             start only the emulators
  down                 stop what this script started
TEXT
  exit 2
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/ontact
state=$(realpath -m "${ONTACT_STACK_STATE:-$root/localstack/state}")
aws_port=${ONTACT_STACK_AWS_PORT:-4566}
graph_port=${ONTACT_STACK_GRAPH_PORT:-7870}
issuer_port=${ONTACT_STACK_ISSUER_PORT:-7871}
python=python3
export PATH=$cache/tools/bin:$PATH

# Nothing here may find a real account.
unset "${!AWS_@}"
emulated=(
  AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test AWS_REGION=us-east-1
  AWS_DEFAULT_REGION=us-east-1 AWS_CONFIG_FILE=/dev/null AWS_SHARED_CREDENTIALS_FILE=/dev/null
  SAM_CLI_TELEMETRY=0 "AWS_ENDPOINT_URL=http://127.0.0.1:$aws_port"
)
export "${emulated[@]}"

say() { echo "[${SECONDS}s] $*" >&2; }
fail() { echo "error: $*" >&2; exit 1; }

# Sets variables here, and in the file that callers source.
record() {
  local pair
  for pair in "$@"; do
    export "${pair?}"
    printf 'export %s=%q\n' "${pair%%=*}" "${pair#*=}" >>"$state/env"
  done
}

install() {
  local venv=$cache/$1
  shift
  [[ $(cat "$venv/installed" 2>/dev/null) == "$*" ]] && return
  say "installing $*"
  [[ -x $venv/bin/pip ]] || "$python" -m venv "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
  echo "$*" >"$venv/installed"
}

started_at() { ps -o lstart= -p "$1" || true; }

# start NAME PORT COMMAND...: in a session of its own, so that its children can be stopped with it.
start() {
  local name=$1 port=$2 pid listening
  shift 2
  [[ -z $(ss -Hltn "sport = :$port") ]] || fail "port $port is taken; choose another (see docs/aws.md)"
  # MiniStack hands its environment to the functions, which must get only what the template gives them.
  setsid env -i PATH="$PATH" HOME="$state" TMPDIR="$state/tmp" "${emulated[@]}" "$@" \
    </dev/null >"$state/$name.log" 2>&1 &
  pid=$!
  echo "$pid $(started_at "$pid")" >"$state/$name.pid"
  for _ in {1..600}; do
    kill -0 "$pid" 2>/dev/null || fail "$name stopped: $(tail "$state/$name.log")"
    listening=$(ss -Hltnup | awk -v owner="pid=$pid," 'index($0, owner) { print $5 }')
    if grep -q ":$port\$" <<<"$listening"; then
      grep -v '^127\.0\.0\.1:' <<<"$listening" && fail "$name listens beyond 127.0.0.1"
      return 0
    fi
    sleep 0.1
  done
  fail "$name didn't listen on port $port within a minute; see $state/$name.log"
}

down() {
  local file pid since
  for file in "$state"/*.pid; do
    [[ -f $file ]] || continue
    read -r pid since <"$file"
    # The id may have gone to another process since.
    if [[ -n $since && $(started_at "$pid") == "$since" ]]; then
      kill -- "-$pid" 2>/dev/null || true
      for _ in {1..30}; do
        kill -0 "$pid" 2>/dev/null || break
        sleep 0.1
      done
      kill -KILL -- "-$pid" 2>/dev/null || true
    fi
    rm "$file"
  done
  if [[ -f $state/docker ]]; then
    rm "$state/docker"
    compose down
  fi
  rm -f "$state/env"
}

compose() { docker compose --file "$root/localstack/compose.yaml" "$@" >&2; }

emulators() {
  start ministack "$aws_port" BIND_HOST=127.0.0.1 MINISTACK_HOST=127.0.0.1 GATEWAY_PORT="$aws_port" \
    AWS_ENDPOINT_URL="${ONTACT_STACK_AWS_VIA:-$AWS_ENDPOINT_URL}" IOT_MTLS_ENABLED=0 SFTP_ENABLED=0 ministack
  # In memory: on disk, Oxigraph doesn't serialise updates.
  start oxigraph "$graph_port" oxigraph serve --bind "127.0.0.1:$graph_port"
}

containers() {
  [[ -n ${ONTACT_AUTH_ISSUER:-} ]] || fail "containers can't reach a local issuer; set ONTACT_AUTH_ISSUER and ONTACT_AUTH_AUDIENCE"
  touch "$state/docker"
  compose up --detach --wait
  export ONTACT_STACK_GRAPH_VIA=http://graph:7878
}

services() {
  down
  trap '[[ $? == 0 ]] || down' EXIT
  mkdir -p "$state/tmp"
  install tools ministack==1.5.33 cargo-lambda==1.9.2 ziglang==0.17.1 oxigraph==0.5.13 \
    aws-sam-translator==1.115.0 cfn-lint boto3
  if [[ $1 == docker ]]; then containers; else emulators; fi
  record "${emulated[@]}" ONTACT_GRAPH_QUERY_URL="http://127.0.0.1:$graph_port/query" \
    ONTACT_GRAPH_UPDATE_URL="http://127.0.0.1:$graph_port/update" ONTACT_STACK_PYTHON="$cache/tools/bin/python"
}

build_command_line() {
  [[ -n ${ONTACT_BIN:-} ]] ||
    ONTACT_BIN=$(cargo build --manifest-path "$root/cli/Cargo.toml" --message-format json-render-diagnostics |
      python3 -c 'import json, sys; print([m["executable"] for m in map(json.loads, sys.stdin) if m.get("executable")][-1])')
}

configure() { "$cache/tools/bin/python" "$root/localstack/configure.py" "$@"; }

# Everything that `ontact package` and `sam deploy` need.
account() {
  build_command_line
  # An issuer that an earlier `up` started is started again.
  [[ ${ONTACT_AUTH_ISSUER:-} == "http://127.0.0.1:$issuer_port" && -n ${ONTACT_ISSUER_DATA:-} ]] && ONTACT_AUTH_ISSUER=
  services "$1"
  install sam aws-sam-cli==1.170.0
  if [[ -z ${ONTACT_AUTH_ISSUER:-} ]]; then
    start issuer "$issuer_port" "$ONTACT_BIN" issuer --listen "127.0.0.1:$issuer_port" --data "$state/issuer"
    record ONTACT_AUTH_ISSUER="http://127.0.0.1:$issuer_port" ONTACT_AUTH_AUDIENCE=ontact ONTACT_ISSUER_DATA="$state/issuer"
  fi
  say "building the functions"
  (cd "$root" && cargo lambda build -p ontact-functions --profile "${ONTACT_STACK_PROFILE:-emulated}" \
    --lambda-dir "$state/functions" >&2)
  record ONTACT_FUNCTIONS="$state/functions" ONTACT_BIN="$(realpath "$(command -v "$ONTACT_BIN")")"
}

empty_account() {
  account local
  install aws awscli==1.46.3
  mkdir -p "$state/bin"
  ln -sf "$ONTACT_BIN" "$state/bin/ontact"
  ln -sf "$cache/sam/bin/sam" "$cache/aws/bin/aws" "$state/bin/"
  record PATH="$state/bin:$PATH"
  say "the account is empty; source $state/env"
}

up() {
  local parameters outputs
  build_command_line
  "$ONTACT_BIN" check --project "$1" >&2
  account "$2"
  "$ONTACT_BIN" package --project "$1" --out "$ONTACT_FUNCTIONS" >"$state/package.log" 2>&1 || fail "$(cat "$state/package.log")"

  say "deploying"
  curl --silent --show-error --fail-with-body --noproxy 127.0.0.1 --header 'Content-Type: application/n-triples' \
    --data-binary "@$ONTACT_FUNCTIONS/data.nt" "http://127.0.0.1:$graph_port/store?graph=urn:ontact:graph:data"
  parameters=$(configure prepare)
  mapfile -t parameters <<<"$parameters"
  (cd "$ONTACT_FUNCTIONS" && HOME=$state "$cache/sam/bin/sam" deploy --stack-name ontact --s3-bucket ontact \
    --capabilities CAPABILITY_IAM --no-confirm-changeset --no-progressbar \
    --parameter-overrides "${parameters[@]}" >"$state/sam.log" 2>&1) || fail "sam deploy failed: $(grep ERROR "$state/ministack.log"; tail "$state/sam.log")"
  outputs=$(configure outputs "$1" "$ONTACT_FUNCTIONS/ontact.snapshot")
  mapfile -t outputs <<<"$outputs"
  record "${outputs[@]}"
  say "serving at $ONTACT_URL; source $state/env"
}

deploy() {
  local snapshot
  grep -qs ONTACT_URL "$state/env" || fail "no stack is running; start one with: $0 up $1"
  [[ ! -f $state/docker ]] || fail "containers can't see a new snapshot; run: $0 up --docker $1"
  # shellcheck source=/dev/null
  source "$state/env"
  "$ONTACT_BIN" compile --project "$1" --out "$state/compiled" >&2
  snapshot=$state/$(sha256sum "$state/compiled" | cut -c -16).snapshot
  mv "$state/compiled" "$snapshot"
  configure update "$1" "$snapshot"
  say "serving the new snapshot"
}

# others.sh borrows the functions above.
[[ ${BASH_SOURCE[0]} == "$0" ]] || return 0

case "${1:-} $#" in
  "up 2") mkdir -p "$state" && up "$2" local ;;
  "up 3") [[ $2 == --docker ]] || usage; mkdir -p "$state" && up "$3" docker ;;
  "deploy 2") deploy "$2" ;;
  "account 1") mkdir -p "$state" && empty_account ;;
  "services 1") services local ;;
  "down 1") down ;;
  *) usage ;;
esac
