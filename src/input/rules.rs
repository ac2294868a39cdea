//! The user's own rules, from a spec and from files.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::Value;

use super::files::Files;
use super::json_file;
use crate::catalogue::{TypeRule, UnusedKey, WrittenRule};
use crate::model::event::Warning;
use crate::text::{Problem, file, quoted};

/// Each is tried in turn for every check.
const MAX_RULES: usize = 2000;
/// Five times the built-in catalogue. A parsed rule takes up to fifty times its text.
const MAX_BYTES: usize = 2 << 20;
/// A generated file can have the same mistake in every rule.
const MAX_WARNINGS: usize = 50;

/// In the order given. Of two for one type, the later counts.
#[derive(Default)]
pub struct OwnRules {
    pub rules: Vec<TypeRule>,
    /// For a dry run.
    pub as_written: Vec<Value>,
    unused_keys: Vec<UnusedKey>,
}

impl OwnRules {
    pub fn read(in_the_spec: Vec<Value>, paths: &[String], files: &Files) -> Result<Self, Problem> {
        let mut own = Self::default();
        own.add(in_the_spec).map_err(|problem| problem.within("the spec's `rules`"))?;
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
        let more = self.unused_keys.len().saturating_sub(MAX_WARNINGS);
        let first = self.unused_keys.drain(..).take(MAX_WARNINGS).map(Warning::UnusedKey);
        first.chain((more > 0).then_some(Warning::MoreUnusedKeys(more))).collect()
    }

    fn add(&mut self, written: Vec<Value>) -> Result<(), Problem> {
        let bytes: usize = self.as_written.iter().chain(&written).map(|rule| rule.to_string().len()).sum();
        if self.rules.len() + written.len() > MAX_RULES || bytes > MAX_BYTES {
            return Err(Problem::new("your rules together pass the limit of 2,000 rules or 2 MiB"));
        }
        let mut types = HashSet::new();
        for (index, json) in written.into_iter().enumerate() {
            let place = match json["type"].as_str() {
                Some(kind) => format!("the rule for {}", quoted(kind)),
                None => format!("rule {}", index + 1),
            };
            let (rule, unused_keys) = parse(&json).map_err(|problem| problem.within(place))?;
            if let Some(kind) = rule.types().find(|kind| !types.insert(kind.to_lowercase())) {
                return Err(
                    Problem::new(format!("there are two rules for {}", quoted(kind))).hint("use `variants` in one")
                );
            }
            self.replace(rule, json);
            self.unused_keys.extend(unused_keys);
        }
        Ok(())
    }

    /// Drops an earlier rule for the same type, so that a dry run's one list can be read again.
    fn replace(&mut self, rule: TypeRule, json: Value) {
        let is_replaced = |earlier: &TypeRule| earlier.types().all(|kind| rule.type_like(kind).is_some());
        while let Some(index) = self.rules.iter().position(is_replaced) {
            self.rules.remove(index);
            self.as_written.remove(index);
        }
        self.rules.push(rule);
        self.as_written.push(json);
    }
}

/// The rule, and those of its keys that have no effect.
pub fn parse(json: &Value) -> Result<(TypeRule, Vec<UnusedKey>), Problem> {
    let written = WrittenRule::deserialize(json).map_err(|error| json_file::explain(&error))?;
    written.validate()?;
    let unused_keys = written.unused_keys();
    Ok((written.try_into().map_err(Problem::new)?, unused_keys))
}
