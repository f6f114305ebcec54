#!/usr/bin/env bash
# A Query that the cache answers, over 10,000 subjects, beside the bare nginx stub.
# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

export CONNECTIONS=64
start_stub
bench_http stub "$STUB_URL/expedite-requests" "$SAGA_BODY" "$!"
start_ontact 10000
before=$(stub_requests)
bench_http ontact-cached "$ONTACT_URL/v1/actions/CachedPriority/invoke" '{"key":"SHP-{n}"}' "$ONTACT_PID" \
  "Authorization: Bearer $ONTACT_TOKEN"
(($(stub_requests) - before - 1 == 10000)) || die "the stub wasn't asked once for each subject"
