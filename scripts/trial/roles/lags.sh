# shellcheck shell=bash disable=SC2154,SC2034 # The parts of try-on-azure.sh share their variables.
# Part of try-on-azure.sh --roles: reads the delays that statecheck assumes, and prints them beside the measured delays.

lags=''

# in_seconds DURATION converts a duration such as 2m or 30s to seconds, and fails on any other format.
in_seconds() {
  [[ $1 =~ ^([0-9]+)([ms])$ ]] || return 1
  if [[ ${BASH_REMATCH[2]} == m ]]; then echo $((BASH_REMATCH[1] * 60)); else echo "${BASH_REMATCH[1]}"; fi
}

# role_time SERVICE usually|longest prints the service's role delay in seconds. statecheck itself reads the JSON, so
# that no other tool is needed.
role_time() {
  in_seconds "$("$statecheck" --from-file "$root/src/catalogue/role_facts.json" --exists --quiet --ci none \
    --capture "time=\$.times[?@.for == '$1'].$2" | sed -n 's/^time = "\(.*\)"$/\1/p')"
}

# rule_time TYPE WORDS prints, in seconds, the duration that follows WORDS in the description of the type's rule.
rule_time() {
  in_seconds "$("$statecheck" rules "$1" | sed -n "s/^  $2 *\([0-9][0-9]*\) *\([ms]\).*/\1\2/p")"
}

# Runs before anything is created, so that a change in the format of these times fails at no cost.
read_assumed_times() {
  vault_usually=$(role_time Microsoft.KeyVault usually) &&
    vault_longest=$(role_time Microsoft.KeyVault longest) &&
    storage_usually=$(role_time Microsoft.Storage usually) &&
    manager_usually=$(role_time 'Resource Manager' usually) &&
    identity_usually=$(rule_time Microsoft.ManagedIdentity/userAssignedIdentities usually) &&
    secret_at_most=$(rule_time Microsoft.KeyVault/vaults/secrets 'soft-deleted is shown within') &&
    container_at_least=$(rule_time Microsoft.Storage/storageAccounts/blobServices/containers 'once gone .* at least')
}

# note_lag MEASURED ASSUMED DESCRIPTION adds a row to the table. Both times are in seconds. MEASURED is empty if the
# event was never seen, and ASSUMED is empty if statecheck assumes no time.
note_lag() {
  local measured='not seen'
  [[ -z $1 ]] || measured="$(($1 > 0 ? $1 : 0)) s"
  lags+=$(printf '%-10s %-7s %s' "$measured" "${2:--}${2:+ s}" "$3")$'\n'
}

# time_wait NAME SINCE ASSUMED DESCRIPTION works like wait_passes. It also stores the seconds from SINCE to the end of
# the wait in `lag`, and adds them to the table.
time_wait() {
  lag=''
  if wait_passes "$1"; then lag=$(($(end_time_of "$1") - $2)); fi
  note_lag "$lag" "$3" "$4"
  [[ -n $lag ]]
}

print_lags() {
  {
    printf '\n%-10s %-7s %s\n%s' MEASURED OURS LAG "$lags"
    [[ -z ${logged_checks:-} ]] || printf '\nThe activity log had %s entries for the access check.\n' "$logged_checks"
    printf '\nOne run in %s on %s, with %s. Each lag is accurate to about 5 s.\n' \
      "$location" "$(date -u +%Y-%m-%d)" "$("$statecheck" --version)"
  } >"$logs/lags.txt"
  cat "$logs/lags.txt"
  echo "The traces are in $logs/traces."
}
