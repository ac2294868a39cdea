//! scripts/try-on-azure.sh --roles, with a stand-in for az and the real binary against the simulator.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use regex_lite::Regex;
use serde_json::{Value, json};

use crate::laptop::*;
use crate::support::*;
use crate::trial::keys_with;

const CALLER: &str = "11111111-1111-1111-1111-111111111111";
const AGREED: [&str; 4] = ["new", "--location", "westeurope", "--yes"];

/// A wrapper that runs the real binary with short pauses. The wait that SLOW_WAIT names reports that it took 10
/// minutes.
const FAST_STATECHECK: &str = r#"case "$*" in *--trace\ *) ;; *) exec "$REAL_BINARY" "$@" ;; esac
previous=''
for word; do
  shift
  case $previous in --stable-for) word=0 ;; --timeout) word=90s ;; --interval) word=200ms ;; esac
  set -- "$@" "$word"
  previous=$word
done
case "$*" in *--interval*) ;; *) set -- "$@" --interval 200ms ;; esac
case "$*" in *roleAssignments/* | *--depth*) set -- "$@" --stable-for 0 ;; esac
case "$*" in *"/$SLOW_WAIT.jsonl"*) ;; *) exec "$REAL_BINARY" "$@" ;; esac
"$REAL_BINARY" "$@" | sed 's/"elapsedSeconds": [0-9]*/"elapsedSeconds": 600/'"#;

/// What the user's subscription contains before the trial, including a soft-deleted vault from another trial.
fn existing_resources() -> Value {
    json!({
        "groups": ["tools"],
        "resources": {"/subscriptions/0/resourceGroups/tools/providers/Microsoft.KeyVault/vaults/mine": ""},
        "roles": {"/roles/mine": {"principalId": CALLER, "roleDefinitionId": "owner"}},
        "deletedVaults": ["statecheck-other"],
    })
}

fn azure_with(quirks: &str) -> World {
    let mut world = laptop();
    let stand_in = in_project("tests/deployment/stand_ins/az_with_roles.py");
    world.script("az", &format!(r#"exec python3 -S '{}' "$@""#, stand_in.display()));
    world.script("statecheck", FAST_STATECHECK);
    world.script("sleep", "exec /bin/sleep 0.1");
    let claims = azure_core::base64::encode_url_safe(json!({"oid": CALLER}).to_string());
    world.set("STAND_IN_TOKEN", &format!("{TOKEN_PREFIX}az.{claims}.unsigned")).set("STAND_IN_QUIRKS", quirks);
    world.set("REAL_BINARY", BINARY).file("subscription.json", existing_resources().to_string());
    world
}

/// Runs the script, and meanwhile gives the simulator each set of answers that the stand-in writes.
fn try_roles(world: &World, arguments: &[&str], answer: &str) -> Run {
    let mut command = world.command(in_project("scripts/try-on-azure.sh"));
    let mut child = command.args(arguments).args(["--roles", "--out", "logs"]).spawn().unwrap();
    world.file("script.pid", child.id().to_string());
    // The script may have ended without reading its input.
    let _ = child.stdin.take().unwrap().write_all(answer.as_bytes());
    let script = std::thread::spawn(|| child.wait_with_output().unwrap());
    while !script.is_finished() {
        if let Ok(routes) = std::fs::read(world.path("routes.json")) {
            world.azure().routes = serde_json::from_slice::<Scenario>(&routes).unwrap().routes;
            std::fs::remove_file(world.path("routes.json")).unwrap();
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Run::from(script.join().unwrap())
}

fn files_in(folder: impl AsRef<std::path::Path>) -> Vec<PathBuf> {
    std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[track_caller]
fn assert_subscription_unchanged(world: &World) {
    for (key, before) in existing_resources().as_object().unwrap() {
        assert_eq!(&subscription(world)[key], before);
    }
}

#[test]
fn a_successful_trial_leaves_traces_and_measured_delays_and_nothing_else() {
    let world = azure_with("");
    let run = try_roles(&world, &AGREED[..3], "y\n").exits(0).says("All that was created is removed");
    assert_eq!(keys_with(&run, "holds").len(), 28, "{}", run.stdout);
    assert_subscription_unchanged(&world);

    let logs = files_in(world.path("logs")).remove(0);
    let lags = std::fs::read_to_string(logs.join("lags.txt")).unwrap();
    for row in [
        "60 s +A new identity",
        "120 s +The vault role, until the access check allows it",
        "120 s +The table role, until the service keeps accepting it",
        "120 s +A deleted secret",
        "30 s +A deleted container",
        "- +A purged vault",
    ] {
        assert!(Regex::new(&format!(r"(?m)^\d+ s +{row}")).unwrap().is_match(&lags), "{row} is not in:\n{lags}");
    }
    assert!(!lags.contains("not seen") && lags.contains("had 7 entries"), "{lags}");

    let traces = files_in(logs.join("traces"));
    assert_eq!(traces.len(), 36);
    for file in [traces, files_in(logs.join("waits")), files_in(&logs)].concat().iter().filter(|path| path.is_file()) {
        assert!(!std::fs::read_to_string(file).unwrap().contains(TOKEN_PREFIX), "{file:?}");
    }

    // The script's access check and the binary's own must be the same request.
    let log = world.azure().log.clone();
    let checks =
        log.iter().filter(|request| request.path.contains("/vaults/") && request.path.ends_with("checkAccess"));
    let bodies = checks.map(|request| request.body.replace("22222222-2222-2222-2222-222222222222", CALLER));
    let bodies: Vec<Value> = bodies.map(|body| serde_json::from_str(&body).unwrap()).collect();
    assert!(bodies.len() >= 3 && bodies.iter().all(|body| body == &bodies[0]), "{bodies:#?}");

    let calls = calls_of_az(&world);
    assert!(calls[1..].iter().all(|call| call.starts_with("ad ") || call.contains("--subscription")), "{calls:#?}");
}

#[test]
fn behaviour_that_differs_from_the_assumptions_is_detected() {
    let mut world = azure_with("application careless-queue older-table-role late-list");
    let run = try_roles(world.set("SLOW_WAIT", "blob-steady"), &AGREED, "").exits(1).says("so it is not timed");
    assert_eq!(keys_with(&run, "FAILS"), ["blob-margin", "blob-wait", "queue-refuses", "group-held"], "{run:?}");
    let not_tried = "queue-check queue-margin queue-wait table-refuses table-check table-margin table-wait \
                     group-purged vault-purged";
    assert_eq!(keys_with(&run, "not tried").join(" "), not_tried);
    assert_subscription_unchanged(&world);
}

#[test]
fn the_trial_creates_nothing_without_a_yes_or_if_it_could_not_finish() {
    for (quirks, arguments, words) in [
        ("", &AGREED[..3], "nothing was created"),
        ("", &["tools", "--yes"], "name a new one"),
        ("", &["new", "--yes"], "add --location"),
        ("", &["new", "--import", "releases.test/statecheck:1"], "needs no image"),
        ("", &["new", "--binary", "absent"], "is not a file"),
        ("", &["new", "--binary", "cat"], "has --trace"),
        ("other-cloud", &AGREED, "public cloud"),
        ("no-Microsoft.KeyVault", &AGREED, "az provider register --namespace Microsoft.KeyVault"),
    ] {
        let world = azure_with(quirks);
        try_roles(&world, arguments, "n\n").exits(2).says(words);
        assert_subscription_unchanged(&world);
        assert_eq!(world.request_count(), 0);
    }
    try_roles(&laptop_with_az(), &AGREED, "").exits(2).fails_in_one_line("not on PATH");
}

#[test]
fn the_trial_removes_and_purges_after_a_failure_and_after_ctrl_c() {
    for (setting, command, code) in [
        ("STAND_IN_REFUSES", "storage account create", 1),
        ("STAND_IN_SIGNAL", "keyvault create", 130),
        ("STAND_IN_SIGNAL", "rest --method delete", 130),
        ("STAND_IN_SIGNAL", "group delete", 130),
    ] {
        let mut world = azure_with("");
        let run = try_roles(world.set(setting, command), &AGREED, "").exits(code);
        run.says("All that was created is removed").says("not tried").says("MEASURED");
        assert_subscription_unchanged(&world);
        let logs = files_in(world.path("logs")).remove(0);
        let records = if logs.join("waits").exists() { files_in(logs.join("waits")) } else { Vec::new() };
        for record in records.iter().filter(|path| path.extension().is_some_and(|kind| kind == "pid")) {
            let pid = std::fs::read_to_string(record).unwrap();
            assert!(!std::fs::exists(format!("/proc/{}", pid.trim())).unwrap(), "{record:?} still runs");
        }
    }
}

#[test]
fn a_group_with_other_resources_is_kept_and_a_vault_that_cannot_be_purged_is_named() {
    let mut world = azure_with("busy-group");
    let run = try_roles(world.set("STAND_IN_REFUSES", "keyvault purge"), &AGREED, "").exits(1);
    assert_eq!(keys_with(&run, "not tried"), ["group-held", "group-purged", "vault-purged"], "{run:?}");
    run.says("The group new is kept").says("Run later:  az keyvault purge --name statecheck").hides("All that was");
    let left = subscription(&world);
    assert_eq!((&left["groups"], &left["roles"]), (&json!(["tools", "new"]), &existing_resources()["roles"]));
    assert_eq!(left["resources"].as_object().unwrap().len(), 2, "{left}");
}
