metadata description = 'Waits, from inside the network, until a private endpoint is approved and its name resolves privately.'

import { sourceType } from '../../main.bicep'

@description('Where the script gets statecheck.')
param source sourceType

@description('Set to false if a policy adds the DNS record. A policy takes about ten minutes to do so.')
param createDnsRecord bool = true

param location string = resourceGroup().location

var scriptAccountName = 'script${uniqueString(resourceGroup().id)}'

module network 'network.bicep' = {
  name: 'network'
  params: { location: location, scriptAccountName: scriptAccountName }
}

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' = {
  name: 'data${uniqueString(resourceGroup().id)}'
  location: location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: { allowBlobPublicAccess: false, minimumTlsVersion: 'TLS1_2', publicNetworkAccess: 'Disabled' }
}

resource endpoint 'Microsoft.Network/privateEndpoints@2023-11-01' = {
  name: 'data-blob'
  location: location
  properties: {
    subnet: { id: network.outputs.endpointSubnetId }
    privateLinkServiceConnections: [
      { name: 'blob', properties: { privateLinkServiceId: account.id, groupIds: ['blob'] } }
    ]
  }

  resource record 'privateDnsZoneGroups' = if (createDnsRecord) {
    name: 'default'
    properties: { privateDnsZoneConfigs: [{ name: 'blob', properties: { privateDnsZoneId: network.outputs.zoneId } }] }
  }
}

// A DNS answer depends on where the query comes from, so the script runs in the network that will use the endpoint.
module reachable '../../main.bicep' = {
  name: 'reachable'
  params: {
    name: 'data-blob'
    source: source
    location: location
    timeoutMinutes: 30
    network: {
      subnetIds: [network.outputs.scriptSubnetId]
      // The id is built here because it sets a role's scope, and what-if cannot evaluate a module's output.
      storageAccountId: resourceId('Microsoft.Storage/storageAccounts', scriptAccountName)
    }
    checks: [
      { name: 'endpoint', resourceId: endpoint.id }
      {
        name: 'name'
        dns: '${account.name}.blob.${environment().suffixes.storage}'
        until: ['private == true']
        capture: { addresses: 'records' }
      }
    ]
  }
  dependsOn: [endpoint::record]
}

output addresses array = reachable.outputs.values.addresses
