//! Whole deployments, and what-if results.

use serde_json::{Value, json};

use crate::support::*;

fn what_if(changes: &[(&str, &str)], diagnostic: Option<&str>) -> Vec<u8> {
    let changes: Vec<Value> = changes
        .iter()
        .map(|(kind, id)| json!({"changeType": kind, "resourceId": id, "before": {"apiVersion": "2020-02-02"}}))
        .collect();
    let diagnostics = diagnostic.map(|code| [json!({"level": "Warning", "code": code})]);
    json!({"status": "Succeeded", "properties": {"changes": changes, "diagnostics": diagnostics}})
        .to_string()
        .into_bytes()
}

#[test]
fn a_deployment_that_lists_itself_or_a_resource_twice_ends() {
    let (world, main, nested, plain) = (
        World::new(),
        id("Microsoft.Resources/deployments/main"),
        id("Microsoft.Resources/deployments/nested"),
        id("A.B/c/d"),
    );
    world.serve(
        &main,
        [properties(json!({"provisioningState": "Running"})), deployed(&[&main, &nested, HUB, &plain, HUB])],
    );
    world
        .serve(&nested, [deployed(&[&main.to_uppercase(), &nested, &HUB.to_lowercase(), &plain])])
        .serve(&plain, [Reply::error(405, "MethodNotAllowed")])
        .serve(HUB, [hub("Provisioning"), hub("Provisioned")]);
    let run = world
        .wait(&["--deployment", "main", "--resource-group", "g", "--subscription", "s", "--output", "json"])
        .exits(0)
        .says("1 checked (1 ready), 1 skipped");
    assert_eq!((column(&run.json(), "looks"), &run.json()["skipped"]), (json!([2, 1, 2]), &json!([plain])));
}

#[test]
fn stacks_and_deployments_at_every_scope_are_expanded() {
    let stack =
        properties(json!({"provisioningState": "succeeded", "resources": [{"id": HUB}, {"symbolicName": "graphApp"}]}));
    for (path, reply) in [
        (id("Microsoft.Resources/deploymentStacks/s"), stack),
        ("/subscriptions/s/providers/Microsoft.Resources/deployments/d".to_owned(), deployed(&[HUB])),
        (
            "/providers/Microsoft.Management/managementGroups/m/providers/Microsoft.Resources/deployments/d".to_owned(),
            deployed(&[HUB]),
        ),
        ("/providers/Microsoft.Resources/deployments/d".to_owned(), deployed(&[HUB])),
    ] {
        World::new()
            .serve(&path, [reply])
            .serve(HUB, [hub("Failed")])
            .wait(&["--deployment", &path])
            .exits(1)
            .says("routingState is Failed");
    }
}

#[test]
fn a_deployment_that_cannot_be_expanded_is_never_ready() {
    let (world, main) = (World::new(), id("Microsoft.Resources/deployments/main"));
    let failed = properties(
        json!({"provisioningState": "Failed", "error": {"code": "DeploymentFailed", "details": [{"code": "QuotaExceeded"}]}}),
    );
    for (reply, code, words) in [
        (failed, 1, "QuotaExceeded"),
        (hub("x"), 3, "no list of resources"),
        (deployed(&[&format!("{main}-pruned")]), 124, "not found"),
    ] {
        world
            .serve(&main, [reply])
            .run(&["--deployment", &main, "--tolerate-failure", "--once"])
            .exits(code)
            .says(words);
    }
}

#[test]
fn a_dry_run_expands_the_deployment_and_polls_nothing() {
    let (world, main) = (World::new(), id("Microsoft.Resources/deployments/main"));
    world.serve(&main, [deployed(&[HUB, &id("A.B/c/d")])]).serve(HUB, [hub("Provisioned")]);
    world.serve(&id("A.B/c/d"), [Reply::error(405, "MethodNotAllowed")]);
    let spec = world.run(&["--deployment", &main, "--stable-for", "10ms", "--dry-run"]).exits(0);
    assert!(world.requests(HUB).is_empty());
    let result = world.pipe(spec.stdout.as_bytes(), &["--spec", "-", "--output", "json"]).exits(0).json();
    assert_eq!((&result["checks"][0]["looks"], &result["skipped"]), (&json!(1), &json!([id("A.B/c/d")])));
    assert!(result["checks"][1]["reason"].as_str().unwrap().contains("(held for "), "{result}");
}

#[test]
fn a_what_if_waits_for_changes_and_deletions_and_reports_the_rest() {
    let (world, gone, unknown) =
        (World::new(), id("A.B/c/gone"), "[resourceId('Microsoft.Network/virtualHubs', reference('x').name)]");
    let half_known = format!("{HUB}/bgpConnections/[parameters('name')]");
    let changes = [
        ("Deploy", HUB),
        ("Delete", &gone),
        ("Create", unknown),
        ("Create", &half_known),
        ("Unsupported", &format!("{HUB}2")),
        ("NoChange", &format!("{HUB}3")),
    ];
    world.serve(HUB, [hub("Provisioned")]).serve(&gone, [hub("x"), Reply::error(404, "ResourceNotFound")]);
    world
        .pipe(&what_if(&changes, None), &["--what-if", "-", "--interval", "10ms"])
        .exits(0)
        .says("unevaluated expression")
        .says("2 checked (2 ready), 3 skipped");
    assert_eq!(
        (world.request_count(), world.requests(&gone)[1].query["api-version"].clone()),
        (4, "2020-02-02".to_owned())
    );
    world.pipe(&what_if(&[], None), &["--what-if", "-"]).exits(0).says("0 checked, 0 skipped");
}

#[test]
fn an_incomplete_what_if_is_an_error_unless_allow_incomplete_is_set() {
    for code in ["NestedDeploymentShortCircuited", "NestedDeploymentSkippedFromInternalExpansion"] {
        let (mut world, result) =
            (World::new(), what_if(&[("Create", HUB), ("Delete", &format!("{HUB}2"))], Some(code)));
        world
            .serve(HUB, [hub("Provisioned")])
            .pipe(&what_if(&[], Some(code)), &["changes", "-"])
            .exits(3)
            .hides("no changes");
        world
            .pipe(&result, &["--what-if", "-", "--allow-incomplete"])
            .exits(0)
            .says("warning")
            .says("1 checked (1 ready), 1 skipped");
        world.in_a_deployment_script().pipe(&result, &["--what-if", "-"]).exits(3).fails_in_one_line(code);
        assert_eq!((&world.outputs()["status"], world.requests(HUB).len()), (&json!("error"), 1));
    }
}

#[test]
fn the_changes_command_lists_changes_that_are_not_ignored() {
    let world = World::new();
    let delta = json!([{"path": "tags.stamp", "propertyChangeType": "Modify"}]);
    let noisy =
        json!({"status": "Succeeded", "changes": [{"resourceId": HUB, "changeType": "Modify", "delta": delta}]})
            .to_string();
    assert_eq!(
        world.pipe(noisy.as_bytes(), &["changes", "-", "--exit-code"]).exits(1).stdout,
        format!("Modify {HUB}\n  ~ tags.stamp\n1 resource would change\n")
    );
    assert_eq!(
        world.pipe(noisy.as_bytes(), &["changes", "-", "--exit-code", "--ignore", "tags"]).exits(0).stdout,
        "no changes\n"
    );
    let potential =
        json!({"changes": [], "potentialChanges": [{"resourceId": HUB, "changeType": "Create"}]}).to_string();
    world.pipe(potential.as_bytes(), &["changes", "-", "--exit-code"]).exits(1).says("(potential)");
    world.pipe(br#"{"status": "Running", "changes": []}"#, &["changes", "-"]).exits(3);
    world.pipe(br#"{"status": "Succeeded"}"#, &["changes", "-"]).exits(2);
    world
        .pipe(b"Resource and property changes are indicated with", &["changes", "-"])
        .exits(2)
        .says("--no-pretty-print");
}
