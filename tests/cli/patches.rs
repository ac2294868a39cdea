//! Rules with `extends`, and `statecheck rules TYPE -o json`.

use serde_json::{Value, json};

use crate::support::*;

const HUBS: &str = "Microsoft.Network/virtualHubs";
const REVISIONS: &str = "Microsoft.App/containerApps/revisions";
const FAMILY: &str = "*/privateEndpointConnections";

fn patch(world: &World, kind: &str, mut keys: Value) -> String {
    (keys["type"], keys["extends"]) = (kind.into(), true.into());
    world.file("patch.json", keys.to_string())
}

/// The first rule that `statecheck rules` prints as JSON.
fn printed(world: &World, arguments: &[&str]) -> Value {
    world.run(&[&["rules", "-o", "json"], arguments].concat()).exits(0).json()[0].take()
}

fn serve_revision(world: &World, running: &str, health: &str) -> String {
    let target = id("Microsoft.App/containerApps/api/revisions/r");
    let answer = json!({"provisioningState": "Provisioned", "runningState": running, "healthState": health});
    world.serve(&target, [properties(answer)]);
    target
}

#[test]
fn a_patch_drops_one_condition_however_it_is_written_and_keeps_the_rest() {
    let world = World::new();
    for written in ["healthState == Healthy", "$.properties.HEALTHSTATE=='healthy'"] {
        let file = patch(&world, &REVISIONS.to_lowercase(), json!({"without": [written]}));
        for (running, code) in [("Running", 0), ("Activating", 124), ("ActivationFailed", 1)] {
            let target = serve_revision(&world, running, "None");
            world.run(&[&target, "--once", "--rules", &file]).exits(code).hides("warning");
        }
        world.run(&["rules", REVISIONS, "--rules", &file]).exits(0).says("patched").hides("healthState ==");
    }
}

#[test]
fn a_patch_adds_lines_hints_and_variants_beside_the_built_in_ones() {
    let world = World::new();
    let variant = json!({"when": "runningState exists", "failed": ["runningState == Odd"]});
    let keys = json!({"failed": ["healthState == Sick"], "hints": [{"then": "ask Sam"}], "variants": [variant]});
    let file = patch(&world, REVISIONS, keys);
    for (running, health, code) in [("Running", "Sick", 1), ("Odd", "Healthy", 1), ("Running", "None", 124)] {
        world.run(&[&serve_revision(&world, running, health), "--once", "--rules", &file]).exits(code).says("ask Sam");
    }
    world.run(&[&serve_revision(&world, "Running", "Healthy"), "--once", "--rules", &file]).exits(0);
}

#[test]
fn a_base_condition_can_be_removed_and_a_failed_write_still_fails() {
    let world = World::new();
    let keys = json!({"without": "provisioningState == Succeeded", "ready": ["provisioningState != Deleting"]});
    let file = patch(&world, HUBS, keys);
    let whole = world.file("whole.json", printed(&world, &[HUBS, "--rules", &file]).to_string());
    for (state, code) in [("Updating", 0), ("Deleting", 124), ("Failed", 1)] {
        world.serve(HUB, [properties(json!({"provisioningState": state, "routingState": "Provisioned"}))]);
        for rules in [&file, &whole] {
            world.run(&[HUB, "--once", "--depth", "shallow", "--rules", rules]).exits(code).hides("warning");
        }
    }
}

#[test]
fn a_condition_can_be_removed_from_a_links_rule_and_from_its_base() {
    let world = World::new();
    for (kind, condition) in [
        (REVISIONS, "containers[*].ready == true"),
        ("Microsoft.Authorization/roleAssignments", "errorCode == AuthorizationPermissionMismatch"),
    ] {
        world.run(&["rules", kind]).exits(0).says(condition);
        let file = patch(&world, kind, json!({"without": [condition]}));
        world.run(&["rules", kind, "--rules", &file]).exits(0).hides(condition).hides("warning");
    }
    let kind = "Microsoft.Authorization/roleAssignments";
    let file = patch(&world, kind, json!({"without": ["status == 200"]}));
    world.run(&["rules", kind, "--rules", &file]).exits(0).says("leaves nothing that says when its");
}

#[test]
fn a_condition_that_matches_no_line_is_a_warning_that_helps() {
    let world = World::new();
    for (kind, condition, words) in [
        (REVISIONS, "helthState == Healthy", "did you mean `healthState == Healthy`?"),
        (REVISIONS, "zzz exists", "lists the conditions"),
        ("Microsoft.App/containerApps", "healthState == Healthy", "containerApps/revisions\" has that condition"),
        (FAMILY, "provisioningState exists", "only chooses a variant"),
    ] {
        let file = patch(&world, kind, json!({"without": [condition]}));
        world.run(&["rules", kind, "--rules", &file]).exits(0).says("warning").says(words);
    }
}

#[test]
fn an_invalid_patch_is_refused() {
    let world = World::new();
    let all = json!(["provisioningState == Provisioned", "healthState == Healthy"]);
    for (rule, words) in [
        (json!({"type": "A.B/c", "extends": true}), "no built-in rule"),
        (json!({"type": HUBS, "also": ["A.B/c"], "extends": true}), "\"A.B/c\": it has `extends`"),
        (json!({"type": "Microsoft.Network/virtualHub", "extends": true}), "did you mean"),
        (json!({"type": HUBS, "without": ["a == b"]}), "needs `extends`"),
        (json!({"type": HUBS, "extends": true, "without": ["a = b"]}), "column 3"),
        (json!({"type": HUBS, "extends": true, "variants": [{"without": ["a == b"]}]}), "belong to the rule itself"),
        (json!({"type": HUBS, "extends": true, "variants": vec![json!({}); 51]}), "at most 50 variants"),
        (json!({"type": HUBS, "failed": ["a == b"]}), "\"extends\": true"),
        (json!({"type": REVISIONS, "extends": true, "without": all}), "leaves nothing that says what ready means"),
    ] {
        world.run(&[HUB, "--rules", &world.file("rules.json", rule.to_string())]).exits(2).says(words);
    }
    assert_eq!(world.request_count(), 0);
    let file = patch(&world, REVISIONS, json!({"without": all, "proof": "exists"}));
    world.run(&[&serve_revision(&world, "Running", "None"), "--once", "--rules", &file]).exits(0);
}

#[test]
fn a_patch_changes_only_the_types_that_it_names() {
    let world = World::new();
    let rules: Vec<Value> =
        serde_json::from_str(include_str!("../../src/catalogue/rules/Microsoft.Network.json")).unwrap();
    let shared = rules.iter().find(|rule| rule["also"][0].is_string()).unwrap();
    let (main, alike) = (shared["type"].as_str().unwrap(), shared["also"][0].as_str().unwrap());
    let member = "A.B/c/privateEndpointConnections";
    for (patched, other) in [(alike, main), (main, alike), (member, FAMILY)] {
        let file = patch(&world, patched, json!({"failed": ["colour == red"]}));
        world.run(&["rules", patched, "--rules", &file]).exits(0).says("colour == red");
        assert_eq!(printed(&world, &[other, "--rules", &file]), printed(&world, &[other]));
    }
    let file = patch(&world, FAMILY, json!({"failed": ["colour == red"]}));
    world.run(&["rules", member, "--rules", &file]).exits(0).says("colour == red");
    let namesakes = world.run(&["rules", "privateEndpointConnections", "-o", "json"]).exits(0).json();
    for rule in namesakes.as_array().unwrap().iter().filter(|rule| rule["type"] != FAMILY) {
        assert_eq!(&printed(&world, &[rule["type"].as_str().unwrap(), "--rules", &file]), rule);
    }
}

#[test]
fn a_patch_in_a_spec_survives_a_dry_run() {
    let world = World::new();
    let rules = json!([{"type": REVISIONS, "extends": true, "without": ["healthState == Healthy"]}]);
    let spec = json!({"resourceId": serve_revision(&world, "Running", "None"), "once": true, "rules": rules});
    let saved = world.pipe(spec.to_string().as_bytes(), &["--spec", "-", "--dry-run"]).exits(0);
    assert_eq!(saved.json()["rules"], rules);
    world.pipe(saved.stdout.as_bytes(), &["--spec", "-"]).exits(0);
}

#[test]
fn a_replacement_rule_that_drops_the_failure_conditions_gets_a_hint_about_extends() {
    let world = World::new();
    let mut rule = json!({"type": REVISIONS, "ready": ["runningState == Running"]});
    let explain = |rule: &Value| world.run(&["rules", REVISIONS, "--rules", &world.file("r.json", rule.to_string())]);
    explain(&rule).exits(0).says("warning").says("\"extends\": true keeps those");
    rule["extends"] = false.into();
    explain(&rule).exits(0).hides("warning");
}

#[test]
fn printed_rules_are_accepted_as_input() {
    let world = World::new();
    assert_eq!(printed(&world, &[&HUBS.to_uppercase()])["type"], HUBS);
    assert_eq!(printed(&world, &[HUB])["type"], HUBS);
    assert_eq!(printed(&world, &[FAMILY])["type"], FAMILY);
    world.run(&["rules", "A.B/c", "-o", "json"]).exits(2).says("there is no rule for \"A.B/c\"");
    for wanted in [REVISIONS, ""] {
        let file = world.file("rules.json", world.run(&["rules", wanted, "-o", "json"]).exits(0).stdout);
        let target = serve_revision(&world, "ActivationFailed", "None");
        world.run(&[&target, "--once", "--rules", &file]).exits(1).says("could not start").hides("warning");
    }
}
