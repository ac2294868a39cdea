# shellcheck shell=bash disable=SC2154 # The variables are shared with publish.sh.
# Part of publish.sh: gets the image into the registry by a local build, a build in Azure or an import.

loopback_pattern='^(localhost|127\.[0-9.]+)(:[0-9]+)?$'
digest_pattern='^sha256:[0-9a-f]{64}$'
image_pattern='^[a-z0-9][a-z0-9.:-]*(/[a-z0-9][a-z0-9._-]*)+(:([A-Za-z0-9_][A-Za-z0-9._-]*)|@sha256:[0-9a-f]{64})$'

# The names end up on a build's command line, so none may hold a quote, a backslash or a $.
validate_image_names() {
  local image
  for image in "$builder" "$released"; do
    [[ -z $image || $image =~ $image_pattern ]] ||
      fail "--builder and --import take REGISTRY/REPOSITORY:TAG or REGISTRY/REPOSITORY@sha256:DIGEST" 2
  done
}

# Sets `digest`.
publish_image() {
  local engine=''
  [[ -n $released || $builds_in_azure == true ]] || engine=$(running_engine)
  if [[ -n $released ]]; then
    import_released_image
  elif [[ -n $engine ]]; then
    build_and_push "$engine"
  elif [[ $is_azure == true ]]; then
    build_in_azure
  else
    fail "$host needs a running docker, podman or buildah, and none was found. Start one, or $az_only_advice"
  fi
  [[ $digest =~ $digest_pattern ]] || fail "the image was pushed, but no digest was reported for it; run this again"
}

# Prints the first container engine that works. On a laptop, docker or podman is often installed but not running.
running_engine() {
  if docker info >/dev/null 2>&1; then
    echo docker
  elif podman info >/dev/null 2>&1; then
    echo podman
  elif has buildah; then
    echo buildah
  fi
}

# Sets `context`, the folder to build, and `build_options`.
prepare_build() {
  local revision
  revision=$(git -C "$root" rev-parse HEAD 2>/dev/null || echo unknown)
  build_options=(--platform linux/amd64 --build-arg "VERSION=$version" --build-arg "REVISION=$revision")
  [[ -z $builder ]] || build_options+=(--build-arg "BUILDER=$builder")
  context=$root
  if [[ -n $binary ]]; then
    context=$work/context
    mkdir "$context"
    cp -- "$binary" "$context/statecheck"
    chmod 755 "$context/statecheck"
    # Use only the Dockerfile's last stage, so that nothing is pulled or run.
    sed -n '/^FROM scratch/,$p' "$root/Dockerfile" | sed 's|--from=build /||' >"$context/Dockerfile"
  fi
}

build_and_push() {
  local engine=$1 tag="$repository:$version" push_options=() instead=$az_only_advice sign_in refused
  [[ $is_azure == false ]] || instead="add --build-in-azure, which needs only 'az login'"
  sign_in="$engine login $host"
  if [[ $is_azure == true && $engine == docker ]]; then
    sign_in="az acr login --name $registry_name"
    [[ -z $group ]] || sign_in+=" --resource-group $(printf %q "$group")"
    [[ -z $subscription ]] || sign_in+=" --subscription $subscription"
  fi
  refused="the push failed. Sign in with '$sign_in' and run this again, or $instead$push_permission_hint"

  if [[ -z $binary && -z $builder ]] && can_compile_here; then
    compile_here
  fi
  prepare_build
  [[ -z $binary ]] || build_options+=(--network none)
  "$engine" build "${build_options[@]}" --tag "$tag" "$context" >&2 ||
    fail "$engine could not build the image. Fix what it says above, or $instead"

  if [[ $engine == docker ]]; then
    docker push "$tag" | tee "$work/pushed" >&2 || fail "$refused"
    digest=$(sed -n 's/.*digest: \(sha256:[0-9a-f]*\).*/\1/p' "$work/pushed" | tail -n 1)
    return
  fi
  push_options=(--digestfile "$work/digest")
  [[ ! $host =~ $loopback_pattern ]] || push_options+=(--tls-verify=false)
  # Some systems default to zstd, which the deployment script cannot read. Versions without the option use gzip.
  [[ $("$engine" push --help) != *--compression-format* ]] || push_options+=(--compression-format gzip)
  "$engine" push "${push_options[@]}" "$tag" "docker://$tag" >&2 || fail "$refused"
  digest=$(cat "$work/digest")
}

query_digest() {
  local options=(--subscription "$subscription") label=${host%%.*}
  # This command has no resource group option. If the subscription's list does not show the registry yet, az builds the
  # host name from the registry's name and the suffix.
  [[ $label != *-* ]] || options+=(--suffix "${label#*-}")
  digest=$(az acr repository show --name "$registry_name" --image "$1" --query digest --output tsv --only-show-errors "${options[@]}" | tr -d '\r') ||
    fail "the image is in the registry, but its digest cannot be read. Get pull permission on $host, use a network that its firewall allows, and run this again$push_permission_hint"
}

build_in_azure() {
  local image="${repository#*/}:$version"
  require_registry_found
  prepare_build
  # A registry with attribute-based access does not sign its own tasks in.
  [[ $is_attribute_based == false ]] || build_options+=(--source-acr-auth-id '[caller]')
  echo "Building in $host with az acr build." >&2
  az_acr build --registry "$registry_name" --image "$image" "${build_options[@]}" "$context" >&2 ||
    fail "az acr build failed; its reason is above.
  TasksOperationsNotAllowed: the subscription cannot run tasks, as on free credits. Give --import with a released
    image, or start docker or podman and leave out --build-in-azure.
  toomanyrequests: Docker Hub limits pulls. Try later, or give --builder with a copy of the Dockerfile's Rust image.
  denied or unauthorized: you need to run tasks and push there, and the registry must admit Azure's shared agents.$push_permission_hint"
  query_digest "$image"
}

import_released_image() {
  local tag=$version
  require_registry_found
  [[ $released == *@* ]] || tag=${released##*:}
  az_acr import --name "$registry_name" --source "$released" --image "${repository#*/}:$tag" --force >&2 ||
    fail "az acr import failed; its reason is above. The image must be public or in an Azure registry that you can pull from, and you need Container Registry Data Importer and Data Reader. Or leave out --import, to build the source"
  if [[ $released == *@* ]]; then
    digest=${released#*@}
  else
    query_digest "${repository#*/}:$tag"
  fi
}
