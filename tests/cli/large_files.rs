//! A file that cannot fit in memory is refused before it is parsed.

use serde_json::json;

use crate::support::*;

#[test]
fn a_dense_file_is_refused_by_name() {
    let world = World::new();
    let dense = world.file("dense.json", format!(r#"{{"checks": [{}{{}}]}}"#, "{},".repeat(400_000)));
    for flag in ["--spec", "--from-file", "--rules"] {
        world.run(&[HUB, flag, &dense]).exits(2).says("dense.json\": it holds too many values to fit in memory");
    }
}

#[test]
fn saved_answers_share_one_memory_budget() {
    let world = World::new();
    let path = world.file("half.json", format!(r#"{{"a": [{}{{}}]}}"#, "{},".repeat(200_000)));
    let spec = |count| json!({"exists": true, "checks": vec![json!({"fromFile": path}); count]}).to_string();
    world.pipe(spec(1).as_bytes(), &["--spec", "-"]).exits(0);
    world.pipe(spec(2).as_bytes(), &["--spec", "-"]).exits(2).says("check 2").says("too many values");
}

#[test]
fn input_that_would_expand_too_much_is_refused() {
    let world = World::new();
    let delta = json!([{"path": "a".repeat(1000), "children": vec![json!({"path": "b"}); 40_000]}]);
    let what_if = json!({"changes": [{"resourceId": HUB, "changeType": "Modify", "delta": delta}]}).to_string();
    world.pipe(what_if.as_bytes(), &["changes", "-"]).exits(2).says("too many values");
    let checks: Vec<_> = (1..=30).map(|polls| json!({"resourceId": HUB, "maxIterations": polls})).collect();
    for key in ["until", "also", "failOn"] {
        let spec = json!({key: vec![format!("a == {}", "b".repeat(4000)); 100], "checks": checks}).to_string();
        let run = world.pipe(spec.as_bytes(), &["--spec", "-"]).exits(2);
        assert_eq!(run.stderr.matches("with those that each inherits, are too large").count(), 1, "{key}");
    }
    let spec = json!({"headers": {"a": "b".repeat(20_000)}, "url": vec![&world.url; 1000]}).to_string();
    world.pipe(spec.as_bytes(), &["--spec", "-"]).exits(2).says("are too large");
    let rules = json!([{"type": "A.B/c", "ready": vec!["a == b"; 250_000]}]).to_string();
    world.pipe(rules.as_bytes(), &[HUB, "--rules", "-"]).exits(2).says("limit of 2,000 rules or 2 MiB");
}
