//! Runs every built-in rule against its cases in `tests/rules`. docs/maintainers/development.md has the format.
//!
//! The rules are read from their files, so a changed rule needs no rebuild. `RULES=Microsoft.Web` runs only that
//! provider's rules.

mod case;
mod hints;
mod mutations;
mod omissions;
mod printed;
mod traced;

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::catalogue::{Catalogue, TypeRule, WrittenRule};
use crate::input::rules;
use crate::model::event::Warning;
use crate::report::words;
use case::CaseFile;

/// One rule as it is written, with its cases.
struct RuleWithCases {
    rule: Value,
    path: PathBuf,
    cases: CaseFile,
    catalogue: Rc<Catalogue>,
}

fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

fn read<T: serde::de::DeserializeOwned>(path: &Path) -> T {
    let text = fs::read_to_string(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    serde_json::from_str(&text).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn files_in(folder: &Path) -> BTreeSet<PathBuf> {
    fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path()).collect()
}

/// Returns each file's name and rules. A base is tested as if it were the rule for `Example.Bases/NAME`, or the rule of
/// that type's probe.
fn rule_files() -> Vec<(String, Vec<Value>)> {
    let mut files = Vec::new();
    for path in files_in(&in_project("src/catalogue/rules")) {
        files.push((path.file_stem().unwrap().to_str().unwrap().to_owned(), path));
    }
    let is_wanted = |name: &str| std::env::var("RULES").map_or(true, |wanted| wanted == name);
    let mut files: Vec<(String, Vec<Value>)> =
        files.into_iter().filter(|(name, _)| is_wanted(name)).map(|(name, path)| (name, read(&path))).collect();
    let mut bases: serde_json::Map<String, Value> = read(&in_project("src/catalogue/bases.json"));
    // These links only work from a site or a slot, so they are tested as a part of each of those two rules.
    let site_base = bases.remove("siteOrSlot").unwrap();
    for rule in files.iter_mut().flat_map(|(_, rules)| rules).filter(|rule| rule["base"] == "siteOrSlot") {
        let links = [&rule["links"], &site_base["links"]].into_iter().filter_map(Value::as_array).flatten();
        rule["links"] = links.cloned().collect();
        rule.as_object_mut().unwrap().remove("base");
    }
    if is_wanted("Example.Bases") {
        let as_rule = |(name, mut base): (String, Value)| {
            if base.get("notYet").is_some() {
                let link =
                    json!({"called": "endpoint", "try": true, "probe": "https://service.example/", "rule": base});
                base = json!({"proof": "exists", "links": [link]});
            }
            let heading = json!({"type": format!("Example.Bases/{name}"), "apiVersion": "2024-01-01", "why": "A base.", "source": "none"});
            case::patch(&mut base, &heading);
            base
        };
        files.push(("Example.Bases".to_owned(), bases.into_iter().map(as_rule).collect()));
    }
    assert!(!files.is_empty(), "RULES names no file of rules");
    files
}

fn all_rules() -> Vec<RuleWithCases> {
    let (mut all, mut known) = (Vec::new(), BTreeSet::new());
    for (name, rules) in rule_files() {
        let parse =
            |rule: &Value| TypeRule::deserialize(rule).unwrap_or_else(|error| panic!("{}: {error}", rule["type"]));
        let catalogue = Rc::new(Catalogue::built_in().with(rules.iter().map(parse).collect()));
        let folder = in_project("tests/rules").join(&name);
        let mut unused = files_in(&folder);
        for rule in rules {
            let types: Vec<&str> = [&rule["type"]]
                .into_iter()
                .chain(rule["also"].as_array().into_iter().flatten())
                .filter_map(Value::as_str)
                .collect();
            for kind in &types {
                assert_eq!(
                    kind.split('/').next().unwrap().replace('*', "Families"),
                    name,
                    "{kind} is in another provider's file"
                );
                assert!(known.insert(kind.to_lowercase()), "{kind} has two rules");
            }
            let path = folder.join(format!("{}.json", types[0].split_once('/').unwrap().1.replace('/', ".")));
            assert!(unused.remove(&path), "{} is missing", path.display());
            all.push(RuleWithCases { cases: read(&path), path, rule, catalogue: Rc::clone(&catalogue) });
        }
        assert!(unused.is_empty(), "these cases have no rule: {unused:?}");
    }
    all
}

#[track_caller]
fn assert_none(complaints: &[String]) {
    assert!(complaints.is_empty(), "\n{}\n", complaints.join("\n"));
}

#[test]
fn every_case_ends_as_it_says() {
    let mut complaints = Vec::new();
    for RuleWithCases { path, cases, catalogue, .. } in all_rules() {
        for case in &cases.cases {
            let seen = cases.run(case, &catalogue);
            if seen != case.expected() {
                complaints.push(format!("{} | {} | gives {}", path.display(), case.name, json!(seen)));
            }
        }
    }
    assert_none(&complaints);
}

#[test]
fn every_line_of_a_rule_decides_a_case() {
    let mut complaints = Vec::new();
    for RuleWithCases { rule, cases, catalogue, .. } in all_rules() {
        let endings: Vec<_> = cases.cases.iter().map(|case| cases.run(case, &catalogue)).collect();
        for (removed, smaller) in mutations::each_without_one_line(&rule) {
            let catalogue = catalogue.with(vec![serde_json::from_value(smaller).unwrap()]);
            if cases.cases.iter().zip(&endings).all(|(case, ending)| cases.run(case, &catalogue) == *ending) {
                complaints.push(format!("{}: no case notices if {removed} is removed", rule["type"]));
            }
        }
    }
    assert_none(&complaints);
}

/// Whether a `stopped` line has no `kind`. Such a line defaults to dormant, which makes a gate skip the resource. A
/// built-in rule must choose that explicitly.
fn has_stopped_line_without_kind(part: &Value) -> bool {
    match part {
        Value::Object(members) => {
            let mut lines = part["stopped"].as_array().into_iter().flatten();
            lines.any(|line| line.get("kind").is_none()) || members.values().any(has_stopped_line_without_kind)
        }
        Value::Array(items) => items.iter().any(has_stopped_line_without_kind),
        _ => false,
    }
}

#[test]
fn every_rule_is_complete_and_can_pass() {
    let mut complaints = Vec::new();
    for RuleWithCases { rule, cases, .. } in all_rules() {
        let is_a_base = rule["source"] == "none";
        if let (Err(problem), false) = (rules::parse(&rule), is_a_base) {
            complaints.push(format!("{}: {}", rule["type"], problem.reason.with_flags()));
        }
        // A family spans providers, which have versions of their own.
        let needs_a_version = !rule["type"].as_str().unwrap().starts_with('*');
        for key in ["why", "source"]
            .into_iter()
            .chain(needs_a_version.then_some("apiVersion"))
            .filter(|key| !rule[key].is_string())
        {
            complaints.push(format!("{}: it has no `{key}`", rule["type"]));
        }
        if has_stopped_line_without_kind(&rule) {
            complaints.push(format!("{}: a line under `stopped` has no `kind`", rule["type"]));
        }
        if !cases.cases.iter().any(|case| case.expected().state == "ready") {
            complaints.push(format!("{}: no case is ready", rule["type"]));
        }
    }
    assert_none(&complaints);
}

#[test]
fn no_rule_has_a_key_without_effect() {
    let rules = rule_files().into_iter().flat_map(|(_, rules)| rules);
    let unused = rules.flat_map(|rule| WrittenRule::deserialize(rule).unwrap().unused_keys());
    assert_none(&unused.map(|key| words::warning(&Warning::UnusedKey(key)).with_flags()).collect::<Vec<_>>());
}

/// Every object of a rule that sends a request with a token for Storage.
fn storage_probes(part: &Value) -> Vec<&Value> {
    match part {
        Value::Object(_) if part["token"] == "storage" => vec![part],
        Value::Object(members) => members.values().flat_map(storage_probes).collect(),
        Value::Array(items) => items.iter().flat_map(storage_probes).collect(),
        _ => Vec::new(),
    }
}

/// A storage account's DNS names are published within moments, so an endpoint that stays unreachable points to this
/// machine's network.
#[test]
fn every_probe_of_storage_gives_up_soon_on_an_unreachable_endpoint() {
    let files = rule_files();
    let probes = files.iter().flat_map(|(_, rules)| rules).flat_map(storage_probes);
    let without = probes.filter(|probe| probe["rule"]["reachableWithin"] != "2m");
    assert_none(&without.map(|probe| format!("{} has no `reachableWithin` of 2m", probe["probe"])).collect::<Vec<_>>());
}

#[test]
fn messages_are_words_and_commands_can_be_pasted() {
    let mut complaints = Vec::new();
    for RuleWithCases { rule, cases, .. } in all_rules() {
        for case in &cases.cases {
            let ending = case.expected();
            if ["$.", "$[", "==", "[*]", "…"].iter().any(|source| ending.message.contains(source)) {
                complaints
                    .push(format!("{}: {:?} shows a condition's source; give the line words", rule["type"], case.name));
            }
            let hint = ending.hint.unwrap_or_default();
            let mut commands = hint.split('`').skip(1).step_by(2).filter(|code| code.starts_with("az "));
            if hint.contains(['{', '<']) || commands.any(|command| !cases.is_named_in(command)) {
                complaints.push(format!("{}: the hint of {:?} is not complete", rule["type"], case.name));
            }
        }
    }
    assert_none(&complaints);
}
