// Validation and what-if can fail on a management group that does not exist yet. The child's name arrives here as
// another module's output, so Azure evaluates the scope below only after the child is created.

targetScope = 'managementGroup'

param childName string
param policyId string

module assignment 'assignment.bicep' = {
  name: deployment().name
  scope: managementGroup(childName)
  params: { policyId: policyId }
}
