name: statecheck
description: Waits until Azure resources are really ready, and says why when they are not
branding:
  icon: check-circle
  color: blue

inputs:
  deployment:
    description: A deployment's name or id. The action waits for everything that it deployed.
    default: (none)
  resource-group:
    description: The deployment's resource group. With no other target, the action waits for everything in the group.
  subscription:
    description: An id or a name. The default is AZURE_SUBSCRIPTION_ID, or az's.
  ids:
    description: Resource ids, one per line.
    default: (none)
  spec:
    description: A JSON file of checks.
    default: (none)
  exclude:
    description: Types, names or ids to leave out, one per line.
  since:
    description: A deployment that ended longer ago than this, such as 30m, does not count.
  timeout:
    description: The deadline, such as 45m. The default is 1h.
  settle:
    description: How long a resource counts as new after its last write, or off. A new resource may need probes and consecutive polls. The default is 10m.
  goal:
    description: What to wait for in place of ready. One of idle, deleted, purged and deletable.
  trace:
    description: A file to write a trace to, for replaying the run or reporting a wrong verdict.
  arguments:
    description: Any other arguments, one per line, such as --depth=deep. No shell reads them.
  client-id:
    description: Signs in as this client with the job's OIDC, so that azure/login is not needed.
  tenant-id:
    description: That client's tenant.
  token:
    description: A token that can read this action's repository, if that is private.
  install-only:
    description: Set it to true to put statecheck on PATH, and wait for nothing.

outputs:
  status:
    description: ready, failed, badInput, error, timedOut or interrupted.
    value: ${{ steps.wait.outputs.statecheck-status }}
  values:
    description: The captured values, as JSON.
    value: ${{ steps.wait.outputs.statecheck-values }}

runs:
  using: composite
  steps:
    - id: wait
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/scripts/action.sh"
      env:
        # Used as ./ it has no repository of its own.
        ACTION_REPOSITORY: ${{ github.action_repository || github.repository }}
        ACTION_REF: ${{ github.action_ref }}
        INPUT_DEPLOYMENT: ${{ inputs.deployment }}
        INPUT_RESOURCE_GROUP: ${{ inputs.resource-group }}
        INPUT_SUBSCRIPTION: ${{ inputs.subscription }}
        INPUT_IDS: ${{ inputs.ids }}
        INPUT_SPEC: ${{ inputs.spec }}
        INPUT_EXCLUDE: ${{ inputs.exclude }}
        INPUT_SINCE: ${{ inputs.since }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_SETTLE: ${{ inputs.settle }}
        INPUT_GOAL: ${{ inputs.goal }}
        INPUT_TRACE: ${{ inputs.trace }}
        INPUT_ARGUMENTS: ${{ inputs.arguments }}
        INPUT_CLIENT_ID: ${{ inputs.client-id }}
        INPUT_TENANT_ID: ${{ inputs.tenant-id }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_INSTALL_ONLY: ${{ inputs.install-only }}
