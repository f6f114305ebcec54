#!/usr/bin/env bash
# Fuzzes each named target with libFuzzer, for SECONDS_EACH (600). It needs a C++ compiler, and stable Rust will do.
# The corpus and any input that fails stay in target/fuzz/TARGET. Give such a file as FUZZ_INPUT to replay it.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

(($#)) || set -- documents sparql shapes mapping expressions requests snapshot
host=$(rustc --print host-tuple)
coverage=(level=4 inline-8bit-counters pc-table trace-compares)
RUSTFLAGS="-Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}" \
  cargo build -p ontact-fuzz --features libfuzzer-sys --profile fuzz --target "$host"

for FUZZ_TARGET in "$@"; do
  FUZZ_CORPUS=target/fuzz/$FUZZ_TARGET/corpus
  export FUZZ_TARGET FUZZ_CORPUS
  mkdir -p "$FUZZ_CORPUS"
  "target/$host/fuzz/fuzz" -max_total_time="${SECONDS_EACH:-600}" -timeout=25 -rss_limit_mb=2048 -verbosity=0 \
    -print_final_stats=1 -artifact_prefix="target/fuzz/$FUZZ_TARGET/" "${FUZZ_INPUT:-$FUZZ_CORPUS}"
  echo "$FUZZ_TARGET: clean"
done
