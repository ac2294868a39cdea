#!/usr/bin/env bash
# Publishes the image or packs the binary, and writes Bicep modules that are pinned to it.
# This script runs on laptops, so it uses only the features of bash 3.2 and of the BSD tools.
set -euo pipefail

usage() {
  cat <<'TEXT'
usage: scripts/publish.sh --url URL [--binary FILE] [--resource-group GROUP] [--out FOLDER]
       scripts/publish.sh --release-url URL --binary FILE [--out FOLDER]
       scripts/publish.sh REGISTRY/REPOSITORY [OPTION]...

Each writes statecheck.json, azResourceStateCheck.json and the folder bicep, pinned to what was published.

With one blob:  scripts/publish.sh --url https://ACCOUNT.blob.core.windows.net/CONTAINER/statecheck.gz
With only az:   scripts/publish.sh NAME.azurecr.io/statecheck --resource-group GROUP --build-in-azure --modules

  --url URL               Pin this URL, and leave FOLDER/statecheck.gz for you to upload to it.
  --release-url URL       Pin this URL, at which a release serves the --binary as it is.
  --binary FILE           Use this static x86-64 Linux binary. Default: compile the source.
  --resource-group GROUP  The group of the Azure registry, or of the blob's account.
  --out FOLDER            Where the files go. Default: dist, in the project.

An image is built by docker, podman or buildah. Where none runs, an Azure registry builds it itself.

  --builder IMAGE         The Rust image that compiles the source. Default: Docker Hub's.

For an Azure Container Registry:
  --build-in-azure        Build with az acr build, even if this machine could.
  --import IMAGE          Build nothing: copy this released image with az acr import.
  --modules               Also publish the pinned modules to the registry, and print the lines that use them.
  --registry-id ID        The registry's resource id, in any subscription. Default: looked up with az.
  --public                The registry allows anonymous pulls, so no role is needed.
TEXT
}

fail() {
  echo "error: $1" >&2
  exit "${2:-1}"
}

has() { command -v "$1" >/dev/null; }
lower() { tr '[:upper:]' '[:lower:]' <<<"$1"; }

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/publish/binary.sh
source "$root/scripts/publish/binary.sh"
# shellcheck source=scripts/publish/image.sh
source "$root/scripts/publish/image.sh"
# shellcheck source=scripts/publish/modules.sh
source "$root/scripts/publish/modules.sh"
# shellcheck source=scripts/publish/one-file.sh
source "$root/scripts/publish/one-file.sh"
# shellcheck source=scripts/publish/registry.sh
source "$root/scripts/publish/registry.sh"
# shellcheck source=scripts/publish/url.sh
source "$root/scripts/publish/url.sh"

repository='' registry_id='' group='' url='' binary='' builder='' released='' out="$root/dist"
is_public=false builds_in_azure=false publishes_modules=false is_release=false
while (($#)); do
  case $1 in
    -h | --help) usage && exit ;;
    --public) is_public=true ;;
    --build-in-azure) builds_in_azure=true ;;
    --modules) publishes_modules=true ;;
    --registry-id) registry_id=${2:?--registry-id needs a value} && shift ;;
    --resource-group) group=${2:?--resource-group needs a value} && shift ;;
    --url | --release-url)
      [[ -z $url ]] || fail "give one --url or --release-url" 2
      [[ $1 == --url ]] || is_release=true
      url=${2:?$1 needs a value} && shift
      ;;
    --binary) binary=${2:?--binary needs a value} && shift ;;
    --builder) builder=${2:?--builder needs a value} && shift ;;
    --import) released=${2:?--import needs a value} && shift ;;
    --out) out=${2:?--out needs a value} && shift ;;
    -*) fail "unknown option $1; see --help" 2 ;;
    *) [[ -z $repository ]] || fail "give one REGISTRY/REPOSITORY" 2; repository=$1 ;;
  esac
  shift
done

# Error messages that have no other fix to offer end with this advice, which works on every machine.
az_only_advice="publish to an Azure registry, which needs only az: scripts/publish.sh NAME.azurecr.io/statecheck --build-in-azure"

# The values end up in a Bicep string or on a build's command line, so they must not contain a quote, a backslash or a
# $.
repository_pattern='^([a-z0-9-]+(\.[a-z0-9-]+)+|localhost|[a-z0-9-]+:[0-9]+)(:[0-9]+)?(/[a-z0-9][a-z0-9._-]*)+$'
group_pattern='^[[:alnum:]._()-]+$'
url_pattern='^https?://[][A-Za-z0-9._~:/%+-]+$'
if [[ -n $url ]]; then
  [[ -z $repository ]] || fail "give a repository or a URL, not both" 2
  [[ $url =~ $url_pattern ]] || fail "give a plain URL with no query; a SAS goes in the module's sasUrl parameter" 2
else
  [[ -n $repository ]] || { usage >&2 && exit 2; }
  repository=$(lower "$repository")
  [[ $repository =~ $repository_pattern ]] ||
    fail "\"$repository\" is not REGISTRY/REPOSITORY, with no scheme, tag or digest; write it like NAME.azurecr.io/statecheck" 2
fi
validate_image_names
[[ -z $group || $group =~ $group_pattern ]] || fail "--resource-group takes a group's name, not its id" 2
[[ -z $group || -z $registry_id ]] || fail "--registry-id names the group already; leave out --resource-group" 2
[[ -z $registry_id ]] || parse_registry_id "$registry_id"
[[ $is_release == false || -n $binary ]] || fail "--release-url needs --binary, with the file that the release serves there" 2

host=${repository%%/*}
case $host in
  *.azurecr.io | *.azurecr.cn | *.azurecr.us) is_azure=true ;;
  *) is_azure=false ;;
esac
if [[ $is_azure == false && ($builds_in_azure == true || $publishes_modules == true || -n $released) ]]; then
  fail "--build-in-azure, --import and --modules are for an Azure registry; leave them out, or publish to NAME.azurecr.io/statecheck" 2
fi
if [[ -n $released && (-n $binary || -n $builder || $builds_in_azure == true) ]]; then
  fail "--import builds nothing; leave out --binary, --builder and --build-in-azure" 2
fi
[[ -z $builder || (-z $binary && -z $url) ]] || fail "--builder cannot be combined with --binary or --url; leave it out" 2
[[ -z $binary ]] || validate_binary "$binary"
[[ ! $out/bicep -ef $root/bicep ]] || fail "--out would overwrite the project's own modules; choose another folder" 2
if [[ -e $out/bicep && ! -e $out/bicep/PINNED ]]; then
  fail "$out/bicep exists and was not written by this script; move it, or choose another --out" 2
fi
refuse_to_replace_other_files
[[ $publishes_modules == false ]] || has bicep || need_az

version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$root/Cargo.toml" | tr -d '\r' | head -n 1)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# A login server may carry a suffix after the registry's name, which has no dashes.
registry_name=${host%%[.-]*}
[[ $is_azure == false ]] || look_up_registry
mkdir -p "$out"

if [[ $is_release == true ]]; then
  pin_url "$binary"
  echo "Pinned $url."
elif [[ -n $url ]]; then
  pack_binary
  pin_url "$out/statecheck.gz"
  echo "Pinned $url."
else
  publish_image
  pinned="{ kind: 'image', reference: '$repository@$digest'"
  [[ -z $registry_id ]] || pinned+=", registryId: '$registry_id'"
  pinned+=" }"
  echo "Pushed $repository@$digest."
fi

write_pinned_modules "$pinned"
echo "The modules in $out/bicep use it by default."
write_compiled_modules
[[ $publishes_modules == false ]] || publish_modules
[[ -z $url || $is_release == true ]] || print_upload_instructions
[[ -z $registry_id ]] || print_pull_role_note
