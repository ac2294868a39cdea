//! The user's own rules, from a spec and from files.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use super::files::Files;
use super::json_file;
use crate::catalogue::{RuleDoubt, TypeRule, UnusedKey, WrittenRule, patch};
use crate::model::event::Warning;
use crate::text::{Problem, file, quoted};

/// Limits the user's rules, since every check searches them in turn.
const MAX_RULES: usize = 2000;
/// Five times the size of the built-in catalogue. A parsed rule takes up to fifty times its text.
const MAX_BYTES: usize = 2 << 20;
/// A generated file can have the same mistake in every rule.
const MAX_WARNINGS: usize = 50;

/// The user's rules, in the order given. Of two rules for one type, the later one is used.
#[derive(Default)]
pub struct OwnRules {
    pub rules: Vec<TypeRule>,
    /// The rules as they were written, for a dry run.
    pub as_written: Vec<Value>,
    warnings: Vec<Warning>,
}

impl OwnRules {
    pub fn read(spec_rules: Vec<Value>, paths: &[String], files: &Files) -> Result<Self, Problem> {
        let mut own = Self::default();
        own.add(spec_rules).map_err(|problem| problem.within("the spec's `rules`"))?;
        for path in paths {
            let parsed = files.read(path).and_then(json_file::parse);
            let written = match parsed.map_err(|problem| problem.within(file::label(path)))? {
                Value::Array(rules) => rules,
                only => vec![only],
            };
            own.add(written).map_err(|problem| problem.within(file::label(path)))?;
        }
        Ok(own)
    }

    pub fn take_warnings(&mut self) -> Vec<Warning> {
        let more = self.warnings.len().saturating_sub(MAX_WARNINGS);
        let first = self.warnings.drain(..).take(MAX_WARNINGS);
        first.chain((more > 0).then_some(Warning::MoreAboutRules(more))).collect()
    }

    fn add(&mut self, written: Vec<Value>) -> Result<(), Problem> {
        let mut bytes: usize = self.rules.iter().map(|rule| rule.json.len()).sum();
        let new_bytes: usize = written.iter().map(|rule| rule.to_string().len()).sum();
        within_limits(self.rules.len() + written.len(), bytes + new_bytes)?;
        let mut types = HashSet::new();
        for (index, json) in written.into_iter().enumerate() {
            let place = place_of(&json, index);
            for json in one_patch_for_each_type(json).map_err(|problem| problem.within(place))? {
                let (rule, warnings) = parse(&json).map_err(|problem| problem.within(place_of(&json, index)))?;
                if let Some(kind) = rule.types().find(|kind| !types.insert(kind.to_lowercase())) {
                    let advice = if rule.is_patched { "make one patch of them" } else { "use `variants` in one" };
                    return Err(Problem::new(format!("there are two rules for {}", quoted(kind))).hint(advice));
                }
                // A patch counts against the limit with the size of the merged rule.
                bytes += rule.json.len();
                self.replace(rule, json);
                within_limits(self.rules.len(), bytes)?;
                self.warnings.extend(warnings);
            }
        }
        Ok(())
    }

    /// Adds the rule, and drops any earlier rule for the same types. A dry run prints all rules as one list, which
    /// could not be read back with two rules for one type.
    fn replace(&mut self, rule: TypeRule, json: Value) {
        let is_replaced = |earlier: &TypeRule| earlier.types().all(|kind| rule.matching_type(kind).is_some());
        while let Some(index) = self.rules.iter().position(is_replaced) {
            self.rules.remove(index);
            self.as_written.remove(index);
        }
        self.rules.push(rule);
        self.as_written.push(json);
    }
}

fn within_limits(rules: usize, bytes: usize) -> Result<(), Problem> {
    if rules > MAX_RULES || bytes > MAX_BYTES {
        return Err(Problem::new("your rules together pass the limit of 2,000 rules or 2 MiB"));
    }
    Ok(())
}

fn place_of(json: &Value, index: usize) -> String {
    match json["type"].as_str() {
        Some(kind) => format!("the rule for {}", quoted(kind)),
        None => format!("rule {}", index + 1),
    }
}

/// Splits a patch into one patch per type, since the types under its `also` may have different built-in rules. Any
/// other rule is returned unchanged.
fn one_patch_for_each_type(json: Value) -> Result<Vec<Value>, Problem> {
    if json["extends"] != true || json["also"].is_null() {
        return Ok(vec![json]);
    }
    let (written, mut shared) = (validated(&json)?, json.as_object().cloned().unwrap_or_default());
    shared.remove("also");
    let (count, shared) = (written.types().count(), Value::from(shared));
    within_limits(count, count.saturating_mul(shared.to_string().len()))?;
    let for_type = |kind: &str| {
        let mut patch = shared.clone();
        patch["type"] = kind.into();
        patch
    };
    Ok(written.types().map(for_type).collect())
}

fn validated(json: &Value) -> Result<WrittenRule, Problem> {
    // Serde would also accept a list, and take its items as the fields' values in order.
    if json.is_array() {
        return Err(Problem::new("it is a list, and a rule is an object"));
    }
    let written = WrittenRule::deserialize(json).map_err(|error| json_file::explain(&error))?;
    written.validate()?;
    Ok(written)
}

/// Parses a rule, or applies a patch to the built-in rule. Returns the resulting rule and the warnings about it.
pub fn parse(json: &Value) -> Result<(TypeRule, Vec<Warning>), Problem> {
    let written = validated(json)?;
    if written.is_a_patch() {
        return parse_patch(&written, json);
    }
    let mut warnings: Vec<Warning> = written.unused_keys().into_iter().map(Warning::UnusedKey).collect();
    let type_losing_failures = written.types().find(|kind| patch::loses_failures(kind, json));
    warnings.extend(type_losing_failures.map(|kind| Warning::Rule(kind.to_owned(), RuleDoubt::FailuresLost)));
    let rule = written.try_into().map_err(Problem::new)?;
    Ok((TypeRule { json: json.to_string(), ..rule }, warnings))
}

fn parse_patch(written: &WrittenRule, json: &Value) -> Result<(TypeRule, Vec<Warning>), Problem> {
    let kind = written.types().next().unwrap_or_default();
    let (whole_json, doubts) = patch::apply(kind, json, written.without())?;
    let whole = validated(&whole_json)?;
    // A key of the patch may take effect only together with the built-in rule, so the merged rule decides which keys
    // are unused. The warnings give locations in the patch, since its author knows only those.
    let unused_in_the_whole: HashSet<_> = whole.unused_keys().iter().map(|unused| unused.why).collect();
    let is_still_unused = |unused: &UnusedKey| unused_in_the_whole.contains(unused.why);
    let unused_keys = written.unused_keys().into_iter().filter(is_still_unused).map(Warning::UnusedKey);
    let warnings = doubts.into_iter().map(|doubt| Warning::Rule(kind.to_owned(), doubt)).chain(unused_keys).collect();
    let rule = whole.try_into().map_err(Problem::new)?;
    Ok((TypeRule { is_patched: true, json: whole_json.to_string(), ..rule }, warnings))
}
