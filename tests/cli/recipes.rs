//! Each command of docs/recipes.md holds while its thing is not ready, and passes once it is.

use regex_lite::Regex;
use serde_json::json;

use crate::deep::{CALLER, SECRETS_USER, grant};
use crate::docs::{page, run_line};
use crate::support::*;

/// Serves the recipe's subject, not ready at the first look and ready at the second. Returns flags to add.
fn stage(title: &str, world: &World) -> String {
    world.serve(HUB, [hub("Provisioning"), hub("Provisioned")]).serve(&format!("{GROUP}/resources"), [listing(&[HUB])]);
    match title {
        "A Virtual WAN hub" | "A whole resource group" => {}
        "A role that I was just granted" => stage_a_role(world),
        "A container app" | "My version of an app" => stage_an_app(world),
        "An application gateway's backends" => stage_a_gateway(world),
        "A private name" => {
            let answers = ["20.60.1.1", "10.0.0.4"].map(|address| format!("account.blob.core.windows.net. {address}"));
            return format!("--resolver {}", world.serve_dns(&[&[&answers[0]], &[&answers[1]]]));
        }
        "A deletion" => {
            world.serve(HUB, [hub("Provisioned"), Reply::error(404, "ResourceNotFound")]);
        }
        other => panic!("the recipe {other:?} has no test"),
    }
    String::new()
}

fn stage_a_role(world: &World) {
    let vault = id("Microsoft.KeyVault/vaults/keys");
    let assignment = grant(world, SECRETS_USER, CALLER, &vault);
    let granted = world.azure().routes[&assignment.to_lowercase()].clone();
    world.serve(&id("Microsoft.Authorization/roleAssignments/a"), granted);
    world.serve(&vault, [properties(json!({"vaultUri": format!("{}/", world.url)}))]);
    world.serve("/secrets/*", [Reply::error(403, "Forbidden"), Reply::error(404, "SecretNotFound")]);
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
    let (text, pattern) = (page("docs/recipes.md"), Regex::new(r"## (.*)\s+```sh\n(.*)\n```").unwrap());
    assert_eq!(pattern.captures_iter(&text).count(), text.matches("```sh").count());
    for recipe in pattern.captures_iter(&text) {
        let world = World::new();
        let flags = stage(&recipe[1], &world) + " --once --strict";
        run_line(&world, &recipe[2], &flags).exits(124);
        run_line(&world, &recipe[2], &flags).exits(0);
    }
}
