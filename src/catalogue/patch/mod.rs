//! Makes a whole rule from a patch, which is a rule with `extends`, and the built-in rule for its type.
//!
//! It works on the JSON, so that the result is checked like any other rule and can be printed as one.

mod add;
mod remove;

use serde::Deserialize;
use serde_json::Value;

use super::{Catalogue, INDEX, Lines};
use crate::condition::Condition;
use crate::text::{Problem, closest, quoted};
use remove::Removal;

/// The key that keeps a failed `provisioningState` a failure, whatever the lines say about it.
const FAILS_ON_FAILED_WRITE: &str = "failsOnFailedWrite";

/// Something about a user's rule that its author may not have meant.
#[derive(Debug)]
pub enum RuleDoubt {
    /// A condition under `without` is not in the rule.
    NoSuchCondition { condition: String, nearest: Option<String> },
    /// The condition is in the rule for this child type.
    InAnotherRule { condition: String, other_type: String },
    /// The condition appears only in a `when`, from which it is not removed.
    OnlyChooses { condition: String },
    /// The rule of the named link has lost its last line under `ready`.
    LinkWithoutReady { called: String },
    /// A whole rule names no failure, and replaces one that does.
    FailuresLost,
}

/// `patch` must have been read as a valid rule for the one type, with `without` as its conditions.
pub fn apply(resource_type: &str, patch: &Value, without: &[Condition]) -> Result<(Value, Vec<RuleDoubt>), Problem> {
    let built_in = built_in_json(resource_type).ok_or_else(|| nothing_to_extend(resource_type))?;
    let (mut rule, mut removal) = (built_in.clone(), Removal::of(without));
    removal.apply_to(&mut rule);
    let says_ready = has_ready_lines(patch) || patch["proof"] == "exists" || variants_always_say_ready(patch);
    if has_lost_ready(&built_in, &rule, false) && !says_ready {
        return Err(Problem::new("`without` leaves nothing that says what ready means, so any answer could pass")
            .hint(r#"give it `ready`, or "proof": "exists" if existing is enough"#));
    }
    add::keys_of(patch, &mut rule)?;
    // A failed `provisioningState` is a failure only while the rule does not mention that state. A line that the patch
    // adds may mention it, and must not switch that off.
    if built_in["base"].is_null() && !mentions_the_write(&built_in) && mentions_the_write(&rule) {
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
    let distances = INDEX.iter().map(|(known, _)| (strsim::levenshtein(known, &wanted), *known));
    let nearest = distances.filter(|(distance, _)| *distance <= 3).min().and_then(|(_, known)| spelling(known));
    let problem = Problem::new("it has `extends`, but there is no built-in rule for its type");
    match nearest {
        Some(nearest) => problem.hint(format!("did you mean {}?", quoted(&nearest))),
        None => problem.hint(r#"write a whole rule: in place of `extends`, give it "base": "provisioningIfAny""#),
    }
}

fn spelling(resource_type: &str) -> Option<String> {
    Catalogue::built_in().rule_for(resource_type)?.type_like(resource_type).map(str::to_owned)
}

fn why_unmatched(wanted: &Condition, resource_type: &str, removal: &Removal<'_>) -> RuleDoubt {
    let condition = wanted.to_string();
    if removal.is_in_a_when(wanted) {
        return RuleDoubt::OnlyChooses { condition };
    }
    if let Some(other_type) = child_type_with(wanted, resource_type) {
        return RuleDoubt::InAnotherRule { condition, other_type };
    }
    let lines = || removal.kept.iter().map(String::as_str);
    // Most conditions are so short that any two are somewhat alike, so typing mistakes are counted first.
    let distances = lines().map(|line| (strsim::levenshtein(&line.to_lowercase(), &condition.to_lowercase()), line));
    let mistyped = distances.filter(|(distance, _)| *distance <= 3).min().map(|(_, line)| line);
    let nearest = mistyped.or_else(|| closest(&condition, lines())).map(str::to_owned);
    RuleDoubt::NoSuchCondition { condition, nearest }
}

/// A message about a parent often quotes a condition of the child that it waits for.
fn child_type_with(condition: &Condition, resource_type: &str) -> Option<String> {
    // Nearly every rule has this condition, so it points to no particular child.
    if condition.is_on_property("provisioningState") {
        return None;
    }
    let prefix = format!("{}/", resource_type.to_lowercase());
    let has_it = |child: &&str| {
        let mut removal = Removal::of(std::slice::from_ref(condition));
        built_in_json(child).iter_mut().for_each(|rule| removal.apply_to(rule));
        removal.unmatched().count() == 0
    };
    INDEX.iter().map(|(known, _)| *known).filter(|known| known.starts_with(&prefix)).find(has_it).and_then(spelling)
}

fn mentions_the_write(rule: &Value) -> bool {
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
    (had_ready && !variants.iter().any(takes_every_answer))
        || pairs.any(|(before, after)| has_lost_ready(before, after, had_ready))
}

fn variants_always_say_ready(rule: &Value) -> bool {
    let variants = elements(&rule["variants"]);
    variants.iter().any(takes_every_answer)
        && variants.iter().all(|variant| has_ready_lines(variant) || variants_always_say_ready(variant))
}

fn has_ready_lines(rule: &Value) -> bool {
    !elements(&rule["ready"]).is_empty() || rule["base"].is_string()
}

fn takes_every_answer(variant: &Value) -> bool {
    elements(&variant["when"]).is_empty() && elements(&variant["whenAny"]).is_empty()
}

/// A list's elements. A single string is a list of one, as in `when`.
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
