//! A typical, healthy web application: a container app behind Front Door, with its data behind private endpoints.

use serde_json::{Value, json};

use super::{Reply, World, deployed, id, list, properties};

pub const DEPLOYMENT: &str = "Microsoft.Resources/deployments/shop";
const PRINCIPAL: &str = "55555555-5555-5555-5555-555555555555";

fn succeeded(mut more: Value) -> Value {
    more["provisioningState"] = "Succeeded".into();
    more
}

pub fn revision(running: &str, health: &str) -> Value {
    json!({"provisioningState": "Provisioned", "runningState": running, "healthState": health})
}

pub fn endpoint(status: &str) -> Value {
    let state = json!({"status": status, "description": "Ask the data team."});
    let connection =
        json!({"name": "link", "properties": succeeded(json!({"privateLinkServiceConnectionState": state}))});
    succeeded(json!({"privateLinkServiceConnections": [connection], "manualPrivateLinkServiceConnections": []}))
}

fn app(revision: &str) -> Value {
    succeeded(json!({"runningStatus": "Running", "latestRevisionName": revision, "latestReadyRevisionName": revision}))
}

fn zone_group() -> Value {
    let record = succeeded(json!({"fqdn": "shop.privatelink.example", "ipAddresses": ["10.0.1.4"]}));
    succeeded(json!({"privateDnsZoneConfigs": [{"name": "zone", "properties": {"recordSets": [record]}}]}))
}

/// Returns the id and the properties of each resource that the application's deployment lists.
pub fn resources() -> Vec<(String, Value)> {
    let done = || succeeded(json!({}));
    let linked = || succeeded(json!({"virtualNetworkLinkState": "Completed"}));
    let all = [
        ("ManagedIdentity/userAssignedIdentities/shop", json!({"principalId": PRINCIPAL})),
        ("Authorization/roleAssignments/pull", json!({"principalId": PRINCIPAL, "createdOn": "2020-01-01T00:00:00Z"})),
        ("OperationalInsights/workspaces/logs", done()),
        ("Insights/components/traces", done()),
        ("Network/virtualNetworks/net", done()),
        ("Network/virtualNetworks/net/subnets/apps", done()),
        ("Network/networkSecurityGroups/apps", done()),
        ("App/managedEnvironments/apps", done()),
        ("App/containerApps/api", app("api--7")),
        ("App/containerApps/web", app("web--2")),
        ("ContainerRegistry/registries/images", done()),
        ("KeyVault/vaults/keys", done()),
        ("KeyVault/vaults/keys/secrets/connection", json!({"attributes": {"enabled": true}})),
        ("Storage/storageAccounts/files", succeeded(json!({"statusOfPrimary": "available"}))),
        ("Storage/storageAccounts/files/blobServices/default/containers/uploads", json!({"publicAccess": "None"})),
        ("Sql/servers/db", json!({"state": "Ready"})),
        ("Sql/servers/db/databases/orders", json!({"status": "Online"})),
        ("DBforPostgreSQL/flexibleServers/reports", json!({"state": "Ready"})),
        ("Network/privateDnsZones/vault.example", done()),
        ("Network/privateDnsZones/vault.example/virtualNetworkLinks/net", linked()),
        ("Network/privateEndpoints/to-keys", endpoint("Approved")),
        ("Network/privateEndpoints/to-keys/privateDnsZoneGroups/default", zone_group()),
        ("Network/privateEndpoints/to-db", endpoint("Approved")),
        ("Cdn/profiles/door", succeeded(json!({"resourceState": "Active"}))),
        ("Cdn/profiles/door/afdEndpoints/www", succeeded(json!({"enabledState": "Enabled"}))),
        ("Cdn/profiles/door/afdEndpoints/www/routes/all", succeeded(json!({"enabledState": "Enabled"}))),
        ("Cdn/profiles/door/originGroups/apps", done()),
        ("Cdn/profiles/door/originGroups/apps/origins/web", succeeded(json!({"enabledState": "Enabled"}))),
        ("Cdn/profiles/door/customDomains/shop", succeeded(json!({"domainValidationState": "Approved"}))),
        // No rule knows this type.
        ("Example/widgets/one", done()),
    ];
    all.into_iter().map(|(path, properties)| (id(&format!("Microsoft.{path}")), properties)).collect()
}

pub fn serve(world: &World) {
    let resources = resources();
    world.serve(&id(DEPLOYMENT), [deployed(&resources.iter().map(|(id, _)| id.as_str()).collect::<Vec<_>>())]);
    for (id, answer) in resources {
        world.serve(&id, [Reply::json(200, &json!({"id": id, "properties": answer}))]);
    }
    for path in ["api/revisions/api--7", "web/revisions/web--2"] {
        world.serve(&id(&format!("Microsoft.App/containerApps/{path}")), [properties(revision("Running", "Healthy"))]);
    }
    world.serve(&format!("/v1.0/servicePrincipals/{PRINCIPAL}"), [Reply::json(200, &json!({"id": PRINCIPAL}))]);
    let groups = |endpoint: &str| id(&format!("Microsoft.Network/privateEndpoints/{endpoint}/privateDnsZoneGroups"));
    let group = json!({"id": groups("to-keys") + "/default", "name": "default", "properties": zone_group()});
    world.serve(&groups("to-keys"), [list(&[group])]).serve(&groups("to-db"), [list(&[])]);
}
