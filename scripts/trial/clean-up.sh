# shellcheck shell=bash disable=SC2154 # The variables are shared with try-on-azure.sh.
# Part of try-on-azure.sh: removes what the trial created, and nothing else. This code runs in a trap, where a bare
# `return` gives the status from before the trap. So each `return` gives an explicit status.

is_clean=true

# remove AZ_ARGUMENT... runs a command that removes something. If the command fails, it is printed for the user to run
# later.
remove() {
  azure "$@" --output none >>"$logs/clean-up.log" 2>&1 && return 0
  is_clean=false
  printf 'Not removed. Run later:  az'
  printf ' %q' "$@" --subscription "$subscription"
  echo
}

# find_in_azure AZ_ARGUMENT... sets `found` to the query's result. A failed query marks the clean-up as incomplete,
# because it may hide a leftover resource.
find_in_azure() {
  found=$(ask_azure "$@" 2>>"$logs/clean-up.log") && return 0
  is_clean=false found=''
  return 1
}

# A deployment that still runs after Ctrl-C would go on creating things.
stop_deployments() {
  local name state
  for name in ${deployments[@]+"${deployments[@]}"}; do
    state=$(ask_azure deployment group show --resource-group "$group" --name "$name" --query properties.provisioningState 2>/dev/null)
    [[ $state == Running || $state == Accepted ]] || continue
    echo "Cancelling the deployment $name, which can take some minutes."
    remove deployment group cancel --resource-group "$group" --name "$name"
    azure deployment group wait --resource-group "$group" --name "$name" --interval 10 --timeout 600 \
      --custom "properties.provisioningState=='Canceled'" >>"$logs/clean-up.log" 2>&1
  done
}

# Runs before the identities are deleted, which would leave their assignments orphaned. Assignments on the registry are
# deleted with it.
remove_roles() {
  local principal id
  find_in_azure identity list --resource-group "$group" --query "[?tags.statecheckTrial=='$trial'].principalId"
  for principal in $found; do
    find_in_azure role assignment list --resource-group "$group" --query "[?principalId=='$principal'].id"
    for id in $found; do
      remove role assignment delete --ids "$id"
    done
  done
}

# Azure gives a script's container and storage account the script's tags.
remove_resources() {
  local kind id ids=''
  # The group's resource list shows new resources late, so the resource providers are queried too.
  for kind in identity acr resource; do
    find_in_azure "$kind" list --resource-group "$group" --query "[?tags.statecheckTrial=='$trial'].id"
    ids+=$found$'\n'
  done
  ids=$(sort -f -u <<<"$ids")
  for id in $ids; do
    remove resource delete --ids "$id"
  done
}

# remove_deployment_record NAME removes a deployment from the group's history, starting with its nested deployments.
remove_deployment_record() {
  local nested query="[?properties.targetResource.resourceType=='Microsoft.Resources/deployments'].properties.targetResource.resourceName"
  # The deployment may never have begun, or be gone already: the waits share nested deployments.
  azure deployment group show --resource-group "$group" --name "$1" --output none 2>/dev/null || return 0
  find_in_azure deployment operation group list --resource-group "$group" --name "$1" --query "$query"
  for nested in $found; do
    remove_deployment_record "$nested"
  done
  remove deployment group delete --resource-group "$group" --name "$1"
}

remove_group_if_ours() {
  [[ $group_exists != true ]] || return 0
  find_in_azure resource list --resource-group "$group" --query "[?tags.statecheckTrial!='$trial'].id" || return 0
  if [[ -n $found ]]; then
    echo "The group $group is kept, since it now holds something that is not the trial's."
  else
    remove group delete --name "$group" --yes
  fi
}

clean_up_after_the_runners() {
  local name
  stop_deployments
  remove_roles
  remove_resources
  for name in ${deployments[@]+"${deployments[@]}"}; do
    remove_deployment_record "$name"
  done
  remove_group_if_ours
}

clean_up() {
  echo "Removing what was created."
  if [[ $is_for_roles == true ]]; then clean_up_after_the_roles; else clean_up_after_the_runners; fi
  if [[ $is_clean == false ]]; then
    echo "Something may be left, and cost money; $logs/clean-up.log says why. To see it: az resource list --tag $tag --subscription $subscription"
    return 1
  fi
  echo "All that was created is removed."
}
