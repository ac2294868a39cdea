param location string

resource wan 'Microsoft.Network/virtualWans@2023-11-01' = {
  name: 'wan'
  location: location
  properties: { type: 'Standard' }
}

output id string = wan.id
