#!/usr/bin/env bash
# Builds the fully static Linux binary for this processor, and prints its path as the last line.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

if [[ $(uname -s) != Linux ]]; then
  echo "error: the static binary is built on Linux. For a binary that runs on this machine, use 'cargo build --release'." >&2
  echo "For a deployment, 'scripts/publish.sh NAME.azurecr.io/statecheck --build-in-azure' needs only az." >&2
  exit 1
fi

target=$(uname -m)-unknown-linux-gnu
flags=(
  -C target-feature=+crt-static
  # A fixed load address saves the relocations and the pages they would dirty, and gives up ASLR for our own code.
  -C relocation-model=static
  # Static glibc cannot find getrandom() by name, and would fall back to /dev/random, which a chroot lacks.
  --cfg 'getrandom_backend="linux_getrandom"'
  # Keeps the builder's home folder out of the binary.
  "--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo"
)
for_the_binary=()
if [[ $target == x86_64-* ]]; then
  # A panic aborts, so only a backtrace would use the Rust code's unwind tables, which are 1 MB. The compiler's
  # -C force-unwind-tables=no does not drop them from this build, and LLD can only drop those of the C libraries too,
  # without which the unwinder aborts when the Azure SDK takes a backtrace. So GNU ld gets this one rule.
  rule=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}/no-unwind-tables.ld")
  mkdir -p "$(dirname "$rule")"
  echo "SECTIONS { /DISCARD/ : { *.rcgu.o(.eh_frame .gcc_except_table*) } } INSERT AFTER .text;" >"$rule"
  for_the_binary=(-C linker-features=-lld "-Clink-arg=-T$rule")
  # LLVM then shares repeated runs of instructions, as it does for ARM by default.
  for_the_binary+=(-C llvm-args=-enable-machine-outliner=always)
fi
# Cargo's own separator lets a flag hold a space.
CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") \
  cargo rustc --release --locked --target "$target" --bin statecheck -- "${for_the_binary[@]}" >&2

binary=$(realpath "${CARGO_TARGET_DIR:-target}/$target/release/statecheck")
libraries=$(readelf --dynamic "$binary")
if [[ "$libraries" == *NEEDED* ]]; then
  echo "error: $binary is not static" >&2
  exit 1
fi
echo "$binary"
