metadata description = 'Waits in a registry task, for when policy forbids storage shared keys. A blob container is created after the wait.'

import { sourceType } from '../../task.bicep'

@description('The image to run, in an Azure Container Registry.')
param source sourceType

param location string = resourceGroup().location

resource account 'Microsoft.Storage/storageAccounts@2023-01-01' = {
  name: 'nokeys${uniqueString(resourceGroup().id)}'
  location: location
  kind: 'StorageV2'
  sku: { name: 'Standard_LRS' }
  properties: { allowBlobPublicAccess: false, allowSharedKeyAccess: false, minimumTlsVersion: 'TLS1_2' }

  resource blobs 'blobServices' = {
    name: 'default'
  }
}

module accountReady '../../task.bicep' = {
  name: 'account-ready'
  params: { name: 'account', source: source, location: location, resourceId: account.id }
}

resource container 'Microsoft.Storage/storageAccounts/blobServices/containers@2023-01-01' = {
  parent: account::blobs
  name: 'uploads'
  dependsOn: [accountReady]
}

output logCommand string = accountReady.outputs.logCommand
