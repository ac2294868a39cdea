targetScope = 'managementGroup'

param policyId string

resource assignment 'Microsoft.Authorization/policyAssignments@2023-04-01' = {
  name: 'audit-owner-tag'
  properties: { policyDefinitionId: policyId }
}
