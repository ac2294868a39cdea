//! Applies the real azurerm provider together with statecheck's provider, against the simulator.

use serde_json::json;

use crate::support::*;
use crate::tofu::*;

const SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";
const TENANT: &str = "11111111-1111-1111-1111-111111111111";
const PRINCIPAL: &str = "22222222-2222-2222-2222-222222222222";
const ASSIGNMENT: &str = "33333333-3333-3333-3333-333333333333";

fn in_the_group(path: &str) -> String {
    format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/g/providers/{path}")
}

/// Both providers sign in with the same variables. azurerm discovers the simulator's endpoints as if it were a private
/// cloud.
fn with_both_providers() -> World {
    let mut world = with_the_provider();
    let host = world.serve_trusted_tls("localhost").replace("127.0.0.1", "localhost");
    let url = format!("https://{host}/");
    world.unset("ARM_USE_MSI").set("ARM_METADATA_HOSTNAME", &host).set("AZURE_AUTHORITY_HOST", &url);
    world.set("ARM_SUBSCRIPTION_ID", SUBSCRIPTION).set("ARM_TENANT_ID", TENANT).set("ARM_CLIENT_ID", TENANT);
    world.set("ARM_CLIENT_SECRET", "correct-horse").set("ARM_PROVIDER_ENHANCED_VALIDATION", "false");
    world.azure().claims = Some(json!({"oid": TENANT, "tid": TENANT}));
    let sign_in = json!({"loginEndpoint": url, "audiences": [url], "tenant": "common", "identityProvider": "AAD"});
    let suffixes = json!({"storage": "core.test", "keyVaultDns": "vault.test"});
    let cloud = json!({"name": "Simulated", "resourceManager": url, "microsoftGraphResourceId": url, "authentication": sign_in, "suffixes": suffixes});
    world.serve("/metadata/endpoints", [Reply::json(200, &cloud)]);

    let ours = world.read("providers.tf");
    let theirs = format!("required_providers {{\n azurerm = {{ source = \"{AZURERM}\" }}");
    world.file("providers.tf", ours.replace("required_providers {", &theirs));
    let folders =
        [in_project(".tools/azurerm/plugins").display().to_string(), world.path(".local/share/terraform/plugins")];
    let [first, second] = folders.map(|folder| format!("-plugin-dir={folder}"));
    tofu(&world, &["init", &first, &second]).exits(0);
    world
}

/// Cosmos DB refuses a role for an identity whose principal has not reached it yet, and azurerm does not retry.
#[test]
fn a_role_for_a_new_identity_is_refused_without_the_wait_and_accepted_with_it() {
    let world = with_both_providers();
    let identity = in_the_group("Microsoft.ManagedIdentity/userAssignedIdentities/app");
    let account = in_the_group("Microsoft.DocumentDB/databaseAccounts/orders");
    let (role, assignment) =
        (format!("{account}/sqlRoleDefinitions/{TENANT}"), format!("{account}/sqlRoleAssignments/{ASSIGNMENT}"));
    let configuration = format!(
        r#"provider "azurerm" {{
             features {{}}
             resource_provider_registrations = "none"
             use_cli                         = false
           }}
           resource "azurerm_user_assigned_identity" "app" {{
             name                = "app"
             resource_group_name = "g"
             location            = "westeurope"
           }}
           resource "azurerm_cosmosdb_sql_role_assignment" "app" {{
             name                = "{ASSIGNMENT}"
             resource_group_name = "g"
             account_name        = "orders"
             scope               = "{account}"
             role_definition_id  = "{role}"
             principal_id        = azurerm_user_assigned_identity.app.principal_id
             depends_on          = []
           }}"#
    );
    let absent = Reply::error(404, "ResourceNotFound");
    let is_new = json!({"createdAt": jiff::Timestamp::now().to_string()});
    let ids = json!({"principalId": PRINCIPAL, "clientId": PRINCIPAL, "tenantId": TENANT});
    let created =
        json!({"id": identity, "name": "app", "location": "westeurope", "properties": ids, "systemData": is_new});
    let in_entra = format!("/v1.0/servicePrincipals/{PRINCIPAL}");
    let refusal =
        json!({"code": "BadRequest", "message": "The provided principal ID was not found in the AAD tenant."});
    world.serve(&identity, [absent.clone(), Reply::json(200, &created)]);
    world.serve(&in_entra, [Reply::error(404, "Request_ResourceNotFound")]);
    world.serve(&assignment, [absent.clone(), Reply::json(400, &refusal)]);
    configure(&world, &configuration);
    tofu(&world, &APPLY).exits(1).says("app: Creation complete").says("was not found in the AAD tenant");

    let wait = "\nresource \"statecheck_wait\" \"app\" {\n resource_id = azurerm_user_assigned_identity.app.id\n interval = \"50ms\"\n }";
    configure(&world, &(configuration.replace("= []", "= [statecheck_wait.app]") + wait));
    let asked_before = world.requests(&assignment).len();
    let apply = start(&world, &APPLY);
    wait_until(|| world.requests(&in_entra).len() >= 10);
    assert_eq!(world.requests(&assignment).len(), asked_before);
    let granted =
        json!({"id": assignment, "properties": {"principalId": PRINCIPAL, "roleDefinitionId": role, "scope": account}});
    world.serve(&assignment, [absent, Reply::json(200, &granted)]);
    world.serve(&in_entra, [Reply::json(200, &json!({"id": PRINCIPAL}))]);
    finish(apply).exits(0).says("2 added").hides("Warning");
}
