#!/usr/bin/env bash
# Publishes the image, and writes a copy of the Bicep modules that is pinned to it.
set -euo pipefail

usage() {
  cat <<'TEXT'
usage: scripts/publish.sh REGISTRY/REPOSITORY [--registry-id ID | --public] [--binary FILE] [--out FOLDER]
       scripts/publish.sh --url URL [--binary FILE] [--out FOLDER]

  --registry-id ID  The resource id of a private Azure Container Registry. Default: asked of az.
  --public          The Azure registry allows anonymous pulls, so no role is needed.
  --url URL         Push no image: pin this URL, and leave FOLDER/statecheck.gz for you to upload to it.
  --binary FILE     A static x86-64 Linux binary to use. Default: built by scripts/build.sh, or in the Dockerfile.
  --out FOLDER      The modules go to FOLDER/bicep. Default: dist, in the project.
TEXT
}

fail() {
  echo "error: $1" >&2
  exit "${2:-1}"
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
repository='' registry_id='' is_public=false url='' binary='' out="$root/dist"
while (($#)); do
  case $1 in
    -h | --help) usage && exit ;;
    --public) is_public=true ;;
    --registry-id) registry_id=${2:?--registry-id needs a value} && shift ;;
    --url) url=${2:?--url needs a value} && shift ;;
    --binary) binary=${2:?--binary needs a value} && shift ;;
    --out) out=${2:?--out needs a value} && shift ;;
    -*) fail "unknown option $1; see --help" 2 ;;
    *) [[ -z $repository ]] || fail "give one REGISTRY/REPOSITORY" 2; repository=$1 ;;
  esac
  shift
done

# Each of these ends up inside a Bicep string, so none may hold a quote, a backslash or a $.
repository_shape='^([a-z0-9-]+(\.[a-z0-9-]+)+|localhost|[a-z0-9-]+:[0-9]+)(:[0-9]+)?(/[a-z0-9][a-z0-9._-]*)+$'
id_shape='^/subscriptions/[0-9a-f-]+/resourcegroups/[[:alnum:]._()-]+/providers/microsoft\.containerregistry/registries/[a-z0-9]+$'
url_shape='^https?://[][A-Za-z0-9._~:/%+-]+$'
lower() { tr '[:upper:]' '[:lower:]' <<<"$1"; }
if [[ -n $url ]]; then
  [[ -z $repository ]] || fail "give a repository or --url, not both" 2
  [[ $url =~ $url_shape ]] || fail "--url takes a plain URL with no query; a SAS goes in the module's sasUrl parameter" 2
else
  [[ -n $repository ]] || { usage >&2 && exit 2; }
  repository=$(lower "$repository")
  [[ $repository =~ $repository_shape ]] || fail "\"$repository\" is not REGISTRY/REPOSITORY, with no scheme, tag or digest" 2
fi
[[ -z $binary || -f $binary ]] || fail "--binary $binary is not a file" 2
[[ ! $out/bicep -ef $root/bicep ]] || fail "--out would overwrite the project's own modules" 2
if [[ -e $out/bicep && ! -e $out/bicep/PINNED ]]; then
  fail "$out/bicep exists and was not written by this script; move it, or choose another --out" 2
fi

host=${repository%%/*}
if [[ $host =~ \.azurecr\.(io|cn|us)$ && -z $registry_id && $is_public == false ]]; then
  # A login server may carry a suffix after the registry's name, which has no dashes.
  registry_id=$(az acr show --name "${host%%[.-]*}" --query id --output tsv | tr -d '\r') ||
    fail "the registry's resource id is needed to grant the pull: run 'az login', or give --registry-id or --public"
fi
[[ -z $registry_id || $(lower "$registry_id") =~ $id_shape ]] || fail "\"$registry_id\" is not a container registry's resource id" 2

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

find_engine() {
  # A docker client is often installed with no engine behind it.
  if docker info >/dev/null 2>&1; then
    echo docker
  elif command -v podman >/dev/null; then
    echo podman
  elif command -v buildah >/dev/null; then
    echo buildah
  else
    fail "none of docker (running), podman and buildah was found; install one, or use --url"
  fi
}

# Prints the digest of what was pushed.
build_and_push() {
  local engine=$1 version revision tag options push=()
  version=$(sed -n 's/^version = "\(.*\)"/\1/p' "$root/Cargo.toml" | head -n 1)
  revision=$(git -C "$root" rev-parse HEAD 2>/dev/null || echo unknown)
  tag="$repository:$version"
  options=(--platform linux/amd64 --build-arg "VERSION=$version" --build-arg "REVISION=$revision" --tag "$tag")
  if [[ -n $binary ]]; then
    mkdir "$work/stage"
    install -m 755 "$binary" "$work/stage/statecheck"
    # Nothing is pulled or run then, and the project's folder is not needed.
    options+=(--build-context "build=$work/stage" --network none --file "$root/Dockerfile" "$work/stage")
  else
    options+=("$root")
  fi
  "$engine" build "${options[@]}" >&2 || fail "$engine could not build the image"
  if [[ $engine == docker ]]; then
    docker push "$tag" | tee "$work/pushed" >&2 || fail "the push failed; are you signed in to $host?"
    sed -n 's/.*digest: \(sha256:[0-9a-f]*\).*/\1/p' "$work/pushed" | tail -n 1
  else
    [[ $host =~ ^(localhost|127\.[0-9.]+)(:[0-9]+)?$ ]] && push=(--tls-verify=false)
    "$engine" push ${push[@]+"${push[@]}"} --digestfile "$work/digest" "$tag" "docker://$tag" >&2 || fail "the push failed; are you signed in to $host?"
    cat "$work/digest"
  fi
}

[[ -n $url ]] || engine=$(find_engine)
if [[ -z $binary ]] && { [[ -n $url ]] || { [[ $(uname -sm) == "Linux x86_64" ]] && command -v cargo >/dev/null; }; }; then
  binary=$("$root/scripts/build.sh")
fi

mkdir -p "$out"
if [[ -n $url ]]; then
  gzip -9 --no-name --stdout "$binary" >"$out/statecheck.gz"
  checksum=$(openssl dgst -sha256 -r "$out/statecheck.gz")
  pinned="{ kind: 'url', url: '$url', sha256: '${checksum%% *}' }"
  echo "Upload $out/statecheck.gz to $url."
else
  digest=$(build_and_push "$engine")
  [[ $digest =~ ^sha256:[0-9a-f]{64}$ ]] || fail "$engine did not report the image's digest"
  pinned="{ kind: 'image', reference: '$repository@$digest'"
  [[ -z $registry_id ]] || pinned+=", registryId: '$registry_id'"
  pinned+=" }"
  echo "Pushed $repository@$digest."
fi

cp -R "$root/bicep" "$work/bicep"
while IFS= read -r -d '' module; do
  tr -d '\r' <"$module" | sed "s|^param source sourceType\$|& = $pinned|" >"$work/pinned" && cp "$work/pinned" "$module"
done < <(find "$work/bicep" -name '*.bicep' -print0)
echo "$pinned" >"$work/bicep/PINNED"
rm -rf "$out/bicep"
mv "$work/bicep" "$out/bicep"
echo "The modules in $out/bicep use it by default."
