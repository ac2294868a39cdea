//! User-written rules, given with `--rules`.

use serde_json::{Value, json};

use crate::support::*;

fn widget(more: Value) -> Reply {
    let mut all = json!({"provisioningState": "Succeeded", "phase": "Up"});
    all.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    properties(all)
}

#[test]
fn a_saved_file_of_rules_keeps_its_meaning() {
    let (world, target) = (World::new(), id("Contoso.Things/widgets/w"));
    let file = in_project("tests/fixtures/rules-version-1.jsonc");
    world
        .serve(&format!("{target}/parts/a"), [properties(json!({"provisioningState": "Creating"}))])
        .serve(
            &format!("{target}/events"),
            [Reply::json(200, &json!({"value": [{"fine": false, "text": "Slow disk."}]}))],
        )
        .serve(&format!("{target}/test"), [properties(json!({"page": "health/now"}))])
        .serve("/health/now", [text(200, "ok")]);
    for (answer, flags, code, words) in [
        (json!({}), &[][..], 0, "thing \"w\""),
        (json!({"phase": "Starting"}), &[], 124, "it is still Starting"),
        (json!({"phase": "Starting"}), &[], 124, "Slow disk."),
        (json!({"phase": "Broken", "why": "Dropped."}), &[], 1, "`fix g w`"),
        (
            json!({"phase": "Broken", "faults": [{"id": HUB, "error": {"code": "Bent"}}]}),
            &[],
            1,
            "\"hub\" failed: Bent",
        ),
        (json!({"phase": "Limping"}), &[], 124, "may recover"),
        (json!({"phase": "Asleep"}), &[], 124, "counts as stopped"),
        (json!({"phase": "Off"}), &[], 1, "counts as stopped"),
        (json!({"warmingUp": true}), &[], 124, "warmingUp is true"),
        (json!({"operation": "x"}), &["--idle"], 124, "it is busy"),
        (json!({}), &["--idle", "--strict"], 0, "no write"),
        (json!({"size": 2, "kind": "huge", "spare": 1}), &[], 124, "spare exists"),
        (json!({"parts": [{"label": "a", "needed": true}, {"label": "b"}]}), &[], 124, "its part a"),
        (json!({"home": world.url, "moody": true}), &["--depth", "deep"], 0, "no request shows it"),
    ] {
        let base = ["--resource-id", &target, "--once", "--rules", file.to_str().unwrap()];
        world.serve(&target, [widget(answer)]).run(&[&base, flags].concat()).exits(code).says(words);
    }
    assert_eq!(world.requests(&target)[0].query["$expand"], "all");
    assert_eq!(world.requests("/health/now")[0].headers["accept"], "text/plain");
}

#[test]
fn a_gate_skips_a_version_1_rules_stopped_state_unless_the_rule_sets_a_default() {
    let (world, target) = (World::new(), id("Contoso.Things/widgets/w"));
    let file = in_project("tests/fixtures/rules-version-1.jsonc");
    world.serve(&format!("{GROUP}/resources"), [listing(&[&target])]);
    for (phase, code) in [("Asleep", 0), ("Off", 1)] {
        world.serve(&target, [widget(json!({"phase": phase}))]);
        world.wait(&["--scope", GROUP, "--rules", file.to_str().unwrap()]).exits(code).says("counts as stopped");
    }
}

#[test]
fn a_rule_that_never_mentions_provisioning_state_still_fails_on_a_failed_write() {
    let (world, target) = (World::new(), id("Contoso.Things/widgets/w"));
    world.serve(&target, [widget(json!({"provisioningState": "Failed"}))]);
    for (ready, code) in
        [("phase == Up", 1), ("provisioningState exists", 0), ("$.properties.provisioningState exists", 0)]
    {
        let rules = json!({"type": "Contoso.Things/widgets", "apiVersion": "1", "ready": [ready]});
        world.wait(&[&target, "--rules", &world.file("rules.json", rules.to_string())]).exits(code);
    }
}

#[test]
fn links_to_one_path_are_each_judged() {
    let (world, target) = (World::new(), id("Contoso.Things/widgets/w"));
    let link = |query: &str, ready: &str| json!({"called": "part", "get": format!("{{id}}/health{query}"), "apiVersion": "1", "rule": {"ready": [ready]}});
    world.serve(&target, [widget(json!({}))]).serve(&format!("{target}/health"), [widget(json!({}))]);
    for query in ["", "?of=cache"] {
        let links = [link("", "phase == Up"), link(query, "phase == Down")];
        let rules =
            json!({"type": "Contoso.Things/widgets", "apiVersion": "1", "base": "provisioning", "links": links});
        world.run(&[&target, "--once", "--rules", &world.file("rules.json", rules.to_string())]).exits(124);
    }
}

#[test]
fn the_later_rule_replaces_the_earlier_and_a_dry_run_keeps_it() {
    let world = World::new();
    let rule =
        |state: &str| json!([{"type": "microsoft.network/virtualhubs", "ready": [format!("routingState == {state}")]}]);
    let spec = json!({"resourceId": HUB, "once": true, "rules": rule("InSpec")}).to_string();
    let file = world.file("rules.json", rule("InFile").to_string());
    world.serve(HUB, [hub("InFile")]).pipe(spec.as_bytes(), &["--spec", "-"]).exits(124).says("waiting for InSpec");
    let saved = world.pipe(spec.as_bytes(), &["--spec", "-", "--rules", &file, "--dry-run"]).exits(0).stdout;
    world.pipe(saved.as_bytes(), &["--spec", "-"]).exits(0);
    // A rule without an api-version uses the built-in rule's, so the resource provider is not asked for its versions.
    assert_eq!(
        world.azure().log.iter().filter(|request| request.is_for_resource_manager() && request.path != HUB).count(),
        0
    );
}

#[test]
fn an_invalid_rule_is_refused_by_name() {
    let world = World::new();
    let link = |link: Value| json!({"type": "A.B/c", "base": "provisioning", "links": [link]});
    for (rule, words) in [
        (json!({"type": "A.B/c", "raedy": []}), "did you mean `ready`"),
        (json!({"ready": ["a == b"]}), "rule 1: it has no `type`"),
        (json!({"type": "A.B/c@2024-01-01", "ready": ["a == b"]}), "not a resource type"),
        (json!({"type": "A.B/c", "failed": ["a == b"]}), "does not say what ready means"),
        (json!({"type": "A.B/c", "variants": [{"when": "a == b", "ready": ["c == d"]}]}), "for every answer"),
        (json!({"type": "A.B/c", "ready": ["a = b"]}), "column 3"),
        (json!({"type": "A.B/c", "base": "none"}), "not one of provisioning"),
        (
            json!({"type": "A.B/c", "ready": [{"when": "a == b", "byDefault": "fail"}]}),
            "belongs to a line under `stopped`",
        ),
        (link(json!({"called": "x"})), "exactly one of"),
        (link(json!({"called": "x", "get": "{id/y"})), "lone brace"),
        (link(json!({"called": "x", "probe": "https://a.example/", "token": "graph"})), "not one of appConfiguration"),
    ] {
        let file = world.file("rules.json", json!([rule]).to_string());
        world.run(&["--resource-id", HUB, "--rules", &file]).exits(2).says("rules.json").says(words);
    }
    assert_eq!(world.request_count(), 0);
}

#[test]
fn a_key_without_effect_gets_a_warning_and_the_rule_still_applies() {
    let (world, target) = (World::new(), id("A.B/c/d"));
    world.serve(&target, [widget(json!({}))]);
    let rule = json!({
        "type": "A.B/c", "apiVersion": "1", "ready": ["phase == Up"], "variants": [{"final": true}],
        "waitsWithout": {"phase": "It is its only state."},
    });
    let file = world.file("rules.json", rule.to_string());
    for arguments in [&[&target, "--rules", &file][..], &["rules", "A.B/c", "--rules", &file]] {
        world
            .run(arguments)
            .exits(0)
            .says("warning: the rule for \"A.B/c\": `final` in variants[0] has no effect")
            .says("warning: the rule for \"A.B/c\": `waitsWithout` has no effect");
    }
    let many = json!({"type": "A.B/c", "proof": "exists", "failed": vec![json!({"when": "a == b", "else": "x"}); 60]});
    let run = world.run(&["rules", "A.B/c", "--rules", &world.file("many.json", many.to_string())]);
    run.exits(0).says("failed[49]").hides("failed[50]").says("10 not listed");
}

#[test]
fn faults_and_durations_are_explained_and_a_bad_duration_is_refused() {
    let world = World::new();
    let explain = |usually: Value| {
        let probe_rule = json!({"faults": ["status == 422"], "reachableWithin": 120});
        let link = json!({"called": "endpoint", "try": true, "probe": "{endpoint}/", "rule": probe_rule});
        let rule = json!({"type": "A.B/c", "proof": "exists", "usually": usually, "links": [link]});
        world.run(&["rules", "A.B/c", "--rules", &world.file("rules.json", rule.to_string())])
    };
    explain("90s".into()).exits(0).says("1m30s").says("status == 422").says("within 2m").hides("warning");
    explain("soon".into()).exits(2).says("\"soon\" is not a duration");
    explain((-1).into()).exits(2).says("is not a duration");
}

#[test]
fn cyclic_and_endless_links_terminate() {
    let (world, target) = (World::new(), id("A.B/c/d"));
    world.serve(&format!("{target}*"), [properties(json!({"provisioningState": "Succeeded"}))]);
    for (path, code) in [("{id}", 0), ("{id}/providers/A.B/c/d", 3)] {
        let rule = json!({"type": "A.B/c", "apiVersion": "1", "base": "provisioning", "links": [{"called": "twin", "get": path}]});
        let run =
            world.wait(&["--resource-id", &target, "--rules", &world.file("rules.json", rule.to_string())]).exits(code);
        assert_eq!(run.stderr.contains("nested more than 32 deep"), code == 3);
    }
}

#[test]
fn the_schema_has_the_keys_of_a_rule_and_of_a_link() {
    let schema = World::new().run(&["schema", "rules"]).exits(0).json();
    let page = std::fs::read_to_string(in_project("docs/your-own-rules.md")).unwrap();
    for kind in ["Rule", "Link"] {
        let keys = schema["definitions"][kind]["properties"].as_object().unwrap();
        assert!(keys.len() > 10 && schema["definitions"][kind]["additionalProperties"] == false);
        for key in keys.keys() {
            assert!(page.contains(&format!("`{key}`")), "docs/your-own-rules.md lacks {key}");
        }
    }
}
