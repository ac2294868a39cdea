// The types that the modules share. Import them from main.bicep or task.bicep.

@export()
@sealed()
@description('One thing to wait for. The keys are the same as in a spec file. Write durations like 30s, 15m or 1h30m.')
type checkType = {
  @description('The check\'s name in messages and outputs. Default: the target\'s last segment.')
  name: string?

  @description('A resource, a collection, any other Resource Manager path, or a Microsoft Entra object.')
  resourceId: string?

  @description('Several resources, each checked with these options.')
  ids: string[]?

  @description('A URL that must respond with a 2xx status.')
  url: string?

  @description('A DNS name that must resolve.')
  dns: string?

  @description('A HOST:PORT that must accept a TCP connection.')
  tcp: string?

  @description('Another deployment or stack, and everything that it deployed. Never name the deployment that contains this module.')
  deployment: string?

  @description('Keep waiting if `deployment` ended before this time. Give a timestamp, or a duration ago such as 30m.')
  since: string?

  @description('The id of a resource group or a subscription. Every resource in it is checked, except the resources that run this wait.')
  scope: string?

  @description('Narrows `scope` to the resources with all of these tags, each NAME or NAME=VALUE.')
  tag: string[]?

  @description('Narrows `scope` to these types, where * matches any text.')
  resourceType: string[]?

  @description('Keep waiting until `scope` contains this many resources. Default: 1.')
  @minValue(0)
  atLeast: int?

  @description('Skips discovered resources whose type, name or id matches, where * matches any text.')
  exclude: string[]?

  @description('The subscription of a target that is given by name instead of by id.')
  subscription: string?

  @description('The resource group of a target that is given by name instead of by id.')
  resourceGroup: string?

  @description('The property that must equal `desired`. Default: provisioningState.')
  property: string?

  @description('The value to wait for, as literal text.')
  desired: string?

  @description('Ready when the resource\'s rule is met and all of these conditions are true as well.')
  also: string[]?

  @description('Ready when all of these conditions are true, such as \'state == Running\'. They replace the rule.')
  until: string[]?

  @description('Failed when any of these conditions is true.')
  failOn: string[]?

  @description('Ready as soon as the resource can be read.')
  exists: bool?

  @description('Ready when the resource is deleted.')
  deleted: bool?

  @description('Ready when the resource is deleted and its name can be used again.')
  purged: bool?

  @description('Ready when no write, lock or dependent resource blocks deleting the resource.')
  deletable: bool?

  @description('Ready when no write is in progress on the resource, or on a child or parent whose writes block it.')
  idle: bool?

  @description('What to do about a stopped, paused or disabled resource. Default: the module\'s setting.')
  onStopped: ('wait' | 'fail' | 'accept')?

  @description('How much to check. shallow reads only the resource, normal also checks related resources and sends harmless probes, and deep also probes your application. Default: the module\'s setting.')
  depth: ('shallow' | 'normal' | 'deep')?

  @description('Fail, instead of warning, if something is skipped or cannot be checked. Default: the module\'s setting.')
  strict: bool?

  @description('Keep waiting while the resource is in a failed state.')
  tolerateFailure: bool?

  @description('How long after its last write the resource counts as new and gets extra checks. \'off\' disables the extra checks. Default: the module\'s setting.')
  settle: string?

  @description('The resource must stay ready for this long. This replaces the consecutive polls that its rule requires.')
  stableFor: string?

  @description('What to do about a 404 before the resource is first seen. Default: wait, but only for 2m if a deployment lists the resource.')
  onMissing: ('wait' | 'fail')?

  @description('HTTP statuses or error codes that count as pending.')
  retryOn: string[]?

  @description('The api-version for reading the resource. Default: the built-in rule\'s, or the newest stable one.')
  apiVersion: string?

  @description('The HTTP method. POST is for read-like actions such as listkeys.')
  method: ('GET' | 'POST')?

  @description('The body of a POST, such as string({ name: \'x\' }). Put a secret body in main.bicep\'s secretBodies parameter.')
  body: string?

  @description('Request headers for `url`. Put secret headers in main.bicep\'s secretHeaders parameter.')
  headers: { *: string }?

  @description('Send an access token for this audience with each request to `url`.')
  audience: string?

  @description('The record type for `dns`. Default: A.')
  record: ('A' | 'AAAA' | 'CNAME' | 'TXT')?

  @description('The name server for `dns`, as IP or IP:PORT.')
  resolver: string?

  @description('A fixed pause between polls. Default: from 1s to about 5s.')
  interval: string?

  @description('Give up after this many polls.')
  @minValue(1)
  maxIterations: int?

  @description('Poll once and do not wait, not even for a new role to take effect.')
  once: bool?

  @description('The timeout for one request. Default: 30s.')
  requestTimeout: string?

  @description('How long to retry 401 and 403 while a new role takes effect. Default: 15m.')
  accessGrace: string?

  @description('Before the wait ends, read the resource again if it was last seen ready longer ago than this. \'off\' disables the extra read. Default: 1m.')
  recheckAfter: string?

  @description('Names and paths of values to copy into the script\'s `values` output, or into the task\'s log.')
  capture: { *: string }?
}

@sealed()
type imageSourceType = {
  kind: 'image'

  @description('The image, as registry/repository@sha256:DIGEST. A tag without a digest is rejected.')
  reference: string

  @description('The resource id of a private Azure Container Registry, so that the module can assign the roles to pull from it.')
  registryId: string?
}

@sealed()
type urlSourceType = {
  kind: 'url'

  @description('A public URL of the binary, raw or gzipped. Leave it out when giving sasUrl.')
  url: string?

  @description('The SHA-256 of the file as it is served, before any decompression.')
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

  @description('The id of a resource group. Default: the module\'s resource group.')
  resourceGroupId: string?

  @description('A subscription\'s GUID or id, to assign the role on the whole subscription. Ignored if resourceGroupId is also set.')
  @minLength(36)
  @maxLength(51)
  subscriptionId: string?

  @description('A management group\'s name or id. It cannot be combined with subscriptionId or resourceGroupId. The deployer needs permission to deploy at the tenant\'s root scope.')
  @minLength(1)
  managementGroupId: string?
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
