param name string
param location string
param wanId string

resource hub 'Microsoft.Network/virtualHubs@2023-11-01' = {
  name: name
  location: location
  properties: { addressPrefix: '10.0.0.0/23', sku: 'Standard', virtualWan: { id: wanId } }
}

output id string = hub.id
