metadata description = 'A function app on a Dedicated plan, whose storage is firewalled only after the function host has started.'

import { sourceType } from '../../main.bicep'

@description('Where the script gets statecheck.')
param source sourceType

@description('Opens the storage firewall until the host runs. Set it for the first deployment only.')
param firstDeployment bool = false

@description('The plan\'s size. Many subscriptions have no quota for B1: if Azure says so, try P0v3 or another region.')
param planSku string = 'B1'

param location string = resourceGroup().location

var accountName = 'func${uniqueString(resourceGroup().id)}'
var appName = 'func-${uniqueString(resourceGroup().id)}'

resource network 'Microsoft.Network/virtualNetworks@2023-11-01' = {
  name: 'functions'
  location: location
  properties: {
    addressSpace: { addressPrefixes: ['10.10.0.0/16'] }
    subnets: [
      {
        name: 'app'
        properties: {
          addressPrefix: '10.10.0.0/24'
          serviceEndpoints: [{ service: 'Microsoft.Storage' }]
          delegations: [{ name: 'plan', properties: { serviceName: 'Microsoft.Web/serverFarms' } }]
        }
      }
    ]
  }
}

var subnetId = '${network.id}/subnets/app'

// The account is always deployed, because the app reads its key. After the first deployment its firewall stays closed.
module storage 'storage.bicep' = {
  name: 'storage'
  params: { name: accountName, location: location, subnetId: subnetId, firewall: !firstDeployment }
}

module app 'app.bicep' = {
  name: 'app'
  params: { name: appName, location: location, subnetId: subnetId, accountName: accountName, planSku: planSku }
  dependsOn: [storage]
}

// A site is Running long before its function host is. With depth 'deep', the wait also requires a running host.
module hostStarted '../../main.bicep' = {
  name: 'host-started'
  params: {
    name: 'host-started'
    source: source
    location: location
    resourceId: app.outputs.id
    depth: 'deep'
    timeoutMinutes: 20
  }
}

module storageClosed 'storage.bicep' = {
  name: 'storage-closed'
  params: { name: accountName, location: location, subnetId: subnetId, firewall: true }
  dependsOn: [hostStarted]
}

// This wait shows that a running host keeps running behind the firewall. To test a cold start, restart the app.
module hostStillRuns '../../main.bicep' = {
  name: 'host-still-runs'
  params: {
    name: 'host-still-runs'
    source: source
    location: location
    checks: [{ resourceId: app.outputs.id, depth: 'deep', stableFor: '3m' }]
    timeoutMinutes: 20
  }
  dependsOn: [storageClosed]
}
