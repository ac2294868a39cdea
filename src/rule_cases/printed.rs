//! Tests that a built-in rule loses nothing when it is printed as JSON and read back, or when an empty patch extends
//! it.

use serde_json::{Value, json};

use super::{RuleWithCases, all_rules, assert_none};
use crate::catalogue::Catalogue;
use crate::input::files::Files;
use crate::input::rules::OwnRules;
use crate::report::{rule_file, words};

/// `file_for` returns the text of a rules file for the given types.
fn assert_every_case_passes_with(file_for: impl Fn(&[&str]) -> String) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("rules.json").to_str().unwrap().to_owned();
    let mut complaints = Vec::new();
    // The bases are not rules of the catalogue, so they are skipped.
    for RuleWithCases { rule, cases, .. } in all_rules().iter().filter(|entry| entry.rule["source"] != "none") {
        let also = rule["also"].as_array().into_iter().flatten();
        let types: Vec<&str> = [&rule["type"]].into_iter().chain(also).filter_map(Value::as_str).collect();
        std::fs::write(&path, file_for(&types)).unwrap();
        let mut own = OwnRules::read(Vec::new(), std::slice::from_ref(&path), &Files::without_a_deadline()).unwrap();
        assert_eq!(own.rules.iter().map(|own| own.resource_type.as_str()).collect::<Vec<_>>(), types);
        complaints.extend(own.take_warnings().iter().map(|warning| words::warning(warning).with_flags()));
        let catalogue = Catalogue::built_in().with(own.rules);
        for case in cases.cases.iter().filter(|case| cases.run(case, &catalogue) != case.expected()) {
            complaints.push(format!("{} | {}", rule["type"], case.name));
        }
    }
    assert_none(&complaints);
}

#[test]
fn every_rule_printed_as_json_passes_its_cases_with_no_warning() {
    let built_in = Catalogue::built_in();
    assert_every_case_passes_with(|types| {
        let rules: Vec<_> = types.iter().map(|kind| built_in.rule_for(kind).unwrap()).collect();
        rule_file::render(&types.iter().copied().zip(rules.iter().map(AsRef::as_ref)).collect::<Vec<_>>())
    });
}

#[test]
fn every_rule_passes_its_cases_under_a_patch_whose_variant_adds_nothing() {
    assert_every_case_passes_with(|types| {
        json!({"type": types[0], "also": types[1..], "extends": true, "variants": [{}]}).to_string()
    });
}
