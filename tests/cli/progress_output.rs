//! The progress lines that a run prints while it waits, and its final report.

use serde_json::{Value, json};

use crate::support::*;

fn deployment() -> String {
    id("Microsoft.Resources/deployments/main")
}

fn operation(state: &str, target: &str) -> Value {
    let error = json!({"error": {"code": "QuotaExceeded", "message": "Full."}});
    json!({"properties": {"provisioningState": state, "targetResource": {"id": target}, "statusMessage": error}})
}

#[test]
fn a_running_deployment_names_what_it_waits_on_and_what_has_failed() {
    let (world, nested) = (World::new(), id("Microsoft.Resources/deployments/network"));
    let steps = [operation("Running", &nested), operation("Failed", &id("Microsoft.KeyVault/vaults/keys"))];
    world.serve(&deployment(), [properties(json!({"provisioningState": "Running"}))]);
    world.serve(&format!("{}/operations", deployment()), [list(&steps)]);
    world.serve(&format!("{nested}/operations"), [list(&[operation("Running", HUB)])]);
    let run = world.run(&["--deployment", &deployment(), "--once"]).exits(124).hides("\"network\"");
    run.says("still deploying virtual hub \"hub\"").says("\"keys\" failed: QuotaExceeded");
    let run = world.run(&["--deployment", &deployment(), "--interval", "1s", "--max-iterations", "2"]);
    assert!(run.stderr.lines().any(|line| line.starts_with('[') && line.contains("already failed: ")), "{run:?}");
}

#[test]
fn a_cause_names_azures_target_where_the_operations_cannot_be_read() {
    let world = World::new();
    let inner =
        json!({"code": "ResourceDeploymentFailure", "target": HUB, "details": [{"code": "Quota", "message": "Full."}]});
    let error = json!({"code": "DeploymentFailed", "target": deployment(), "details": [inner, {"code": "Other", "target": "sku"}]});
    world.serve(&deployment(), [properties(json!({"provisioningState": "Failed", "error": error}))]);
    world.serve(&format!("{}/operations", deployment()), [Reply::error(403, "AuthorizationFailed")]);
    let run = world.wait(&["--deployment", &deployment(), "-o", "json"]).exits(1);
    let run = run.says("virtual hub \"hub\" failed: Quota: Full.").says("Azure says: Other");
    assert_eq!(run.json()["checks"][0]["causes"][0]["target"], HUB);
}

#[test]
fn a_denial_says_at_once_what_it_waits_for_and_what_to_do() {
    let world = World::new();
    world.azure().claims = Some(json!({"oid": "11111111-1111-1111-1111-111111111111"}));
    world.serve(
        HUB,
        [Reply::error(403, "AuthorizationFailed"), Reply::error(403, "AuthorizationFailed"), hub("Provisioned")],
    );
    let run = world.wait(&[HUB]).exits(0).says("waiting for a role until ");
    assert_eq!(run.stderr.matches("hint: grant access: `az role assignment create").count(), 1, "{run:?}");
}

#[test]
fn similar_problems_are_reported_once_with_a_role_that_fixes_them_all() {
    let world = World::new();
    let ids: Vec<String> =
        (0..40).map(|number| HUB.replace("/g/", &format!("/team-{}/", number % 8)) + &number.to_string()).collect();
    world.serve(&deployment(), [deployed(&ids.iter().map(String::as_str).collect::<Vec<_>>())]);
    world.serve("/subscriptions/s/resourceGroups/team-*", [Reply::error(403, "AuthorizationFailed")]);
    let run = world.wait(&["--deployment", &deployment(), "--access-grace", "0", "--keep-going"]).exits(3);
    let run = run.says("error: 40 resources in 8 groups could not be checked").says("40 checked (40 error)");
    let run = run.says("the Reader role on /subscriptions/s, ").says("and 39 more like it");
    assert!(
        run.stderr.lines().count() < 25 && run.stderr.matches("\nerror: 40 resources").count() == 1,
        "{}",
        run.stderr
    );
}

#[test]
fn the_closing_table_has_what_is_not_ready_and_the_slowest_in_80_columns() {
    let world = World::new();
    let long = format!("{HUB}-{}", "long".repeat(19));
    let mut ids: Vec<String> = (0..20).map(|number| format!("{HUB}-{number}")).collect();
    ids.extend([format!("{long}-slow"), format!("{long}-stuck")]);
    world.serve(&format!("{HUB}*"), [hub("Provisioned")]).serve(&ids[21], [hub(&"Provisioning".repeat(9))]);
    world.serve(&ids[20], [hub("Provisioning"), hub("Provisioned")]);
    world.serve(&deployment(), [deployed(&ids.iter().map(String::as_str).collect::<Vec<_>>())]);
    let run = world.run(&["--deployment", &deployment(), "--interval", "2s", "--max-iterations", "2"]).exits(124);
    let closing = run.stderr.lines().filter(|line| !line.starts_with('[') && !line.contains("hint: "));
    let table: Vec<&str> = closing.take_while(|line| !line.starts_with("error")).collect();
    assert!(table[0].contains("-stuck\"") && table[2].contains("-slow\""), "{table:#?}");
    assert!(table.iter().all(|line| line.chars().count() <= 80), "{table:#?}");
    assert!(table.last().unwrap().starts_with("timed out: 22 checked (1 timed out, 21 ready)"), "{table:#?}");
}

#[test]
fn a_resource_from_a_terraform_state_is_named_by_its_address_everywhere() {
    let world = World::new();
    let instance = |key: Value, id: &str| json!({"index_key": key, "attributes": {"id": id}});
    let instances = [instance(json!("west"), HUB), instance(json!("east"), &format!("{HUB}-2"))];
    let hubs = json!({"mode": "managed", "module": "module.wan", "type": "azurerm_virtual_hub", "name": "all", "instances": instances});
    world.file("state.json", json!({"terraform_version": "1.9.0", "resources": [hubs]}).to_string());
    world.serve(HUB, [hub("Failed")]);
    let run = world.wait(&[
        "--terraform-state",
        "state.json",
        "--exclude",
        "*[\"east\"]",
        "--junit",
        "report.xml",
        "-o",
        "json",
    ]);
    let west = r#"module.wan.azurerm_virtual_hub.all["west"]"#;
    let run = run
        .exits(1)
        .says(&format!("error: {west} failed"))
        .says(r#"skipped module.wan.azurerm_virtual_hub.all["east"]"#);
    assert_eq!(column(&run.json(), "name"), json!([west]));
    assert!(world.read("report.xml").contains(&format!("name=\"{}\"", west.replace('"', "&quot;"))));
}

#[test]
fn a_deployment_that_is_not_in_the_subscription_suggests_its_group() {
    World::new()
        .run(&["--deployment", "main", "--subscription", "s", "--once"])
        .exits(124)
        .says("add --resource-group");
}

#[test]
fn options_are_named_as_the_user_has_to_write_them() {
    let mut world = World::new();
    let network = id("Microsoft.Network/virtualNetworks/net");
    world.set("STATECHECK_SPEC", &json!({"timeout": 0, "resourceId": network}).to_string());
    world.serve(&network, [properties(json!({"provisioningState": "Updating"}))]);
    world.run(&["--quiet"]).says("allow a longer --timeout");
    world.run(&[]).says("allow a longer `timeout`");
    world.in_a_deployment_script().run(&[]).says("allow a longer `timeoutMinutes`").hides("--");
    assert!(world.outputs()["checks"][0]["hint"].as_str().unwrap().ends_with("`timeoutMinutes`"));
    world.serve(&network, [properties(json!({"provisioningState": "Failed"}))]);
    world.run(&[]).says("list --resource-id").says("add a check's `tolerateFailure`");
}

#[test]
fn show_takes_a_group_and_a_name() {
    let world = World::new();
    world.serve(&format!("{GROUP}/resources"), [listing(&[HUB])]).serve(HUB, [hub("Provisioning")]);
    let show = |name| world.run(&["show", "-g", "g", "-n", name, "--subscription", "s"]);
    show("hub").exits(0).says("virtual hub \"hub\" is pending");
    show("hubs").exits(3).says("did you mean hub?");
    world.run(&["show", "-g", "g"]).exits(2).says("--name");
}

#[test]
fn checks_inside_a_check_are_refused() {
    let spec = json!({"checks": [{"checks": [{}]}]}).to_string();
    World::new().pipe(spec.as_bytes(), &["--spec", "-"]).exits(2).says("`checks` belongs to the whole run");
}
