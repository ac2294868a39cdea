# shellcheck shell=bash disable=SC2154,SC2034 # The variables are shared with publish.sh.
# Part of publish.sh: looks up an Azure Container Registry with az.

id_pattern='^/subscriptions/[0-9a-f-]+/resourcegroups/[[:alnum:]._()-]+/providers/microsoft\.containerregistry/registries/[a-z0-9]+$'
login_server_pattern='^[a-z0-9-]+\.azurecr\.(io|cn|us)$'
subscription='' is_registry_found=false is_attribute_based=false
# This text is appended to each message about a failed push.
push_permission_hint=''

need_az() {
  has az || fail "az was not found. Install the Azure CLI (https://aka.ms/azure-cli), run 'az login', and run this again"
}

# Sets `subscription` and `group`.
parse_registry_id() {
  [[ $(lower "$1") =~ $id_pattern ]] ||
    fail "\"$1\" is not a container registry's resource id; 'az acr show --resource-group GROUP --name NAME --query id' prints it" 2
  subscription=$(cut -d / -f 3 <<<"$1")
  group=$(cut -d / -f 5 <<<"$1")
}

# Runs a command of `az acr` with the registry's subscription and group, if they are known. Without a group, az uses
# its default group or searches the subscription's list, which shows new registries late.
az_acr() {
  local place=()
  [[ -z $group ]] || place+=(--resource-group "$group")
  [[ -z $subscription ]] || place+=(--subscription "$subscription")
  az acr "$@" ${place[@]+"${place[@]}"}
}

# Prints the registry's id, login server and mode, each on a line.
describe_registry() {
  local retries_left=6
  until az_acr show --name "$registry_name" --query '[id,loginServer,roleAssignmentMode]' --output tsv 2>"$work/refusal"; do
    # This is az's error for a name that is not in the subscription's list.
    if ((retries_left == 0)) || ! grep -q 'could not be found in' "$work/refusal"; then
      cat "$work/refusal" >&2
      return 1
    fi
    echo "The subscription does not list $registry_name, which may be new. Asking again in 10 seconds." >&2
    retries_left=$((retries_left - 1))
    sleep 10
  done
}

fail_registry_not_found() {
  fail "az cannot see the registry $registry_name: run 'az login' and 'az account set --subscription ID', and give --resource-group. To make a registry: az acr create --resource-group GROUP --name $registry_name --sku Basic --role-assignment-mode rbac"
}

# A build or an import in Azure requires that az has found the registry. A local container engine needs no lookup,
# because its push fails if the host is wrong.
require_registry_found() {
  need_az
  [[ $is_registry_found == true ]] || fail_registry_not_found
}

# Corrects `host` and `repository`, and sets `registry_id` unless the registry is public.
look_up_registry() {
  local description id login_server mode
  if ! has az || ! description=$(describe_registry | tr -d '\r'); then
    [[ -z $registry_id && $is_public == false ]] || return 0
    has az || fail "the registry's resource id is needed to grant the pull: install the Azure CLI and run 'az login', or give --registry-id or --public"
    fail_registry_not_found
  fi
  id=$(sed -n 1p <<<"$description")
  login_server=$(lower "$(sed -n 2p <<<"$description")")
  mode=$(sed -n 3p <<<"$description")

  parse_registry_id "$id"
  [[ $is_public == true ]] || registry_id=$id
  [[ $login_server =~ $login_server_pattern ]] ||
    fail "az gave no login server for $registry_name; check the registry with 'az acr show --resource-group $group --name $registry_name'"
  if [[ $login_server != "$host" ]]; then
    echo "The registry's login server is $login_server, so that is used in place of $host." >&2
    host=$login_server
    repository=$host/${repository#*/}
  fi
  if [[ $mode == AbacRepositoryPermissions ]]; then
    is_attribute_based=true
    push_permission_hint=$'\n'"  This registry has attribute-based access: to push or read there, even an Owner needs the role Container Registry Repository Writer."
  fi
  is_registry_found=true
}
