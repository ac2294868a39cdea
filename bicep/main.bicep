metadata description = 'Waits until resources are really ready. Add this module to the dependsOn of each resource or module that needs them.'

import { resourceNameOf, specOf } from 'parts/functions.bicep'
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

@export()
@description('The subnets and the storage account of a script that runs in a virtual network.')
type networkType = shared.networkType

@description('Names the script and its identity. Keep it stable, and unique in the resource group.')
@minLength(1)
@maxLength(90)
param name string

@description('Where the script gets statecheck. scripts/publish.sh writes a copy of this module with a default.')
param source sourceType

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

@description('How long to wait. The script\'s own timeout is 30 minutes longer, so that it can start, sign in and fetch the binary.')
@minValue(1)
@maxValue(1410)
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

@description('The subnets and the storage account for running the script inside a virtual network.')
param network networkType?

@description('The binary\'s URL with its SAS, for a source of kind \'url\'.')
@secure()
param sasUrl string = ''

@description('Secret headers for URL checks: { checkName: { \'x-functions-key\': key } }.')
@secure()
param secretHeaders object = {}

@description('Secret queries for URL checks, such as a SAS: { checkName: \'sv=...&sig=...\' }.')
@secure()
param secretQueries object = {}

@description('Secret bodies for checks with method POST: { checkName: { key: value } }.')
@secure()
param secretBodies object = {}

@description('Set to false to skip the wait if its checks are unchanged and Azure still retains the script\'s last run.')
param runEveryTime bool = true

@description('Changes on every deployment, which is what makes the script run again. Leave it at its default.')
param runId string = utcNow()

@description('How long the script and its log are kept.')
@minValue(1)
@maxValue(26)
param retentionHours int = 2

@description('When the container and the storage account that Azure creates for the script are deleted.')
param cleanupPreference ('Always' | 'OnSuccess' | 'OnExpiration') = 'OnSuccess'

@description('The version of the Azure CLI image that the script runs in.')
param azCliVersion string = '2.84.0'

@description('A region that has Container Instances.')
param location string = resourceGroup().location

@description('Tags for the script and the identity.')
param tags { *: string } = {}

var startUpMinutes = 5
var signInMinutes = 10
var pullRoleMinutes = 10
var downloadMinutes = 5
var scriptMinutes = timeoutMinutes + startUpMinutes + signInMinutes + pullRoleMinutes + downloadMinutes

var resourceName = resourceNameOf(name)
var createsIdentity = empty(identityId)
var scriptIdentityId = createsIdentity
  ? az.resourceId('Microsoft.ManagedIdentity/userAssignedIdentities', resourceName)
  : identityId
var storageAccountId = network.?storageAccountId ?? ''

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
  // Azure ends the names of a script's container group and storage account with azscripts.
  ownResources: [az.resourceId('Microsoft.Resources/deploymentScripts', resourceName), '*azscripts']
})

// In a checkout, run.sh reads fetch.py from its own folder. Here fetch.py is embedded as a here-document.
var bootstrap = replace(
  loadTextContent('run.sh'),
  '<"\${BASH_SOURCE[0]%run.sh}fetch.py"',
  '<<\'PYTHON\'\n${loadTextContent('fetch.py')}\nPYTHON'
)

var sourceVariables = source.kind == 'image'
  ? [{ name: 'STATECHECK_IMAGE', value: source.?reference }]
  : [
      { name: 'STATECHECK_BINARY_URL', secureValue: empty(sasUrl) ? source.?url ?? '' : sasUrl }
      { name: 'STATECHECK_BINARY_SHA256', value: source.?sha256 }
    ]

module identity 'identity.bicep' = if (createsIdentity) {
  name: 'statecheck-${uniqueString(resourceGroup().id, name)}-identity'
  params: {
    name: resourceName
    source: source
    role: role
    grants: grants
    storageAccountId: storageAccountId
    location: location
    tags: tags
  }
}

resource script 'Microsoft.Resources/deploymentScripts@2023-08-01' = {
  name: resourceName
  location: location
  tags: tags
  kind: 'AzureCLI'
  identity: {
    type: 'UserAssigned'
    userAssignedIdentities: { '${scriptIdentityId}': {} }
  }
  properties: {
    azCliVersion: azCliVersion
    // A Windows checkout has CRLF line ends, which bash rejects.
    scriptContent: replace(bootstrap, '\r', '')
    environmentVariables: concat(
      [
        { name: 'STATECHECK_SPEC', value: string(spec) }
        { name: 'STATECHECK_ENDPOINT', value: environment().resourceManager }
        { name: 'STATECHECK_ROLE_WAIT_SECONDS', value: string(60 * pullRoleMinutes) }
        {
          name: 'STATECHECK_SECRETS'
          secureValue: string({ headers: secretHeaders, queries: secretQueries, bodies: secretBodies })
        }
      ],
      sourceVariables
    )
    forceUpdateTag: runEveryTime ? runId : 'unchanged'
    timeout: 'PT${scriptMinutes}M'
    retentionInterval: 'PT${retentionHours}H'
    cleanupPreference: cleanupPreference
    containerSettings: network == null ? null : { subnetIds: map(network.?subnetIds ?? [], id => { id: id }) }
    storageAccountSettings: network == null ? null : { storageAccountName: last(split(storageAccountId, '/')) }
  }
  dependsOn: [identity]
}

@description('The first check\'s desired value, or Ready if that check has no desired value.')
output state string = script.properties.outputs.azResourcePropertyState

@description('The captured values, by name.')
output values object = script.properties.outputs.values

@description('Each check\'s name, target, status, rule, reason, looks (the number of polls) and elapsedSeconds.')
output checks array = script.properties.outputs.checks

@description('The resource id of the identity that ran the checks. A later wait can reuse it.')
output identityId string = scriptIdentityId
