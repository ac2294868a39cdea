metadata description = 'Grants a role on a vault, and waits as the grantee until the vault itself accepts it.'

import { sourceType } from '../../main.bicep'

@description('Where the script gets statecheck.')
param source sourceType

param location string = resourceGroup().location

var keyVaultSecretsUser = '4633458b-17de-408a-b874-0445c86b69e6'

resource workload 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: 'workload'
  location: location
}

resource vault 'Microsoft.KeyVault/vaults@2023-07-01' = {
  name: 'kv-${uniqueString(resourceGroup().id)}'
  location: location
  properties: { tenantId: tenant().tenantId, sku: { family: 'A', name: 'standard' }, enableRbacAuthorization: true }
}

resource secretsUser 'Microsoft.Authorization/roleAssignments@2022-04-01' = {
  name: guid(vault.id, workload.id, keyVaultSecretsUser)
  scope: vault
  properties: {
    principalId: workload.properties.principalId
    principalType: 'ServicePrincipal'
    roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', keyVaultSecretsUser)
  }
}

// The module grants nothing to an identity that it is given, so a private registry's pull is granted here.
var registryId = source.?registryId ?? ''
var registry = split(empty(registryId) ? '${resourceGroup().id}/unused' : registryId, '/')

module pull '../../parts/registryRoles.bicep' = if (!empty(registryId)) {
  name: 'pull-${uniqueString(workload.id)}'
  scope: resourceGroup(registry[2], registry[4])
  params: { principalId: workload.properties.principalId, registryName: last(registry) }
}

// A probe proves only its own identity, so it runs as the workload's. The hold is for the vault's several
// front ends, which learn of a role at different times.
module roleAccepted '../../main.bicep' = {
  name: 'role-accepted'
  params: {
    name: 'vault-role'
    source: source
    location: location
    identityId: workload.id
    timeoutMinutes: 30
    checks: [
      {
        name: 'vault'
        url: '${vault.properties.vaultUri}secrets?api-version=7.4&maxresults=1'
        audience: 'https://${substring(environment().suffixes.keyvaultDns, 1)}'
        stableFor: '1m'
      }
    ]
  }
  dependsOn: [secretsUser, pull]
}
