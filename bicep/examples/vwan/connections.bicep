param hubName string
param spokeNames string[]

resource hub 'Microsoft.Network/virtualHubs@2023-11-01' existing = {
  name: hubName
}

// A hub accepts one change at a time.
@batchSize(1)
resource connections 'Microsoft.Network/virtualHubs/hubVirtualNetworkConnections@2023-11-01' = [
  for spoke in spokeNames: {
    parent: hub
    name: spoke
    properties: { remoteVirtualNetwork: { id: resourceId('Microsoft.Network/virtualNetworks', spoke) } }
  }
]
