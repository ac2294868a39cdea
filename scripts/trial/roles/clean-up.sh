# shellcheck shell=bash disable=SC2154,SC2034 # The parts of try-on-azure.sh share their variables.
# Part of try-on-azure.sh --roles: removes and purges whatever the teardown did not reach.
# As in ../clean-up.sh, each `return` gives an explicit status.

has_vault_to_purge=false is_purge_sent=false

# Azure also accepts the deletion of an assignment that was never made.
remove_assignments() {
  local id
  for id in ${assignments[@]+"${assignments[@]}"}; do
    remove role assignment delete --ids "$id"
  done
  assignments=()
}

# The group's resource list shows new resources late, so the resource providers are queried instead.
remove_role_trial_resources() {
  local id ids='' ours="[?tags.statecheckTrial=='$trial'].id"
  find_in_azure keyvault list --resource-group "$group" --resource-type vault --query "$ours"
  # Ctrl-C may have interrupted the vault's creation before this flag was set.
  [[ -z $found ]] || has_vault_to_purge=true
  ids+=$found$'\n'
  find_in_azure storage account list --resource-group "$group" --query "$ours"
  ids+=$found$'\n'
  find_in_azure identity list --resource-group "$group" --query "$ours"
  for id in $ids $found; do
    remove resource delete --ids "$id"
  done
}

# A deleted vault may take a while to be listed, and one that the trial has purged is never listed again.
purge_vault() {
  local attempt
  for attempt in 1 2 3 4 5 6 7 8 9 10 11 12; do
    find_in_azure keyvault list-deleted --resource-type vault --query "[?name=='$trial'].name" || break
    if [[ -n $found ]]; then
      remove keyvault purge --name "$trial" --location "$location"
      return 0
    fi
    [[ $is_purge_sent == false ]] || return 0
    sleep 10
  done
  is_clean=false
  echo "The vault was not seen as soft-deleted. Run later:  az keyvault purge --name $trial --subscription $subscription"
}

clean_up_after_the_roles() {
  stop_waits
  if [[ $is_deleting_group == true ]]; then
    # The delete request may not have been sent, or may still be running. A second request waits for the deletion to
    # finish.
    find_in_azure group exists --name "$group"
    [[ $found == false ]] || remove group delete --name "$group" --yes
  else
    remove_assignments
    remove_role_trial_resources
    remove_group_if_ours
  fi
  [[ $has_vault_to_purge == false ]] || purge_vault
}
