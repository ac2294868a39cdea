#!/usr/bin/env bash
# Downloads a released binary, verifies its checksum, and prints its path as the last line. It needs no other file.
set -euo pipefail

usage() {
  cat <<'TEXT'
usage: install.sh REPOSITORY [--version TAG] [--to FOLDER] [--private]

  REPOSITORY     OWNER/NAME on GitHub, or the repository's whole URL.
  --version TAG  A release, such as v0.4.0. Default: the latest.
  --to FOLDER    Default: ~/.local/bin.
  --private      Download with gh, which must be signed in or have GH_TOKEN.
TEXT
}

fail() {
  echo "error: $1" >&2
  exit "${2:-1}"
}

repository='' tag=latest folder='' is_private=false
while (($#)); do
  case $1 in
    -h | --help) usage && exit ;;
    --private) is_private=true ;;
    --version | --to)
      [[ -n ${2:-} ]] || fail "$1 needs a value" 2
      if [[ $1 == --to ]]; then folder=$2; else tag=$2; fi
      shift
      ;;
    -*) fail "unknown option; see --help" 2 ;;
    *)
      [[ -z $repository ]] || fail "give one repository" 2
      repository=$1
      ;;
  esac
  shift
done
[[ -n $repository ]] || { usage >&2 && exit 2; }
folder=${folder:-$HOME/.local/bin}

# Validate the repository and the tag, because both end up in a URL and in messages.
[[ $repository == *://* ]] || repository=${GITHUB_SERVER_URL:-https://github.com}/$repository
repository=${repository%/}
repository=${repository%.git}
repository_pattern='^(https://[A-Za-z0-9.-]+|http://(localhost|127\.0\.0\.1))(:[0-9]+)?(/[A-Za-z0-9_][A-Za-z0-9._-]*){2}$'
[[ $repository =~ $repository_pattern ]] || fail "the repository must be OWNER/NAME, or an https URL that ends in that" 2
[[ $tag =~ ^[A-Za-z0-9][A-Za-z0-9._+-]*$ ]] || fail "--version takes a tag, such as v0.4.0" 2
[[ $tag != [0-9]* ]] || tag=v$tag

program=statecheck
case $(uname -sm) in
  "Linux x86_64") asset=statecheck-linux-x86_64 ;;
  "Linux aarch64" | "Linux arm64") asset=statecheck-linux-arm64 ;;
  "Darwin arm64") asset=statecheck-macos-arm64 ;;
  MINGW* | MSYS* | CYGWIN*) asset=statecheck-windows-x86_64.exe program=statecheck.exe ;;
  *) fail "no binary is released for $(uname -sm); build one with: cargo install --locked --git $repository" ;;
esac

mkdir -p -- "$folder" || fail "the folder cannot be made; choose another with --to"
folder=$(cd -- "$folder" && pwd)
# Download inside the destination folder, so that the last step is a rename and a failure leaves any older binary
# intact.
work=$(mktemp -d "$folder/.statecheck.XXXXXX") || fail "$folder cannot be written to; choose another with --to"
trap 'rm -rf "$work"' EXIT

download() {
  if [[ $is_private == true ]]; then
    local release=("$tag")
    [[ $tag != latest ]] || release=()
    gh release download ${release[@]+"${release[@]}"} --repo "$repository" --pattern "$1" --dir "$work"
  else
    local url=$repository/releases/download/$tag/$1
    [[ $tag != latest ]] || url=$repository/releases/latest/download/$1
    curl --silent --show-error --fail --location --proto-redir "=https,${repository%%:*}" \
      --retry 3 --connect-timeout 20 --max-time 300 --output "$work/$1" "$url"
  fi || fail "$1 of release $tag cannot be downloaded from $repository; check the tag, and for a private repository add --private"
}

download SHA256SUMS
download "$asset"

expected=$(tr -d '\r*' <"$work/SHA256SUMS" | awk -v name="$asset" '$2 == name { print tolower($1); exit }')
[[ $expected =~ ^[0-9a-f]{64}$ ]] || fail "the release's SHA256SUMS has no line for $asset; nothing was installed"
# macOS has only shasum.
checksum=(sha256sum)
command -v sha256sum >/dev/null || checksum=(shasum --algorithm 256)
actual=$("${checksum[@]}" <"$work/$asset")
[[ ${actual%% *} == "$expected" ]] ||
  fail "the checksum of $asset is ${actual%% *}, but the release lists $expected; nothing was installed"

chmod 755 "$work/$asset"
mv -f "$work/$asset" "$folder/$program"
[[ :$PATH: == *":$folder:"* ]] || echo "installed; to run it by name, add $folder to PATH" >&2
echo "$folder/$program"
