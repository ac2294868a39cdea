# Lists the keys of a spec, so that a misspelt key fails the plan. A test keeps the list equal to `statecheck schema`.

locals {
  known_keys = [
    "accessGrace", "allowIncomplete", "also", "apiVersion", "atLeast", "audience", "body", "capture", "deletable",
    "deleted", "deployment", "depth", "desired", "dns", "exclude", "exists", "failOn", "found", "foundBy", "fromFile",
    "headers", "idle", "ids", "ignore", "interval", "maxIterations", "method", "name", "onMissing", "onStopped", "once",
    "property", "purged", "recheckAfter", "record", "requestTimeout", "resolver", "resourceGroup", "resourceId",
    "resourceType", "retryOn", "scope", "settle", "since", "stableFor", "strict", "subscription", "tag", "tcp",
    "terraformState", "tolerateFailure", "until", "url", "whatIf",
    # These keys apply to the whole run.
    "$schema", "auth", "checks", "ci", "cloud", "dryRun", "endpoint", "identity", "junit", "keepGoing", "output",
    "quiet", "rules", "skipped", "timeout", "trace", "verbose", "version",
  ]

  # Keys are known while planning, even where their values are not.
  given_check_keys = flatten([for check in flatten([var.checks]) : keys(check) if check != null])
  unknown_keys = {
    checks  = setsubtract(local.given_check_keys, local.known_keys)
    options = setsubtract(keys(merge(var.options, {})), local.known_keys)
  }

  # The keys of a sensitive value are sensitive too, and Terraform warns about an error message that contains one. try()
  # is needed because older versions reject nonsensitive() on a value that is not sensitive.
  unknown_check_keys  = try(nonsensitive(local.unknown_keys.checks), local.unknown_keys.checks)
  unknown_option_keys = try(nonsensitive(local.unknown_keys.options), local.unknown_keys.options)
}
