targetScope = 'managementGroup'

metadata description = 'Creates a child management group and a policy, and assigns the policy to the child only after Azure returns both consistently.'

import { sourceType } from '../../main.bicep'

@description('Where the script gets statecheck.')
param source sourceType

@description('The GUID of a subscription under this management group. The script runs there.')
param subscriptionId string

@description('An existing resource group in that subscription, for the script and its identity.')
param groupName string

@description('The name of the management group to create under this one.')
param childName string = 'statecheck-example'

param location string = deployment().location

var identityName = 'landing-zone-waits'
// The id is built here, because what-if cannot evaluate a module's output.
var identityId = resourceId(subscriptionId, groupName, 'Microsoft.ManagedIdentity/userAssignedIdentities', identityName)

module identity '../../identity.bicep' = {
  name: 'identity'
  scope: resourceGroup(subscriptionId, groupName)
  params: { name: identityName, source: source, location: location }
}

// This template assigns Reader itself. A managementGroupId in `grants` would assign the same role, but the deployer
// would then need permission to deploy at the tenant's root scope.
module reader 'reader.bicep' = {
  name: 'reader-${uniqueString(deployment().location)}'
  params: { principalId: identity.outputs.principalId }
}

module child 'child.bicep' = {
  name: 'child-${uniqueString(deployment().location)}'
  params: { name: childName }
}

resource policy 'Microsoft.Authorization/policyDefinitions@2023-04-01' = {
  name: 'audit-owner-tag'
  properties: {
    displayName: 'Audit resources that have no owner tag'
    mode: 'Indexed'
    policyRule: { if: { field: 'tags.owner', exists: false }, then: { effect: 'audit' } }
  }
}

// The child answers 403 or 404 until it has inherited its parent's roles, which can take 15 minutes.
module hierarchyReady '../../main.bicep' = {
  name: 'hierarchy-ready'
  scope: resourceGroup(subscriptionId, groupName)
  params: {
    name: 'hierarchy'
    source: source
    location: location
    identityId: identityId
    checks: [
      { name: 'child', resourceId: child.outputs.id, accessGrace: '30m' }
      { name: 'policy', resourceId: policy.id }
    ]
    timeoutMinutes: 40
  }
  dependsOn: [reader]
}

module assignment 'assignToChild.bicep' = {
  name: 'assignment-${uniqueString(deployment().location)}'
  params: { childName: child.outputs.name, policyId: policy.id }
  dependsOn: [hierarchyReady]
}
