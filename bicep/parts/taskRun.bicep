// Runs the image once. This is a separate module because a run must be deployed in its registry's resource group.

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

@description('Whether the registry uses attribute-based access. Such a registry does not sign in its own tasks.')
param isAttributeBased bool

@description('Whether the image is in a private Azure registry other than the one that runs the task.')
param isImageInAnotherRegistry bool

@description('The image reference, which the caller has validated with isPinnedImage.')
param image string

@description('The spec, in base64. It becomes one shell argument, which Linux limits to 128 KiB. It is also part of the encoded task, whose size Azure limits.')
@maxLength(96000)
param specBase64 string

// statecheck must time out first, so that its reason is in the log. The step times out next, and the run last.
var stepSeconds = 60 * (timeoutMinutes + 5)
var pullRoleSeconds = 600
var startUpSeconds = 300
var runSeconds = stepSeconds + pullRoleSeconds + startUpSeconds

// The registry denies the identity's pull until its new role takes effect.
var pullPauseSeconds = 20
var pullRetries = isAttributeBased || isImageInAnotherRegistry ? pullRoleSeconds / pullPauseSeconds : 2
// A step has one timeout for all its attempts, so the timeout covers the attempts as well as the pauses between them.
var pullSeconds = pullRoleSeconds + 180

var identityParts = partsOf(identityId, resourceGroup().id)

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' existing = {
  name: identityParts.name
  scope: resourceGroup(identityParts.subscription, identityParts.group)
}

// The task engine expands {{ in this text, and joins cmd and env into a shell's command line with no quotes. So the
// text contains only base64, the validated image reference, numbers and Azure's own values.
var task = [
  'version: v1.0.0'
  'steps:'
  // The engine's own `pull: true` pulls anonymously, which a private registry denies. Running the image pulls it with
  // credentials. The pull is a separate step so that only the pull is retried, and never a failed wait.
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

var identityLogin = { identity: identity.properties.clientId }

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
        sourceRegistry: isAttributeBased ? identityLogin : { loginMode: 'Default' }
        customRegistries: isImageInAnotherRegistry ? { '${toLower(first(split(image, '/')))}': identityLogin } : null
      }
    }
  }
}

var result = run.properties.runResult.properties
// Parentheses are the only characters in a resource group's name that are special to a shell.
var group = resourceGroup().name
var shellSafeGroup = contains(group, '(') || contains(group, ')') ? '"${group}"' : group

output status string = result.status
output runId string = result.runId
output logCommand string = 'az acr task logs --subscription ${subscription().subscriptionId} --resource-group ${shellSafeGroup} --registry ${registryName} --run-id ${result.runId}'
