# Waits until resources are really ready, without the statecheck provider. Anything that needs those resources should
# depend on this module.

terraform {
  required_version = ">= 1.4"
}

variable "checks" {
  description = "The checks of a statecheck spec, such as [{ resourceId = azurerm_virtual_hub.main.id }]."
  # This is not an object type, because Terraform would then drop a misspelt key before keys.tf could report it.
  type = any
}

variable "timeout" {
  description = "How long to wait, such as 45m."
  type        = string
  default     = "1h"
}

variable "options" {
  description = "Further top-level keys of the spec, such as { strict = true, depth = \"shallow\", recheckAfter = \"5m\" }."
  type        = any
  default     = {}
}

variable "triggers" {
  description = "Values whose change makes the wait run again, such as an image's tag."
  type        = any
  default     = null
}

variable "executable" {
  description = "The statecheck binary."
  type        = string
  default     = "statecheck"
}

variable "environment" {
  description = "Further environment variables, such as AZURE_CLIENT_ID."
  type        = map(string)
  default     = {}
}

locals {
  # Terraform repeats a failed command's output, so a pipeline would get each annotation twice.
  spec = jsonencode(merge({ ci = "none" }, var.options, { timeout = var.timeout, checks = var.checks }))
}

resource "terraform_data" "wait" {
  # Only a hash goes into the state, because a check may hold a secret.
  triggers_replace = sha256(jsonencode([var.checks, var.triggers]))

  lifecycle {
    precondition {
      condition     = length(local.unknown_check_keys) == 0
      error_message = "A check has a key that statecheck does not know: ${join(", ", local.unknown_check_keys)}. Keys are the flags in camelCase, such as resourceId."
    }
    precondition {
      condition     = length(local.unknown_option_keys) == 0
      error_message = "The options have a key that statecheck does not know: ${join(", ", local.unknown_option_keys)}. Keys are the flags in camelCase, such as keepGoing."
    }
  }

  # No shell is involved, and the values are passed in the environment, so nothing in them is expanded or run.
  provisioner "local-exec" {
    interpreter = [var.executable]
    command     = "--output=text"
    environment = merge(var.environment, { STATECHECK_SPEC = local.spec })
  }
}

output "id" {
  description = "An id that is known only after the wait has succeeded."
  value       = terraform_data.wait.id
}
