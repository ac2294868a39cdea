//! Files as az and PowerShell write them.

use serde_json::{Value, json};

use crate::support::*;

fn judged(world: &World, saved: &str) -> Run {
    world.run(&["--from-file", &world.file("saved.json", saved)])
}

#[test]
fn powershells_what_if_result_is_read_with_its_kinds_as_words_or_numbers() {
    let world = World::new();
    world.serve(HUB, [hub("Provisioning")]);
    for kind in [json!("Create"), json!(0)] {
        let saved = json!({"Status": "Succeeded", "Changes": [{"FullyQualifiedResourceId": HUB, "ChangeType": kind}]});
        world.run(&["--what-if", &world.file("saved.json", saved.to_string()), "--once"]).exits(124);
    }
}

#[test]
fn powershells_resource_is_judged_by_its_rule() {
    let properties = json!({"provisioningState": "Succeeded", "routingState": "Failed"});
    let saved = json!({"ResourceId": HUB, "ResourceType": "Microsoft.Network/virtualHubs", "Properties": properties});
    judged(&World::new(), &saved.to_string()).exits(1).says("routingState is Failed");
}

#[test]
fn a_flattened_answer_is_judged_like_a_complete_answer() {
    let endpoint = |status: &str| -> Value {
        let state = json!({"status": status});
        json!({
            "id": id("Microsoft.Network/privateEndpoints/link"),
            "provisioningState": "Succeeded",
            "privateLinkServiceConnections": [],
            "manualPrivateLinkServiceConnections": [{"name": "c", "privateLinkServiceConnectionState": state}],
        })
    };
    for (status, code) in [("Approved", 0), ("Pending", 124), ("Rejected", 1)] {
        judged(&World::new(), &endpoint(status).to_string()).exits(code);
    }
}

#[test]
fn a_tools_notices_above_the_json_are_ignored() {
    let saved = json!({"id": HUB, "properties": {"provisioningState": "Succeeded", "routingState": "Provisioned"}});
    judged(&World::new(), &format!("WARNING: A new release is there.\n[Preview] This command\n{saved:#}")).exits(0);
}

#[test]
fn a_saved_deployment_says_that_its_resources_were_not_checked() {
    let properties = json!({"provisioningState": "Succeeded", "outputResources": [{"id": HUB}]});
    let saved = json!({"id": id("Microsoft.Resources/deployments/main"), "properties": properties});
    judged(&World::new(), &saved.to_string()).exits(0).says("not seen: the resources");
}
