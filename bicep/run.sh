#!/usr/bin/env bash
# The deployment script: fetches statecheck, verifies it and runs it on STATECHECK_SPEC.
#
# A deployment script cannot run a custom image. The Azure CLI image has no tar, and some versions have no curl or jq,
# but it always has Python, which az runs on. Progress goes to stdout. A failure writes one line to stderr, because the
# portal shows that line.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A deployment script is one file, so main.bicep replaces this redirection with the text of fetch.py.
fetch() {
  python3 -I -u - "$work/statecheck" <"${BASH_SOURCE[0]%run.sh}fetch.py"
}
fetch || exit 3

# statecheck runs in the background, so that this script can forward signals and statecheck can still write its outputs.
"$work/statecheck" &
child=$!
trap 'kill -TERM "$child" 2>/dev/null || true' TERM
trap 'kill -INT "$child" 2>/dev/null || true' INT
trap 'kill -HUP "$child" 2>/dev/null || true' HUP
status=0
wait "$child" || status=$?
while kill -0 "$child" 2>/dev/null; do
  status=0
  wait "$child" || status=$?
done
exit "$status"
