#!/usr/bin/env bash
# The refunds sample mirrors 10,000 and 100,000 charges, or the numbers given, in pages of 100 on the embedded host:
# into an empty graph, and again when a tenth have been deleted.
# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

export ONTACT_URL ONTACT_TOKEN ONTACT_SYSTEM_PAY_URL=http://127.0.0.1:15401 ONTACT_SECRET_PAY_KEY=a-key-for-the-stub
need_ports "${ONTACT_URL##*:}" "${ONTACT_SYSTEM_PAY_URL##*:}"
spawn charges python3 "$BENCHES/charges.py" "${ONTACT_SYSTEM_PAY_URL##*:}"

api() { curl -sS --noproxy '*' -H "Authorization: Bearer $ONTACT_TOKEN" "${@:2}" "$ONTACT_URL/v1/$1"; }

cpu_ms() { awk -v ticks="$(getconf CLK_TCK)" '{ print int(($14 + $15) * 1000 / ticks) }' "/proc/$ONTACT_PID/stat"; }

# mirror RECORDS REMOVED
mirror() {
  retry curl -fsS --noproxy '*' -X POST "$ONTACT_SYSTEM_PAY_URL/$1"
  local began run ms cpu
  began=$(now_ms) cpu=$(cpu_ms)
  run=$(api actions/Charge.sync/invoke -d '{}')
  for _ in {1..9000}; do
    [[ $(jq -r .status <<<"$run") == running ]] || break
    sleep 0.2
    run=$(api "runs/$(jq -r .id <<<"$run")")
  done
  ms=$(($(now_ms) - began))
  jq -ec ".targets[0].listing | select(.records == $1 and .removed == $2)
    + {ms: $ms, cpu_ms: $(($(cpu_ms) - cpu)), us_per_record: ($ms * 1000 / $1 | round), peak_mb: $(peak_mb)} | select(.pages)" <<<"$run" || die "wrong result: $run"
}

(($#)) || set -- 10000 100000
for records; do
  project=$WORK/refunds-$records
  cp -R "$BENCHES/../ontologies/samples/refunds" "$project"
  # Its schedules would sync too.
  sed -i '/^\[\[triggers\]\]/,$d' "$project/ontact.toml"
  ONTACT_TOKEN=$("$ONTACT_BIN" token --project "$project" --sub bench --role sync)
  serve "$project"
  mirror "$records" 0
  mirror $((records - records / 10)) $((records / 10))
  stop_ontact
done
