// Functions that the modules share. Other templates should not import them.

@export()
@description('Builds the spec that statecheck runs. The `resourceId` check is included if any of its parameters is set, so that statecheck can report an incomplete check.')
func specOf(given object) object => {
  ...toObject(filter(items(given.defaults), item => item.value != null), item => item.key, item => item.value)
  version: 1
  timeout: '${given.timeoutMinutes}m'
  keepGoing: given.keepGoing
  verbose: given.verbose
  checks: concat(
    empty(filter(items(given.simple), item => item.value != null)) ? [] : [given.simple],
    map(given.checks, check => excluding(check, given.ownResources))
  )
}

@description('Excludes the resources that run the wait from a `scope` check, because they cannot be ready until the wait ends.')
func excluding(check object, patterns array) object =>
  check.?scope == null ? check : { ...check, exclude: concat(check.?exclude ?? [], patterns) }

@export()
@description('Builds a name that is valid for both an identity and a script. The hash separates names that differ only in the removed characters.')
func resourceNameOf(name string) string =>
  'statecheck-${take(join(filter(map(range(0, length(name)), at => toLower(substring(name, at, 1))), letter => contains('abcdefghijklmnopqrstuvwxyz0123456789-', letter)), ''), 40)}-${uniqueString(name)}'

@export()
@description('Returns each pair of role and scope once, in lower case, because Azure rejects a duplicate assignment under another name.')
func grantsOf(grants array, ownGroupId string, reader string) array =>
  union(
    map(grants, grant => {
      role: toLower(last(split(grant.?role ?? reader, '/')))
      level: levelOf(grant)
      scope: toLower(scopeOf(grant, ownGroupId))
    }),
    []
  )

func levelOf(grant object) string =>
  grant.?managementGroupId != null
    ? 'managementGroup'
    : grant.?resourceGroupId == null && grant.?subscriptionId != null ? 'subscription' : 'resourceGroup'

func scopeOf(grant object, ownGroupId string) string =>
  levelOf(grant) == 'managementGroup'
    ? '/providers/Microsoft.Management/managementGroups/${managementGroupNameOf(grant.managementGroupId)}'
    : levelOf(grant) == 'subscription' ? subscriptionScopeOf(grant.subscriptionId) : grant.?resourceGroupId ?? ownGroupId

func managementGroupNameOf(nameOrId string) string =>
  replace(toLower(nameOrId), '/providers/microsoft.management/managementgroups/', '')

@export()
@description('Says what is wrong with a grant. Returns an empty string for a valid grant.')
func mistakeIn(grant object) string =>
  grant.?managementGroupId == null
    ? ''
    : grant.?subscriptionId != null || grant.?resourceGroupId != null
        ? 'The grant with managementGroupId ${grant.managementGroupId} also has subscriptionId or resourceGroupId. Write a separate grant for each scope'
        : empty(managementGroupNameOf(grant.managementGroupId)) || contains(managementGroupNameOf(grant.managementGroupId), '/')
            ? 'managementGroupId must be the name of a management group or /providers/Microsoft.Management/managementGroups/NAME, but it is ${grant.managementGroupId}'
            : ''

func subscriptionScopeOf(guidOrId string) string => '/subscriptions/${replace(toLower(guidOrId), '/subscriptions/', '')}'

@export()
@description('Splits a resource id. An empty id gives placeholders, because Azure evaluates the scope of a module even if its condition is false.')
func partsOf(id string, ownGroupId string) object => {
  subscription: split(empty(id) ? ownGroupId : id, '/')[2]
  group: split(empty(id) ? ownGroupId : id, '/')[4]
  name: empty(id) ? 'unused' : last(split(id, '/'))
}

@export()
@description('Whether the reference has the form registry/repository@sha256:DIGEST, with no character that is special to YAML, a template or a shell.')
func isPinnedImage(reference string) bool =>
  length(split(reference, '@sha256:')) == 2 && contains(reference, '/') && !startsWith(reference, '-') && hasOnly(
    first(split(reference, '@sha256:')),
    'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._:/-'
  ) && isDigest(last(split(reference, '@sha256:')))

func isDigest(text string) bool => length(text) == 64 && hasOnly(text, '0123456789abcdef')

func hasOnly(text string, allowed string) bool =>
  empty(filter(range(0, length(text)), at => !contains(allowed, substring(text, at, 1))))
