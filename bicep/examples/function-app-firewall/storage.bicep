param name string
param location string
param subnetId string
param firewall bool

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' = {
  name: name
  location: location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: {
    allowBlobPublicAccess: false
    minimumTlsVersion: 'TLS1_2'
    networkAcls: { defaultAction: firewall ? 'Deny' : 'Allow', virtualNetworkRules: [{ id: subnetId }] }
  }
}
