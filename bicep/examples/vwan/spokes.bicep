param location string
param spokes { name: string, prefix: string }[]

resource networks 'Microsoft.Network/virtualNetworks@2023-11-01' = [
  for spoke in spokes: {
    name: spoke.name
    location: location
    properties: { addressSpace: { addressPrefixes: [spoke.prefix] } }
  }
]
