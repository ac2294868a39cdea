//! Values that were sent or written as text are compared as text, and no option is silently dropped or inverted.

use serde_json::json;

use crate::support::*;

#[test]
fn a_page_that_looks_like_a_number_is_text() {
    let world = World::new();
    let url = format!("{}/version", world.url);
    for (body, condition, code) in [
        ("1.1\n", "body == 1.10", 124),
        ("1.10", "body == 1.10", 0),
        ("1e3", "body == 1000", 124),
        ("20261225.1", "body contains 1225", 0),
        (" 42 ", "body > 9", 0),
        ("true", "body startsWith tr", 0),
        (r#"{"v": 1.10}"#, "body.v == 1.1", 0),
    ] {
        world.serve("/version", [text(200, body)]).run(&["--url", &url, "--until", condition, "--once"]).exits(code);
    }
}

#[test]
fn a_number_in_a_spec_keeps_its_spelling() {
    let world = World::new();
    for (seen, desired, code) in [
        (json!("1.3"), "1.30", 124),
        (json!("1.30"), "1.30", 0),
        (json!(1.3), "1.30", 0),
        (json!("123456789012345678901234567890"), "123456789012345678901234567890", 0),
    ] {
        let spec = format!(r#"{{"resourceId": "{HUB}", "property": "v", "desired": {desired}, "once": true}}"#);
        world.serve(HUB, [properties(json!({"v": seen}))]).pipe(spec.as_bytes(), &["--spec", "-"]).exits(code);
    }
    let rest = r#""headers": {"x-version": 1.10}, "maxIterations": 3.0, "timeout": 1e2, "retryOn": 409"#;
    let spec = format!(r#"{{"url": "{}/", {rest}}}"#, world.url);
    world.serve("/", [text(200, "")]).pipe(spec.as_bytes(), &["--spec", "-"]).exits(0).says("up to 1m40s");
    assert_eq!(world.requests("/")[0].headers["x-version"], "1.10");
}

#[test]
fn a_failure_condition_never_lets_a_failed_write_pass() {
    let world = World::new();
    world.serve(HUB, [properties(json!({"provisioningState": "Failed", "routingState": "Provisioned"}))]);
    let wait = [HUB, "--until", "routingState == Provisioned", "--once"];
    for veto in [
        "provisioningState == Canceled",
        "$..provisioningState == Deleting",
        "routingState == $.properties.provisioningState",
    ] {
        world.run(&[&wait[..], &["--fail-on", veto]].concat()).exits(1).says("provisioningState is Failed");
    }
    world.run(&[&wait[..], &["--until", "provisioningState in [Succeeded, Failed]"]].concat()).exits(0);
}

#[test]
fn a_warning_names_the_targets_that_deleted_does_not_apply_to() {
    let (world, stack) = (World::new(), id("Microsoft.Resources/deploymentStacks/stack"));
    let url = format!("{}/up", world.url);
    world.serve("/up", [text(200, "")]);
    world.serve(&stack, [properties(json!({"provisioningState": "succeeded", "resources": []}))]);
    world
        .wait(&[HUB, "--deployment", &stack, "--url", &url, "--deleted"])
        .exits(0)
        .says(&format!("warning: --deleted is for a resource's id, and does not apply to \"{stack}\", \"{url}\""));
    world.wait(&[HUB, "--deleted"]).exits(0).hides("warning");
}
