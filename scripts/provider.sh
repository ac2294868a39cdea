#!/usr/bin/env bash
# Packs released binaries in the provider format of the Terraform and OpenTofu registries. Nothing is compiled or
# signed.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

usage="usage: scripts/provider.sh FOLDER BINARY...

Writes an archive for each binary into FOLDER, with the manifest and the checksums. A binary's name, as in a release,
says which platform it is for, such as statecheck-linux-x86_64."

platform_of() {
  case ${1##*/} in
    statecheck-linux-x86_64) echo linux_amd64 ;;
    statecheck-linux-arm64) echo linux_arm64 ;;
    statecheck-macos-arm64) echo darwin_arm64 ;;
    statecheck-windows-x86_64.exe) echo windows_amd64 ;;
    *) echo "error: $1 is not named as a released binary; see --help" >&2 && exit 2 ;;
  esac
}

if [[ ${1-} == --help ]]; then
  echo "$usage"
  exit
elif (($# < 2)); then
  echo "$usage" >&2
  exit 2
fi

version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$root/Cargo.toml" | head -n 1)
release=terraform-provider-statecheck_$version
folder=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/out"

for binary in "${@:2}"; do
  platform=$(platform_of "$binary")
  program=$work/terraform-provider-statecheck_v$version
  [[ $binary != *.exe ]] || program+=.exe
  install -m 755 "$binary" "$program"
  python3 -m zipfile --create "$work/out/${release}_$platform.zip" "$program" "$root/LICENSE"
done
echo '{"version": 1, "metadata": {"protocol_versions": ["6.0"]}}' >"$work/out/${release}_manifest.json"
(cd "$work/out" && sha256sum -- *) >"$work/${release}_SHA256SUMS"

mkdir -p "$folder"
cp "$work"/out/* "$work/${release}_SHA256SUMS" "$folder/"
echo "wrote ${release}_* into $folder"
