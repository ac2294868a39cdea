metadata description = 'The cheapest end-to-end test: an empty storage account, and a wait for it.'

import { sourceType } from '../../main.bicep'

@description('Where the script gets statecheck.')
param source sourceType

param location string = resourceGroup().location

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' = {
  name: 'proof${uniqueString(resourceGroup().id)}'
  location: location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: { allowBlobPublicAccess: false, minimumTlsVersion: 'TLS1_2' }
}

module accountReady '../../main.bicep' = {
  name: 'account-ready'
  params: { name: 'account', source: source, location: location, resourceId: account.id }
}

output state string = accountReady.outputs.state
output checks array = accountReady.outputs.checks
