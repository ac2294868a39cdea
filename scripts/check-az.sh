#!/usr/bin/env bash
# Gives every az command in the hints, scripts, templates and docs to az's own parser. No command is run.
# This check is not part of scripts/check.sh, because az is large.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/tools.sh
source scripts/az/install.sh

need_apt ip=iproute2
need_conda shfmt=go-shfmt
need_az

# Use empty settings, so that your own defaults and extensions cannot hide a missing argument or an unknown command.
settings=$(mktemp -d)
trap 'rm -rf "$settings"' EXIT
isolated env -i PATH="$PATH" HOME="$settings" AZURE_CONFIG_DIR="$settings" \
  AZURE_CORE_COLLECT_TELEMETRY=false AZURE_EXTENSION_USE_DYNAMIC_INSTALL=no \
  "$AZ_HOME/bin/python" -B scripts/az/check.py
