//! bicep/task.bicep, evaluated by Resource Manager's engine, and its step run against the simulator.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::azure::*;
use crate::bicep::*;
use crate::support::*;
use crate::task_engine::{steps_of, task_of};

/// Text that a template, YAML, a Go template or a shell would each act on.
pub const AWKWARD: &str = "[it's] \"$(touch pwned)\" `touch pwned` ${HOME} {{.Run.ID}} \\ ; a: b, # é\n- cmd: x]";

fn for_the_hub(mut more: Value) -> Value {
    more["name"] = "hub".into();
    more["resourceId"] = HUB.into();
    more
}

fn request(deployed: &Deployed) -> &Value {
    &deployed.one(TASK_RUN).properties()["runRequest"]
}

#[test]
fn the_task_has_the_scripts_parameters_wherever_they_apply_and_takes_no_secret() {
    let [script, task] = ["main.bicep", "task.bicep"].map(|file| TEMPLATES[file]["parameters"].as_object().unwrap());
    let only_in = |one: &serde_json::Map<_, _>, other: &serde_json::Map<_, _>| -> BTreeSet<String> {
        one.keys().filter(|name| !other.contains_key(*name)).cloned().collect()
    };
    assert_eq!(
        Vec::from_iter(only_in(script, task)),
        [
            "azCliVersion",
            "cleanupPreference",
            "network",
            "retentionHours",
            "sasUrl",
            "secretBodies",
            "secretHeaders",
            "secretQueries"
        ]
    );
    assert_eq!(Vec::from_iter(only_in(task, script)), ["agentPoolName", "registryId"]);
    for (name, declared) in task {
        assert!(!declared["type"].to_string().contains("secure"), "{name}");
        for key in ["type", "$ref", "items", "nullable", "allowedValues", "defaultValue"] {
            assert!(script.get(name).is_none_or(|other| other[key] == declared[key]), "{name}.{key}");
        }
    }
}

#[test]
fn switching_between_script_and_task_keeps_the_identity_its_roles_and_the_spec() {
    let parameters = for_the_hub(json!({
        "until": ["routingState == Provisioned"], "failOn": ["routingState == None"], "apiVersion": "2023-11-01",
        "checks": [{"tcp": "db.test:5432"}], "timeoutMinutes": 45, "depth": "deep", "idle": false, "onStopped": "fail",
        "rules": [], "strict": true, "recheckAfter": "off", "keepGoing": true, "verbose": true,
        "role": "another", "grants": [{"subscriptionId": SUBSCRIPTION}], "location": "there", "tags": {"team": "net"},
    }));
    let [script, task] = ["main.bicep", "task.bicep"].map(|file| evaluate(file, parameters.clone()));
    assert_eq!(script.one(SCRIPT).spec(), task.one(TASK_RUN).spec());
    let access = |deployed: &Deployed| -> Vec<Value> {
        deployed.resources.split_last().unwrap().1.iter().map(|resource| resource.body.clone()).collect()
    };
    assert_eq!((access(&script), access(&task).len()), (access(&task), 5));
    assert_eq!(script.outputs()["identityId"], task.outputs()["identityId"]);
}

#[test]
fn the_run_comes_after_its_roles_and_is_deployed_beside_its_registry() {
    let deployed = evaluate("task.bicep", for_the_hub(json!({"agentPoolName": "pool"})));
    let (run, identity) = (deployed.one(TASK_RUN), deployed.one("/userAssignedIdentities/"));
    let roles = deployed.all("/roleAssignments/");
    assert!(roles.len() == 3 && roles.iter().all(|role| role.is_after(identity) && run.is_after(role)));
    assert!(regex_lite::Regex::new(&format!("^{REGISTRY_ID}/taskRuns/[a-z0-9-]{{5,50}}$")).unwrap().is_match(&run.id));
    assert_eq!([&run.body["location"], &request(&deployed)["agentPoolName"]], ["northeurope", "pool"]);
    assert_eq!(run.body["identity"], json!({"type": "UserAssigned", "userAssignedIdentities": {&identity.id: {}}}));
    let log = format!(
        "az acr task logs --subscription {SUBSCRIPTION} --resource-group tools --registry simulated --run-id ca7"
    );
    assert_eq!(deployed.outputs(), &json!({"runId": "ca7", "logCommand": log, "identityId": identity.id}));
}

#[test]
fn statecheck_times_out_before_the_step_and_the_step_before_the_run() {
    for minutes in [1, 60, 460] {
        let deployed = evaluate("task.bicep", for_the_hub(json!({"timeoutMinutes": minutes})));
        let run = deployed.one(TASK_RUN);
        assert_eq!(run.spec()["timeout"], format!("{minutes}m"));
        let limits: Vec<u64> = steps_of(&run.body).iter().map(|step| step["timeout"].as_u64().unwrap()).collect();
        let whole = request(&deployed)["timeout"].as_u64().unwrap();
        assert!(60 * minutes < *limits.last().unwrap() && limits.iter().sum::<u64>() < whole, "{limits:?} {whole}");
        assert!((300..=8 * 3600).contains(&whole), "{whole}");
    }
    evaluate("task.bicep", for_the_hub(json!({"timeoutMinutes": 461}))).fails_with("timeoutMinutes");
}

#[test]
fn only_a_run_that_succeeded_passes_the_gate() {
    let (world, example) = (World::new(), "examples/no-shared-keys/main.bicep");
    for status in ["Queued", "Started", "Running", "Failed", "Canceled", "Error", "Timeout", ""] {
        let deployed = Azure::new(&world, Waits::EndAs(status)).deploy_file(example, json!({}));
        deployed.fails_with(&format!("'{status}. To see why")).fails_with("--registry simulated --run-id ca7");
        assert!(deployed.all("/containers/").is_empty());
    }
    let deployed = evaluate(example, json!({}));
    assert!(deployed.one("/containers/").is_after(deployed.one(TASK_RUN)));
}

#[test]
fn awkward_text_stays_text_and_the_identity_is_chosen_by_client_id() {
    let world = World::new();
    let azure = Azure::new(&world, Waits::Run(None));
    let parameters = json!({
        "name": "$(touch pwned) {{.Run.ID}}",
        "checks": [{"resourceId": HUB, "property": "routingState", "desired": AWKWARD, "interval": "10ms", "maxIterations": 2}],
    });
    world.serve(HUB, [hub("Provisioning"), hub(AWKWARD)]);
    let ready = azure.deploy_file("task.bicep", parameters.clone());
    assert_eq!((&ready.outputs()["runId"], world.requests(HUB).len()), (&json!("ca7"), 2));
    let run = ready.one(TASK_RUN);
    assert_eq!(run.spec()["checks"][0]["desired"], AWKWARD);
    assert!(!task_of(&run.body).contains("pwned") && !std::fs::exists(world.path("pwned")).unwrap());
    let asked = &world.requests(METADATA)[0].query;
    assert!(asked["client_id"] == CLIENT && !asked.contains_key("msi_res_id"));

    // The text as a shell would have expanded it must not match.
    world.serve(HUB, [hub(&AWKWARD.replace("$(touch pwned)", ""))]);
    let mut late = azure.deploy_file("task.bicep", parameters);
    late.fails_with("az acr task logs");
    late.logs.remove(0).exits(124).says("is not ready");
}

#[test]
fn an_image_that_is_not_plain_and_pinned_is_refused_before_anything_is_made() {
    let digest = IMAGE.split_once('@').unwrap().1;
    for reference in [
        "simulated.azurecr.io/statecheck:latest".to_owned(),
        format!("statecheck@{digest}"),
        format!("{IMAGE}0"),
        format!("{IMAGE} --help"),
        format!("--volume/x@{digest}"),
        format!("a.test/$(id)@{digest}"),
        format!("a.test/{{{{.Run.ID}}}}@{digest}"),
        format!("a.test/x\n@{digest}"),
    ] {
        let source = json!({"kind": "image", "reference": reference, "registryId": REGISTRY_ID});
        let deployed = evaluate("task.bicep", for_the_hub(json!({"source": source})));
        assert!(deployed.fails_with("must read registry/repository@sha256:DIGEST").resources.is_empty());
    }
}

#[test]
fn what_a_task_cannot_do_is_refused_with_a_next_step() {
    let public = json!({"kind": "image", "reference": IMAGE});
    for (parameters, words) in [
        (json!({"source": {"kind": "url", "url": "https://a.test/x", "sha256": "0".repeat(64)}}), "or use main.bicep"),
        (json!({"source": public}), "Give its resource id as registryId"),
        (json!({"source": public, "registryId": "simulated"}), "Give its resource id as registryId"),
        (json!({"desired": "x".repeat(72_000)}), "specBase64"),
    ] {
        assert!(evaluate("task.bicep", for_the_hub(parameters)).fails_with(words).all(TASK_RUN).is_empty());
    }
    let largest = evaluate("task.bicep", for_the_hub(json!({"desired": "x".repeat(71_500)})));
    assert!(request(&largest)["encodedTaskContent"].as_str().unwrap().len() < 128 * 1024);
}

#[test]
fn a_private_registry_lets_its_own_task_pull_and_a_failed_wait_is_not_run_again() {
    let world = World::new();
    let azure = Azure { seconds_until_the_pull_role: u64::MAX, ..Azure::new(&world, Waits::Run(None)) };
    world.serve(HUB, [hub("Provisioned")]);
    let ready = azure.deploy_file("task.bicep", for_the_hub(json!({})));
    assert_eq!(ready.outputs()["runId"], "ca7");
    assert_eq!(
        request(&ready)["credentials"],
        json!({"sourceRegistry": {"loginMode": "Default"}, "customRegistries": null})
    );

    world.serve(HUB, [hub("Failed"), hub("Provisioned")]);
    azure.deploy_file("task.bicep", for_the_hub(json!({}))).fails_with("Failed. To see why");
}

#[test]
fn a_pull_as_the_identity_has_ten_minutes_for_its_role() {
    let world = World::new();
    world.serve(HUB, [hub("Provisioned")]);
    let in_another_registry = json!({"registryId": format!("{REGISTRY_ID}2")});
    for (registry_mode, more) in
        [("AbacRepositoryPermissions", json!({})), ("LegacyRegistryPermissions", in_another_registry)]
    {
        let deploy = |seconds_until_the_pull_role| {
            let azure = Azure { registry_mode, seconds_until_the_pull_role, ..Azure::new(&world, Waits::Run(None)) };
            azure.deploy_file("task.bicep", for_the_hub(more.clone()))
        };
        assert_eq!(deploy(600).outputs()["runId"], "ca7");
        let mut too_late = deploy(900);
        too_late.fails_with("Failed. To see why");
        too_late.logs.remove(0).says("unauthorized");
    }
}

#[test]
fn the_log_command_quotes_a_group_that_a_shell_would_misread() {
    let registry = REGISTRY_ID.replace("/tools/", "/tools(eu)/");
    let deployed = evaluate("task.bicep", for_the_hub(json!({"registryId": registry})));
    assert!(deployed.one(TASK_RUN).id.starts_with(&registry));
    assert!(deployed.outputs()["logCommand"].as_str().unwrap().contains(r#" --resource-group "tools(eu)" "#));
}

/// The pinned Bicep has no types for the api-version in use. The older version that it does know differs only in the
/// registry's identity.
#[test]
fn the_run_has_the_shape_that_azure_publishes() {
    let (world, file) = (with_modules(), "bicep/parts/taskRun.bicep");
    let typed = world.read(file).replace("taskRuns@2025-03-01-preview", "taskRuns@2019-06-01-preview");
    let typed = typed.replace("isAttributeBased ? identityLogin : ", "");
    assert_eq!(compile(world.file(file, &typed)).err(), None);
    assert!(compile(world.file(file, typed.replace("encodedTaskContent", "encodedContent"))).is_err());
}
