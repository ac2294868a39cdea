metadata description = 'Two parallel waits that share one identity, so its roles are assigned and take effect only once.'

import { sourceType } from '../../main.bicep'

@description('Where the scripts get statecheck.')
param source sourceType

param location string = resourceGroup().location

var identityName = 'waits'
// The id is built here, because what-if cannot evaluate a module's output.
var identityId = resourceId('Microsoft.ManagedIdentity/userAssignedIdentities', identityName)

module identity '../../identity.bicep' = {
  name: 'identity'
  params: { name: identityName, source: source, location: location }
}

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' = {
  name: 'shared${uniqueString(resourceGroup().id)}'
  location: location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: { allowBlobPublicAccess: false, minimumTlsVersion: 'TLS1_2' }
}

resource network 'Microsoft.Network/virtualNetworks@2023-11-01' = {
  name: 'shared'
  location: location
  properties: { addressSpace: { addressPrefixes: ['10.30.0.0/16'] } }
}

module accountReady '../../main.bicep' = {
  name: 'account-ready'
  params: { name: 'account', source: source, location: location, identityId: identityId, resourceId: account.id }
  dependsOn: [identity]
}

module networkReady '../../main.bicep' = {
  name: 'network-ready'
  params: { name: 'network', source: source, location: location, identityId: identityId, resourceId: network.id }
  dependsOn: [identity]
}
