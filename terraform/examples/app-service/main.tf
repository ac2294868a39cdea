# An App Service that counts as deployed only after it responds. bicep/examples has the same example for Bicep.

terraform {
  required_providers {
    azurerm = {
      source  = "hashicorp/azurerm"
      version = "~> 4.0"
    }
  }
}

provider "azurerm" {
  features {}
}

variable "name" {
  description = "The site's name, which must be unique in Azure."
  type        = string
}

resource "azurerm_resource_group" "site" {
  name     = "rg-${var.name}"
  location = "westeurope"
}

resource "azurerm_service_plan" "site" {
  name                = var.name
  resource_group_name = azurerm_resource_group.site.name
  location            = azurerm_resource_group.site.location
  os_type             = "Linux"
  sku_name            = "B1"
}

resource "azurerm_linux_web_app" "site" {
  name                = var.name
  resource_group_name = azurerm_resource_group.site.name
  location            = azurerm_resource_group.site.location
  service_plan_id     = azurerm_service_plan.site.id
  https_only          = true

  site_config {
    application_stack {
      node_version = "22-lts"
    }
  }
}

module "site_answers" {
  source  = "../.."
  timeout = "15m"
  checks = [
    { name = "site", resourceId = azurerm_linux_web_app.site.id },
    { name = "home", url = "https://${azurerm_linux_web_app.site.default_hostname}/", stableFor = "30s" },
  ]
}

output "url" {
  value      = "https://${azurerm_linux_web_app.site.default_hostname}/"
  depends_on = [module.site_answers]
}
