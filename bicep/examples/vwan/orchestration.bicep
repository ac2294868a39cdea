targetScope = 'subscription'

metadata description = 'A Virtual WAN whose spokes are connected only once the hub\'s router is up. A hub is billed by the hour.'

import { sourceType } from '../../main.bicep'

@description('Where the script gets statecheck.')
param source sourceType

param location string = deployment().location
param groupName string = 'rg-statecheck-vwan'
param spokePrefixes string[] = ['10.1.0.0/16', '10.2.0.0/16']

// These values are known before the deployment starts, so what-if can show the resources that are named after them.
var hubName = 'hub'
var spokes = [for (prefix, index) in spokePrefixes: { name: 'spoke-${index + 1}', prefix: prefix }]

resource group 'Microsoft.Resources/resourceGroups@2022-09-01' = {
  name: groupName
  location: location
}

module wan 'wan.bicep' = {
  name: 'wan'
  scope: group
  params: { location: location }
}

module networks 'spokes.bicep' = {
  name: 'spokes'
  scope: group
  params: { location: location, spokes: spokes }
}

module hub 'hub.bicep' = {
  name: 'hub'
  scope: group
  params: { name: hubName, location: location, wanId: wan.outputs.id }
}

module routerReady '../../main.bicep' = {
  name: 'router-ready'
  scope: group
  params: {
    name: 'hub'
    source: source
    location: location
    resourceId: hub.outputs.id
    property: 'routingState'
    desired: 'Provisioned'
    timeoutMinutes: 45
  }
}

module connections 'connections.bicep' = {
  name: 'connections'
  scope: group
  params: { hubName: hubName, spokeNames: map(spokes, spoke => spoke.name) }
  dependsOn: [routerReady, networks]
}

output routingState string = routerReady.outputs.state
