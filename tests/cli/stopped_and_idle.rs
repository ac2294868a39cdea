//! Stopped resources, hidden resources, and `--idle`.

use serde_json::{Value, json};

use crate::support::*;

const MAIN: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Resources/deployments/main";
const DISK: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Compute/disks/data";

fn disk(provisioning: &str, state: &str) -> Reply {
    properties(json!({"provisioningState": provisioning, "diskState": state}))
}

fn children(state: &str) -> Reply {
    Reply::json(200, &json!({"value": [{"name": "spoke", "properties": {"provisioningState": state}}]}))
}

#[test]
fn handling_of_a_stopped_resource_depends_on_the_flag_the_rule_and_whether_it_was_named() {
    let (database, server) =
        (id("Microsoft.Sql/servers/s/databases/d"), id("Microsoft.DBforPostgreSQL/flexibleServers/p"));
    for (target, answer, when_named, when_found) in [
        (DISK, disk("Succeeded", "ReadyToUpload"), 124, 0),
        (&database, properties(json!({"status": "Paused"})), 124, 124),
        (&server, properties(json!({"state": "Stopped"})), 1, 1),
    ] {
        let world = World::new();
        world.serve(MAIN, [deployed(&[target])]).serve(target, [answer]);
        for (how, by_default) in [(["--resource-id", target], when_named), (["--deployment", MAIN], when_found)] {
            let run = |flags: &[&str]| world.run(&[&how[..], &["--once", "--output", "json"], flags].concat());
            run(&[]).exits(by_default).says("counts as stopped");
            let waiting = run(&["--on-stopped", "wait"]).exits(124).hides("--on-stopped accept");
            assert_eq!(waiting.stderr.contains(&format!("--exclude {target}")), how[0] == "--deployment");
            run(&["--on-stopped", "fail"]).exits(1);
            let accepted = run(&["--on-stopped", "accept", "--strict"]).exits(0).json();
            assert_eq!(accepted["skipped"], json!([target]));
            assert!(accepted["skippedBecause"][target].as_str().unwrap().contains("counts as stopped"));
            assert!(!column(&accepted, "target").as_array().unwrap().contains(&target.into()));
        }
    }
}

#[test]
fn a_resource_with_a_write_in_progress_is_not_stopped() {
    let world = World::new();
    world.serve(MAIN, [deployed(&[DISK])]).serve(DISK, [disk("Updating", "ReadyToUpload")]);
    world.run(&["--deployment", MAIN, "--once", "--on-stopped", "fail"]).exits(124);
}

#[test]
fn only_the_stopped_element_of_a_collection_is_skipped() {
    let (world, disks) = (World::new(), id("Microsoft.Compute/disks"));
    let element = |name: &str, state: &str| json!({"id": format!("{disks}/{name}"), "properties": {"provisioningState": "Succeeded", "diskState": state}});
    world.serve(
        &disks,
        [Reply::json(200, &json!({"value": [element("data", "ReadyToUpload"), element("os", "Attached")]}))],
    );
    let result = world.wait(&["--resource-id", &disks, "--on-stopped", "accept", "--output", "json"]).exits(0).json();
    assert_eq!((&result["skipped"], column(&result, "reason")), (&json!([DISK]), json!(["1 of 2 elements ready"])));
}

#[test]
fn a_resource_that_was_seen_or_only_returns_faults_is_not_skipped_as_hidden() {
    let world = World::new();
    for replies in
        [vec![disk("Updating", "Unattached"), Reply::error(404, "ResourceNotFound")], vec![Reply::error(500, "Down")]]
    {
        world.serve(MAIN, [deployed(&[DISK])]).serve(DISK, replies);
        let run = world.run(&["--deployment", MAIN, "--interval", "10ms", "--timeout", "1s", "--output", "json"]);
        assert_eq!((run.code == Some(0), &run.json()["skipped"]), (false, &json!([])));
    }
}

#[test]
fn a_dry_run_marks_what_it_found() {
    let world = World::new();
    world.serve(MAIN, [deployed(&[DISK])]).serve(DISK, [disk("Succeeded", "ReadyToUpload")]);
    let spec = world.run(&["--deployment", MAIN, "--dry-run"]).exits(0);
    assert_eq!(column(&spec.json(), "found"), json!([Value::Null, true]));
    assert_eq!(
        world.pipe(spec.stdout.as_bytes(), &["--spec", "-", "--output", "json"]).exits(0).json()["skipped"],
        json!([DISK])
    );
}

#[test]
fn a_hub_is_idle_when_its_children_and_gateways_are() {
    let (world, gateway) = (World::new(), id("Microsoft.Network/vpnGateways/vpn"));
    let hub = json!({"provisioningState": "Failed", "routingState": "Provisioned", "vpnGateway": {"id": gateway}});
    world.serve(HUB, [properties(hub)]).serve(&format!("{HUB}/*"), [Reply::json(200, &json!({"value": []}))]);
    for (connection, gateway_state, code, words) in [
        ("Updating", "Succeeded", 124, "spoke is busy"),
        ("Failed", "Updating", 124, "vpn is busy"),
        ("Failed", "Succeeded", 0, "no write is under way"),
    ] {
        world.serve(&format!("{HUB}/hubVirtualNetworkConnections"), [children(connection)]);
        world.serve(&gateway, [properties(json!({"provisioningState": gateway_state}))]);
        world.run(&["--resource-id", HUB, "--idle", "--once", "--strict"]).exits(code).says(words);
    }
}

#[test]
fn any_other_type_is_idle_by_its_provisioning_state() {
    let (world, widget, widgets) = (World::new(), id("A.B/c/d"), id("A.B/c"));
    for (state, code) in [(json!("Canceled"), 0), (json!("DeleteFailed"), 0), (json!("Novel"), 124), (Value::Null, 0)] {
        world.serve(&widget, [properties(json!({"provisioningState": state}))]);
        world.run(&["--resource-id", &widget, "--idle", "--once"]).exits(code);
    }
    world
        .serve(&widgets, [Reply::json(200, &json!({"value": []}))])
        .run(&["--resource-id", &widgets, "--idle"])
        .exits(0);
    world.run(&["--resource-id", &widget, "--idle", "--exists"]).exits(2).says("--idle cannot go with");
}
