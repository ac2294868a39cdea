//! Azure leaves out some fields for certain kinds, SKUs or api-versions, and a rule that needs such a field waits for
//! ever.
//!
//! So each field is dropped from each ready case in turn. If the rule then waits, its case file must say why, under
//! `waitsWithout`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{RuleWithCases, all_rules, assert_none};

/// Resource Manager's contract with its providers requires these fields wherever a write can take time.
const REQUIRED: [&str; 2] = ["properties", "provisioningState"];

/// Returns one copy of the answer per field, with that field removed. Each copy is paired with the field's path.
fn each_without_one_field(part: &Value) -> Vec<(String, Value)> {
    let mut smaller = Vec::new();
    match part {
        Value::Object(members) => {
            for (key, member) in members {
                let mut without = members.clone();
                without.remove(key);
                smaller.push((format!(".{key}"), without.into()));
                for (below, member) in each_without_one_field(member) {
                    let mut changed = part.clone();
                    changed[key] = member;
                    smaller.push((format!(".{key}{below}"), changed));
                }
            }
        }
        Value::Array(elements) if !elements.is_empty() => {
            for (below, first) in each_without_one_field(&elements[0]) {
                let mut changed = part.clone();
                changed[0] = first;
                smaller.push((format!("[*]{below}"), changed));
            }
        }
        _ => {}
    }
    smaller
}

/// Returns the fields without which a ready case becomes pending. A field that is nested in another such field is left
/// out.
fn needed_fields(RuleWithCases { cases, catalogue, .. }: &RuleWithCases) -> BTreeSet<String> {
    let mut needed = BTreeSet::<String>::new();
    for case in cases.cases.iter().filter(|case| case.expected().state == "ready" && case.options.is_none()) {
        for (path, answer) in each_without_one_field(&cases.answer_in(case)) {
            let name = path.strip_prefix(".properties.").unwrap_or(&path[1..]);
            let is_inside = |outer: &String| name.strip_prefix(outer).is_some_and(|rest| rest.starts_with(['.', '[']));
            let is_settled = REQUIRED.contains(&name) || needed.contains(name) || needed.iter().any(is_inside);
            if !is_settled && cases.run_with(answer, case, catalogue).state == "pending" {
                needed.insert(name.to_owned());
            }
        }
    }
    needed
}

#[test]
fn a_rule_says_why_it_waits_for_each_field_that_it_cannot_do_without() {
    let mut complaints = Vec::new();
    for with_cases in all_rules() {
        let (needed, kind) = (needed_fields(&with_cases), &with_cases.rule["type"]);
        let explained: BTreeSet<String> = with_cases.cases.waits_without.keys().cloned().collect();
        complaints.extend(needed.difference(&explained).map(|field| format!("{kind} waits for ever without {field}")));
        complaints.extend(explained.difference(&needed).map(|field| format!("{kind} does not wait without {field}")));
    }
    assert_none(&complaints);
}
