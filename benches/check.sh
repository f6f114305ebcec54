#!/usr/bin/env bash
# `ontact check` on 1,000 and 10,000 generated actions, against only parsing the same files.
# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

need_apt hyperfine hyperfine
if [[ -z ${ONTACT_PARSE:-} ]]; then
  cargo build -q --release --manifest-path "$BENCHES/../Cargo.toml" -p ontact --example parse
  ONTACT_PARSE=$TARGET/release/examples/parse
fi
cd "$WORK" || exit
for count in ${ACTIONS:-1000 10000}; do
  cp -R "$BENCHES/project" "$count"
  python3 "$BENCHES/generate.py" "$count" "$count"
  hyperfine --shell none --warmup 2 --runs 9 --export-json times \
    "'$ONTACT_BIN' check --project $count" "'$ONTACT_PARSE' $count" >/dev/null 2>&1
  jq -c "[.results[].median * 1e4 | round / 10] | {bench: \"check\", actions: $count, check_ms: .[0], parse_ms: .[1]}" times
done
