# shellcheck shell=bash disable=SC2154 # The variables are shared with try-on-azure.sh.
# Part of try-on-azure.sh: lists and tests the assumptions about the two runners that only real Azure can confirm.

# Each entry is a key, then a description. An assumption that the trial never reaches is printed as "not tried".
# shellcheck disable=SC2034 # print_table reads it.
assumptions=(
  "publish        The image and the modules can be published to the registry"
  "restore        Bicep restores a module from the registry"
  "what-if        What-if sees the script inside the module"
  "script-ready   Script: after a successful wait, the dependent resource is deployed"
  "script-text    Script: quotes, {{ and \$(...) stay text, and come back as an output"
  "script-stops   Script: a time-out fails the deployment, and holds back what depends on it"
  "script-reason  Script: the deployment's error has statecheck's reason"
  "task-ready     Task: after a successful wait on such text, the dependent resource is deployed"
  "task-log       Task: the run's id is an output, and its log can be read"
  "task-stops     Task: a time-out fails the deployment, and holds back what depends on it"
  "task-long      Task: a wait may last over 10 minutes, and its reason is in the log"
  "task-abac      Task: a new identity can pull from a registry with attribute-based access"
)
deployments=()

# These patterns match statecheck's final message.
ready_pattern='ready: .* after '
timeout_pattern='is not ready after .*waiting for never'

describe_the_runners() {
  cat <<TEXT
  - in $group, the Basic container registry $trial, which holds the image and runs three waits
  - a deployment script that runs twice, for which Azure makes a container and a storage account
  - up to eight managed identities, two of them with Reader on the group and the right to pull from that registry

We expect it to take about an hour and to cost less than 1 US dollar: a day of the registry, and under an hour of
small containers. That cost is an estimate, and has not been measured.
TEXT
}

# Without the group, az would search the subscription's list, which lacks a registry that is this new.
acr() { azure acr "$@" --resource-group "$group"; }
ask_acr() { ask_azure acr "$@" --resource-group "$group"; }

publish() {
  local id options=() status=0
  # With attribute-based access, an Owner could not push.
  acr create --name "$trial" --sku Basic --role-assignment-mode rbac --tags "$tag" --output none || return
  host=$(ask_acr show --name "$trial" --query loginServer) || return
  id=$(ask_acr show --name "$trial" --query id) || return
  options=(--registry-id "$id" --modules --out "$logs")
  [[ -z $binary ]] || options+=(--binary "$binary")
  [[ -z $builder ]] || options+=(--builder "$builder")
  if [[ -n $released ]]; then
    options+=(--import "$released")
  elif [[ -n $engine ]]; then
    DOCKER_COMMAND=$engine acr login --name "$trial" || return
  else
    options+=(--build-in-azure)
  fi
  "$root/scripts/publish.sh" "$host/statecheck" "${options[@]}" || status=$?
  [[ -z $engine ]] || "$engine" logout "$host"
  return "$status"
}

restore() {
  local address
  address=$(grep -o "br:$host/statecheck/main:[^']*" "$logs/publish.log" | tail -n 1) || return
  echo "module wait '$address' = { name: 'wait', params: { name: 'wait', resourceId: resourceGroup().id } }" >"$logs/restore.bicep"
  az bicep build --file "$logs/restore.bicep" </dev/null
}

# with_template ACTION NAME [PARAMETER]...
with_template() {
  local action=$1 name=$trial-$2 options=()
  shift 2
  [[ $action != what-if ]] || options=(--no-pretty-print)
  azure deployment group "$action" --resource-group "$group" --name "$name" ${options[@]+"${options[@]}"} \
    --template-file "$logs/bicep/examples/trial/main.bicep" --parameters "trial=$trial" "dependentName=$name" "$@"
}

# deploy NAME [PARAMETER]... deploys the trial's template. The resource that depends on the wait gets the deployment's
# name.
deploy() {
  deployments+=("$trial-$1")
  with_template create "$@"
}

output_of() {
  ask_azure deployment group show --resource-group "$group" --name "$trial-$1" --query "properties.outputs.$2.value"
}

# Prints how many of the wait's dependent resources exist: 0 or 1. It queries the resource provider, because the group's
# resource list shows new resources late.
dependents_of() {
  ask_azure identity list --resource-group "$group" --query "length([?name=='$trial-$1'])"
}

what_if_sees_the_script() {
  with_template what-if what-if runner=script >"$logs/what-if.json" || return
  grep -i '"resourceId": ".*/Microsoft.Resources/deploymentScripts/' "$logs/what-if.json"
}

deploys_dependent() {
  deploy "$@" && [[ $(dependents_of "$1") == 1 ]]
}

blocks_dependent() {
  local state
  ! deploy "$@" timesOut=true || return
  # az also fails if the deployment never began, which proves nothing, so check the deployment's state.
  state=$(ask_azure deployment group show --resource-group "$group" --name "$trial-$1" --query properties.provisioningState)
  [[ $state == Failed && $(dependents_of "$1") == 0 ]]
}

text_is_intact() {
  [[ $(output_of script-ready isTextIntact) == [Tt]rue ]]
}

# log_has RUN WORDS
log_has() {
  [[ -n $1 ]] || return
  # az may exit with an error after it has printed the log of a failed run.
  acr task logs --registry "$trial" --run-id "$1" >"$logs/run-$1.log" 2>&1
  cat "$logs/run-$1.log"
  grep -q "$2" "$logs/run-$1.log"
}

ready_run_has_a_log() {
  log_has "$(output_of task-ready runId)" "$ready_pattern"
}

last_run_logged_timeout() {
  log_has "$(ask_acr task list-runs --registry "$trial" --top 1 --query '[0].runId')" "$timeout_pattern"
}

pulls_with_attribute_based_access() {
  acr update --name "$trial" --role-assignment-mode rbac-abac --output none || return
  deploys_dependent task-abac runner=task "waitName=$trial-abac"
}

try_publishing() {
  if ! verify publish publish; then
    echo "Nothing else can be tried without an image. If the registry could not build it, add --build-here or --import."
    echo "If Docker Hub answered toomanyrequests, add --builder with a copy of the Dockerfile's Rust image."
    exit 1
  fi
  verify restore restore || true
  verify what-if what_if_sees_the_script || true
}

# A time-out is tested only after a ready wait: a runner that cannot start would fail the deployment too. By then the
# identity's role has arrived as well.
try_the_script() {
  verify script-ready deploys_dependent script-ready runner=script || return 0
  verify script-text text_is_intact || true
  verify script-stops blocks_dependent script-stops runner=script timeoutMinutes=1 || return 0
  verify script-reason grep "$timeout_pattern" "$logs/script-stops.log" || true
}

try_the_task() {
  verify task-ready deploys_dependent task-ready runner=task || return 0
  verify task-log ready_run_has_a_log || true
  # A step is stopped after 10 minutes by default, so an 11-minute wait shows that the step's own timeout is honoured.
  verify task-stops blocks_dependent task-stops runner=task timeoutMinutes=11 || true
  verify task-long last_run_logged_timeout || true
  verify task-abac pulls_with_attribute_based_access || true
}

try_the_runners() {
  try_publishing
  try_the_script
  try_the_task
}
