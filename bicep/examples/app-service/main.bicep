metadata description = 'An App Service that counts as deployed only after it responds. terraform/examples has the same example for Terraform.'

import { sourceType } from '../../main.bicep'

@description('Where the script gets statecheck.')
param source sourceType

@description('The plan\'s size. Many subscriptions have no quota for B1: if Azure says so, try P0v3 or another region.')
param planSku string = 'B1'

param location string = resourceGroup().location

resource plan 'Microsoft.Web/serverfarms@2023-01-01' = {
  name: 'site'
  location: location
  kind: 'linux'
  sku: { name: planSku }
  properties: { reserved: true }
}

resource site 'Microsoft.Web/sites@2023-01-01' = {
  name: 'site-${uniqueString(resourceGroup().id)}'
  location: location
  properties: { serverFarmId: plan.id, httpsOnly: true, siteConfig: { linuxFxVersion: 'NODE|22-lts' } }
}

module siteAnswers '../../main.bicep' = {
  name: 'site-answers'
  params: {
    name: 'site'
    source: source
    location: location
    timeoutMinutes: 15
    checks: [
      { name: 'site', resourceId: site.id }
      { name: 'home', url: 'https://${site.properties.defaultHostName}/', stableFor: '30s' }
    ]
  }
}

output state string = siteAnswers.outputs.state
