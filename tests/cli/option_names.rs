//! Messages name options in the syntax of the front end in use (flags, Terraform or Bicep). Text from Azure and from
//! other tools is left unchanged.

use serde_json::json;

use crate::support::*;

/// The Terraform module passes only this flag.
const TERRAFORM_MODULE_FLAGS: &[&str] = &["--output=text"];

#[test]
fn an_options_value_is_written_in_the_front_ends_language_in_every_report() {
    let mut world = World::new();
    world.set("STATECHECK_SPEC", &json!({"resourceId": HUB, "junit": "junit.xml"}).to_string());
    world.serve(HUB, [Reply::error(418, "Odd")]);
    world.run(&["--quiet"]).exits(3).says("add --retry-on 418");

    world.set("GITHUB_ACTIONS", "true").set("GITHUB_STEP_SUMMARY", "summary.md");
    let run = world.run(TERRAFORM_MODULE_FLAGS);
    let with_the_hint = run.stderr.lines().filter(|line| line.contains("add `retryOn = [\"418\"]`"));
    assert_eq!(Vec::from_iter(with_the_hint.map(|line| line.starts_with("::error"))), [false, true], "{}", run.stderr);
    assert!(world.read("junit.xml").contains("add `retryOn = [&quot;418&quot;]`"), "{}", world.read("junit.xml"));
    assert!(world.read("summary.md").contains("retryOn = &#91;\"418\"&#93;"));

    let in_bicep = "add a check's `retryOn: ['418']`";
    world.in_a_deployment_script().run(&[]).exits(3).says(in_bicep);
    assert!(world.outputs()["checks"][0]["hint"].as_str().unwrap().ends_with(in_bicep));
}

#[test]
fn azures_message_is_not_reworded() {
    let (mut world, said) = (World::new(), "helm upgrade --install --timeout 5m: unknown flag `--strict");
    world.set("STATECHECK_SPEC", &json!({"resourceId": HUB}).to_string());
    world.serve(HUB, [properties(json!({"provisioningState": "Failed", "error": {"code": "Bad", "message": said}}))]);
    world.run(TERRAFORM_MODULE_FLAGS).exits(1).says(said).says("add `tolerateFailure`");
    world.in_a_deployment_script().run(&[]).exits(1).says(said).says("add a check's `tolerateFailure`");
    assert!(world.outputs()["checks"][0]["reason"].as_str().unwrap().contains(said));
}

#[test]
fn options_in_a_rules_hint_are_translated_and_placeholder_values_are_not() {
    let (mut world, widget) = (World::new(), id("A.B/widgets/w"));
    let hint = "{note} {note|path}; use --until 'name == {name}' --until 'a == b', or `az x --timeout 1` with --force";
    let rule = json!({"type": "A.B/widgets", "ready": ["state == On"], "hints": [{"then": hint}]});
    world.set(
        "STATECHECK_SPEC",
        &json!({"resourceId": widget, "apiVersion": "2024-01-01", "once": true, "rules": [rule]}).to_string(),
    );
    world.serve(&widget, [properties(json!({"state": "Off", "note": "add --strict"}))]);
    world
        .in_a_deployment_script()
        .run(&[])
        .exits(124)
        .says("add --strict /add --strict; use `until: ['name == w', 'a == b']`, or `az x --timeout 1` with --force");
}

#[test]
fn bad_input_and_warnings_name_options_as_the_user_wrote_them() {
    let mut world = World::new();
    world.serve(HUB, [hub("Provisioned")]);
    for (spec, words) in [
        (json!({"resourceId": HUB, "retryOn": ["200"]}), "`retryOn = [\"200\"]` is neither an HTTP status"),
        (json!({"resourceId": HUB, "record": "TXT"}), "`record` has no meaning here\n  hint: it goes with `dns`"),
        (json!({"resourceId": HUB, "capture": {"a": "routingStat"}}), "warning: `capture` finds no `routingStat`"),
    ] {
        world.set("STATECHECK_SPEC", &spec.to_string()).run(TERRAFORM_MODULE_FLAGS).says(words).hides("--");
    }
}
