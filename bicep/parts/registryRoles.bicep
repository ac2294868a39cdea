// The assignments are named after the principal, because they outlive the identity and Azure cannot move them to a new
// principal.

param principalId string
param registryName string

var roles = [
  '7f951dda-4ed3-4680-a7ca-43fe172d538d' // AcrPull
  'b93aa761-3e63-49ed-ac28-beffa264f7ac' // Container Registry Repository Reader; attribute-based registries ignore AcrPull
]

resource registry 'Microsoft.ContainerRegistry/registries@2023-07-01' existing = {
  name: registryName
}

resource assignments 'Microsoft.Authorization/roleAssignments@2022-04-01' = [
  for role in roles: {
    name: guid(registry.id, principalId, role)
    scope: registry
    properties: {
      principalId: principalId
      principalType: 'ServicePrincipal'
      roleDefinitionId: subscriptionResourceId('Microsoft.Authorization/roleDefinitions', role)
    }
  }
]
