// The types that the modules share. Import them from main.bicep or task.bicep.

@export()
@sealed()
@description('One thing to wait for. The keys are those of a spec; durations read like 30s, 15m or 1h30m.')
type checkType = {
  @description('Its name in messages and outputs. Default: the target\'s last segment.')
  name: string?

  @description('A resource, a collection, any other Resource Manager path, or an object of Entra.')
  resourceId: string?

  @description('Several resources, each checked with these options.')
  ids: string[]?

  @description('A URL that must answer 2xx.')
  url: string?

  @description('A name that must resolve.')
  dns: string?

  @description('HOST:PORT, which must accept a connection.')
  tcp: string?

  @description('Another deployment or stack, and all that it deployed. Never the one that holds this module.')
  deployment: string?

  @description('A deployment that ended before this is pending: a duration ago, such as 30m, or an instant.')
  since: string?

  @description('The id of a resource group or a subscription, for every resource in it but the one that runs this wait.')
  scope: string?

  @description('Narrows `scope` to the resources with all of these tags, each NAME or NAME=VALUE.')
  tag: string[]?

  @description('Narrows `scope` to these types, where * is any text.')
  resourceType: string[]?

  @description('`scope` is pending until it holds this many resources. Default: 1.')
  @minValue(0)
  atLeast: int?

  @description('Leaves out found resources whose type, name or id matches, where * is any text.')
  exclude: string[]?

  @description('The subscription of what is given by name.')
  subscription: string?

  @description('The resource group of what is given by name.')
  resourceGroup: string?

  @description('The property that must equal `desired`. Default: provisioningState.')
  property: string?

  @description('The value to wait for, as literal text.')
  desired: string?

  @description('Ready when the resource\'s rule is met and all of these hold too.')
  also: string[]?

  @description('Ready when all of these hold, in place of the rule, such as \'state == Running\'.')
  until: string[]?

  @description('Failed when any of these holds.')
  failOn: string[]?

  @description('Ready as soon as the resource can be read.')
  exists: bool?

  @description('Ready when the resource is gone.')
  deleted: bool?

  @description('Ready when the resource is gone, and its name can be used again.')
  purged: bool?

  @description('Ready when no write, no lock and nothing that uses it holds the resource.')
  deletable: bool?

  @description('Ready when no write is under way on the resource, or on a child or parent that would block one.')
  idle: bool?

  @description('What a stopped, paused or disabled resource means. Default: the module\'s.')
  onStopped: ('wait' | 'fail' | 'accept')?

  @description('How far to follow the resource: shallow reads it alone, normal adds parts and harmless tries, deep also your application. Default: the module\'s.')
  depth: ('shallow' | 'normal' | 'deep')?

  @description('Fail, and do not only warn, if something is skipped or cannot be checked. Default: the module\'s.')
  strict: bool?

  @description('Keep waiting through a failure state.')
  tolerateFailure: bool?

  @description('How long after its last write the resource may need more proof, or \'off\'. Default: the module\'s.')
  settle: string?

  @description('Ready only after it has stayed ready this long, in place of its rule\'s looks in a row.')
  stableFor: string?

  @description('What a 404 means before the resource was first seen. Default: wait; 2m for what was deployed.')
  onMissing: ('wait' | 'fail')?

  @description('HTTP statuses or error codes that count as pending.')
  retryOn: string[]?

  @description('Default: the built-in rule\'s, or the newest stable one.')
  apiVersion: string?

  @description('POST is for read-like actions such as listkeys.')
  method: ('GET' | 'POST')?

  @description('What POST sends, such as string({ name: \'x\' }). A secret one goes in the script\'s secretBodies.')
  body: string?

  @description('Request headers for `url`. Secret ones go in the script\'s secretHeaders.')
  headers: { *: string }?

  @description('Send `url` a token for this audience.')
  audience: string?

  @description('The record type for `dns`. Default: A.')
  record: ('A' | 'AAAA' | 'CNAME' | 'TXT')?

  @description('The name server for `dns`, as IP or IP:PORT.')
  resolver: string?

  @description('A fixed pause between looks. Default: from 1s to about 5s.')
  interval: string?

  @description('Give up after this many looks.')
  @minValue(1)
  maxIterations: int?

  @description('One attempt, with no waiting, also not for a new role.')
  once: bool?

  @description('The limit on one request. Default: 30s.')
  requestTimeout: string?

  @description('How long 401 and 403 are put down to role propagation. Default: 15m.')
  accessGrace: string?

  @description('After a wait, read it again if it was found ready longer ago than this, or \'off\'. Default: 1m.')
  recheckAfter: string?

  @description('Names and paths of values to copy into the script\'s `values` output, or into the task\'s log.')
  capture: { *: string }?
}

@sealed()
type imageSourceType = {
  kind: 'image'

  @description('registry/repository@sha256:DIGEST. A tag alone is refused.')
  reference: string

  @description('The resource id of a private Azure Container Registry, so that the pull can be granted.')
  registryId: string?
}

@sealed()
type urlSourceType = {
  kind: 'url'

  @description('A public URL of the binary, raw or gzipped. Leave it out when giving sasUrl.')
  url: string?

  @description('The checksum of the file as it is served.')
  @minLength(64)
  @maxLength(64)
  sha256: string
}

@export()
@discriminator('kind')
type sourceType = imageSourceType | urlSourceType

@export()
@sealed()
type grantType = {
  @description('A role definition\'s GUID or id. Default: Reader.')
  role: string?

  @description('The id of a resource group. Default: this one.')
  resourceGroupId: string?

  @description('A subscription\'s GUID or id, to grant the role on all of it. Not used beside resourceGroupId, which is narrower.')
  @minLength(36)
  @maxLength(51)
  subscriptionId: string?
}

@export()
@sealed()
type networkType = {
  @description('Subnets delegated to Microsoft.ContainerInstance/containerGroups.')
  @minLength(1)
  subnetIds: string[]

  @description('A storage account in this subscription that the subnets can reach, with shared keys allowed.')
  storageAccountId: string
}
