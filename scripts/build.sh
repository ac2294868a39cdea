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
if [[ $target == x86_64-* ]]; then
  # These flags make the binary smaller. They need LLD, which Rust brings along only for this processor.
  flags+=(
    # A panic aborts, so only a backtrace would use unwind tables. LLVM writes them regardless while any debug
    # information is present, and the standard library has some, so the linker strips that before it generates code.
    -C force-unwind-tables=no -C linker-plugin-lto "-Clink-arg=-Wl,--lto-newpm-passes=strip"
    # Frame pointers shorten the unwind tables that remain.
    -C force-frame-pointers=yes
    # Identical functions are merged, and similar ones are put side by side, where they compress better.
    "-Clink-arg=-Wl,--icf=all,--bp-compression-sort=both"
  )
fi
# Cargo's own separator lets a flag hold a space.
CARGO_ENCODED_RUSTFLAGS=$(IFS=$'\x1f' && echo "${flags[*]}") cargo build --release --locked --target "$target" >&2

binary=$(realpath "${CARGO_TARGET_DIR:-target}/$target/release/statecheck")
libraries=$(readelf --dynamic "$binary")
if [[ "$libraries" == *NEEDED* ]]; then
  echo "error: $binary is not static" >&2
  exit 1
fi
echo "$binary"
