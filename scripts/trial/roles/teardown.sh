# shellcheck shell=bash disable=SC2154,SC2034 # The parts of try-on-azure.sh share their variables.
# Part of try-on-azure.sh --roles: deletes and purges the resources, and tests --deletable, --deleted and --purged on
# the way. A wait for a purge starts before the deletion, as the manual advises. That would expose a gap in which a
# deleted resource is not yet listed as soft-deleted.

is_deleting_group=false

secret_appears() {
  local deleted
  # The role may not have reached every replica, or may not have been timed.
  retry_while Forbidden azure keyvault secret set --vault-name "$trial" --name trial --value 'nothing secret' --output none || return
  run_wait secret-exists "$vault_id/secrets/trial" --timeout 5m || return
  start_wait secret-purged "$vault_id/secrets/trial" --purged --strict
  has_polled secret-purged || return
  # Delete with a single request, so that the delay is measured from Azure's response.
  retry_while Forbidden azure rest --method delete --url "$vault_url/secrets/trial?api-version=7.4" \
    --resource "$vault_audience" --output none || return
  deleted=$SECONDS is_secret_deleted=true
  start_wait secret-appears --url "$vault_url/deletedsecrets/trial?api-version=7.4" --audience "$vault_audience" --interval 2s
  time_wait secret-appears "$deleted" "$secret_at_most" 'A deleted secret, until it appears as soft-deleted' &&
    ((lag <= secret_at_most))
}

secret_is_purged() {
  local purged
  wait_for_log secret-purged 'still holds the secret' || return
  retry_while 'Forbidden|Conflict' azure keyvault secret purge --vault-name "$trial" --name trial --output none || return
  purged=$SECONDS
  time_wait secret-purged "$purged" '' 'A purged secret, until --purged passes'
}

create_container() {
  azure storage container-rm create --resource-group "$group" --storage-account "$trial" --name trial --output none
}

container_name_comes_free() {
  local deleted lag=''
  create_container || return
  azure storage container-rm delete --resource-group "$group" --storage-account "$trial" --name trial --yes --output none || return
  deleted=$SECONDS
  start_wait container "$account_id/blobServices/default/containers/trial" --deleted --timeout 5m
  wait_passes container || return
  # Resource Manager's error code for this case is not documented, so any error is retried. The log records the code.
  if retry_while . create_container; then lag=$((SECONDS - deleted)); fi
  note_lag "$lag" "$container_at_least" 'A deleted container, until it can be re-created (ours is a minimum)'
  [[ -n $lag ]]
}

account_name_comes_free() {
  local deleted
  run_wait storage-deletable "$account_id" --deletable --strict --timeout 5m || return
  azure storage account delete --resource-group "$group" --name "$trial" --yes --output none || return
  deleted=$SECONDS
  start_wait storage-purged "$account_id" --purged --strict
  time_wait storage-purged "$deleted" '' 'A deleted storage account, until --purged passes' && create_account
}

group_is_held() {
  local deleted
  start_wait group-deleted "$group_id" --deleted --interval 3s
  start_wait group-purged "$group_id" --purged --strict --timeout 40m
  start_wait vault-purged "$vault_id" --purged --strict --timeout 40m
  has_polled group-purged && has_polled vault-purged || return
  is_deleting_group=true
  azure group delete --name "$group" --yes --no-wait || return
  deleted=$SECONDS
  time_wait group-deleted "$deleted" '' 'A deleted group, until it is gone' &&
    wait_for_log group-purged 'still soft-deleted'
}

group_is_purged() {
  if wait_for_log vault-purged 'soft-deleted resource keeps'; then was_vault_held=true; fi
  azure keyvault purge --name "$trial" --location "$location" --no-wait || return
  vault_purged=$SECONDS is_purge_sent=true
  time_wait group-purged "$vault_purged" '' "A purged vault, until --purged passes for its group"
}

vault_is_purged() {
  time_wait vault-purged "$vault_purged" '' 'A purged vault, until --purged passes for it' || return
  [[ $was_vault_held == true ]] || return
  has_vault_to_purge=false
}

# Entries reach the activity log minutes late, so it is queried as late as possible.
count_logged_checks() {
  logged_checks=$(ask_azure monitor activity-log list --resource-group "$group" --max-events 5000 \
    --query "length([?contains(to_string(operationName.value), 'checkAccess')])" 2>>"$logs/activity-log.log") || logged_checks=''
}

try_teardown() {
  local is_secret_deleted=false was_vault_held=false vault_purged=''
  verify secret-appears secret_appears || true
  if [[ $is_secret_deleted == true ]]; then verify secret-purged secret_is_purged || true; fi
  verify container container_name_comes_free || true
  # Assignments are removed before their scopes, whose deletion could leave them behind.
  remove_assignments
  verify storage-purged account_name_comes_free || true
  count_logged_checks
  # A group that contains someone else's resources is not deleted. The clean-up tells the user why.
  find_in_azure resource list --resource-group "$group" --query "[?tags.statecheckTrial!='$trial'].id" || return 0
  [[ -z $found ]] || return 0
  verify group-held group_is_held || return 0
  verify group-purged group_is_purged || true
  if [[ -n $vault_purged ]]; then verify vault-purged vault_is_purged || true; fi
}
