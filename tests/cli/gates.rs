//! Behaviour that all gates share, and `--scope`. A gate waits for everything that a deployment, group or file lists.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::*;

const LIST: &str = "/subscriptions/s/resourceGroups/g/resources";

fn main_deployment() -> String {
    id("Microsoft.Resources/deployments/main")
}

/// Returns a world in which each kind of gate finds these resources, and the flag and value that run each gate.
fn gates_over(ids: &[&str]) -> (World, [[String; 2]; 4]) {
    let world = World::new();
    world.serve(&main_deployment(), [deployed(ids)]).serve(LIST, [listing(ids)]);
    let changes: Vec<Value> = ids.iter().map(|id| json!({"changeType": "Create", "resourceId": id})).collect();
    let resources: Vec<Value> =
        ids.iter().map(|id| json!({"mode": "managed", "type": "azurerm_thing", "values": {"id": id}})).collect();
    let state = json!({"format_version": "1.0", "values": {"root_module": {"resources": resources}}});
    let gates = [
        ["--deployment".to_owned(), main_deployment()],
        ["--scope".to_owned(), GROUP.to_owned()],
        ["--what-if".to_owned(), world.file("what-if.json", json!({"changes": changes}).to_string())],
        ["--terraform-state".to_owned(), world.file("state.json", state.to_string())],
    ];
    (world, gates)
}

#[test]
fn every_gate_can_exclude_by_type_name_or_id() {
    let (world, gates) = gates_over(&[HUB]);
    world.serve(HUB, [hub("Failed")]);
    for [flag, target] in &gates {
        world.wait(&[flag, target, "--exclude", "hu"]).exits(1);
        for pattern in ["*/VIRTUALHUBS", "h*b", HUB] {
            let run = world.wait(&[flag, target, "--exclude", pattern, "--strict", "-o", "json"]).exits(0);
            assert_eq!(run.says("nothing was checked").json()["skippedBecause"], json!({HUB: "it is excluded"}));
        }
    }
}

#[test]
fn every_gate_reads_a_type_that_has_no_rule() {
    let widget = id("Example.Things/widgets/one");
    let (world, gates) = gates_over(&[&widget]);
    let versions = json!({"resourceTypes": [{"resourceType": "widgets", "apiVersions": ["2024-01-01"]}]});
    world.serve("/subscriptions/s/providers/Example.Things", [Reply::json(200, &versions)]);
    for [flag, target] in &gates {
        world.serve(&widget, [properties(json!({"provisioningState": "Failed"}))]).wait(&[flag, target]).exits(1);
        world.serve(&widget, [properties(json!({}))]).wait(&[flag, target]).exits(0).says("1 only seen to exist");
    }
}

#[test]
fn every_gate_skips_a_disabled_site_and_waits_for_a_stopped_site() {
    let site = id("Microsoft.Web/sites/shop");
    let (world, gates) = gates_over(&[HUB, &site]);
    world.serve(HUB, [hub("Provisioned")]);
    for [flag, target] in &gates {
        world.serve(&site, [properties(json!({"state": "Stopped", "enabled": false}))]);
        world.wait(&[flag, target]).exits(0).says("1 skipped").says("counts as stopped").hides("warning");
        world.wait(&[flag, target, "--strict"]).exits(0);
        world.wait(&[flag, target, "--on-stopped", "fail"]).exits(1);
        world.serve(&site, [properties(json!({"state": "Stopped", "enabled": true}))]);
        world.run(&[flag, target, "--once"]).exits(124).says("it is stopped");
    }
}

#[test]
fn every_gate_skips_only_resources_that_azure_has_no_read_for() {
    let policy = id("Microsoft.KeyVault/vaults/keys/accessPolicies/add");
    let (world, gates) = gates_over(&[HUB, &policy]);
    for [flag, target] in &gates {
        for (status, code) in [(405, 0), (403, 3), (409, 124)] {
            world.serve(HUB, [Reply::error(status, "No")]).run(&[flag, target, "--once"]).exits(code);
        }
        world.serve(HUB, [hub("Provisioned")]).wait(&[flag, target]).exits(0).says("it is a change to its vault");
        world.wait(&[flag, target, "--strict"]).exits(0).hides("warning");
        world.serve(HUB, [Reply::error(405, "No")]).wait(&[flag, target]).exits(0).says("warning: skipped virtual hub");
        world.wait(&[flag, target, "--strict"]).exits(3).says("--exclude");
    }
    assert!(world.requests(&policy).is_empty());
}

#[test]
fn a_deployments_id_is_a_gate_unless_options_ask_about_the_deployment_itself() {
    let ((world, _), main) = (gates_over(&[HUB]), main_deployment());
    world.serve(HUB, [hub("Failed")]);
    for (flags, code) in [
        (&[][..], 1),
        (&["--also", "outputResources exists"], 1),
        (&["--fail-on", "error exists"], 1),
        (&["--exclude", "hub"], 0),
        (&["--depth", "shallow"], 0),
        (&["--desired", "Succeeded"], 0),
        (&["--idle"], 0),
    ] {
        world.wait(&[&[main.as_str()], flags].concat()).exits(code);
        let spec = world.run(&[&[main.as_str(), "--dry-run"], flags].concat()).exits(0).stdout;
        world.pipe(spec.as_bytes(), &["--spec", "-", "--once"]).exits(code);
    }
    world.serve(GROUP, [hub("x")]).wait(&[GROUP]).exits(0).says(&format!("use --scope {GROUP}"));
}

#[test]
fn a_whole_group_includes_resources_that_were_recently_deployed_into_it() {
    let (world, elsewhere) = (World::new(), HUB.replace("/g/", "/other/"));
    let (old, listed) = (format!("{HUB}-old"), format!("{HUB}-listed"));
    let deployment = |minutes_ago: i64, ids: &[&str]| {
        let resources: Vec<Value> = ids.iter().map(|id| json!({"id": id})).collect();
        let ended = Timestamp::now() - SignedDuration::from_mins(minutes_ago);
        json!({"properties": {"timestamp": ended.to_string(), "outputResources": resources}})
    };
    let deployments = [deployment(25, &[HUB, &listed, &elsewhere, &main_deployment()]), deployment(35, &[&old])];
    world.serve(&id("Microsoft.Resources/deployments"), [list(&deployments)]).serve(LIST, [listing(&[&listed])]);
    world.serve(&format!("{HUB}*"), [hub("Provisioned")]);
    let names = |flags: &[&str]| {
        column(&world.wait(&[&["--scope", GROUP, "-o", "json"], flags].concat()).exits(0).json(), "name")
    };
    assert_eq!(names(&["--at-least", "2"]), json!(["g", "hub-listed", "hub"]));
    assert_eq!(names(&["--resource-type", "*"]), json!(["g", "hub-listed"]));
}

#[test]
fn an_explicit_check_replaces_the_discovered_check() {
    let (world, _) = gates_over(&[HUB]);
    world.serve(HUB, [hub("None")]);
    let checks = json!([{"deployment": main_deployment()}, {"resourceId": HUB.to_lowercase(), "exists": true}]);
    let spec = world.file("spec.json", json!({"checks": checks}).to_string());
    world.wait(&["--spec", &spec]).exits(0).says("1 checked (1 ready)");
}

#[test]
fn an_old_deployment_shows_its_age_and_since_waits_for_a_newer_one() {
    let (world, main) = (World::new(), main_deployment());
    let ended = |state: &str, hours_ago: i64| {
        let timestamp = (Timestamp::now() - SignedDuration::from_hours(hours_ago)).to_string();
        properties(json!({"provisioningState": state, "timestamp": timestamp, "outputResources": []}))
    };
    world.serve(&main, [ended("Succeeded", 57 * 24)]);
    world.wait(&["--deployment", &main]).exits(0).says("ended 57 days ago");
    for old in ["Succeeded", "Failed"] {
        world.serve(&main, [ended(old, 2)]);
        world.run(&["--deployment", &main, "--since", "30m", "--once"]).exits(124).says("a run that ends after");
        world.serve(&main, [ended(old, 2), ended("Succeeded", 0)]);
        world.wait(&["--deployment", &main, "--since", "30m"]).exits(0);
    }
    world.run(&["--deployment", &main, "--since", "lately"]).exits(2).says("--since");
}

#[test]
fn a_scope_is_narrowed_by_tag_and_type_and_judged_by_each_resources_own_answer() {
    let (world, other, vault) = (World::new(), format!("{HUB}-test"), id("Microsoft.KeyVault/vaults/keys"));
    let listed = |id: &str, stage: &str| json!({"id": id, "tags": {"Env": stage}, "provisioningState": "Failed"});
    world.serve(LIST, [list(&[listed(HUB, "prod"), listed(&other, "test"), listed(&vault, "prod")])]);
    world.serve(&id("*"), [hub("Provisioned")]);
    for (flags, names) in [
        (&[][..], json!(["g", "hub", "hub-test", "keys"])),
        (&["--tag", "env"], json!(["g", "hub", "hub-test", "keys"])),
        (&["--tag", "env=prod"], json!(["g", "hub", "keys"])),
        (&["--tag", "env=prod", "--resource-type", "microsoft.network/*"], json!(["g", "hub"])),
    ] {
        let result = world.wait(&[&["--scope", GROUP, "-o", "json"], flags].concat()).exits(0).json();
        assert_eq!(column(&result, "name"), names, "{flags:?}");
    }
}

#[test]
fn a_scope_is_pending_until_it_has_enough_resources() {
    let (world, second) = (World::new(), format!("{HUB}-2"));
    world.serve(&id("*"), [hub("Provisioned")]).serve(LIST, [listing(&[])]);
    world.run(&["--scope", GROUP, "--once"]).exits(124).says("it holds 0 resources, waiting for at least 1");
    world.serve(LIST, [listing(&[HUB, HUB]), listing(&[HUB, &second])]);
    world.wait(&["--scope", GROUP, "--at-least", "2"]).exits(0).says("2 checked");
}

#[test]
fn a_deleted_resource_that_a_scope_still_lists_is_skipped() {
    let (world, gone) = (World::new(), format!("{HUB}-gone"));
    world.serve(LIST, [listing(&[HUB, &gone])]).serve(HUB, [hub("Provisioned")]);
    assert_eq!(world.wait(&["--scope", GROUP, "-o", "json"]).exits(0).json()["skipped"], json!([gone]));
}

#[test]
fn a_mistyped_path_and_one_condition_for_different_types_get_warnings() {
    let (world, vault) = (World::new(), id("Microsoft.KeyVault/vaults/keys"));
    world.serve(&id("*"), [hub("Provisioned")]);
    world.wait(&[HUB, "--capture", "state=routngState"]).exits(0).says("gives null; did you mean `routingState`?");
    world.wait(&[HUB, "--fail-on", "routngState == Failed"]).exits(0).says("never holds; did you mean `routingState`?");
    world.wait(&[HUB, "--fail-on", "error exists"]).exits(0).hides("warning");
    world.wait(&[HUB, &vault, "--until", "routingState exists"]).exits(0).says("targets of different kinds");
    world.wait(&[HUB, &vault, "--until", "provisioningState == Succeeded"]).exits(0).hides("warning");
}

#[test]
fn a_listed_resource_with_no_rule_is_judged_by_its_only_state() {
    let widget = id("Example.Things/widgets/one");
    let (world, [[flag, target], ..]) = gates_over(&[&widget]);
    for (states, code, warns) in [
        (json!({"status": "Failed"}), 1, false),
        (json!({"setupState": "InstallError"}), 1, false),
        (json!({"status": {"code": "Creating"}}), 124, false),
        (json!({"phase": "Update In Progress"}), 124, false),
        (json!({"status": "Running"}), 0, false),
        (json!({"status": "NoError"}), 0, true),
        (json!({"status": "ProvisioningSucceeded"}), 0, true),
        (json!({"status": "Offline"}), 0, true),
        (json!({"status": "Running", "backupStatus": "Failed"}), 0, true),
        (json!({"lastRun": {"status": "Failed"}}), 0, true),
        (json!({"provisioningState": "Succeeded", "status": "Failed"}), 0, true),
    ] {
        let run = world.serve(&widget, [properties(states.clone())]).run(&[&flag, &target, "--once"]).exits(code);
        assert_eq!(run.stderr.contains("warning:"), warns, "{states}");
    }
    world.serve(&widget, [properties(json!({"status": "Failed"}))]).run(&[&widget, "--once"]).exits(3);
}

#[test]
fn the_exclude_in_a_hint_leaves_out_that_one_resource() {
    // The tunnel has the same name as the hub, and its id is listed with a trailing slash that the request does not
    // have.
    let tunnel = id("Microsoft.Network/connections/hub");
    let (world, gates) = gates_over(&[HUB, &format!("{tunnel}/")]);
    world.serve(HUB, [hub("Provisioned")]);
    world.serve(&tunnel, [properties(json!({"provisioningState": "Succeeded", "connectionStatus": "Unknown"}))]);
    for [flag, target] in &gates {
        let run = world.run(&[flag, target, "--once"]).exits(124).says("awaiting someone else").hides("--on-stopped");
        let (_, after) = run.stderr.split_once("add --exclude ").unwrap();
        let pattern = after.lines().next().unwrap();
        world.wait(&[flag, target, "--exclude", pattern]).exits(0).says("1 checked (1 ready), 1 skipped");
    }
    world.run(&[&tunnel, "--once"]).exits(124).hides("--exclude").hides("--on-stopped");
}

#[test]
fn an_exclude_that_matches_nothing_is_mentioned_once_all_is_listed() {
    let (world, gates) = gates_over(&[HUB, &format!("{HUB}-2")]);
    world.serve(HUB, [hub("Provisioned")]);
    for [flag, target] in &gates {
        let run = world.wait(&[flag, target, "--exclude", "hub-2", "--exclude", "hubb", "--strict"]).exits(0);
        run.says("--exclude hubb matched nothing").hides("hub-2 matched").hides("warning");
    }
    world.serve(&main_deployment(), [properties(json!({"provisioningState": "Running"}))]);
    world.run(&[&main_deployment(), "--exclude", "hubb", "--once"]).exits(124).hides("matched nothing");
}

/// A group with a ready hub, and a deployment that entered `state` `age` seconds ago.
fn group_with_a_deployment(state: &str, age: i64) -> World {
    let (world, _) = gates_over(&[HUB]);
    let time = Timestamp::now() - SignedDuration::from_secs(age);
    let error = json!({"code": "QuotaExceeded", "message": "No cores are left."});
    let own = json!({"provisioningState": state, "timestamp": time.to_string(), "error": error});
    world.serve(&id("Microsoft.Resources/deployments"), [list(&[json!({"id": main_deployment(), "properties": own})])]);
    world.serve(&main_deployment(), [properties(own)]).serve(HUB, [hub("Provisioned")]);
    world
}

#[test]
fn a_group_waits_for_a_running_deployment_unless_it_is_checked_from_inside_one() {
    let mut world = group_with_a_deployment("Running", 5);
    world.run(&["--scope", GROUP, "--once"]).exits(124).says("waiting for its deployment main to end");
    world.wait(&["--scope", GROUP, "--exclude", "main"]).exits(0).says("skipped deployment").hides("matched nothing");
    world.in_a_deployment_script().wait(&["--scope", GROUP]).exits(0);
}

#[test]
fn a_recently_failed_deployment_fails_its_group_and_an_older_failure_is_only_mentioned() {
    let world = group_with_a_deployment("Failed", 5);
    let exclude_hint = format!("add --exclude {}", main_deployment());
    world.wait(&["--scope", GROUP]).exits(1).says("QuotaExceeded").says(&exclude_hint);
    world.wait(&["--scope", GROUP, "--exclude", &main_deployment()]).exits(0);
    let run = group_with_a_deployment("Failed", 600).wait(&["--scope", GROUP, "--strict"]).exits(0);
    run.says("deployment \"main\" of").says("failed 10").hides("warning");
    group_with_a_deployment("Failed", 1900).wait(&["--scope", GROUP]).exits(0).hides("failed");
}

#[test]
fn a_probe_that_does_not_apply_is_mentioned_and_is_a_warning_only_when_deep() {
    let (world, model) = (World::new(), id("Microsoft.CognitiveServices/accounts/ai/deployments/m"));
    let answer = json!({
        "properties": {"provisioningState": "Succeeded", "model": {"format": "Meta"}},
        "systemData": {"lastModifiedAt": Timestamp::now().to_string()},
    });
    world.serve(&model, [Reply::json(200, &answer)]);
    world.wait(&[&model]).exits(0).says("not seen: the endpoint").hides("warning");
    world.wait(&[&model, "--depth", "deep"]).exits(0).says("warning: not seen: the endpoint");
}
