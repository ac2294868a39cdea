//! Takes the conditions of a patch's `without` out of a built-in rule.

use serde_json::Value;

use super::{FAILS_ON_FAILED_WRITE, elements, elements_mut, has_lost_ready, remove_key};
use crate::catalogue::{Base, WrittenRule};
use crate::condition::{Condition, Quantifier};

pub struct Removal<'a> {
    unwanted: &'a [Condition],
    /// For each condition in `unwanted`, whether it was found.
    was_found: Vec<bool>,
    /// The conditions found in a `when`, which choose a variant, a link or a hint.
    when_conditions: Vec<Condition>,
    /// The conditions of the lines that stay.
    pub kept: Vec<String>,
    /// The names of the links whose rule has lost its last line under `ready`.
    pub links_without_ready: Vec<String>,
}

impl<'a> Removal<'a> {
    pub fn new(unwanted: &'a [Condition]) -> Self {
        let was_found = vec![false; unwanted.len()];
        Self { unwanted, was_found, when_conditions: Vec::new(), kept: Vec::new(), links_without_ready: Vec::new() }
    }

    pub fn apply_to(&mut self, rule: &mut Value) {
        self.remove_from_rule(rule, &[]);
    }

    pub fn unmatched(&self) -> impl Iterator<Item = &Condition> {
        self.unwanted.iter().zip(&self.was_found).filter(|(_, was_found)| !**was_found).map(|(condition, _)| condition)
    }

    pub fn is_a_when_condition(&self, condition: &Condition) -> bool {
        self.when_conditions.iter().any(|other| other.is_same_as(condition, Quantifier::Any))
    }

    /// `waived_above` has the lines that were taken out of `ready` in the rules that this is a variant of.
    fn remove_from_rule(&mut self, rule: &mut Value, waived_above: &[Value]) {
        let mut waived = waived_above.to_vec();
        for key in WrittenRule::keys_of_lines() {
            let removed = self.remove_from_list(rule, key);
            if key == "ready" {
                waived.extend(removed);
            }
        }
        self.remove_from_base(rule);
        // The remaining lines may prove less than the rule's `proof` claims.
        if waived.len() > waived_above.len() && (rule["proof"] == "state" || rule["proof"] == "serving") {
            remove_key(rule, "proof");
        }
        elements(&rule["hints"]).iter().for_each(|hint| self.note_when(hint));
        if let Some(last) = elements_mut(rule, "variants").last_mut() {
            remove_waived_conditions(&waived, last);
        }
        for variant in elements_mut(rule, "variants") {
            self.note_when(variant);
            self.remove_from_rule(variant, &waived);
        }
        elements_mut(rule, "links").iter_mut().for_each(|link| self.remove_from_link(link));
    }

    /// Removes the unwanted lines from the list under `key`, and returns them.
    fn remove_from_list(&mut self, rule: &mut Value, key: &str) -> Vec<Value> {
        let default = if matches!(key, "ready" | "needs") { Quantifier::All } else { Quantifier::Any };
        let Some(lines) = rule.get_mut(key).and_then(Value::as_array_mut) else {
            return Vec::new();
        };
        lines.extract_if(.., |line| self.is_unwanted(line, default)).collect()
    }

    fn is_unwanted(&mut self, line: &Value, default: Quantifier) -> bool {
        let Some(condition) = condition_of(line) else {
            return false;
        };
        let mut is_unwanted = false;
        for (unwanted, was_found) in self.unwanted.iter().zip(&mut self.was_found) {
            if unwanted.is_same_as(&condition, default) {
                (is_unwanted, *was_found) = (true, true);
            }
        }
        if !is_unwanted {
            self.kept.push(condition.to_string());
        }
        is_unwanted
    }

    /// Other rules share the base, so a base that must lose a line is replaced by its remaining lines.
    fn remove_from_base(&mut self, rule: &mut Value) {
        let Some(whole) = rule["base"].as_str().and_then(Base::json) else {
            return;
        };
        let mut base = whole.clone();
        self.apply_to(&mut base);
        if base == whole {
            return;
        }
        remove_key(rule, "base");
        rule[FAILS_ON_FAILED_WRITE] = true.into();
        // A base that has a variant has only one line in all. That line has just been removed, so the variant is empty.
        remove_key(&mut base, "variants");
        for (key, lines) in base.as_object().into_iter().flatten() {
            rule[key] = [elements(&rule[key]), elements(lines)].concat().into();
        }
    }

    fn remove_from_link(&mut self, link: &mut Value) {
        self.note_when(link);
        let called = link["called"].as_str().unwrap_or_default().to_owned();
        self.remove_from_nested_rule(link, &called);
        for row in elements_mut(link, "roles") {
            self.remove_from_list(row, "needs");
            self.remove_from_nested_rule(row, &called);
        }
    }

    fn remove_from_nested_rule(&mut self, link_or_row: &mut Value, called: &str) {
        // A link that only explains never decides a verdict.
        let decides = link_or_row["explains"] != true;
        let Some(rule) = link_or_row.get_mut("rule") else {
            return;
        };
        let before = rule.clone();
        self.apply_to(rule);
        if decides && has_lost_ready(&before, rule, false) && !self.links_without_ready.iter().any(|it| it == called) {
            self.links_without_ready.push(called.to_owned());
        }
    }

    fn note_when(&mut self, chosen: &Value) {
        let conditions = elements(&chosen["when"]).iter().chain(elements(&chosen["whenAny"]));
        self.when_conditions.extend(conditions.filter_map(condition_of));
    }
}

/// Removes waived conditions from a variant's `when`. A variant that requires a line of `ready` holds further tests for
/// responses that meet that line, and these must still apply once the line is waived. This is done only for the last
/// variant, since any other would then hide those after it.
fn remove_waived_conditions(waived: &[Value], variant: &mut Value) {
    let waived: Vec<Condition> = waived.iter().filter_map(condition_of).collect();
    let is_waived = |text: &Value| {
        condition_of(text).is_some_and(|asked| waived.iter().any(|line| line.is_same_as(&asked, Quantifier::All)))
    };
    let asked = elements(&variant["when"]);
    if asked.iter().any(is_waived) {
        variant["when"] = asked.iter().filter(|text| !is_waived(text)).cloned().collect();
    }
}

fn condition_of(line: &Value) -> Option<Condition> {
    Condition::parse(line.as_str().or(line["when"].as_str())?).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_base_with_a_variant_has_no_other_line() {
        for name in Base::names() {
            let (mut base, mut removal) = (Base::json(name).unwrap(), Removal::new(&[]));
            removal.apply_to(&mut base);
            assert!(
                base["variants"].is_null() || removal.kept.len() == 1,
                "`remove_from_base` would lose lines of {name}"
            );
        }
    }
}
