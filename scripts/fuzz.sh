#!/usr/bin/env bash
# usage: scripts/fuzz.sh [SECONDS [TARGET...]]
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
source scripts/tools.sh

if ! command -v cargo-fuzz >/dev/null; then
  echo "installing cargo-fuzz into .tools"
  cargo install --locked --root "$tools" cargo-fuzz
fi

# The manifest is stored under another name, because `cargo install --git` rejects a repository in which two packages
# have binaries.
cp fuzz/manifest.toml fuzz/Cargo.toml
cp Cargo.lock fuzz/Cargo.lock

seconds=${1:-180}
targets=("${@:2}")
((${#targets[@]})) || mapfile -t targets < <(cargo fuzz list)
for target in "${targets[@]}"; do
  # Seed the corpus, because a whole rule or state is too long for the fuzzer to generate by itself.
  mkdir -p "fuzz/corpus/$target"
  if [[ -d fuzz/seeds/$target ]]; then cp "fuzz/seeds/$target"/* "fuzz/corpus/$target/"; fi
  if [[ $target == trace ]]; then cp tests/traces/*.jsonl fuzz/corpus/trace/; fi
  # The crate has no unsafe code, so stable Rust without a sanitizer will do.
  cargo fuzz run --sanitizer none --codegen-units 16 "$target" -- -dict=fuzz/words.dict -max_total_time="$seconds" -timeout=5
done
