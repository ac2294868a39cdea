targetScope = 'managementGroup'

param name string

resource child 'Microsoft.Management/managementGroups@2023-04-01' = {
  name: name
  scope: tenant()
  properties: { details: { parent: { id: tenantResourceId('Microsoft.Management/managementGroups', managementGroup().name) } } }
}

output id string = child.id
output name string = child.name
