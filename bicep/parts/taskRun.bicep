// One run of the image. It is a module of its own because a run is deployed in its registry's group.

import { partsOf } from 'functions.bicep'

@minLength(5)
@maxLength(50)
param name string

param registryName string
param location string
param identityId string
param timeoutMinutes int
param agentPoolName string?
param forceUpdateTag string

@description('Such a registry does not sign its own tasks in.')
param isAttributeBased bool

@description('The image is in a private Azure registry that is not this one.')
param isImageInAnotherRegistry bool

@description('Already checked by isPinnedImage.')
param image string

@description('It ends up in one argument of a shell, which Linux limits to 128 KiB, and in base64 once more, which Azure limits as well.')
@maxLength(96000)
param specBase64 string

// statecheck must give up first, so that its reason is in the log. Then the step is ended, and last the run.
var stepSeconds = 60 * (timeoutMinutes + 5)
var pullRoleSeconds = 600
var startUpSeconds = 300
var runSeconds = stepSeconds + pullRoleSeconds + startUpSeconds

// A pull as the identity is refused until its new role has arrived.
var pullPauseSeconds = 20
var pullRetries = isAttributeBased || isImageInAnotherRegistry ? pullRoleSeconds / pullPauseSeconds : 2
// A step's one time-out covers all its tries, so it allows for the tries themselves as well as the pauses.
var pullSeconds = pullRoleSeconds + 180

var identityParts = partsOf(identityId, resourceGroup().id)

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' existing = {
  name: identityParts.name
  scope: resourceGroup(identityParts.subscription, identityParts.group)
}

// The task engine expands {{ in this text, and joins cmd and env into a shell's command line with no quotes. So the
// only things put into it are base64, the checked image, numbers and Azure's own values.
var task = [
  'version: v1.0.0'
  'steps:'
  // The engine's own `pull: true` is not signed in, so a private registry refuses it. Running the image pulls it with
  // the sign-in. That is a step of its own so that only the pull is tried again, and never a wait that has failed.
  '  - id: pull'
  '    cmd: ${image} --version'
  '    retries: ${pullRetries}'
  '    retryDelay: ${pullPauseSeconds}'
  '    timeout: ${pullSeconds}'
  '  - id: statecheck'
  '    cmd: ${image} --identity ${identity.properties.clientId}'
  '    env:'
  '      - STATECHECK_ENDPOINT=${environment().resourceManager}'
  '      - STATECHECK_SPEC_BASE64=${specBase64}'
  '    timeout: ${stepSeconds}'
]

var asTheIdentity = { identity: identity.properties.clientId }

// Bicep 0.29 has types only for 2019-06-01-preview, which cannot name an identity for the registry itself.
#disable-next-line BCP081
resource run 'Microsoft.ContainerRegistry/registries/taskRuns@2025-03-01-preview' = {
  name: '${registryName}/${name}'
  location: location
  identity: {
    type: 'UserAssigned'
    userAssignedIdentities: { '${identityId}': {} }
  }
  properties: {
    forceUpdateTag: forceUpdateTag
    runRequest: {
      type: 'EncodedTaskRunRequest'
      encodedTaskContent: base64(join(task, '\n'))
      platform: { os: 'Linux', architecture: 'amd64' }
      timeout: runSeconds
      agentPoolName: agentPoolName
      credentials: {
        sourceRegistry: isAttributeBased ? asTheIdentity : { loginMode: 'Default' }
        customRegistries: isImageInAnotherRegistry ? { '${toLower(first(split(image, '/')))}': asTheIdentity } : null
      }
    }
  }
}

var result = run.properties.runResult.properties
// Of all that a group's name may hold, a shell acts only on brackets.
var group = resourceGroup().name
var groupForAShell = contains(group, '(') || contains(group, ')') ? '"${group}"' : group

output status string = result.status
output runId string = result.runId
output logCommand string = 'az acr task logs --subscription ${subscription().subscriptionId} --resource-group ${groupForAShell} --registry ${registryName} --run-id ${result.runId}'
