// Azure does not let a resource group deployment start a management group deployment. It can start a tenant deployment,
// though, and that can start a deployment at any management group.

targetScope = 'tenant'

param managementGroupName string
param principalId string
param role string

module assignment 'managementGroupRole.bicep' = {
  name: deployment().name
  scope: managementGroup(managementGroupName)
  params: { principalId: principalId, role: role }
}
