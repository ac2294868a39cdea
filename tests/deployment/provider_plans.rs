//! What the Terraform provider plans for existing infrastructure, and for a state that an earlier version saved.

use serde_json::{Value, json};

use crate::support::*;
use crate::tofu::*;

/// Stands in for an Azure resource, whose id is unknown while it is replaced and the same afterwards.
const TARGET: &str = r#"resource "terraform_data" "hub" { input = "HUB" }"#;
const REPLACE_THE_TARGET: [&str; 3] = ["apply", "-auto-approve", "-replace=terraform_data.hub"];
const ON_DESTROY: &str = r#"destroy_checks = [{ url = "SIMULATOR/gone" }]"#;

fn saved_by_version_1() -> Value {
    serde_json::from_slice(&std::fs::read(in_project("tests/fixtures/provider-state-version-1.json")).unwrap()).unwrap()
}

#[test]
fn adding_renaming_or_replacing_a_wait_replaces_nothing_that_uses_it() {
    let world = with_the_provider();
    world.serve(HUB, [hub("Provisioned")]);
    configure(&world, r#"resource "terraform_data" "dependant" { triggers_replace = "HUB" }"#);
    tofu(&world, &APPLY).exits(0);
    let wait = wait_with(r#"resource_id = "HUB""#);
    configure(&world, &wait);
    tofu(&world, &APPLY).exits(0).says("1 added, 0 changed, 0 destroyed");
    tofu(&world, &["taint", "statecheck_wait.it"]).exits(0);
    tofu(&world, &APPLY).exits(0).says("1 added, 0 changed, 1 destroyed");
    configure(&world, &wait.replace(r#"wait" "it""#, r#"wait" "new""#).replace("wait.it", "wait.new"));
    tofu(&world, &APPLY).exits(0).says("1 added, 0 changed, 1 destroyed");
    assert_eq!(world.requests(HUB).len(), 3);
}

#[test]
fn a_re_created_target_is_waited_for_until_that_succeeds_and_runs_no_destroy_checks() {
    for lifecycle in ["", "lifecycle { create_before_destroy = true }"] {
        let world = with_the_provider();
        let wait = wait_with(&format!("resource_id = terraform_data.hub.output\n {ON_DESTROY}\n {lifecycle}"));
        configure(&world, &format!("{TARGET}\n{wait}"));
        world.serve(HUB, [hub("Provisioned")]).serve("/gone", [text(200, "")]);
        tofu(&world, &APPLY).exits(0);
        tofu(&world, &["plan", "-refresh=false", "-detailed-exitcode"]).exits(0);
        world.serve(HUB, [hub("Failed")]);
        tofu(&world, &REPLACE_THE_TARGET).exits(1).says("routingState is Failed");
        tofu(&world, &APPLY).exits(1).says("is tainted").says("routingState is Failed");
        world.serve(HUB, [hub("Provisioned")]);
        tofu(&world, &APPLY).exits(0);
        assert!(world.requests("/gone").is_empty(), "{lifecycle}");
        tofu(&world, &DESTROY).exits(0);
        assert_eq!(world.requests("/gone").len(), 1, "{lifecycle}");
    }
}

#[test]
fn a_wait_with_only_destroy_checks_runs_them_on_replacement_given_replace_triggered_by() {
    let world = with_the_provider();
    let checks = r#"destroy_checks = [{ resourceId = terraform_data.hub.output, exists = true }]"#;
    let configure_with = |more: &str| {
        configure(&world, &format!("{TARGET}\nresource \"statecheck_wait\" \"it\" {{\n{checks}\n{more}\n}}"));
    };
    world.serve(HUB, [hub("Provisioned")]);
    configure_with("");
    tofu(&world, &APPLY).exits(0);
    tofu(&world, &REPLACE_THE_TARGET).exits(0);
    assert_eq!(world.request_count(), 0);
    configure_with("lifecycle { replace_triggered_by = [terraform_data.hub.id] }");
    tofu(&world, &REPLACE_THE_TARGET).exits(0);
    assert_eq!(world.requests(HUB).len(), 1);
}

#[test]
fn a_real_destroy_runs_the_destroy_checks_of_a_wait_that_failed() {
    let world = with_the_provider();
    configure(&world, &wait_with(&format!("resource_id = \"HUB\"\n {ON_DESTROY}")));
    world.serve(HUB, [hub("Failed")]).serve("/gone", [text(200, "")]);
    tofu(&world, &APPLY).exits(1);
    tofu(&world, &DESTROY).exits(0);
    assert_eq!(world.requests("/gone").len(), 1);
}

#[test]
fn waited_id_defers_a_data_source_behind_a_local() {
    let world = with_the_provider();
    let source = r#"locals { id = statecheck_wait.it.waited_id }
                    data "statecheck_ready" "hub" { resource_id = local.id }
                    output "seen" { value = data.statecheck_ready.hub.ready }"#;
    configure(&world, &format!("{}\n{source}", wait_with(r#"resource_id = "HUB""#)));
    world.serve(HUB, [hub("Provisioning"), hub("Provisioned")]);
    tofu(&world, &APPLY).exits(0).says("seen = true");
}

#[test]
fn an_import_and_a_move_from_another_type_say_what_to_do() {
    let world = with_the_provider();
    configure(&world, TARGET);
    tofu(&world, &APPLY).exits(0);
    let wait = wait_with(r#"resource_id = "HUB""#);
    configure(&world, &format!("{wait}\nmoved {{\n from = terraform_data.hub\n to = statecheck_wait.it\n }}"));
    tofu(&world, &["plan"]).exits(1).says("delete the `moved` block");
    configure(&world, &format!("{wait}\nimport {{\n id = \"HUB\"\n to = statecheck_wait.it\n }}"));
    tofu(&world, &["plan"]).exits(1).says("cannot be imported").says("leave out the import");
}

#[test]
fn a_state_of_the_first_version_gives_an_empty_plan_and_a_newer_one_is_refused() {
    let world = with_the_provider();
    let arguments =
        "resource_id = \"HUB\"\n triggers = { tag = \"a\" }\n checks = [{ resourceId = \"HUB\", exists = true }]";
    configure(&world, &wait_with(arguments));
    let mut saved = saved_by_version_1();
    world.file("terraform.tfstate", saved.to_string());
    tofu(&world, &["plan", "-detailed-exitcode"]).exits(0);
    // Only a refresh marks the new `sensitive_values` as sensitive, so without one that counts as an update.
    tofu(&world, &["plan", "-refresh=false"]).exits(0).says("0 to add, 1 to change").hides("known after apply");
    world.file("waited.tf", r#"output "waited" { value = statecheck_wait.it.waited_id }"#);
    tofu(&world, &APPLY).exits(0).says("0 added, 0 changed, 0 destroyed");
    assert_eq!((output(&world, "waited"), world.request_count()), (json!(HUB), 0));

    saved["resources"][0]["instances"][0]["schema_version"] = json!(99);
    world.file("terraform.tfstate", saved.to_string());
    tofu(&world, &["plan"]).exits(1).says("newer provider version");
}

#[test]
fn a_key_that_the_first_version_captured_becomes_sensitive() {
    let world = with_the_provider();
    let mut saved = saved_by_version_1();
    let attributes = &mut saved["resources"][0]["instances"][0]["attributes"];
    attributes["capture"] = json!({"first": "primaryKey", "state": "routingState"});
    attributes["values"] = json!({"first": "correct-horse", "state": "Provisioned"});
    world.file("terraform.tfstate", saved.to_string());
    configure(&world, &wait_with(r#"resource_id = "HUB""#));
    tofu(&world, &["plan"]).exits(0).says(r#""state" = "Provisioned""#).hides("correct-horse");
}
