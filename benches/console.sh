#!/usr/bin/env bash
# Times every page of the console on the sample, and then with ACTIONS actions, RUNS runs and plans of TARGETS
# targets. Prints the ratios, and fails if any page takes more than three times as long.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source-path=SCRIPTDIR source=../checks/tools.sh
. "$root/checks/tools.sh"

if [[ -z ${ONTACT_BIN:-} ]]; then
  cargo build -q --release --manifest-path "$root/Cargo.toml" -p ontact
  ONTACT_BIN=${CARGO_TARGET_DIR:-$root/target}/release/ontact
fi
install_browser
export ONTACT_BIN ACTIONS=${ACTIONS:-1000} RUNS=${RUNS:-100000} TARGETS=${TARGETS:-10000} ROUNDS=${ROUNDS:-9}
ONTACT_REFERENCE=${ONTACT_REFERENCE:-} PYTHONPATH=$root/checks exec "$venv/bin/python" "$root/benches/console.py"
