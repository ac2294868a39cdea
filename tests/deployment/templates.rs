//! Tests the contents of the compiled modules.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::azure::*;
use crate::bicep::*;
use crate::support::*;

const SOURCE: &str = "source: { kind: 'image', reference: 'localhost/x@sha256:0' }";
const READER: &str = "acdd72a7-3385-48ef-bd42-f606fba81ae7";

fn keys(object: &Value) -> BTreeSet<&str> {
    object.as_object().unwrap().keys().map(String::as_str).collect()
}

/// Resolves one of main.bicep's types, which are aliases of the types in parts/types.bicep.
fn definition(name: &str) -> &'static Value {
    let main = &TEMPLATES["main.bicep"];
    main.pointer(main["definitions"][name]["$ref"].as_str().unwrap().trim_start_matches('#')).unwrap()
}

/// The text of an expression together with that of every variable it leads to.
fn expanded(template: &Value, expression: &Value) -> String {
    let text = expression.to_string();
    let reached = template["variables"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(name, _)| text.contains(&format!("variables('{name}')")));
    reached.fold(text.clone(), |all, (_, value)| all + &expanded(template, value))
}

#[test]
fn mistakes_fail_at_compile_time() {
    let world = with_modules();
    for file in ["main", "task"] {
        let using = |params: &str| {
            let source = format!(
                "import {{ checkType, grantType, sourceType }} from 'bicep/{file}.bicep'\n\
                 param given {{ check: checkType, grant: grantType, source: sourceType }}\n\
                 module wait 'bicep/{file}.bicep' = {{ name: 'w', params: {{ name: 'hub', grants: [given.grant], {params} }} }}"
            );
            compile(world.file("user.bicep", source))
        };
        assert_eq!(using("checks: [given.check], source: given.source").err(), None);
        assert!(using("resourceId: 'x'").unwrap_err().contains("Error BCP035"));
        let misspelt = using(&format!("checks: [{{ resourceId: 'x', failsOn: ['a == b'] }}], {SOURCE}")).unwrap_err();
        assert!(misspelt.contains("Error") && misspelt.contains("failsOn"), "{misspelt}");
    }
    let exported = |name: &&str| TEMPLATES["main.bicep"]["definitions"][name]["metadata"]["__bicep_export!"] == true;
    assert!(["checkType", "sourceType", "grantType", "networkType"].iter().all(exported));
}

#[test]
fn a_warning_in_a_part_is_seen_through_its_module() {
    let (world, part) = (with_modules(), "bicep/parts/groupRole.bicep");
    world.file(part, world.read(part) + "var unused = 1\n");
    assert!(compile(world.path("bicep/identity.bicep")).unwrap_err().contains("no-unused-vars"));
}

#[test]
fn the_check_type_is_sealed_and_has_the_specs_keys() {
    let (check, schema) = (definition("checkType"), World::new().run(&["schema"]).json());
    let in_schema = &schema["definitions"]["check"]["properties"];
    // These keys do not apply in a deployment script, which has neither the user's files nor a dry run's spec.
    let need_a_file =
        BTreeSet::from(["allowIncomplete", "found", "foundBy", "fromFile", "ignore", "terraformState", "whatIf"]);
    assert_eq!(keys(&check["properties"]), &keys(in_schema) - &need_a_file);
    assert_eq!(check["additionalProperties"], false);
    for (key, declared) in check["properties"].as_object().unwrap() {
        let kind = declared["type"].as_str().unwrap().replace("bool", "boolean").replace("int", "integer");
        match declared["allowedValues"].as_array() {
            Some(choices) => {
                // The schema lists most choices directly, but those of `method` one level of alternatives down.
                let allowed = in_schema[key].pointer("/anyOf/0/oneOf/0/enum").unwrap_or(&in_schema[key]["enum"]);
                assert!(choices.iter().all(|choice| allowed.as_array().unwrap().contains(choice)), "{key}");
            }
            None => assert!(in_schema[key]["type"].as_array().unwrap().contains(&kind.into()), "{key}"),
        }
    }
}

#[test]
fn the_script_gets_values_only_as_variables_and_secrets_only_as_secure_ones() {
    let source = json!({"kind": "url", "sha256": "0".repeat(64)});
    let secrets = json!({"name": "hub", "resourceId": HUB, "source": source, "sasUrl": "https://a.test/x?sig=s3cret", "secretQueries": {"blob": "s3cret"}, "secretBodies": {"ask": {"key": "s3cret"}}});
    let deployed = evaluate("main.bicep", secrets);
    let script = deployed.one(SCRIPT).properties();
    let content = script["scriptContent"].as_str().unwrap();
    assert!(script.get("arguments").is_none() && !content.contains(HUB) && content.len() < 20_000);
    let variables = script["environmentVariables"].as_array().unwrap();
    let holding = |key: &str| -> Vec<&Value> {
        variables.iter().filter(|it| it[key].to_string().contains("s3cret")).map(|it| &it["name"]).collect()
    };
    assert!(holding("value").is_empty() && holding("secureValue") == ["STATECHECK_SECRETS", "STATECHECK_BINARY_URL"]);
    let declared = &TEMPLATES["main.bicep"]["parameters"];
    for name in ["sasUrl", "secretBodies", "secretHeaders", "secretQueries"] {
        assert!(declared[name]["type"].as_str().unwrap().starts_with("secure"));
    }
}

#[test]
fn a_wait_runs_on_every_deployment_unless_that_is_turned_off() {
    for (file, kind) in [("main.bicep", SCRIPT), ("task.bicep", TASK_RUN)] {
        assert_eq!(TEMPLATES[file]["parameters"]["runId"]["defaultValue"], "[utcNow()]");
        let tag = |parameters| evaluate(file, parameters).one(kind).properties()["forceUpdateTag"].clone();
        assert_eq!(tag(json!({"name": "hub", "runId": "now"})), "now");
        assert_eq!(tag(json!({"name": "hub", "runId": "now", "runEveryTime": false})), "unchanged");
    }
}

#[test]
fn no_name_scope_condition_or_loop_depends_on_a_target() {
    let modules = ["main.bicep", "task.bicep", "identity.bicep"].map(|file| &TEMPLATES[file]);
    for template in modules.into_iter().chain([nested("task.bicep", "run")]) {
        for resource in resources(template) {
            for part in ["name", "scope", "condition", "copy", "subscriptionId", "resourceGroup"] {
                let text = expanded(template, &resource[part]);
                for runtime in
                    ["parameters('resourceId')", "parameters('checks')", "parameters('specBase64')", "reference("]
                {
                    assert!(!text.contains(runtime), "{text}");
                }
            }
        }
    }
}

#[test]
fn the_defaults_and_the_options_reach_the_spec() {
    let plain = evaluate("main.bicep", json!({"name": "hub", "resourceId": HUB}));
    let (script, spec) = (plain.one(SCRIPT), plain.one(SCRIPT).spec());
    assert_eq!([&script.properties()["timeout"], &spec["timeout"]], ["PT90M", "60m"]);
    assert_eq!(keys(&spec), ["checks", "keepGoing", "timeout", "verbose", "version"].into());

    let rule = json!({"type": "Microsoft.Example/widgets", "ready": ["state == On"]});
    let options = json!({"depth": "deep", "idle": true, "onStopped": "fail", "rules": [rule], "strict": true, "recheckAfter": "off", "settle": "5m", "deleted": false, "purged": false, "deletable": false});
    let mut parameters = options.clone();
    (parameters["name"], parameters["resourceId"]) = ("hub".into(), HUB.into());
    let spec = evaluate("main.bicep", parameters).one(SCRIPT).spec();
    assert!(options.as_object().unwrap().iter().all(|(key, value)| &spec[key] == value), "{spec}");
    World::new().set("STATECHECK_SPEC", &spec.to_string()).run(&["--dry-run"]).exits(0);
}

#[test]
fn until_and_fail_on_judge_the_simple_check() {
    let parameters =
        json!({"name": "hub", "resourceId": HUB, "until": ["routingState == Up"], "failOn": ["routingState == Down"]});
    let mut world = World::new();
    world.set("STATECHECK_SPEC", &evaluate("main.bicep", parameters).one(SCRIPT).spec().to_string());
    for (state, code) in [("Up", 0), ("Provisioned", 124), ("Down", 1)] {
        world.serve(HUB, [hub(state)]).run(&["--once"]).exits(code);
    }
}

#[test]
fn a_scope_check_excludes_the_script_that_runs_it() {
    let deployed = evaluate("main.bicep", json!({"name": "all", "checks": [{"scope": GROUP, "exclude": ["*/slow"]}]}));
    let (mut world, script) = (World::new(), deployed.one(SCRIPT));
    let (container, slow) =
        (id("Microsoft.ContainerInstance/containerGroups/x7azscripts"), id("Microsoft.Example/widgets/slow"));
    for running in [&script.id, &container, &slow] {
        world.serve(running, [properties(json!({"provisioningState": "Running"}))]);
    }
    world.serve(&format!("{GROUP}/resources"), [listing(&[&script.id, &container, &slow, HUB])]);
    world.set("STATECHECK_SPEC", &script.spec().to_string());
    world.serve(HUB, [hub("Provisioning")]).run(&["--once"]).exits(124);
    world.serve(HUB, [hub("Provisioned")]).run(&["--once"]).exits(0);
}

#[test]
fn the_drop_in_allows_for_every_poll_and_for_its_new_role() {
    let original = json!({"parAzResourceId": HUB, "parAzResourceApiVersion": "x", "parAzResourcePropertyToCheck": "x", "parAzResourceDesiredState": "x"});
    let spec = evaluate("azResourceStateCheck.bicep", original).one(SCRIPT).spec();
    assert_eq!((&spec["timeout"], &spec["checks"][0]["maxIterations"]), (&json!("46m"), &json!(31)));
}

#[test]
fn the_drop_in_has_the_originals_parameters() {
    let drop_in = &TEMPLATES["azResourceStateCheck.bicep"];
    let defaults: Value = drop_in["parameters"]
        .as_object()
        .unwrap()
        .iter()
        .map(|(name, declared)| (name.as_str(), declared["defaultValue"].clone()))
        .collect();
    let expected = json!({
        "parAzResourceId": null, "parAzResourceApiVersion": null, "parAzResourcePropertyToCheck": null, "parAzResourceDesiredState": null,
        "parWaitInSecondsBetweenIterations": 30, "parMaxIterations": 30, "parDeploymentScriptName": "ds-az-resource-state-check",
        "parLocation": "[resourceGroup().location]", "parDeploymentScriptUamiRbacRoleDefinitionIdToAssign": READER, "source": null,
    });
    assert_eq!((defaults, keys(&drop_in["outputs"])), (expected, ["azResourcePropertyState"].into()));
}
