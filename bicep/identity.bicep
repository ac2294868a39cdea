metadata description = 'Creates a managed identity with the roles that a wait needs. Several waits can share it through their identityId.'

import { grantsOf, mistakeIn, partsOf } from 'parts/functions.bicep'
import { grantType, sourceType } from 'parts/types.bicep'

@description('The identity\'s name.')
@minLength(3)
@maxLength(128)
param name string

@description('Where the waits get statecheck. If this names a private registry, the identity gets the roles to pull from it.')
param source sourceType

@description('The identity\'s role on this resource group, as a GUID or id. Default: Reader.')
param role string = 'acdd72a7-3385-48ef-bd42-f606fba81ae7'

@description('More roles for the identity, on resource groups, subscriptions or management groups.')
param grants grantType[] = []

@description('The `network.storageAccountId` of the scripts that use this identity, if they run in a virtual network.')
param storageAccountId string = ''

@description('The identity\'s region.')
param location string = resourceGroup().location

@description('The identity\'s tags.')
param tags { *: string } = {}

var reader = 'acdd72a7-3385-48ef-bd42-f606fba81ae7'
// The hash includes the resource group, because identities with the same name in two groups may deploy to one scope.
var deploymentName = 'statecheck-${uniqueString(resourceGroup().id, name)}'

var mistakes = filter(map(grants, grant => mistakeIn(grant)), mistake => !empty(mistake))
// Invalid grants are left out, so that Azure reports the mistake and not a deployment at a malformed scope.
var validGrants = filter(grants, grant => empty(mistakeIn(grant)))

var allGrants = grantsOf(concat([{ role: role }], validGrants), resourceGroup().id, reader)
var grantsHere = filter(allGrants, grant => grant.scope == toLower(resourceGroup().id))
var grantsElsewhere = filter(allGrants, grant => grant.scope != toLower(resourceGroup().id))
var groupGrants = filter(grantsElsewhere, grant => grant.level == 'resourceGroup')
var subscriptionGrants = filter(grantsElsewhere, grant => grant.level == 'subscription')
var managementGroupGrants = filter(grantsElsewhere, grant => grant.level == 'managementGroup')

var registryId = source.?registryId ?? ''
var registry = partsOf(registryId, resourceGroup().id)
var storage = partsOf(storageAccountId, resourceGroup().id)

module refusal 'parts/refusal.bicep' = if (!empty(mistakes)) {
  name: '${deploymentName}-invalid-grant'
  // any() stops Bicep from rejecting at compile time the value that Azure must reject during the deployment.
  params: { mistake: any(mistakes[?0] ?? 'none') }
}

resource identity 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: name
  location: location
  tags: tags
  dependsOn: [refusal]
}

// These assignments are named after the identity's id, which what-if can evaluate. They are deleted with the resource
// group, as the identity is.
resource rolesHere 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for grant in grantsHere: {
    name: guid(identity.id, grant.role)
    properties: {
      principalId: identity.properties.principalId
      principalType: 'ServicePrincipal'
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', grant.role)
    }
  }
]

module groupRoles 'parts/groupRole.bicep' = [
  for (grant, index) in groupGrants: {
    name: '${deploymentName}-role-${index}'
    scope: resourceGroup(split(grant.scope, '/')[2], split(grant.scope, '/')[4])
    params: { principalId: identity.properties.principalId, role: grant.role }
  }
]

module subscriptionRoles 'parts/subscriptionRole.bicep' = [
  for (grant, index) in subscriptionGrants: {
    // A deployment above a resource group cannot move to another region, so its name depends on the region.
    name: '${deploymentName}-role-${index}-${uniqueString(resourceGroup().location)}'
    scope: subscription(split(grant.scope, '/')[2])
    params: { principalId: identity.properties.principalId, role: grant.role }
  }
]

// Without a management group grant the loop is empty, so nothing is deployed at the tenant.
module managementGroupRoles 'parts/throughTenant.bicep' = [
  for (grant, index) in managementGroupGrants: {
    name: '${deploymentName}-role-${index}-${uniqueString(resourceGroup().location)}'
    scope: tenant()
    params: {
      managementGroupName: last(split(grant.scope, '/'))
      principalId: identity.properties.principalId
      role: grant.role
    }
  }
]

module registryRoles 'parts/registryRoles.bicep' = if (!empty(registryId)) {
  name: '${deploymentName}-pull'
  scope: resourceGroup(registry.subscription, registry.group)
  params: { principalId: identity.properties.principalId, registryName: registry.name }
}

module storageRole 'parts/storageRole.bicep' = if (!empty(storageAccountId)) {
  name: '${deploymentName}-storage'
  scope: resourceGroup(storage.subscription, storage.group)
  params: { principalId: identity.properties.principalId, accountName: storage.name }
}

@description('The identity\'s resource id. Pass it to each wait as identityId.')
output id string = identity.id

@description('The identity\'s principal id, for role assignments of your own.')
output principalId string = identity.properties.principalId
