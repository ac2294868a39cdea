# shellcheck shell=bash disable=SC2154,SC2034 # The parts of try-on-azure.sh share their variables.
# Part of try-on-azure.sh --roles: assigns roles, and times both Azure's access check and each data plane.

vault_audience=https://vault.azure.net
# A new role reaches a service's replicas one by one, so it counts as working only after this many seconds without a
# denied request.
steady_seconds=120
assignments=()

# describe_plane PLANE sets the variables that describe how to probe the data plane. The requests are the same as in the
# built-in rule for role assignments.
describe_plane() {
  local path endpoint
  scope=$account_id usually=$storage_usually refusal='errorCode == AuthorizationPermissionMismatch'
  action=Microsoft.Storage/storageAccounts
  request=(--audience https://storage.azure.com)
  case $1 in
    vault)
      # The Officer role is needed, since the teardown sets and purges a secret.
      role='Key Vault Secrets Officer' action=Microsoft.KeyVault/vaults/secrets/getSecret/action
      scope=$vault_id usually=$vault_usually refusal='body.error.innererror.code == ForbiddenByRbac'
      missing=SecretNotFound
      request=(--audience "$vault_audience" --url "$vault_url/secrets/statecheck-probe?api-version=7.4")
      return
      ;;
    blob)
      role='Storage Blob Data Reader' action+=/blobServices/containers/blobs/read
      path='statecheck-probe?restype=container&comp=list&maxresults=1' missing=ContainerNotFound
      ;;
    queue)
      role='Storage Queue Data Reader' action+=/queueServices/queues/messages/read
      path='statecheck-probe/messages?peekonly=true' missing=QueueNotFound
      ;;
    table)
      role='Storage Table Data Reader' action+=/tableServices/tables/entities/read
      path="statecheckprobe()?\$top=1" missing=TableNotFound
      request+=(--header 'Accept: application/json;odata=nometadata')
      ;;
  esac
  endpoint=$(ask_azure storage account show --resource-group "$group" --name "$trial" --query "primaryEndpoints.$1") || return
  request+=(--url "${endpoint%/}/$path")
}

# start_access_check NAME DECISION [ARGUMENT]... sends the same access check as src/judge/parts/role_wait.rs, for the
# plane of the last describe_plane call.
start_access_check() {
  local name=$1 decision=$2 body
  shift 2
  printf -v body '{"Subject":{"Attributes":{"ObjectId":"%s"}},"Actions":[{"Id":"%s","IsDataAction":true}],"Resource":{"Id":"%s"}}' \
    "$caller" "$action" "$scope"
  start_wait "$name" "$scope/providers/Microsoft.Authorization/checkAccess" --api-version 2018-09-01-preview \
    --method POST --body "$body" --until "\$[0].accessDecision in [$decision]" "$@"
}

new_guid() {
  od -A n -N 16 -t x1 /dev/urandom | tr -d ' \n' | sed -E 's/(.{8})(.{4}).(.{3}).(.{3})/\1-\2-4\3-8\4-/'
}

# prepare_assignment ROLE SCOPE sets `definition` and `assignment`. The id is chosen here, so that the clean-up knows it
# even if Ctrl-C comes before Azure's answer.
prepare_assignment() {
  definition=$(ask_azure role definition list --name "$1" --query '[0].id') || return
  [[ -n $definition ]] || { echo "Azure has no role $1" && return 1; }
  assignment=$2/providers/Microsoft.Authorization/roleAssignments/$(new_guid)
  assignments+=("$assignment")
}

# assign_to PRINCIPAL sends one request. It omits principalType, since with that Azure would not look up the principal.
assign_to() {
  local body
  printf -v body '{"properties":{"roleDefinitionId":"%s","principalId":"%s"}}' "$definition" "$1"
  azure rest --method put --url "$assignment?api-version=2022-04-01" --body "$body" --output none
}

# retry_while PATTERN COMMAND... repeats a command for up to 10 minutes, for as long as its error matches.
retry_while() {
  local pattern=$1 error end=$((SECONDS + 600))
  shift
  until error=$("$@" 2>&1); do
    echo "$error"
    if ((SECONDS >= end)) || ! grep -q -i -E "$pattern" <<<"$error"; then return 1; fi
    sleep 2
  done
}

new_identity_accepts_role() {
  local principal created lag=''
  prepare_assignment 'Key Vault Secrets User' "$vault_id" || return
  principal=$(ask_azure identity create --resource-group "$group" --name "$trial" --location "$location" \
    --tags "$tag" --query principalId) || return
  created=$SECONDS
  if retry_while PrincipalNotFound assign_to "$principal"; then
    lag=$((SECONDS - created)) other_role_assigned=$SECONDS
    # After its longest expected delay a role is assumed ready whatever the access check says, so the deadline comes
    # before that.
    start_wait other-role "$assignment" --strict --timeout "$((vault_longest - 60))s"
  fi
  note_lag "$lag" "$identity_usually" 'A new identity, until a role can be assigned to it'
  [[ -n $lag ]] && ((lag <= identity_usually))
}

# A caller with a role on the subscription or above has access from the start, so there would be no delay to measure.
has_inherited_role() {
  start_access_check "$1-before" 'Allowed, NotAllowed' --timeout 2m
  wait_passes "$1-before" && grep -q -i 'accessDecision is Allowed' "$logs/waits/$1-before.json"
}

refuses_without_a_role() {
  run_wait "$1-refuses" "${request[@]}" --until 'status == 403' --until "$refusal" --fail-on 'status in [200, 404]' --timeout 5m
}

# assign_and_watch PLANE assigns the role and starts the waits that time it. If the service did not deny the caller
# before the assignment, its responses prove nothing, so they are not timed.
assign_and_watch() {
  local plane=$1 accepts=(--until 'status == 404' --until "errorCode == $missing" --interval 2s)
  prepare_assignment "$role" "$scope" && assign_to "$caller" || return
  assumption_holds "$plane-refuses" || return 0
  echo "$SECONDS" >"$logs/waits/$plane.assigned"
  start_access_check "$plane-check" Allowed --interval 3s
  start_wait "$plane-first" "${request[@]}" "${accepts[@]}"
  start_wait "$plane-steady" "${request[@]}" "${accepts[@]}" --stable-for "${steady_seconds}s"
  start_wait "$plane-wait" "$assignment"
}

start_plane() {
  local plane=$1 log=$logs/$1-check.log
  describe_plane "$plane" 2>>"$log" || { echo "The $plane service has no address; see $log." && return; }
  if has_inherited_role "$plane" >>"$log"; then
    echo "You may read the $plane service's data already, by a role from above the group, so it is not timed."
  else
    verify "$plane-refuses" refuses_without_a_role "$plane" || true
  fi
  assign_and_watch "$plane" >>"$log" 2>&1 || echo "The role $role could not be assigned; see $log."
}

access_check_flips() {
  time_wait "$1-check" "$assigned" "$usually" "The $1 role, until the access check allows it" || return
  allowed_after=$lag
  wait_passes "$1-before"
}

# statecheck assumes that a role it cannot probe is ready once the usual time has passed and the access check allows it.
# This tests that the role really worked by then.
works_when_assumed_ready() {
  local due=$((allowed_after > usually ? allowed_after : usually))
  echo "The role would have passed after $due s, and kept working after: ${steady_after:-never}${steady_after:+ s}."
  [[ -n $steady_after ]] && ((steady_after <= due))
}

wait_is_not_early() {
  time_wait "$1-wait" "$assigned" '' "The $1 role, until statecheck calls it ready" || return
  has_serving_proof "$1-wait" && [[ -n $steady_after ]] && ((lag >= steady_after))
}

judge_plane() {
  local plane=$1 assigned allowed_after steady_after usually=$storage_usually
  [[ -f $logs/waits/$plane.assigned ]] || return 0
  assigned=$(cat "$logs/waits/$plane.assigned")
  [[ $plane != vault ]] || usually=$vault_usually
  verify "$plane-check" access_check_flips "$plane" || true
  {
    time_wait "$plane-first" "$assigned" "$usually" "The $plane role, until the service first accepts it" || true
    time_wait "$plane-steady" $((assigned + steady_seconds)) "$usually" "The $plane role, until the service keeps accepting it" || true
  } >>"$logs/$plane-margin.log"
  steady_after=$lag
  if assumption_holds "$plane-check"; then verify "$plane-margin" works_when_assumed_ready || true; fi
  verify "$plane-wait" wait_is_not_early "$plane" || true
}

# This role is used because it has several actions with wildcards, and gives an Owner no new permission.
role_is_listed() {
  local assigned
  prepare_assignment 'Managed Identity Operator' "$group_id" && assign_to "$caller" || return
  assigned=$SECONDS
  start_wait listed "$assignment"
  time_wait listed "$assigned" "$manager_usually" "A role for Resource Manager, until statecheck calls it ready" &&
    has_serving_proof listed
}

try_roles() {
  local plane other_role_assigned=''
  # The identity's role is assigned first. The caller's roles then all propagate at the same time.
  verify identity new_identity_accepts_role || true
  for plane in "${planes[@]}"; do
    start_plane "$plane"
  done
  verify listed role_is_listed || true
  for plane in "${planes[@]}"; do
    judge_plane "$plane"
  done
  if [[ -n $other_role_assigned ]]; then
    verify other-role time_wait other-role "$other_role_assigned" "$vault_usually" \
      "Another identity's vault role, until statecheck calls it ready" || true
  fi
}
