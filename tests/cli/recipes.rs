//! Each command in docs/replacing-a-sleep.md keeps waiting while its target is not ready, and passes once it is.

use regex_lite::Regex;
use serde_json::json;

use crate::deep::{CALLER, SECRETS_USER, grant, not_honoured};
use crate::docs::{page, run_line};
use crate::support::*;

/// Serves the recipe's target, which is pending at the first poll and ready at the second. Returns the flags to add.
fn stage(title: &str, world: &World) -> String {
    world.serve(HUB, [hub("Provisioning"), hub("Provisioned")]).serve(&format!("{GROUP}/resources"), [listing(&[HUB])]);
    match title {
        "A Virtual WAN hub" | "A whole resource group" => {}
        "A role" => stage_a_role(world),
        "A management group or a policy" => {
            world.serve("/subscriptions/s/providers/*", [missing(), properties(json!({"mode": "All"}))]);
        }
        "An application in Entra" => {
            world.serve("/v1.0/*", [missing(), Reply::json(200, &json!({"displayName": "Shop"}))]);
        }
        "A new firewall rule" => {
            let closed = json!({"error": {"code": "Forbidden", "innererror": {"code": "ForbiddenByFirewall"}}});
            world.serve(
                &id("Microsoft.KeyVault/vaults/keys"),
                [properties(json!({"enableRbacAuthorization": true, "vaultUri": world.url}))],
            );
            world.serve("/secrets/*", [Reply::json(403, &closed), not_honoured()]);
        }
        "Another write to end" => {
            world.serve(&format!("{HUB}/*"), [list(&[])]);
        }
        "A name to be free again" => {
            let provider = "/subscriptions/s/providers/Microsoft.KeyVault";
            let is_free = Reply::json(200, &json!({"nameAvailable": true}));
            world.serve(&format!("{provider}/deletedVaults"), [list(&[json!({"name": "keys"})]), list(&[])]);
            world.serve(&format!("{provider}/checkNameAvailability"), [is_free]);
        }
        "A subnet to be let go" => {
            let subnet = id("Microsoft.Network/virtualNetworks/net/subnets/apps");
            let with = |links| properties(json!({"provisioningState": "Succeeded", "serviceAssociationLinks": links}));
            world.serve(&subnet, [with(json!([{"name": "legionservicelink"}])), with(json!([]))]);
            world.serve(&format!("{subnet}/*"), [list(&[])]);
        }
        "A container app" | "My version of an app" => stage_an_app(world),
        "An application gateway's backends" => stage_a_gateway(world),
        "A private name" => {
            let answers = ["20.60.1.1", "10.0.0.4"].map(|address| format!("account.blob.core.windows.net. {address}"));
            return format!("--resolver {}", world.serve_dns(&[&[&answers[0]], &[&answers[1]]]));
        }
        "A private endpoint whose DNS a policy adds" => {
            let group = |records| {
                let zones = json!([{"properties": {"recordSets": records}}]);
                list(&[json!({"properties": {"provisioningState": "Succeeded", "privateDnsZoneConfigs": zones}})])
            };
            let groups = id("Microsoft.Network/privateEndpoints/files/privateDnsZoneGroups");
            world.serve(&groups, [group(json!([])), group(json!([{"recordType": "A"}]))]);
        }
        "A new subscription" => {
            let alias = properties(json!({"provisioningState": "Succeeded", "subscriptionId": "new"}));
            let enabled = Reply::json(200, &json!({"state": "Enabled"}));
            world.serve("/providers/Microsoft.Subscription/aliases/shop", [alias]);
            world.serve("/subscriptions/new", [Reply::error(403, "AuthorizationFailed"), enabled]);
        }
        "A deletion" => {
            world.serve(HUB, [hub("Provisioned"), missing()]);
        }
        other => panic!("the recipe {other:?} has no test"),
    }
    String::new()
}

fn missing() -> Reply {
    Reply::error(404, "ResourceNotFound")
}

fn stage_a_role(world: &World) {
    let vault = id("Microsoft.KeyVault/vaults/keys");
    let assignment = grant(world, SECRETS_USER, CALLER, &vault);
    let granted = world.azure().routes[&assignment.to_lowercase()].clone();
    world.serve(&id("Microsoft.Authorization/roleAssignments/a"), granted);
    world.serve(&vault, [properties(json!({"enableRbacAuthorization": true, "vaultUri": format!("{}/", world.url)}))]);
    world.serve("/secrets/*", [not_honoured(), Reply::error(404, "SecretNotFound")]);
}

fn stage_an_app(world: &World) {
    let app = id("Microsoft.App/containerApps/api");
    let names = json!({
        "provisioningState": "Succeeded", "runningStatus": "Running", "latestRevisionName": "r",
        "latestReadyRevisionName": "r", "template": {"containers": [{"image": "shop.azurecr.io/api:42"}]},
    });
    let revision = |state| {
        properties(
            json!({"provisioningState": "Provisioned", "healthState": "Healthy", "runningState": state, "active": true}),
        )
    };
    world
        .serve(&app, [properties(names)])
        .serve(&format!("{app}/revisions/r"), [revision("Activating"), revision("Running")]);
}

fn stage_a_gateway(world: &World) {
    let gateway = id("Microsoft.Network/applicationGateways/front");
    let health = |health| {
        let settings = json!([{"servers": [{"address": "10.0.0.4", "health": health}]}]);
        Reply::json(200, &json!({"backendAddressPools": [{"backendHttpSettingsCollection": settings}]}))
    };
    world.serve(&gateway, [properties(json!({"provisioningState": "Succeeded", "operationalState": "Running"}))]);
    world.serve(&format!("{gateway}/backendhealth"), [health("Unhealthy"), health("Healthy")]);
}

#[test]
fn every_recipe_waits_and_then_passes() {
    let (text, pattern) = (page("docs/replacing-a-sleep.md"), Regex::new(r"## (.*)\s+```sh\n(.*)\n```").unwrap());
    assert_eq!(pattern.captures_iter(&text).count(), text.matches("```sh").count());
    for recipe in pattern.captures_iter(&text) {
        let world = World::new();
        let flags = stage(&recipe[1], &world) + " --once --strict";
        run_line(&world, &recipe[2], &flags).exits(124);
        run_line(&world, &recipe[2], &flags).exits(0);
    }
}
