//! scripts/try-on-azure.sh against the stand-in for az, and the template that it deploys.

use std::io::Write;
use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::azure::*;
use crate::laptop::*;
use crate::support::*;

const TEMPLATE: &str = "examples/trial/main.bicep";

/// statecheck's real output for the trial's two waits, so that the script's patterns are tested against it.
static WORDS: LazyLock<[String; 2]> = LazyLock::new(|| {
    [(false, 0), (true, 124)].map(|(times_out, code)| {
        let parameters = json!({"trial": "trial", "runner": "task", "dependentName": "later", "timesOut": times_out});
        let (deployed, mut world) = (evaluate(TEMPLATE, parameters), World::new());
        let target = deployed.one("/trial-target");
        world.serve(&target.id, [Reply::json(200, &target.body)]);
        world.set("STATECHECK_SPEC", &deployed.one(TASK_RUN).spec().to_string()).run(&["--once"]).exits(code).stderr
    })
});

/// What the user's subscription contains before the trial, including a similarly named resource from another trial.
fn existing_resources() -> Value {
    let identities = "/subscriptions/0/resourceGroups/tools/providers/Microsoft.ManagedIdentity/userAssignedIdentities";
    json!({
        "groups": ["tools"],
        "resources": {format!("{identities}/mine"): "", format!("{identities}/other-target"): "other"},
        "roles": {"/roles/mine": "principal-of-mine"},
        "deployments": {"statecheck-mine": {"state": "Running", "nested": []}},
    })
}

fn azure_with(quirks: &str) -> World {
    let mut world = laptop_with_az();
    world.set("STAND_IN_QUIRKS", quirks).file("subscription.json", existing_resources().to_string());
    world.file("ready.txt", &WORDS[0]);
    world.file("gave-up.txt", &WORDS[1]);
    world
}

fn try_on_azure(world: &World, arguments: &[&str], answer: &str) -> Run {
    let mut command = world.command(in_project("scripts/try-on-azure.sh"));
    let mut child = command.args(arguments).args(["--out", "logs"]).spawn().unwrap();
    // The script may have ended without reading its input.
    let _ = child.stdin.take().unwrap().write_all(answer.as_bytes());
    Run::from(child.wait_with_output().unwrap())
}

pub fn keys_with(run: &Run, verdict: &str) -> Vec<String> {
    let rows = run.stdout.lines().filter_map(|line| line.strip_prefix(verdict));
    rows.map(|row| row.split_whitespace().next().unwrap().to_owned()).collect()
}

#[track_caller]
fn assert_subscription_unchanged(world: &World) {
    for (key, before) in existing_resources().as_object().unwrap() {
        assert_eq!(&subscription(world)[key], before);
    }
}

#[track_caller]
fn assert_only_reads(world: &World) {
    let reads = ["account show", "group exists", "provider show"];
    let calls = calls_of_az(world);
    assert!(calls.iter().all(|call| reads.iter().any(|read| call.starts_with(read))), "{calls:#?}");
}

#[test]
fn an_unregistered_provider_stops_the_trial_before_anything_is_created() {
    let providers = ["Microsoft.ContainerInstance", "Microsoft.Storage"];
    for [missing, registered] in [providers, [providers[1], providers[0]]] {
        let world = azure_with(&format!("no-{missing}"));
        let fix = format!("az provider register --namespace {missing} --wait --subscription {SUBSCRIPTION}");
        try_on_azure(&world, &["tools", "--yes"], "").exits(2).says(&fix).hides(registered);
        assert_only_reads(&world);
    }
}

#[test]
fn where_docker_hub_limits_pulls_another_builder_can_be_given() {
    let world = azure_with("docker-hub-limit");
    try_on_azure(&world, &["tools", "--yes"], "").exits(1).says("add --builder");
    try_on_azure(&world, &["tools", "--yes", "--builder", "mirror.test/rust:1.95"], "").exits(0);
    assert_subscription_unchanged(&world);
}

#[test]
fn the_trial_states_its_cost_and_creates_nothing_without_a_yes() {
    let world = azure_with("");
    for answer in ["", "\n", "n\n", "yesterday\n"] {
        let run = try_on_azure(&world, &["tools"], answer).exits(2).fails_in_one_line("nothing was created");
        run.says("subscription Sandbox").says("container registry").says("US dollar").says("Go on?");
    }
    try_on_azure(&world, &["absent", "--yes"], "").exits(2).fails_in_one_line("add --location");
    try_on_azure(&world, &[GROUP, "--yes"], "").exits(2).fails_in_one_line("not its id");
    try_on_azure(&world, &["tools", "--yes", "--binary", BINARY], "").exits(2).fails_in_one_line("is not static");
    try_on_azure(&world, &["tools", "--yes", "--builder", "rust"], "").exits(2).fails_in_one_line("REPOSITORY:TAG");
    assert_only_reads(&world);
    try_on_azure(&laptop(), &["tools"], "").exits(2).fails_in_one_line("Install the Azure CLI");
    try_on_azure(azure_with("").set("STAND_IN_REFUSES", "account"), &["tools"], "").exits(2).says("az login");
}

#[test]
fn the_trial_reports_that_all_assumptions_hold_and_leaves_the_group_as_it_was() {
    let world = azure_with("");
    let run = try_on_azure(&world, &["tools"], "y\n").exits(0).says("All that was created is removed");
    assert_eq!(keys_with(&run, "holds").len(), 12, "{}", run.stdout);
    assert_subscription_unchanged(&world);

    let calls = calls_of_az(&world);
    let deployments: Vec<_> = calls.iter().filter(|call| call.starts_with("deployment group create")).collect();
    let kinds = deployments.iter().map(|call| (call.contains("runner=task"), call.contains("timesOut=true")));
    assert_eq!(Vec::from_iter(kinds), [(false, false), (false, true), (true, false), (true, true), (true, false)]);
    let declared = &crate::bicep::TEMPLATES[TEMPLATE]["parameters"];
    for (name, _) in deployments.iter().flat_map(|call| call.split(' ')).filter_map(|word| word.split_once('=')) {
        assert!(declared.get(name).is_some(), "{name}");
    }
    let is_local = |call: &String| call.starts_with("bicep ");
    assert!(calls[1..].iter().all(|call| is_local(call) || call.contains(SUBSCRIPTION)), "{calls:#?}");
}

#[test]
fn where_the_registry_cannot_build_this_machine_can() {
    let mut world = azure_with("");
    world.set("STAND_IN_REFUSES", "acr build");
    let arguments = ["tools", "--yes", "--build-here"];
    try_on_azure(&world, &arguments, "").exits(2).fails_in_one_line("needs a running docker");
    world.script("docker", &format!(r#"echo "$1" >>docker.log; echo "digest: sha256:{}""#, "b".repeat(64)));
    try_on_azure(&world, &arguments, "").exits(0);
    assert!(world.read("docker.log").ends_with("build\npush\nlogout\n"));
    assert!(calls_of_az(&world).iter().any(|call| call.starts_with("acr login")));
}

#[test]
fn a_task_that_ignores_a_timeout_is_detected() {
    let world = azure_with("open-gate");
    let run = try_on_azure(&world, &["tools", "--yes"], "").exits(1);
    assert_eq!(keys_with(&run, "FAILS"), ["task-stops"]);
    assert_subscription_unchanged(&world);
}

#[test]
fn a_runner_that_cannot_start_proves_nothing_about_time_outs() {
    let world = azure_with("no-shared-keys");
    let run = try_on_azure(&world, &["tools", "--yes"], "").exits(1).says("KeyBasedAuthentication").hides("##vso");
    assert_eq!(keys_with(&run, "FAILS"), ["script-ready"]);
    assert_eq!(keys_with(&run, "not tried"), ["script-text", "script-stops", "script-reason"]);
    assert_subscription_unchanged(&world);
}

#[test]
fn the_trial_cleans_up_after_a_failed_build_and_after_a_signal() {
    let mut world = azure_with("");
    let run = try_on_azure(world.set("STAND_IN_REFUSES", "acr build"), &["tools", "--yes"], "").exits(1);
    assert_eq!((keys_with(&run, "FAILS"), keys_with(&run, "not tried").len()), (vec!["publish".to_owned()], 11));
    run.says("add --build-here or --import");
    assert_subscription_unchanged(&world);

    let world = azure_with("interrupted");
    let arguments = ["tools", "--yes", "--import", "releases.test/statecheck:1"];
    try_on_azure(&world, &arguments, "").exits(143).says("All that was created is removed").says("not tried");
    assert_subscription_unchanged(&world);
}

#[test]
fn a_group_that_the_trial_created_is_removed_unless_it_has_other_resources() {
    for (quirks, groups) in [("interrupted", json!([])), ("busy-group", json!(["new"]))] {
        let world = azure_with(quirks);
        world.file("subscription.json", "{}");
        let run = try_on_azure(&world, &["new", "--location", "westeurope", "--yes"], "");
        assert_eq!(subscription(&world)["groups"], groups, "{run:?}");
        assert_eq!(run.stdout.contains("The group new is kept"), quirks == "busy-group");
    }
}

#[test]
fn what_cannot_be_removed_is_named() {
    let mut world = azure_with("interrupted");
    let run = try_on_azure(world.set("STAND_IN_REFUSES", "resource delete"), &["tools", "--yes"], "").exits(1);
    run.says("Run later:  az resource delete --ids /subscriptions/").says("may be left").hides("All that was created");
}

#[test]
fn the_template_tags_all_its_resources_and_deploys_the_dependent_after_the_wait() {
    for (runner, kind) in [("script", SCRIPT), ("task", TASK_RUN)] {
        let deployed = evaluate(TEMPLATE, json!({"trial": "trial", "runner": runner, "dependentName": "later"}));
        assert!(deployed.one("/later").is_after(deployed.one(kind)));
        // The other resources are deleted with the registry, or are found by their identity.
        let takes_tags =
            |resource: &&Resource| !resource.id.contains("/roleAssignments/") && !resource.id.contains(TASK_RUN);
        assert!(
            deployed.resources.iter().filter(takes_tags).all(|made| made.body["tags"]["statecheckTrial"] == "trial")
        );
    }
}
