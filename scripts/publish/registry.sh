# shellcheck shell=bash disable=SC2154,SC2034 # The variables are publish.sh's.
# Part of publish.sh: what az knows of an Azure registry.

id_shape='^/subscriptions/[0-9a-f-]+/resourcegroups/[[:alnum:]._()-]+/providers/microsoft\.containerregistry/registries/[a-z0-9]+$'
login_server_shape='^[a-z0-9-]+\.azurecr\.(io|cn|us)$'
subscription='' is_registry_seen=false is_attribute_based=false
# Ends each message about a push that failed.
about_the_right_to_push=''

need_az() {
  has az || fail "az was not found. Install the Azure CLI (https://aka.ms/azure-cli), run 'az login', and run this again"
}

# Sets `subscription` and `group`.
take_place_from_id() {
  [[ $(lower "$1") =~ $id_shape ]] ||
    fail "\"$1\" is not a container registry's resource id; 'az acr show --resource-group GROUP --name NAME --query id' prints it" 2
  subscription=$(cut -d / -f 3 <<<"$1")
  group=$(cut -d / -f 5 <<<"$1")
}

# Runs az acr with the registry's subscription and group, if they are known. Without a group, az takes its default group
# or searches a list that lags.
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
    # These are az's words for a name that the subscription's list lacks.
    if ((retries_left == 0)) || ! grep -q 'could not be found in' "$work/refusal"; then
      cat "$work/refusal" >&2
      return 1
    fi
    echo "The subscription does not list $registry_name, which may be new. Asking again in 10 seconds." >&2
    retries_left=$((retries_left - 1))
    sleep 10
  done
}

fail_for_unseen_registry() {
  fail "az cannot see the registry $registry_name: run 'az login' and 'az account set --subscription ID', and give --resource-group. To make a registry: az acr create --resource-group GROUP --name $registry_name --sku Basic --role-assignment-mode rbac"
}

# az must be able to find the registry before it acts on it. A container engine needs no look-up: its push fails if the
# host is wrong.
need_registry_seen() {
  need_az
  [[ $is_registry_seen == true ]] || fail_for_unseen_registry
}

# Corrects `host` and `repository`, and sets `registry_id` unless the registry is public.
look_up_registry() {
  local description id login_server mode
  if ! has az || ! description=$(describe_registry | tr -d '\r'); then
    [[ -z $registry_id && $is_public == false ]] || return 0
    has az || fail "the registry's resource id is needed to grant the pull: install the Azure CLI and run 'az login', or give --registry-id or --public"
    fail_for_unseen_registry
  fi
  id=$(sed -n 1p <<<"$description")
  login_server=$(lower "$(sed -n 2p <<<"$description")")
  mode=$(sed -n 3p <<<"$description")

  take_place_from_id "$id"
  [[ $is_public == true ]] || registry_id=$id
  [[ $login_server =~ $login_server_shape ]] ||
    fail "az gave no login server for $registry_name; check the registry with 'az acr show --resource-group $group --name $registry_name'"
  if [[ $login_server != "$host" ]]; then
    echo "The registry's login server is $login_server, so that is used in place of $host." >&2
    host=$login_server
    repository=$host/${repository#*/}
  fi
  if [[ $mode == AbacRepositoryPermissions ]]; then
    is_attribute_based=true
    about_the_right_to_push=$'\n'"  This registry has attribute-based access: to push or read there, even an Owner needs the role Container Registry Repository Writer."
  fi
  is_registry_seen=true
}
