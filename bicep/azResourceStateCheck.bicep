metadata description = 'Takes the place of the azResourceStateCheck.bicep that goes with Invoke-AzResourceStateCheck.ps1.'

import { sourceType } from 'main.bicep'

@description('The resource to wait for.')
param parAzResourceId string

@description('The api-version to read it with.')
param parAzResourceApiVersion string

@description('The property to watch, inside `properties`.')
param parAzResourcePropertyToCheck string

@description('The value to wait for.')
param parAzResourceDesiredState string

@description('The pause between looks.')
@minValue(0)
param parWaitInSecondsBetweenIterations int = 30

@description('How many pauses to allow, each followed by a look. Below 1, the wait lasts up to an hour.')
param parMaxIterations int = 30

@description('The script and its identity get names derived from this one, so they never collide with the original\'s.')
param parDeploymentScriptName string = 'ds-az-resource-state-check'

@description('A region that has Container Instances.')
param parLocation string = resourceGroup().location

@description('The identity\'s role on this resource group. Default: Reader.')
param parDeploymentScriptUamiRbacRoleDefinitionIdToAssign string = 'acdd72a7-3385-48ef-bd42-f606fba81ae7'

@description('Where the script gets statecheck. scripts/publish.sh writes a copy of this module with a default.')
param source sourceType

var looks = parMaxIterations + 1
// Room for each request to take its full 30 s, and for the new role to take its full 15 minutes.
var minutesNeeded = (looks * (parWaitInSecondsBetweenIterations + 30) + 59) / 60 + 15

module wait 'main.bicep' = {
  name: 'statecheck-${uniqueString(parDeploymentScriptName)}'
  params: {
    name: parDeploymentScriptName
    source: source
    location: parLocation
    role: parDeploymentScriptUamiRbacRoleDefinitionIdToAssign
    timeoutMinutes: parMaxIterations < 1 ? 60 : min(minutesNeeded, 1410)
    checks: [
      {
        resourceId: parAzResourceId
        apiVersion: parAzResourceApiVersion
        property: parAzResourcePropertyToCheck
        desired: parAzResourceDesiredState
        interval: '${parWaitInSecondsBetweenIterations}s'
        maxIterations: parMaxIterations < 1 ? null : looks
        onMissing: 'fail'
      }
    ]
  }
}

@description('The desired value, once it was seen.')
output azResourcePropertyState string = wait.outputs.state
