//! `--trace` and `statecheck replay`, and the traces in tests/traces.

use serde_json::{Value, json};

use crate::support::*;

fn check_results(run: &Run) -> [Value; 3] {
    ["name", "status", "reason"].map(|key| column(&run.json(), key))
}

/// Each file is named `DESCRIPTION.STATUS.jsonl`, where STATUS is the `status` that its replay must end with.
#[test]
fn each_saved_trace_replays_to_the_status_in_its_file_name() {
    let mut files: Vec<_> =
        std::fs::read_dir(in_project("tests/traces")).unwrap().map(|entry| entry.unwrap().path()).collect();
    files.push(in_project("tests/fixtures/trace-version-1.ready.jsonl"));
    assert!(files.len() > 3);
    for file in files {
        let path = file.to_str().unwrap();
        let expected = path.strip_suffix(".jsonl").and_then(|name| name.rsplit_once('.')).expect(path).1;
        let run = World::new().run(&["replay", path, "-o", "json"]);
        assert_eq!(run.json()["status"], expected, "{path}: {}", run.stderr);
    }
}

#[test]
fn a_replay_sends_nothing_and_ends_as_its_run_did() {
    let deployment = id("Microsoft.Resources/deployments/main");
    for (replies, code) in [
        (vec![Reply::error(503, "Busy"), hub("Provisioning"), hub("Provisioned")], 0),
        (vec![hub("Provisioning"), hub("Failed")], 1),
        (vec![hub("Provisioning")], 124),
    ] {
        let world = World::new();
        world.serve(&deployment, [deployed(&[HUB])]).serve(HUB, replies);
        let flags = ["--deployment", &deployment, "--max-iterations", "3", "--trace", "run.jsonl", "-o", "json"];
        let (first, sent) = (world.wait(&flags).exits(code), world.request_count());
        let again = world.run(&["replay", "run.jsonl", "-o", "json"]).exits(code);
        assert_eq!((check_results(&again), world.request_count()), (check_results(&first), sent));
        if code == 124 {
            for run in [first, again] {
                run.says(&format!("attach the trace to a bug report, or leave it out with --exclude {HUB}"));
            }
        }
    }
}

#[test]
fn each_kind_of_target_replays() {
    let world = World::new();
    world.serve(HUB, [hub("Provisioned")]).serve(&format!("{GROUP}/resources"), [listing(&[HUB])]);
    world.serve(GROUP, [properties(json!({"provisioningState": "Succeeded"}))]);
    world.serve(&format!("{GROUP}/providers/Microsoft.Resources/deployments"), [list(&[])]);
    // A subscription is found by name only if its id is a GUID.
    let shop = "11111111-1111-1111-1111-111111111111";
    let [group_in_shop, hub_in_shop] = [GROUP, HUB].map(|id| id.replace("/s/", &format!("/{shop}/")));
    world.serve("/subscriptions", [list(&[json!({"subscriptionId": shop, "displayName": "Shop"})])]);
    world.serve(&format!("{group_in_shop}/resources"), [listing(&[&hub_in_shop])]);
    world.serve(&hub_in_shop, [hub("Provisioned")]);
    let resources = json!([
        {"mode": "managed", "type": "azurerm_virtual_hub", "address": "azurerm_virtual_hub.main", "values": {"id": HUB}},
        {"mode": "managed", "type": "azurerm_storage_blob", "values": {"id": "https://a.blob.core.windows.net/c/b"}},
    ]);
    world.file(
        "state.json",
        json!({"format_version": "1.0", "values": {"root_module": {"resources": resources}}}).to_string(),
    );
    world.file("saved.json", json!({"id": HUB, "properties": {"provisioningState": "Failed"}}).to_string());
    let resolver = world.serve_dns(&[&["db.example.test. 10.0.0.4"]]);
    for (target, code) in [
        (&["--scope", GROUP][..], 0),
        (&["-g", "g", "-n", "hub", "--subscription", "Shop"], 0),
        (&["--terraform-state", "state.json"], 0),
        (&["--from-file", "saved.json"], 1),
        (&["--dns", "db.example.test", "--resolver", &resolver], 0),
        (&["--tcp", "127.0.0.1:1", "--once"], 124),
        (&[HUB, "--desired", "Succeeded", "--stable-for", "50ms"], 0),
    ] {
        let first = world.run(&[target, &["--trace", "run.jsonl", "-o", "json"]].concat()).exits(code);
        let again = world.run(&["replay", "run.jsonl", "-o", "json"]).exits(code);
        assert_eq!(
            (check_results(&again), &again.json()["skipped"]),
            (check_results(&first), &first.json()["skipped"]),
            "{target:?}"
        );
    }
}

#[test]
fn a_replay_applies_a_patch_and_fails_on_a_read_that_the_trace_lacks() {
    let world = World::new();
    world.serve(HUB, [hub("Provisioning")]);
    world.wait(&[HUB, "--max-iterations", "2", "--trace", "run.jsonl"]).exits(124).hides("--trace").hides("--exclude");
    let patch = |more: Value| {
        let without = ["routingState == Provisioned", "routingState == Provisioning"];
        let mut rule = json!({"type": "Microsoft.Network/virtualHubs", "extends": true, "without": without});
        rule.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        world.file("patch.json", rule.to_string())
    };
    let fixed = world.run(&["replay", "run.jsonl", "--rules", &patch(json!({})), "-v"]).exits(0);
    fixed.says(r#""routingState":"Provisioning""#).says("the traced run ended with exit code 124");
    let with_a_link = patch(json!({"links": [{"called": "map", "get": "{id}/routeMaps/main"}]}));
    world
        .run(&["replay", "run.jsonl", "--rules", &with_a_link])
        .exits(3)
        .says("no answer to GET")
        .says("routeMaps/main");
}

#[test]
fn a_trace_that_cannot_be_written_changes_no_result() {
    let world = World::new();
    world.serve(HUB, [hub("Provisioned")]);
    for path in ["no/such/folder/run.jsonl", "/dev/stdout", "."] {
        world.run(&[HUB, "--trace", path]).exits(0).says("warning: the trace");
    }
    world.run(&[HUB, "--trace", "-"]).exits(2).says("needs the name of a file");
    world.run(&[HUB, "--trace", "run.jsonl", "--dry-run"]).exits(2).says("does not wait");
}

#[test]
fn a_replay_accepts_crlf_and_utf16_and_reports_an_invalid_trace() {
    let (world, trace) = (World::new(), std::fs::read_to_string(in_project("tests/traces/hub.ready.jsonl")).unwrap());
    let utf16: Vec<u8> = format!("\u{feff}{trace}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [trace.replace('\n', "\r\n\r\n").into_bytes(), utf16] {
        world.run(&["replay", &world.file("run.jsonl", saved)]).exits(0);
    }
    let cut_short = &trace[..trace.find("Provisioned").unwrap()];
    for (text, code, words) in [
        (cut_short.to_owned(), 3, "before its run had ended"),
        (trace.replace(r#""statecheckTrace":1"#, r#""statecheckTrace":2"#), 2, "a newer statecheck"),
        (trace.replace(r#""answer":0"#, r#""answer":70"#), 2, "is damaged"),
        (r#"{"checks": []}"#.to_owned(), 2, "it is not a trace"),
        (String::new(), 2, "it is empty"),
    ] {
        world.run(&["replay", &world.file("run.jsonl", text)]).exits(code).says(words);
    }
}
