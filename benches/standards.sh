#!/usr/bin/env bash
# Measures SHACL and RML beside their peers, prints the ratios, and fails if one misses its target.
# Usage: ONTACT_REFERENCE=FOLDER [SECONDS_PER_RUN=10] benches/standards.sh
set -euo pipefail

peers=$(realpath "${ONTACT_REFERENCE:?set it to the reference folder}/peers")
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# measure STANDARD DEFINITION: the peers, then ours, on the same generated input.
measure() {
  local size
  "$peers/$1/run.sh"
  for size in 1 10000 100000; do
    python3 "$peers/$1/generate.py" "$size" >"$work/input"
    cargo bench -q -p "ontact-$1" --bench shipments -- "$size" "$peers/$1/$2" "$work/input"
  done
}

for standard in shacl rml; do
  cargo bench -q -p "ontact-$standard" --bench shipments --no-run
done
measure shacl shapes.ttl | tee "$work/shacl"
measure rml mapping.ttl | tee "$work/rml"

# Ten times the input may cost up to twenty times as much, since it no longer fits the processor's caches.
jq -nc --slurpfile shacl "$work/shacl" --slurpfile rml "$work/rml" '
  def ours($size): first(.[] | select(.peer == "ontact" and .size == $size));
  def lead($size): ([.[] | select(.peer != "ontact" and .size == $size).p50_ms] | min) / ours($size).p50_ms;
  def growth(figure): (ours(100000) | figure) / (ours(10000) | figure);
  def at_least($what; $target): {$what, ratio: (. * 10 | round / 10), at_least: $target, met: (. >= $target)};
  def at_most($what; $target): {$what, ratio: (. * 10 | round / 10), at_most: $target, met: (. <= $target)};
  def linear($name):
    (growth(.p50_ms) | at_most("\($name) time, 100,000 over 10,000"; 20)),
    (growth(.peak_rss_mb) | at_most("\($name) memory, 100,000 over 10,000"; 12));
  ($shacl | lead(1) | at_least("SHACL against the faster peer, 1"; 20)),
  ($shacl | lead(10000) | at_least("SHACL against the faster peer, 10,000"; 200)),
  ($rml | lead(10000) | at_least("RML against pre-parsed Morph-KGC, 10,000"; 40)),
  ($shacl | linear("SHACL")), ($rml | linear("RML"))
' | tee "$work/ratios"
jq -se 'all(.met)' "$work/ratios" >/dev/null
