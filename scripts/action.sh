#!/usr/bin/env bash
# The script that action.yml runs. The action's inputs arrive as environment variables. No value is split on spaces or
# expanded by the shell.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

tag=${ACTION_REF:-}
if [[ ! $tag =~ ^v[0-9]+\.[0-9]+\.[0-9]+ ]]; then
  # A commit or a branch has no release of its own, so use the release of the version in Cargo.toml.
  tag=v$(sed -n 's/^version = "\(.*\)".*/\1/p' "$root/Cargo.toml" | head -n 1)
fi
options=(--version "$tag" --to "$RUNNER_TEMP/statecheck")
[[ -z ${INPUT_TOKEN:-} ]] || options+=(--private)
binary=$(GH_TOKEN=${INPUT_TOKEN:-} PATH=$RUNNER_TEMP/statecheck:$PATH bash "$root/scripts/install.sh" "$ACTION_REPOSITORY" "${options[@]}")
unset INPUT_TOKEN
echo "$RUNNER_TEMP/statecheck" >>"$GITHUB_PATH"
[[ ${INPUT_INSTALL_ONLY:-} != true ]] || exit 0

arguments=()
# add PREFIX TEXT appends one argument for each line of TEXT that is not blank, with PREFIX in front.
add() {
  local line
  while read -r line; do
    [[ -z $line ]] || arguments+=("$1$line")
  done <<<"${2//$'\r'/}"
}
# add_target FLAG VARIABLE appends a target input. An omitted input has the default "(none)", which distinguishes it
# from an input that was given but is empty.
empty_target=
add_target() {
  local before=${#arguments[@]} text=${!2-'(none)'}
  [[ $text != '(none)' ]] || return 0
  add "$1" "$text"
  ((${#arguments[@]} > before)) || empty_target=$1
}
add_target --spec= INPUT_SPEC
add_target --resource-id= INPUT_IDS
add_target --deployment= INPUT_DEPLOYMENT
# If an empty target were dropped, statecheck would wait for the whole resource group instead. So the empty target is
# passed on, and statecheck rejects it and records the error in every report.
[[ ${#arguments[@]} -gt 0 || -z $empty_target || -z ${INPUT_RESOURCE_GROUP:-} ]] || arguments+=("$empty_target")
add --resource-group= "${INPUT_RESOURCE_GROUP:-}"
add --subscription= "${INPUT_SUBSCRIPTION:-}"
add --exclude= "${INPUT_EXCLUDE:-}"
add --since= "${INPUT_SINCE:-}"
add --timeout= "${INPUT_TIMEOUT:-}"
add --settle= "${INPUT_SETTLE:-}"
add --trace= "${INPUT_TRACE:-}"
case ${INPUT_GOAL:-} in
  '' | ready) ;;
  idle | deleted | purged | deletable) arguments+=("--$INPUT_GOAL") ;;
  *) echo 'error: goal must be one of ready, idle, deleted, purged and deletable' >&2 && exit 2 ;;
esac
add '' "${INPUT_ARGUMENTS:-}"

[[ -z ${INPUT_TENANT_ID:-} ]] || export AZURE_TENANT_ID=$INPUT_TENANT_ID
if [[ -n ${INPUT_CLIENT_ID:-} ]]; then
  export AZURE_CLIENT_ID=$INPUT_CLIENT_ID
  arguments+=(--auth=oidc)
fi
# Git Bash would mistake a resource id for a file path, and rewrite it.
export MSYS_NO_PATHCONV=1
exec "$binary" ${arguments[@]+"${arguments[@]}"}
