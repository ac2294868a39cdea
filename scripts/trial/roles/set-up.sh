# shellcheck shell=bash disable=SC2154,SC2034 # The parts of try-on-azure.sh share their variables.
# Part of try-on-azure.sh --roles: lists the assumptions, identifies the caller, and creates the resources.

planes=(vault blob queue table)

define_role_assumptions() {
  local plane
  assumptions=(
    "create         A new vault and storage account are ready, and admit a caller who has no role"
    "identity       A role can be assigned to a new identity within its usual time"
  )
  for plane in "${planes[@]}"; do
    assumptions+=(
      "$plane-refuses Without a role, the $plane service refuses to read even an item that does not exist"
      "$plane-check   The access check denies the $plane role before it is assigned, and allows it after"
      "$plane-margin  The $plane role works by the time that statecheck would assume it ready"
      "$plane-wait    statecheck sees the $plane role work, and does not pass before it keeps working"
    )
  done
  assumptions+=(
    "other-role     statecheck understands the access check, so another identity's role passes early"
    "listed         Once a role takes effect, the caller's permissions list its actions"
    "secret-appears A deleted secret appears as soft-deleted within the time that --purged allows"
    "secret-purged  --purged keeps waiting while a secret is soft-deleted, and passes after its purge"
    "container      A deleted container is seen to be gone, and its name comes free"
    "storage-purged A storage account that is --deletable can be deleted, and re-created once --purged"
    "group-held     --purged keeps waiting for a deleted group while its vault is soft-deleted"
    "group-purged   --purged passes for that group after the vault's purge"
    "vault-purged   --purged keeps waiting while a vault is soft-deleted, and passes after its purge"
    "replay         Each trace replays to the exit code of its wait"
  )
  read_assumed_times || fail "the usual times cannot be read from $statecheck; use one that was built from this source"
}

# Sets `caller` to the object id of the signed-in user or service principal. `az ad` takes no subscription.
find_caller() {
  local client
  [[ $(ask_azure account show --query environmentName) == AzureCloud ]] ||
    fail "--roles knows only the public cloud's audiences; use a subscription there"
  if [[ $(ask_azure account show --query user.type) == user ]]; then
    caller=$(az ad signed-in-user show --query id --output tsv </dev/null | tr -d '\r') || caller=''
  else
    client=$(ask_azure account show --query user.name) || client=''
    caller=$(az ad sp show --id "$client" --query id --output tsv </dev/null | tr -d '\r') || caller=''
  fi
  [[ -n $caller ]] || fail "az cannot tell your object id, to assign roles to; run 'az login' as a user"
}

describe_the_roles() {
  cat <<TEXT
  - in $group, a key vault, a storage account and a managed identity, each named $trial
  - a secret that holds nothing secret, and an empty container
  - five role assignments for you and one for that identity, all inside the group

It then deletes them and the group, and purges the secret and the vault. We expect it to take about half an hour and
to cost a few US cents. That cost is an estimate, and has not been measured.
TEXT
}

create_account() {
  azure storage account create --resource-group "$group" --name "$trial" --location "$location" --sku Standard_LRS \
    --kind StorageV2 --min-tls-version TLS1_2 --allow-blob-public-access false --allow-shared-key-access false \
    --tags "$tag" --output none
}

create_resources() {
  group_id=/subscriptions/$subscription/resourceGroups/$group
  vault_id=$group_id/providers/Microsoft.KeyVault/vaults/$trial
  account_id=$group_id/providers/Microsoft.Storage/storageAccounts/$trial
  # Where a policy adds purge protection, the shortest retention frees the name soonest.
  azure keyvault create --resource-group "$group" --name "$trial" --location "$location" \
    --enable-rbac-authorization true --retention-days 7 --tags "$tag" --output none || return
  has_vault_to_purge=true
  create_account || return
  vault_url=$(ask_azure keyvault show --resource-group "$group" --name "$trial" --query properties.vaultUri) || return
  vault_url=${vault_url%/}
  run_wait create "$vault_id" "$account_id" --depth deep --strict --timeout 10m
}

try_creating() {
  verify create create_resources && return
  echo "Nothing else can be tried without a vault and a storage account that this machine can reach."
  exit 1
}
