use serde::Deserialize;
use serde_json::{Value, json};

use super::*;

const URL: &str = "https://service.example/";

/// Returns each unused key with its location, in a rule that has these keys beside a type and a base.
fn unused(mut rule: Value) -> Vec<String> {
    (rule["type"], rule["base"]) = ("A.B/c".into(), "provisioning".into());
    let written = WrittenRule::deserialize(&rule).unwrap();
    assert_eq!(written.validate(), Ok(()), "{rule}");
    written.unused_keys().iter().map(|each| format!("{} {}", each.place, each.key).trim().to_owned()).collect()
}

/// Like `unused`, for a rule with one link, without the `links[0]` that every place starts with.
fn unused_in_a_link(mut link: Value) -> Vec<String> {
    link["called"] = "part".into();
    let all = unused(json!({"links": [link]}));
    all.iter().map(|each| each.strip_prefix("links[0]").unwrap().trim_start_matches([' ', '.']).to_owned()).collect()
}

#[test]
fn keys_of_a_type_a_variant_and_a_line() {
    let probe = json!({"called": "endpoint", "try": true, "probe": URL});
    let with_else = json!([{"when": "a == b", "says": "it is", "else": "it is not"}]);
    for (rule, expected) in [
        (json!({"notYet": ["a == b"], "shutOut": ["a == c"], "faults": ["a == d"], "held": ["a == e"]}), &[][..]),
        (json!({"byAge": true, "usually": "1m", "reachableWithin": 60}), &["byAge", "usually", "reachableWithin"]),
        (json!({"byAge": true, "usually": "1m", "variants": [{"links": [probe]}]}), &[]),
        (json!({"waitsWithout": {"a": "A reason."}, "recorded": false}), &["recorded", "waitsWithout"]),
        (json!({"variants": [{"called": "x", "final": true}]}), &["variants[0] called", "variants[0] final"]),
        (json!({"variants": [{"usually": "1m", "links": [probe]}]}), &["variants[0] usually"]),
        (json!({"variants": [{}, {"when": "a == b"}, {}]}), &["variants[1]", "variants[2]"]),
        (json!({"ready": with_else, "failed": with_else}), &["failed[0] else"]),
        (json!({"variants": [{"variants": [{"busy": with_else}]}]}), &["variants[0].variants[0].busy[0] else"]),
    ] {
        assert_eq!(unused(rule.clone()), expected, "{rule}");
    }
}

#[test]
fn keys_of_a_link() {
    for (link, expected) in [
        (json!({"get": "{id}/a", "apiVersion": "1", "mayBeMissing": true, "with": {"a": "b"}}), &[][..]),
        (json!({"get": "{id}/a", "tenant": "tenantId"}), &["tenant"]),
        (json!({"get": "{id}/a", "tenant": "tenantId", "try": true}), &[]),
        (json!({"probe": URL, "apiVersion": "1", "mayBeMissing": true}), &["apiVersion", "mayBeMissing"]),
        (json!({"probe": URL, "with": {"a": "b"}}), &["with"]),
        (json!({"resolve": "names", "to": "addresses", "rule": {}}), &["to"]),
        (json!({"unchecked": "no read", "explains": true, "rule": {}}), &["explains", "rule"]),
        (json!({"roles": [], "apiVersion": "1", "rule": {}}), &["apiVersion", "rule"]),
        (json!({"get": "{id}/a", "depth": "shallow"}), &["depth"]),
        (json!({"probe": URL, "depth": "normal"}), &["depth"]),
        (json!({"probe": URL, "depth": "normal", "try": true}), &[]),
        (json!({"post": "{id}/a", "depth": "deep", "purged": true}), &["depth"]),
    ] {
        assert_eq!(unused_in_a_link(link.clone()), expected, "{link}");
    }
}

#[test]
fn keys_of_a_links_rule() {
    let timing = json!({"usually": "1m", "reachableWithin": "2m", "inARow": 5});
    let below = |key: &str| json!({"links": [{"called": "next", "get": "{id}/b", key: true}]});
    for (link, expected) in [
        (json!({"get": "{id}/a", "rule": {"when": "a == b", "called": "x"}}), &["rule called", "rule when"][..]),
        (json!({"get": "{id}/a", "rule": {"held": ["a == b"], "goneInARow": 5}}), &["rule goneInARow", "rule held"]),
        (json!({"get": "{id}/a", "rule": {"variants": [{"held": ["a == b"]}]}}), &["rule.variants[0] held"]),
        (json!({"get": "{id}/a", "rule": timing}), &["rule usually", "rule reachableWithin"]),
        (json!({"probe": URL, "try": true, "rule": timing}), &[]),
        (json!({"probe": URL, "try": true, "rule": {"byAge": true, "proof": "state"}}), &["rule byAge", "rule proof"]),
        (json!({"list": "{id}/a", "explains": true, "rule": {"inARow": 5}}), &["rule inARow"]),
        (json!({"twin": "/a", "rule": {"ready": ["a == b"], "hints": [{"then": "purge it"}]}}), &["rule ready"]),
        (json!({"get": "{id}/a", "rule": below("purged")}), &["rule.links[0] purged"]),
        (json!({"get": "{id}/a", "rule": below("idle")}), &["rule.links[0] idle"]),
        (json!({"get": "{id}/a", "idle": true, "rule": below("idle")}), &[]),
        (json!({"get": "{id}/a", "idle": true, "rule": below("explains")}), &["rule links[0]"]),
    ] {
        assert_eq!(unused_in_a_link(link.clone()), expected, "{link}");
    }
}

#[test]
fn keys_of_a_row_of_roles() {
    let row = json!({
        "roles": {}, "on": "A.B/c", "endpoint": "endpoint", "probe": "{@endpoint}/", "token": "storage",
        "needs": [{"when": "a == b", "says": "it is", "else": "it is not", "kind": "dormant"}],
        "rule": {"apiVersion": "1", "reachableWithin": "2m", "variants": [{"inARow": 5}]},
    });
    assert_eq!(
        unused_in_a_link(json!({"roles": [row]})),
        [
            "roles[0].needs[0] says",
            "roles[0].needs[0] kind",
            "roles[0].rule apiVersion",
            "roles[0].rule.variants[0] inARow"
        ]
    );
}
