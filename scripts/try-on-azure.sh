#!/usr/bin/env bash
# Tests the two runners (the deployment script and the registry task), or roles and teardown, on real Azure. It reports
# which of the project's assumptions hold, and removes what it created. This script runs on laptops, so it uses only the
# features of bash 3.2 and of the BSD tools.
set -euo pipefail

usage() {
  cat <<'TEXT'
usage: scripts/try-on-azure.sh GROUP [OPTION]...
       scripts/try-on-azure.sh NEW_GROUP --location REGION --roles [--binary FILE] [--out FOLDER] [--yes]

  GROUP              A resource group in az's current subscription. You must be able to assign roles in it.
  --location REGION  Creates GROUP there, if it does not exist.
  --roles            Try roles and teardown in place of the runners, with only az and statecheck. GROUP must be new.
  --build-here       Build the image with this machine's docker or podman. Default: the registry builds it.
  --binary FILE      Put this binary in the image, and do not compile the source.
                     With --roles, the statecheck to run on this machine. Default: the one on PATH.
  --builder IMAGE    The Rust image that compiles the source, where Docker Hub limits pulls.
  --import IMAGE     Publish this released image, and build nothing.
  --out FOLDER       Where the logs go. Default: dist, in the project.
  --yes              Do not ask.

Exits 0 if every assumption holds and all was removed, 1 if not, 2 if nothing was created, and 129, 130 or 143 if it
was interrupted.
TEXT
}

fail() {
  echo "error: $1" >&2
  exit 2
}

has() { command -v "$1" >/dev/null; }

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/publish/binary.sh
source "$root/scripts/publish/binary.sh"
# shellcheck source=scripts/publish/image.sh
source "$root/scripts/publish/image.sh"
# shellcheck source=scripts/trial/table.sh
source "$root/scripts/trial/table.sh"
# shellcheck source=scripts/trial/runners.sh
source "$root/scripts/trial/runners.sh"
# shellcheck source=scripts/trial/clean-up.sh
source "$root/scripts/trial/clean-up.sh"
# shellcheck source=scripts/trial/roles/waits.sh
source "$root/scripts/trial/roles/waits.sh"
# shellcheck source=scripts/trial/roles/lags.sh
source "$root/scripts/trial/roles/lags.sh"
# shellcheck source=scripts/trial/roles/set-up.sh
source "$root/scripts/trial/roles/set-up.sh"
# shellcheck source=scripts/trial/roles/assignments.sh
source "$root/scripts/trial/roles/assignments.sh"
# shellcheck source=scripts/trial/roles/teardown.sh
source "$root/scripts/trial/roles/teardown.sh"
# shellcheck source=scripts/trial/roles/clean-up.sh
source "$root/scripts/trial/roles/clean-up.sh"

group='' location='' binary='' builder='' released='' engine='' out=$root/dist is_agreed=false is_for_roles=false
while (($#)); do
  case $1 in
    -h | --help) usage && exit ;;
    --yes) is_agreed=true ;;
    --roles) is_for_roles=true ;;
    --build-here)
      engine=$(running_engine)
      [[ -n $engine ]] || fail "--build-here needs a running docker or podman; start one, or leave it out"
      ;;
    --location | --binary | --builder | --import | --out)
      [[ -n ${2:-} ]] || fail "$1 needs a value"
      case $1 in
        --location) location=$2 ;;
        --out) out=$2 ;;
        --import) released=$2 ;;
        --binary) binary=$2 ;;
        --builder) builder=$2 ;;
      esac
      shift
      ;;
    -*) fail "unknown option $1; see --help" ;;
    *) [[ -z $group ]] || fail "give one GROUP"; group=$1 ;;
  esac
  shift
done
[[ -n $group ]] || { usage >&2 && exit 2; }
group_pattern='^[[:alnum:]._()-]+$'
[[ $group =~ $group_pattern ]] || fail "GROUP must be a resource group's name, not its id; 'az group list --output table' shows them"
[[ -z $released || -z $binary$builder$engine ]] || fail "--import builds nothing; leave out --binary, --builder and --build-here"
[[ -z $builder || -z $binary ]] || fail "--builder cannot be combined with --binary; leave it out"
validate_image_names
if [[ $is_for_roles == true ]]; then
  [[ -z $released$builder$engine ]] || fail "--roles needs no image; leave out --import, --builder and --build-here"
  find_statecheck
  define_role_assumptions
elif [[ -n $binary ]]; then
  [[ -f $binary ]] || fail "--binary $binary is not a file; check the path"
  flaw=$(binary_problem "$binary")
  [[ -z $flaw ]] || fail "$binary $flaw, and Azure needs a static x86-64 Linux binary; leave out --binary to have one compiled"
fi

# Git Bash would mistake a resource id for a file path, and rewrite it.
export MSYS2_ARG_CONV_EXCL=/subscriptions/

has az || fail "az was not found. Install the Azure CLI (https://aka.ms/azure-cli), and run 'az login'"
subscription=$(az account show --query id --output tsv | tr -d '\r') || fail "az is not signed in; run 'az login'"

# Runs az in the subscription that the user agreed to, even if another terminal changes az's default meanwhile.
azure() { az "$@" --subscription "$subscription" </dev/null; }
ask_azure() { azure "$@" --output tsv | tr -d '\r'; }

group_exists=$(ask_azure group exists --name "$group") || fail "az cannot tell whether $group exists; check your rights on it"
[[ $group_exists == true || -n $location ]] || fail "there is no group $group; add --location REGION to create it"

if [[ $is_for_roles == true ]]; then
  [[ $group_exists != true ]] || fail "--roles deletes its group, and $group exists; name a new one, with --location REGION"
  find_caller
  providers=(Microsoft.KeyVault Microsoft.ManagedIdentity Microsoft.Storage)
else
  # If these providers are not registered, a deployment script hangs and Azure gives no error.
  providers=(Microsoft.ContainerInstance Microsoft.Storage)
fi

# Registering changes the whole subscription, and the trial could not undo it, so that is left to the user.
registrations=''
for provider in "${providers[@]}"; do
  state=$(ask_azure provider show --namespace "$provider" --query registrationState) ||
    fail "az cannot tell whether $provider is registered; check your rights on the subscription"
  [[ $state == Registered ]] || registrations+=$'\n'"  az provider register --namespace $provider --wait --subscription $subscription"
done
[[ -z $registrations ]] || fail "the trial needs providers that are not registered. Run this first:$registrations"

# This random name is used for the resources, the deployments and every resource's tag, so that the clean-up never
# mistakes one of the user's resources for the trial's.
trial=statecheck$(od -A n -N 5 -t x1 /dev/urandom | tr -d ' \n')
tag=statecheckTrial=$trial

echo "In the subscription $(ask_azure account show --query name) ($subscription), this will create:"
[[ $group_exists == true ]] || echo "  - the resource group $group, in $location"
if [[ $is_for_roles == true ]]; then describe_the_roles; else describe_the_runners; fi
echo "At the end, or on Ctrl-C, it removes all of that and nothing else."
if [[ $is_agreed == false ]]; then
  printf 'Go on? [y/N] '
  read -r answer || answer=''
  [[ $answer == [yY] || $answer == [yY][eE][sS] ]] || fail "nothing was created. Answer y, or add --yes, to go on"
fi

logs=$out/$trial
mkdir -p "$logs" || fail "the folder for the logs cannot be made; choose another with --out"
if [[ $group_exists != true ]]; then
  azure group create --name "$group" --location "$location" --tags "$tag" --output none ||
    fail "the group could not be created; name one that exists, or another --location"
fi

# A signal can arrive while output is redirected to a log, so save the original stdout and stderr.
exec 3>&1 4>&2

finish() {
  local status=$?
  exec 1>&3 2>&4
  trap - EXIT
  # A second Ctrl-C must not leave things half removed.
  trap '' INT TERM HUP
  set +e
  clean_up || status=1
  [[ $is_for_roles == false ]] || print_lags
  print_table || [[ $status != 0 ]] || status=1
  exit "$status"
}
trap finish EXIT
trap 'exit 130' INT
trap 'exit 143' TERM
trap 'exit 129' HUP

if [[ $is_for_roles == true ]]; then
  try_creating
  try_roles
  try_teardown
  verify replay traces_replay || true
else
  try_the_runners
fi
