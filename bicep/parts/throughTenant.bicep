// Azure does not let a resource group's deployment start one at a management group. It can start one at the tenant,
// and the tenant's can start one at any management group.

targetScope = 'tenant'

param managementGroupName string
param principalId string
param role string

module assignment 'managementGroupRole.bicep' = {
  name: deployment().name
  scope: managementGroup(managementGroupName)
  params: { principalId: principalId, role: role }
}
