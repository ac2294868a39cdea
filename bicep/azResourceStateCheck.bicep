metadata description = 'Replaces the azResourceStateCheck.bicep that goes with Invoke-AzResourceStateCheck.ps1.'

import { sourceType } from 'main.bicep'

@description('The resource to wait for.')
param parAzResourceId string

@description('The api-version for reading the resource.')
param parAzResourceApiVersion string

@description('The property to watch, inside `properties`.')
param parAzResourcePropertyToCheck string

@description('The value to wait for.')
param parAzResourceDesiredState string

@description('The number of seconds between polls.')
@minValue(0)
param parWaitInSecondsBetweenIterations int = 30

@description('How many more times to poll after the first poll. If this is below 1, the wait lasts up to an hour.')
param parMaxIterations int = 30

@description('The script and its identity get names derived from this name, so they never collide with the PowerShell module\'s resources.')
param parDeploymentScriptName string = 'ds-az-resource-state-check'

@description('A region that has Container Instances.')
param parLocation string = resourceGroup().location

@description('The identity\'s role on this resource group. Default: Reader.')
param parDeploymentScriptUamiRbacRoleDefinitionIdToAssign string = 'acdd72a7-3385-48ef-bd42-f606fba81ae7'

@description('Where the script gets statecheck. scripts/publish.sh writes a copy of this module with a default.')
param source sourceType

var polls = parMaxIterations + 1
// This allows 30 seconds for each request, and 15 minutes for the new role to take effect.
var minutesNeeded = (polls * (parWaitInSecondsBetweenIterations + 30) + 59) / 60 + 15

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
        maxIterations: parMaxIterations < 1 ? null : polls
        onMissing: 'fail'
      }
    ]
  }
}

@description('The desired value, after the property has reached it.')
output azResourcePropertyState string = wait.outputs.state
