targetScope = 'subscription'

metadata description = 'Defines a policy and a custom role in a subscription, and assigns them only after Azure returns both consistently.'

import { sourceType } from '../../main.bicep'

@description('Where the script gets statecheck.')
param source sourceType

@description('The object id of the user, group or service principal that gets the custom role.')
param principalId string

@description('The resource group to create for the script and its identity.')
param groupName string = 'rg-statecheck-waits'

param location string = deployment().location

resource group 'Microsoft.Resources/resourceGroups@2022-09-01' = {
  name: groupName
  location: location
}

resource policy 'Microsoft.Authorization/policyDefinitions@2023-04-01' = {
  name: 'audit-owner-tag'
  properties: {
    displayName: 'Audit resources that have no owner tag'
    mode: 'Indexed'
    policyRule: { if: { field: 'tags.owner', exists: false }, then: { effect: 'audit' } }
  }
}

resource role 'Microsoft.Authorization/roleDefinitions@2022-04-01' = {
  name: guid(subscription().id, 'policy-assignment-reader')
  properties: {
    // A role's name must be unique in the tenant.
    roleName: 'Policy assignment reader (${subscription().subscriptionId})'
    assignableScopes: [subscription().id]
    permissions: [{ actions: ['Microsoft.Authorization/policyAssignments/read'] }]
  }
}

// A new definition reaches Azure's replicas one by one, so statecheck requires it on several consecutive polls.
module definitionsReady '../../main.bicep' = {
  name: 'definitions-ready'
  scope: group
  params: {
    name: 'definitions'
    source: source
    location: location
    // The definitions are outside the resource group, so the script's identity needs Reader on the subscription.
    grants: [{ subscriptionId: subscription().subscriptionId }]
    checks: [
      { name: 'policy', resourceId: policy.id }
      { name: 'role', resourceId: role.id }
    ]
    timeoutMinutes: 20
  }
}

resource policyAssignment 'Microsoft.Authorization/policyAssignments@2023-04-01' = {
  name: 'audit-owner-tag'
  properties: { policyDefinitionId: policy.id }
  dependsOn: [definitionsReady]
}

resource roleAssignment 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(subscription().id, principalId, role.id)
  properties: { principalId: principalId, roleDefinitionId: role.id }
  dependsOn: [definitionsReady]
}
