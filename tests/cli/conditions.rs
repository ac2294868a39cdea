//! User-written conditions, specs, and runs with many checks.

use serde_json::json;

use crate::support::*;

#[test]
fn custom_conditions_fail_on_a_failed_state_unless_they_allow_for_it() {
    let failed = json!({"provisioningState": "Failed", "state": "Up", "pools": ["Up", "Canceled", "Busy"], "error": {"code": "Quota"}});
    let world = World::new();
    world.serve(HUB, [properties(failed)]);
    let on_provisioning_state = ["--until", "provisioningState exists"];
    for (flags, code) in [
        (&["--until", "state == Up"][..], 1),
        (&["--until", "state == Up", "--tolerate-failure"], 124),
        (&["--until", "provisioningState in [Succeeded, Failed]"], 0),
        (&["--until", "state == Up", "--fail-on", "provisioningState == Canceled"], 1),
        (&[on_provisioning_state, ["--until", "pools == Up"]].concat(), 1),
        (&[on_provisioning_state, ["--until", "pools in [Up, Canceled]"]].concat(), 124),
        (&[on_provisioning_state, ["--until", "any pools == Done"]].concat(), 124),
        (&["--exists"], 0),
        (&["--exists", "--fail-on", "pools == Busy"], 1),
    ] {
        let run = world.run(&[&["--resource-id", HUB, "--once"], flags].concat()).exits(code);
        assert!(code != 1 || run.stderr.contains("Azure says: Quota"), "{run:?}");
    }
}

#[test]
fn a_fail_on_alone_adds_to_the_rule() {
    let world = World::new();
    for (state, code) in [("None", 1), ("Failed", 1), ("Provisioning", 124), ("Provisioned", 0)] {
        world
            .serve(HUB, [hub(state)])
            .run(&["--resource-id", HUB, "--fail-on", "routingState == None", "--once"])
            .exits(code);
    }
}

#[test]
fn a_capture_is_one_value_a_list_or_null() {
    let world = World::new();
    world.serve(HUB, [properties(json!({"pools": [{"n": 1}, {"n": 2}]}))]);
    let flags = [
        "--resource-id",
        HUB,
        "--exists",
        "--capture",
        "one=pools[0]",
        "--capture",
        "many=pools[*].n",
        "--capture",
        "none=absent",
    ];
    assert_eq!(
        world.run(&[&flags[..], &["--output", "json"]].concat()).exits(0).json()["values"],
        json!({"one": {"n": 1}, "many": [1, 2], "none": null})
    );
    assert_eq!(world.run(&flags).stdout, "one = {\"n\":1}\nmany = [1,2]\nnone = null\n");
}

#[test]
fn an_unwatched_value_is_never_shown() {
    let world = World::new();
    world.serve(HUB, [properties(json!({"sharedKey": "s3cret", "nested": {"key": "s3cret"}}))]);
    for condition in ["sharedKeys == x", "nested == x", "$ == x", "count(nested) > 5", "sharedKey exists"] {
        world
            .run(&["--resource-id", HUB, "--until", condition, "--once", "-v", "--output", "json"])
            .says("\"status\"")
            .hides("s3cret");
    }
}

#[test]
fn a_costly_condition_is_an_error_and_not_a_hang() {
    let world = World::new();
    world.serve(HUB, [Reply::json(200, &(0..100).fold(json!(1), |inner, _| json!([inner, 1])))]);
    world.wait(&["--resource-id", HUB, "--until", "$..*..*..*..*..*..* exists"]).exits(3).says("too costly");
}

#[test]
fn a_checks_option_overrides_a_flag_which_overrides_the_top_level() {
    let world = World::new();
    let spec = json!({"maxIterations": 1, "desired": "Never", "property": "routingState", "checks": [
        {"resourceId": HUB}, {"resourceId": HUB, "maxIterations": "3", "name": "hub"}, {"resourceId": HUB, "exists": true},
    ]});
    let spec = world.serve(HUB, [hub("Provisioning")]).file("spec.json", spec.to_string());
    let result = world.wait(&["--spec", &spec, "--max-iterations", "2", "--output", "json"]).exits(124).json();
    assert_eq!(
        (column(&result, "name"), column(&result, "looks")),
        (json!(["hub-2", "hub", "hub-3"]), json!([2, 3, 1]))
    );
    assert_eq!(column(&world.wait(&["--spec", &spec, "--output", "json"]).json(), "looks"), json!([1, 3, 1]));
}

#[test]
fn the_first_failure_ends_the_run_unless_told_to_keep_going() {
    let (world, other, broken) = (World::new(), format!("{HUB}2"), format!("{HUB}3"));
    world.serve(HUB, [hub("Failed")]).serve(&other, [fault(Fault::Hang)]);
    let flags = ["--resource-id", &other, "--resource-id", HUB, "--output", "json"];
    assert_eq!(column(&world.wait(&flags).exits(1).json(), "status"), json!(["pending", "failed"]));
    world.serve(&other, [hub("Provisioning")]).serve(&broken, [Reply::error(400, "Bad")]);
    let result = world
        .wait(&[&flags[..], &["--resource-id", &broken, "--keep-going", "--max-iterations", "3"]].concat())
        .exits(1)
        .json();
    assert_eq!(column(&result, "status"), json!(["timedOut", "failed", "error"]));
}

#[test]
fn a_dry_run_sends_nothing_and_its_spec_round_trips() {
    let world = World::new();
    let flags = [
        "--resource-id",
        &format!("{HUB}?$expand=x"),
        "--url",
        "https://example.invalid/a?k=v",
        "--dns",
        "example.invalid",
        "--tcp",
        "[::1]:80",
        "--header",
        "K: v",
        "--record",
        "txt",
        "--api-version",
        "2020-01-01",
        "--until",
        "a == 'b c'",
        "--timeout",
        "5m",
        "--keep-going",
        "--dry-run",
    ];
    let first = world.run(&flags).exits(0);
    let expected = json!({"name": "hub", "resourceId": format!("{HUB}?$expand=x"), "apiVersion": "2020-01-01", "until": ["a == 'b c'"]});
    assert_eq!((&first.json()["checks"][0], &first.json()["timeout"]), (&expected, &json!("5m")));
    assert_eq!(world.pipe(first.stdout.as_bytes(), &["--spec", "-", "--dry-run"]).exits(0).stdout, first.stdout);
    assert_eq!(world.request_count(), 0);
}

#[test]
fn a_saved_answer_is_judged_offline() {
    let world = World::new();
    let flat = |state| json!({"type": "Microsoft.Network/virtualHubs", "provisioningState": "Succeeded", "routingState": state});
    for (saved, flags, code) in [
        (flat("Provisioned"), &[][..], 0),
        (flat("Failed"), &[], 1),
        (json!([flat("Provisioned"), flat("Provisioning")]), &[], 124),
        (json!({"id": HUB, "properties": {"provisioningState": "Succeeded"}}), &[], 124),
        (json!({"properties": {"provisioningState": "Succeeded"}}), &["--resource-id", HUB], 124),
        (json!({"value": [flat("Provisioned")], "nextLink": "more"}), &[], 3),
        (json!({"error": {"code": "AuthorizationFailed"}}), &["--exists"], 3),
        (json!({"error": {"code": "ResourceNotFound"}}), &["--deleted"], 0),
    ] {
        world.pipe(saved.to_string().as_bytes(), &[&["--from-file", "-"], flags].concat()).exits(code);
    }
    assert_eq!(world.request_count(), 0);
}

#[test]
fn a_version_1_spec_still_runs_every_check() {
    let world = World::new();
    let saved = std::fs::read_to_string(in_project("tests/fixtures/spec-version-1.jsonc")).unwrap();
    let resolver = world.serve_dns(&[&["app.test. proof"]]);
    let spec = saved.replace("SERVER", world.url.trim_start_matches("http://")).replace("RESOLVER", &resolver);
    world
        .serve(HUB, [hub("Provisioned")])
        .serve("/health", [text(200, "ok")])
        .serve(&format!("{HUB}/listkeys"), [Reply::error(400, "Bad"), hub("x")]);
    world.serve(
        &id("Microsoft.Resources/deployments/main"),
        [properties(json!({"provisioningState": "Succeeded", "outputResources": []}))],
    );
    let result = world.run(&["--spec", &world.file("spec.jsonc", spec)]).exits(0).json();
    assert_eq!(column(&result, "name"), json!(["hub", "listkeys", "old", "health", "proof", "port", "main"]));
    assert_eq!(result["values"], json!({"state": "Provisioned"}));
}
