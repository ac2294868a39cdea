#!/usr/bin/env bash
# Compares the static binary with the real `az resource wait`, against one HTTPS simulator. Takes about 25 minutes.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/tools.sh
source scripts/az/install.sh

need_apt ip=iproute2 readelf=binutils /usr/bin/time=time
need_az

STATIC_BINARY=$(scripts/build.sh)
export STATIC_BINARY
cargo fetch --locked --quiet

# The harness only serves responses and measures time, so it does not need a slow optimised build.
isolated cargo bench --locked --offline --quiet --profile dev --bench compare
isolated cargo test --locked --offline --quiet --lib mean_delay -- --nocapture | grep -o 'mean delay.*'
printf '\n| | statecheck | sleep 60 | sleep 600 |\n|---|---|---|---|\n'
isolated cargo test --locked --offline --quiet --lib a_wait_goes_on -- --nocapture | grep -o '| [AY].*'
printf '\n| | statecheck | sleep 30 | sleep 120 | sleep 600 |\n|---|---|---|---|---|\n'
isolated cargo test --locked --offline --quiet --lib another_identitys -- --nocapture | grep -o '| Another .*'
