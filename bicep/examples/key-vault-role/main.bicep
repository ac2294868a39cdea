metadata description = 'Assigns a role on a vault to an identity, and waits as that identity until the vault accepts its requests.'

import { sourceType } from '../../main.bicep'

@description('Where the script gets statecheck.')
param source sourceType

param location string = resourceGroup().location

var keyVaultSecretsUser = '4633458b-17de-408a-b874-0445c86b69e6'
var workloadName = 'workload'
var workloadId = resourceId('Microsoft.ManagedIdentity/userAssignedIdentities', workloadName)

// The identity also gets the roles that a wait needs: Reader on this resource group, and the roles to pull the image.
module workload '../../identity.bicep' = {
  name: 'workload'
  params: { name: workloadName, source: source, location: location }
}

// Earlier api-versions retire on 2027-02-27. Bicep 0.29 has no types for this version.
#disable-next-line BCP081
resource vault 'Microsoft.KeyVault/vaults@2026-02-01' = {
  name: 'kv-${uniqueString(resourceGroup().id)}'
  location: location
  properties: { tenantId: tenant().tenantId, sku: { family: 'A', name: 'standard' }, enableRbacAuthorization: true }
}

resource secretsUser 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(vault.id, workloadId, keyVaultSecretsUser)
  scope: vault
  properties: {
    principalId: workload.outputs.principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', keyVaultSecretsUser)
  }
}

// A probe tests only the access of the identity that sends it, so the wait runs as the workload. As another identity,
// statecheck could not probe the role, and would wait for the usual propagation time.
module roleAccepted '../../main.bicep' = {
  name: 'role-accepted'
  params: {
    name: 'vault-role'
    source: source
    location: location
    identityId: workloadId
    resourceId: secretsUser.id
    timeoutMinutes: 30
  }
}
