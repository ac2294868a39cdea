metadata description = 'The template that scripts/try-on-azure.sh deploys: one wait, in a script or a task, between two free resources.'

import { sourceType } from '../../main.bicep'

@description('The image to run, in an Azure Container Registry.')
param source sourceType

@description('The prefix of the target\'s name, and the value of the tag that the clean-up searches for.')
param trial string

@description('Names the wait. Waits with the same name share an identity.')
param waitName string = trial

param runner 'script' | 'task'

@description('Wait for a value that the target never has, so that the wait times out.')
param timesOut bool = false

param timeoutMinutes int = 20

@description('Names the resource that depends on the wait. That resource must exist afterwards only if the wait succeeded.')
param dependentName string

param location string = resourceGroup().location

var tags = { statecheckTrial: trial }
// This text must reach statecheck unchanged, through templates, YAML and a shell.
var specialCharacters = 'it\'s "{{.Run.ID}}" $(id) `id` $HOME'
var check = { resourceId: target.id, property: 'tags.text', desired: timesOut ? 'never' : specialCharacters }

resource target 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: '${trial}-target'
  location: location
  tags: { ...tags, text: specialCharacters }
}

module script '../../main.bicep' = if (runner == 'script') {
  name: '${deployment().name}-script'
  params: {
    name: waitName
    source: source
    location: location
    checks: [check]
    timeoutMinutes: timeoutMinutes
    cleanupPreference: 'Always'
    tags: tags
  }
}

module task '../../task.bicep' = if (runner == 'task') {
  name: '${deployment().name}-task'
  params: { name: waitName, source: source, location: location, checks: [check], timeoutMinutes: timeoutMinutes, tags: tags }
}

resource dependent 'Microsoft.ManagedIdentity/userAssignedIdentities@2023-01-31' = {
  name: dependentName
  location: location
  tags: tags
  dependsOn: [script, task]
}

output isTextIntact bool = runner == 'script' ? script!.outputs.state == specialCharacters : false
output runId string = runner == 'task' ? task!.outputs.runId : ''
