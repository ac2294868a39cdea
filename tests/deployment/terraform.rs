//! The Terraform module, run by OpenTofu against the simulator.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::support::*;
use crate::tofu::{AZURERM, tofu};
use crate::{static_binary, tool};

fn shell(world: &World, line: &str) -> Run {
    Run::of(tool(world, "bash").env("BINARY", static_binary()).args(["-c", line]))
}

/// A world whose folder is this configuration, initialised, with the module as `./module`.
fn configured(configuration: &Value) -> World {
    let world = World::new();
    world.file("main.tf.json", configuration.to_string());
    std::os::unix::fs::symlink(in_project("terraform"), world.path("module")).unwrap();
    tofu(&world, &["init"]).exits(0);
    world
}

#[test]
fn a_dependant_is_created_only_after_the_wait_and_values_stay_text() {
    let awkward = r#"it's "$(touch pwned)" ; \"#;
    let check = json!({"resourceId": HUB, "property": "routingState", "desired": awkward, "interval": "10ms", "maxIterations": 3});
    let configuration = json!({
        "module": {"wait": {"source": "./module", "executable": static_binary(), "checks": [check], "options": {"verbose": true}}},
        "resource": {"terraform_data": {"dependant": {"depends_on": ["module.wait"]}}},
    });
    let world = configured(&configuration);

    world.serve(HUB, [hub("Provisioning")]);
    tofu(&world, &["apply", "-auto-approve"])
        .exits(1)
        .says("signing in with")
        .says("routingState is Provisioning")
        .hides("dependant: Creating");
    world.serve(HUB, [hub("Provisioning"), hub(awkward)]);
    tofu(&world, &["apply", "-auto-approve"]).exits(0).says("dependant: Creation complete");
    tofu(&world, &["apply", "-auto-approve"]).exits(0).says("No changes");
    assert_eq!((world.requests(HUB).len(), std::fs::exists(world.path("pwned")).unwrap()), (5, false));
}

#[test]
fn a_misspelt_key_stops_the_plan_also_beside_a_value_that_is_not_known_yet() {
    let plan = |check: Value, options: Value| {
        let module = json!({"source": "./module", "checks": [{"url": "https://a.example"}, check], "options": options});
        tofu(&configured(&json!({"module": {"wait": module}, "resource": {"terraform_data": {"hub": {}}}})), &["plan"])
    };
    let later = "${terraform_data.hub.id}";
    plan(json!({"resourceId": later, "until": [later]}), json!({"keepGoing": true})).exits(0);
    plan(json!({"resourceId": later, "untill": [later]}), json!({})).exits(1).says("does not know: untill");
    plan(json!({"resourceId": later}), json!({"keep_going": later})).exits(1).says("does not know: keep_going");
}

#[test]
fn a_sensitive_value_causes_no_warning_and_a_misspelt_key_beside_it_is_named() {
    for (key, code) in [("headers", 0), ("haeders", 1)] {
        let check = json!({"url": "https://a.example", key: {"x-key": r#"${sensitive("correct-horse")}"#}});
        for checks in [json!([check]), json!(format!(r#"${{sensitive([{{url = "u", {key} = {{}}}}])}}"#))] {
            let world = configured(&json!({"module": {"wait": {"source": "./module", "checks": checks}}}));
            let plan = tofu(&world, &["plan"]).exits(code).hides("Warning").hides("correct-horse");
            assert_eq!(plan.stderr.contains("does not know: haeders"), code == 1, "{plan:?}");
        }
    }
}

#[test]
fn a_failure_in_a_pipeline_prints_no_logging_command() {
    let module = json!({"source": "./module", "executable": static_binary(), "checks": [{"resourceId": HUB}]});
    let mut world = configured(&json!({"module": {"wait": module}}));
    world.set("TF_BUILD", "True").set("GITHUB_ACTIONS", "true").serve(HUB, [hub("Failed")]);
    tofu(&world, &["apply", "-auto-approve"]).exits(1).says("routingState is Failed").hides("##vso").hides("::error");
}

#[test]
fn the_state_has_only_a_hash_of_the_checks() {
    let module = |key: &str| {
        let check = json!({"url": "${var.url}", "headers": {"x-key": key}});
        let module = json!({"source": "./module", "executable": static_binary(), "checks": [check]});
        json!({"variable": {"url": {}}, "module": {"wait": module}})
    };
    let mut world = configured(&module("correct-horse"));
    let url = format!("{}/health", world.url);
    world.set("TF_VAR_url", &url).serve("/health", [text(200, "")]);
    tofu(&world, &["apply", "-auto-approve"]).exits(0);
    assert!(!world.read("terraform.tfstate").contains("correct-horse"));
    world.file("main.tf.json", module("battery-staple").to_string());
    tofu(&world, &["apply", "-auto-approve"]).exits(0);
    let sent = world.requests("/health").into_iter().map(|request| request.headers["x-key"].clone());
    assert_eq!(Vec::from_iter(sent), ["correct-horse", "battery-staple"]);
}

#[test]
fn the_module_knows_the_keys_of_the_schema() {
    let source = std::fs::read_to_string(in_project("terraform/keys.tf")).unwrap();
    let quoted: BTreeSet<&str> = source.split('"').skip(1).step_by(2).collect();
    let schema = World::new().run(&["schema"]).json();
    assert_eq!(quoted, schema["properties"].as_object().unwrap().keys().map(String::as_str).collect());
}

/// Takes providers from the folder that `scripts/check.sh` fills, since no registry can be reached.
fn init_with_azurerm(world: &World) {
    let plugins = format!("-plugin-dir={}", in_project(".tools/azurerm/plugins").display());
    tofu(world, &["init", &plugins]).exits(0);
}

#[test]
fn the_example_is_valid_for_the_real_provider() {
    let world = World::new();
    let example = std::fs::read_to_string(in_project("terraform/examples/app-service/main.tf")).unwrap();
    let source = format!("\"{AZURERM}\"");
    world.file("main.tf", example.replace("\"../..\"", "\"./module\"").replace("\"hashicorp/azurerm\"", &source));
    std::os::unix::fs::symlink(in_project("terraform"), world.path("module")).unwrap();
    init_with_azurerm(&world);
    tofu(&world, &["validate"]).exits(0).says("The configuration is valid");
}

/// No apply is possible without Azure, so the state is written here. OpenTofu and the real provider print it.
#[test]
fn a_state_of_azurerm_resources_is_gated_through_a_pipe() {
    let resource = |kind: &str, attributes: Value| {
        let provider = format!("provider[\"{AZURERM}\"]");
        let instance = json!({"schema_version": 0, "attributes": attributes});
        json!({"mode": "managed", "type": kind, "name": "it", "provider": provider, "instances": [instance]})
    };
    let failed = format!("{HUB}-2");
    let mut in_a_module = resource("azurerm_virtual_hub", json!({"id": failed}));
    in_a_module["module"] = "module.spoke".into();
    let resources = [
        resource("azurerm_virtual_hub", json!({"id": HUB, "tags": {"password": "correct-horse"}})),
        resource("azurerm_monitor_diagnostic_setting", json!({"id": format!("{HUB}|logs")})),
        in_a_module,
    ];
    let world = World::new();
    let state =
        json!({"version": 4, "terraform_version": "1.6.0", "serial": 1, "lineage": "a", "resources": resources});
    world.file("terraform.tfstate", state.to_string());
    world.file(
        "main.tf.json",
        json!({"terraform": {"required_providers": {"azurerm": {"source": AZURERM}}}}).to_string(),
    );
    init_with_azurerm(&world);
    world.serve(&id("*"), [hub("Provisioned")]).serve(&failed, [hub("Failed")]);
    for printer in ["tofu show -json", "tofu state pull"] {
        shell(&world, printer).exits(0).says("correct-horse");
        shell(&world, &format!(r#"{printer} | "$BINARY" --terraform-state - --keep-going --verbose"#))
            .exits(1)
            .says("3 checked (1 failed, 2 ready)")
            .hides("correct-horse");
    }
}

#[test]
fn a_real_apply_without_azure_is_an_error_and_a_plan_is_refused() {
    let world = configured(&json!({"resource": {"terraform_data": {"other": {"input": HUB}}}}));
    tofu(&world, &["apply", "-auto-approve"]).exits(0);
    shell(&world, r#"tofu show -json | "$BINARY" --terraform-state -"#).exits(3).says("holds no resource of Azure");
    shell(&world, r#"tofu plan -out plan >&2 && tofu show -json plan | "$BINARY" --terraform-state -"#)
        .exits(2)
        .says("it is a plan");
}
