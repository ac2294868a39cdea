metadata description = 'Waits as main.bicep does, but in a Container Registry task, which needs no storage account and no shared keys.'

import { isPinnedImage, partsOf, resourceNameOf, specOf } from 'parts/functions.bicep'
import * as shared from 'parts/types.bicep'

@export()
@description('One thing to wait for.')
type checkType = shared.checkType

@export()
@description('Where to get statecheck: a container image or a URL.')
type sourceType = shared.sourceType

@export()
@description('A role for the new identity, on a resource group, a subscription or a management group.')
type grantType = shared.grantType

@description('Names the task run and its identity. Keep it stable, and unique in the resource group.')
@minLength(1)
@maxLength(90)
param name string

@description('The image to run. scripts/publish.sh writes a copy of this module with a default.')
param source sourceType

@description('The resource id of the Azure Container Registry that runs the task. Default: the one that holds the image.')
param registryId string = source.?registryId ?? ''

@description('A resource to wait for. The built-in rule for its type decides when it is ready, unless you set `desired` or `until`.')
param resourceId string?

@description('The property of `resourceId` that must equal `desired`. Default: provisioningState.')
param property string?

@description('The value to wait for, as literal text.')
param desired string?

@description('Conditions that `resourceId` must meet in addition to its rule, such as running your image.')
param also string[]?

@description('Conditions that `resourceId` must meet instead of its rule, such as \'state == Running\'.')
param until string[]?

@description('Conditions under which `resourceId` has failed.')
param failOn string[]?

@description('The api-version for `resourceId`. Default: the built-in rule\'s, or the newest stable one.')
param apiVersion string?

@description('Checks in addition to `resourceId`, or instead of it. All checks are polled in parallel.')
param checks checkType[] = []

@description('How long to wait. The run\'s own timeout is 20 minutes longer, so that it can start and pull the image. Azure limits a run to 8 hours.')
@minValue(1)
@maxValue(460)
param timeoutMinutes int = 60

@description('How much to check. shallow reads only the resource, normal also checks related resources and sends harmless probes, and deep also probes your application. Default: normal.')
param depth ('shallow' | 'normal' | 'deep')?

@description('Wait until no write to the resource is in progress, instead of until the resource is ready.')
param idle bool?

@description('Wait until the resource is deleted.')
param deleted bool?

@description('Wait until the resource is deleted and its name can be used again.')
param purged bool?

@description('Wait until no write, lock or dependent resource blocks deleting the resource.')
param deletable bool?

@description('How long after its last write a resource counts as new and gets extra checks. \'off\' disables the extra checks. Default: 10m.')
param settle string?

@description('What to do about a stopped, paused or disabled resource. Default: wait, if you named the resource. If statecheck discovered it, the default depends on its state.')
param onStopped ('wait' | 'fail' | 'accept')?

@description('Your own rules. A rule replaces the built-in rule for its type, or patches it if the rule sets extends to true.')
param rules object[]?

@description('Fail, instead of warning, if something is skipped or cannot be checked.')
param strict bool?

@description('Before the wait ends, read a resource again if it was last seen ready longer ago than this. \'off\' disables the extra read. Default: 1m.')
param recheckAfter string?

@description('Let the other checks finish when one fails.')
param keepGoing bool = false

@description('Log each request.')
param verbose bool = false

@description('The resource id of an existing user-assigned identity. If set, the module creates no identity and assigns no role, so `role` and `grants` have no effect.')
param identityId string = ''

@description('The new identity\'s role on this resource group, as a GUID or id. Default: Reader.')
param role string = 'acdd72a7-3385-48ef-bd42-f606fba81ae7'

@description('More roles for the new identity, on resource groups, subscriptions or management groups.')
param grants grantType[] = []

@description('An agent pool of the registry, to run inside a virtual network or reach a registry that blocks public access.')
param agentPoolName string?

@description('Set to false to reuse the last run\'s result, even a failure, until the checks change.')
param runEveryTime bool = true

@description('Changes on every deployment, which is what makes the task run again. Leave it at its default.')
param runId string = utcNow()

@description('The identity\'s region. The task runs in the registry\'s region.')
param location string = resourceGroup().location

@description('Tags for the identity. A task run cannot have tags.')
param tags { *: string } = {}

var resourceName = resourceNameOf(name)
// The run is deployed in the registry's resource group. Waits in other groups may use the same registry and the same
// name, so the hash includes this group.
var runName = 'statecheck-${uniqueString(resourceGroup().id, name)}'

var createsIdentity = empty(identityId)
var taskIdentityId = createsIdentity
  ? az.resourceId('Microsoft.ManagedIdentity/userAssignedIdentities', resourceName)
  : identityId

var image = source.?reference ?? ''
var isRegistryId = length(split(registryId, '/')) == 9 && contains(toLower(registryId), '/microsoft.containerregistry/')
var registryParts = partsOf(isRegistryId ? registryId : '', resourceGroup().id)

var mistakes = [
  {
    applies: source.kind != 'image'
    message: 'A task runs only an image. Publish one with scripts/publish.sh REGISTRY/REPOSITORY, or use main.bicep'
  }
  {
    applies: !isPinnedImage(image)
    message: 'source.reference must read registry/repository@sha256:DIGEST. Copy it from what scripts/publish.sh printed'
  }
  {
    applies: !isRegistryId
    message: 'A task runs in an Azure Container Registry. Give its resource id as registryId'
  }
]
var mistakeMessages = map(filter(mistakes, mistake => mistake.applies), mistake => mistake.message)

var spec = specOf({
  simple: {
    resourceId: resourceId
    property: property
    desired: desired
    also: also
    until: until
    failOn: failOn
    apiVersion: apiVersion
  }
  checks: checks
  defaults: {
    depth: depth
    settle: settle
    strict: strict
    recheckAfter: recheckAfter
    idle: idle
    deleted: deleted
    purged: purged
    deletable: deletable
    onStopped: onStopped
    rules: rules
  }
  timeoutMinutes: timeoutMinutes
  keepGoing: keepGoing
  verbose: verbose
  ownResources: ['*/taskRuns/${runName}']
})

module refusal 'parts/refusal.bicep' = if (!empty(mistakeMessages)) {
  name: '${runName}-refusal'
  // any() stops Bicep from rejecting at compile time the value that Azure must reject during the deployment.
  params: { mistake: any(mistakeMessages[?0] ?? 'none') }
}

// Bicep 0.29 has no types for a version that has roleAssignmentMode.
#disable-next-line BCP081
resource registry 'Microsoft.ContainerRegistry/registries@2025-11-01' existing = if (empty(mistakeMessages)) {
  name: registryParts.name
  scope: resourceGroup(registryParts.subscription, registryParts.group)
}

module identity 'identity.bicep' = if (createsIdentity) {
  name: '${runName}-identity'
  params: { name: resourceName, source: source, role: role, grants: grants, location: location, tags: tags }
  dependsOn: [refusal]
}

module run 'parts/taskRun.bicep' = {
  name: '${runName}-run'
  scope: resourceGroup(registryParts.subscription, registryParts.group)
  params: {
    name: runName
    registryName: registryParts.name
    location: registry!.location
    isAttributeBased: registry!.properties.?roleAssignmentMode == 'AbacRepositoryPermissions'
    isImageInAnotherRegistry: toLower(source.?registryId ?? registryId) != toLower(registryId)
    identityId: taskIdentityId
    image: image
    specBase64: base64(string(spec))
    timeoutMinutes: timeoutMinutes
    agentPoolName: agentPoolName
    forceUpdateTag: runEveryTime ? runId : 'unchanged'
  }
  dependsOn: [refusal, identity]
}

// Azure does not document that a failed run fails its deployment, so this module fails it. A failed deployment has no
// outputs, but its error quotes the rejected value. That value therefore includes the command that prints the log.
module gate 'parts/gate.bicep' = {
  name: '${runName}-gate'
  params: {
    status: any(run.outputs.status == 'Succeeded'
      ? 'Succeeded'
      : '${run.outputs.status}. To see why the wait failed, run: ${run.outputs.logCommand}')
  }
}

@description('The id of the registry\'s run, such as ca1.')
output runId string = run.outputs.runId

@description('The command that prints the run\'s log, which is kept for 30 days.')
output logCommand string = run.outputs.logCommand

@description('The resource id of the identity that ran the checks. A later wait can reuse it.')
output identityId string = taskIdentityId
