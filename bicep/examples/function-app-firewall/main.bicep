metadata description = 'A function app on a Dedicated plan, whose storage is firewalled only once its host has come up.'

import { sourceType } from '../../main.bicep'

@description('Where the script gets statecheck.')
param source sourceType

@description('Opens the storage firewall until the host runs. Set it for the first deployment only.')
param firstDeployment bool = false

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

module storageOpen 'storage.bicep' = if (firstDeployment) {
  name: 'storage-open'
  params: { name: accountName, location: location, subnetId: '${network.id}/subnets/app', firewall: false }
}

module app 'app.bicep' = {
  name: 'app'
  params: { name: appName, location: location, subnetId: '${network.id}/subnets/app', accountName: accountName }
  dependsOn: [storageOpen]
}

// The site's own / answers 200 without a host. This path answers 400 until there is one.
module hostStarted '../../main.bicep' = {
  name: 'host-started'
  params: {
    name: 'host-started'
    source: source
    location: location
    timeoutMinutes: 20
    checks: [
      {
        name: 'host'
        resourceId: '${app.outputs.id}/host/default/properties/status'
        apiVersion: '2024-04-01'
        until: ['state == Running']
        retryOn: ['400']
      }
    ]
  }
}

module storageClosed 'storage.bicep' = {
  name: 'storage-closed'
  params: { name: accountName, location: location, subnetId: '${network.id}/subnets/app', firewall: true }
  dependsOn: [hostStarted]
}

// This shows that a warm host survives the firewall. It does not prove a cold start: restart the app for that.
module hostStillRuns '../../main.bicep' = {
  name: 'host-still-runs'
  params: {
    name: 'host-still-runs'
    source: source
    location: location
    timeoutMinutes: 20
    checks: [
      {
        name: 'host'
        resourceId: '${app.outputs.id}/host/default/properties/status'
        apiVersion: '2024-04-01'
        until: ['state == Running']
        retryOn: ['400']
        stableFor: '3m'
      }
    ]
  }
  dependsOn: [storageClosed]
}
