#!/usr/bin/env bash
# Packs released binaries into Python wheels, one for each, so that uvx and pipx can run them. Nothing is compiled.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

usage="usage: scripts/wheels.sh FOLDER BINARY...

Writes a wheel into FOLDER for each binary. A binary's name, as in a release, says which platform it is for:
statecheck-linux-x86_64, statecheck-linux-arm64, statecheck-macos-arm64 or statecheck-windows-x86_64.exe."

refuse() {
  echo "error: $1" >&2
  exit 2
}

from_manifest() {
  sed -n "s/^$1 = \"\(.*\)\"$/\1/p" "$root/Cargo.toml" | head -n 1
}

# Python writes the version 1.2.3-rc.1 as 1.2.3rc1.
python_version() {
  local version
  version=$(from_manifest version | sed -E 's/-alpha\.?/a/; s/-beta\.?/b/; s/-rc\.?/rc/')
  [[ $version =~ ^[0-9.]+((a|b|rc)[0-9]+)?$ ]] ||
    refuse "a wheel cannot have the version $(from_manifest version); end a pre-release in -alpha.N, -beta.N or -rc.N"
  echo "$version"
}

# The Linux binaries are static, so they suit systems with glibc and with musl.
platforms_of() {
  case ${1##*/} in
    statecheck-linux-x86_64) echo manylinux_2_17_x86_64 musllinux_1_1_x86_64 ;;
    statecheck-linux-arm64) echo manylinux_2_17_aarch64 musllinux_1_1_aarch64 ;;
    statecheck-macos-arm64) echo macosx_11_0_arm64 ;;
    statecheck-windows-x86_64.exe) echo win_amd64 ;;
    *) refuse "$1 is not named as a released binary; see --help" ;;
  esac
}

# The README is not used as the description, since its links lead to other files of a checkout.
package_metadata() {
  cat <<END
Metadata-Version: 2.4
Name: statecheck
Version: $version
Summary: $(from_manifest description)
License-Expression: $(from_manifest license)
License-File: LICENSE
Description-Content-Type: text/markdown

$(from_manifest description).

This package holds the statecheck binary, and no Python code. \`statecheck demo\` shows a wait, and needs no Azure.
END
}

# wheel_metadata PLATFORMS
wheel_metadata() {
  local platform
  printf '%s\n' 'Wheel-Version: 1.0' 'Generator: statecheck' 'Root-Is-Purelib: false'
  for platform in $1; do
    echo "Tag: py3-none-$platform"
  done
}

pack() {
  local binary=$1 command=statecheck
  [[ $binary != *.exe ]] || command=statecheck.exe
  local tree=$work/${binary##*/}
  local scripts=$tree/statecheck-$version.data/scripts info=$tree/statecheck-$version.dist-info
  mkdir -p "$scripts" "$info/licenses"
  # Installers put this folder's files on PATH. A downloaded binary has lost its executable bit.
  cp "$binary" "$scripts/$command"
  chmod 755 "$scripts/$command"
  cp "$root/LICENSE" "$info/licenses/"
  package_metadata >"$info/METADATA"
  wheel_metadata "$(platforms_of "$binary")" >"$info/WHEEL"
  wheel pack --dest-dir "$out" "$tree"
}

if [[ ${1:-} == --help ]]; then
  echo "$usage"
  exit 0
fi
if (($# < 2)); then
  echo "$usage" >&2
  exit 2
fi
out=$1
shift

# Everything is checked first, so that bad input leaves no partial set of wheels.
for binary in "$@"; do
  [[ -f $binary && -s $binary ]] || refuse "$binary is missing or empty"
  platforms_of "$binary" >/dev/null
done
version=$(python_version)
command -v wheel >/dev/null || refuse "the packer is missing; run: pip install --requirement $root/scripts/wheel-packer.txt"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out"
for binary in "$@"; do
  pack "$binary"
done
