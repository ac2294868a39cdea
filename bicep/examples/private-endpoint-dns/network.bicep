param location string
param scriptAccountName string

resource address 'Microsoft.Network/publicIPAddresses@2023-11-01' = {
  name: 'scripts'
  location: location
  sku: { name: 'Standard' }
  properties: { publicIPAllocationMethod: 'Static' }
}

// The script must reach Microsoft's image, the statecheck source and Resource Manager.
resource egress 'Microsoft.Network/natGateways@2023-11-01' = {
  name: 'scripts'
  location: location
  sku: { name: 'Standard' }
  properties: { publicIpAddresses: [{ id: address.id }] }
}

resource network 'Microsoft.Network/virtualNetworks@2023-11-01' = {
  name: 'private'
  location: location
  properties: {
    addressSpace: { addressPrefixes: ['10.20.0.0/16'] }
    subnets: [
      { name: 'endpoints', properties: { addressPrefix: '10.20.0.0/24' } }
      {
        name: 'scripts'
        properties: {
          addressPrefix: '10.20.1.0/24'
          natGateway: { id: egress.id }
          serviceEndpoints: [{ service: 'Microsoft.Storage' }]
          delegations: [{ name: 'scripts', properties: { serviceName: 'Microsoft.ContainerInstance/containerGroups' } }]
        }
      }
    ]
  }
}

resource zone 'Microsoft.Network/privateDnsZones@2020-06-01' = {
  name: 'privatelink.blob.${environment().suffixes.storage}'
  location: 'global'

  resource link 'virtualNetworkLinks' = {
    name: 'private'
    location: 'global'
    properties: { registrationEnabled: false, virtualNetwork: { id: network.id } }
  }
}

// A script in a network needs a file share of its own, and deployment scripts mount it with a shared key.
resource scriptAccount 'Microsoft.Storage/storageAccounts@2023-01-01' = {
  name: scriptAccountName
  location: location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: {
    allowBlobPublicAccess: false
    allowSharedKeyAccess: true
    minimumTlsVersion: 'TLS1_2'
    networkAcls: {
      defaultAction: 'Deny'
      bypass: 'AzureServices'
      virtualNetworkRules: [{ id: '${network.id}/subnets/scripts' }]
    }
  }
}

output endpointSubnetId string = '${network.id}/subnets/endpoints'
output scriptSubnetId string = '${network.id}/subnets/scripts'
output zoneId string = zone.id
