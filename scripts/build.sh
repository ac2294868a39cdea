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
  # A panic aborts, so only a backtrace would use the Rust code's unwind tables, which are 0.8 MB. The C libraries keep
  # theirs: the Azure SDK takes a backtrace for each error under RUST_BACKTRACE, and the unwinder aborts without its
  # own. GNU ld can leave out some objects' tables; LLD can leave out only all of them.
  script=$(realpath --canonicalize-missing "${CARGO_TARGET_DIR:-target}/layout.ld")
  mkdir -p "$(dirname "$script")"
  # Linux maps the neighbours of each page that runs, so code that a plain wait never runs is kept out of its way.
  seldom=
  for crate in h2 tonic prost rmpv rcgen yasna provider schemars clap_complete quick_xml p521 crypto_bigint gimli addr2line; do
    # A mangled name has the crate after its length, or after the `<` of an impl.
    seldom+=".text.*${#crate}$crate* .text.*LT?$crate..* "
  done
  echo "SECTIONS {
    /DISCARD/ : { *.rcgu.o(.eh_frame .gcc_except_table*) }
    .text.seldom : { *.rcgu.o($seldom) }
  } INSERT AFTER .text;" >"$script"
  flags+=(-C linker-features=-lld "-Clink-arg=-T$script")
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
