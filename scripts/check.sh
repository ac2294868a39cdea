#!/usr/bin/env bash
# Runs all of the project's checks: linters, tests, the static build and a simulated deployment.
# It needs x86-64 Linux with apt. Plain `cargo test` needs only Rust.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/tools.sh

step() { printf '\n== %s\n' "$1"; }

step "Tools"
need_apt ip=iproute2 readelf=binutils buildah=buildah python3=python3 curl=curl openssl=openssl
need_registry
need_bicep
need_conda shellcheck actionlint cargo-deny ruff mypy tofu=opentofu
need_azurerm
cargo fetch --locked --quiet

step "rustfmt and clippy"
cargo fmt --check
rustfmt --check --edition 2024 fuzz/targets/*.rs
cargo clippy --locked --all-targets --test deployment -- --deny warnings

step "Licences and bans"
cargo-deny --offline check licenses bans

step "shellcheck, actionlint and tofu fmt"
shellcheck --external-sources scripts/*.sh scripts/*/*.sh scripts/trial/roles/*.sh bicep/run.sh .ci/run
actionlint .github/workflows/*.yml
isolated tofu fmt -check -diff -recursive terraform

step "ruff and mypy"
python=(bicep/fetch.py scripts/az/*.py tests/deployment/stand_ins/*.py)
ruff check --no-cache --isolated --target-version py39 --line-length 120 --select E,F,W,I,B,UP "${python[@]}"
mypy --strict --cache-dir "$tools/mypy-cache" "${python[@]}"

step "Tests"
isolated cargo test --locked --offline

step "The static binary"
# Linking mostly uses one core, so the tools for the last step are installed in the background meanwhile.
{
  need_wheel_tools
  need_azurite
} &
installing=$!
STATIC_BINARY=$(scripts/build.sh)
export STATIC_BINARY
wait "$installing"

step "Resource Manager's template engine"
TEMPLATE_ENGINE=$(isolated scripts/build-engine.sh)
export TEMPLATE_ENGINE

step "Bicep's linter, the evaluated templates, publishing, the rehearsals, Terraform, Azurite and the wheels"
isolated cargo test --locked --offline --test deployment

step "All checks passed"
