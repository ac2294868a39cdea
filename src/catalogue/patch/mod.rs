//! Makes a whole rule from a patch, which is a rule with `extends`, and the built-in rule for its type.
//!
//! The merge works on the JSON, so that the result is validated like any other rule and can be printed as one.

mod add;
mod remove;

use serde::Deserialize;
use serde_json::Value;

use super::{Catalogue, Lines, packed};
use crate::condition::Condition;
use crate::text::{Problem, closest, quoted};
use remove::Removal;

/// The key that keeps a failed `provisioningState` a failure, whatever the lines say about it.
const FAILS_ON_FAILED_WRITE: &str = "failsOnFailedWrite";

/// A likely mistake in a user's rule, which causes a warning.
#[derive(Debug)]
pub enum RuleDoubt {
    /// A condition under `without` is not in the rule.
    NoSuchCondition { condition: String, nearest: Option<String> },
    /// A condition under `without` is not in this rule, but in the rule for this child type.
    InAnotherRule { condition: String, other_type: String },
    /// A condition under `without` appears only in a `when`, from which it is not removed.
    OnlyChooses { condition: String },
    /// The rule of the named link has lost its last line under `ready`.
    LinkWithoutReady { called: String },
    /// A rule that is not a patch has no failure conditions, and replaces a built-in rule that has some.
    FailuresLost,
}

/// Returns the patched rule, and the warnings about it. `patch` must already have been validated as a rule for this one
/// type, and `without` must be its parsed `without` conditions.
pub fn apply(resource_type: &str, patch: &Value, without: &[Condition]) -> Result<(Value, Vec<RuleDoubt>), Problem> {
    let built_in = built_in_json(resource_type).ok_or_else(|| nothing_to_extend(resource_type))?;
    let (mut rule, mut removal) = (built_in.clone(), Removal::new(without));
    removal.apply_to(&mut rule);
    let says_ready = has_ready_lines(patch) || patch["proof"] == "exists" || variants_always_say_ready(patch);
    if has_lost_ready(&built_in, &rule, false) && !says_ready {
        return Err(Problem::new("`without` leaves nothing that says what ready means, so any answer could pass")
            .hint(r#"give it `ready`, or "proof": "exists" if existing is enough"#));
    }
    add::merge_keys(patch, &mut rule)?;
    // By default, a failed `provisioningState` is a failure only if the rule does not mention that property. A line
    // that the patch adds may mention it, and must not switch that default off.
    if built_in["base"].is_null() && !mentions_provisioning_state(&built_in) && mentions_provisioning_state(&rule) {
        rule[FAILS_ON_FAILED_WRITE] = true.into();
    }
    let mut doubts: Vec<RuleDoubt> =
        removal.unmatched().map(|condition| why_unmatched(condition, resource_type, &removal)).collect();
    doubts.extend(removal.links_without_ready.into_iter().map(|called| RuleDoubt::LinkWithoutReady { called }));
    Ok((rule, doubts))
}

/// Whether a whole rule drops the failure conditions of the built-in rule that it replaces. With `"extends": false` or
/// `"failed": []`, its author has said that this is intended.
pub fn loses_failures(resource_type: &str, rule: &Value) -> bool {
    rule["extends"].is_null()
        && !names_failures(rule)
        && built_in_json(resource_type).is_some_and(|built_in| names_failures(&built_in))
}

pub fn can_extend(resource_type: &str) -> bool {
    Catalogue::built_in().rule_for(resource_type).is_some()
}

fn built_in_json(resource_type: &str) -> Option<Value> {
    Some(Catalogue::built_in().rule_for(resource_type)?.json_for(resource_type))
}

fn nothing_to_extend(resource_type: &str) -> Problem {
    let wanted = resource_type.to_lowercase();
    let distances = packed::types().map(|known| (strsim::levenshtein(known, &wanted), known));
    let nearest = distances.filter(|(distance, _)| *distance <= 3).min().and_then(|(_, known)| type_as_written(known));
    let problem = Problem::new("it has `extends`, but there is no built-in rule for its type");
    match nearest {
        Some(nearest) => problem.hint(format!("did you mean {}?", quoted(&nearest))),
        None => problem.hint(r#"write a whole rule: in place of `extends`, give it "base": "provisioningIfAny""#),
    }
}

fn type_as_written(resource_type: &str) -> Option<String> {
    Catalogue::built_in().rule_for(resource_type)?.matching_type(resource_type).map(str::to_owned)
}

fn why_unmatched(wanted: &Condition, resource_type: &str, removal: &Removal<'_>) -> RuleDoubt {
    let condition = wanted.to_string();
    if removal.is_a_when_condition(wanted) {
        return RuleDoubt::OnlyChooses { condition };
    }
    if let Some(other_type) = child_type_with(wanted, resource_type) {
        return RuleDoubt::InAnotherRule { condition, other_type };
    }
    let lines = || removal.kept.iter().map(String::as_str);
    // Most conditions are so short that any two are somewhat alike, so a match within a few typing mistakes is
    // preferred.
    let distances = lines().map(|line| (strsim::levenshtein(&line.to_lowercase(), &condition.to_lowercase()), line));
    let mistyped = distances.filter(|(distance, _)| *distance <= 3).min().map(|(_, line)| line);
    let nearest = mistyped.or_else(|| closest(&condition, lines())).map(str::to_owned);
    RuleDoubt::NoSuchCondition { condition, nearest }
}

/// Finds a child type whose rule has the condition. A message about a parent often quotes a condition of the child that
/// it waits for, so a user may put that condition in the parent's patch.
fn child_type_with(condition: &Condition, resource_type: &str) -> Option<String> {
    // Nearly every rule has this condition, so it points to no particular child.
    if condition.tests_property("provisioningState") {
        return None;
    }
    let prefix = format!("{}/", resource_type.to_lowercase());
    let has_the_condition = |child: &&str| {
        let mut removal = Removal::new(std::slice::from_ref(condition));
        built_in_json(child).iter_mut().for_each(|rule| removal.apply_to(rule));
        removal.unmatched().count() == 0
    };
    packed::types().filter(|known| known.starts_with(&prefix)).find(has_the_condition).and_then(type_as_written)
}

fn mentions_provisioning_state(rule: &Value) -> bool {
    Lines::deserialize(rule).is_ok_and(|lines| lines.mentions("provisioningState"))
}

fn names_failures(rule: &Value) -> bool {
    rule["failed"].is_array() || rule["heals"].is_array() || elements(&rule["variants"]).iter().any(names_failures)
}

/// Whether some response had to meet a line under `ready` before the patch, and now has to meet none.
fn has_lost_ready(before: &Value, after: &Value, had_ready_above: bool) -> bool {
    if has_ready_lines(after) {
        return false;
    }
    let had_ready = had_ready_above || has_ready_lines(before);
    let variants = elements(&after["variants"]);
    let mut pairs = elements(&before["variants"]).iter().zip(variants);
    (had_ready && !variants.iter().any(is_unconditional))
        || pairs.any(|(before, after)| has_lost_ready(before, after, had_ready))
}

fn variants_always_say_ready(rule: &Value) -> bool {
    let variants = elements(&rule["variants"]);
    variants.iter().any(is_unconditional)
        && variants.iter().all(|variant| has_ready_lines(variant) || variants_always_say_ready(variant))
}

fn has_ready_lines(rule: &Value) -> bool {
    !elements(&rule["ready"]).is_empty() || rule["base"].is_string()
}

fn is_unconditional(variant: &Value) -> bool {
    elements(&variant["when"]).is_empty() && elements(&variant["whenAny"]).is_empty()
}

/// Returns a list's elements. A single string counts as a list of one, as in `when`.
fn elements(list: &Value) -> &[Value] {
    match list {
        Value::Array(elements) => elements,
        Value::String(_) => std::slice::from_ref(list),
        _ => &[],
    }
}

fn elements_mut<'a>(object: &'a mut Value, key: &str) -> &'a mut [Value] {
    object.get_mut(key).and_then(Value::as_array_mut).map(Vec::as_mut_slice).unwrap_or_default()
}

fn remove_key(object: &mut Value, key: &str) {
    if let Some(members) = object.as_object_mut() {
        members.remove(key);
    }
}
