//! Prints rules as a file that `--rules` accepts, for `statecheck rules TYPE -o json`.

use serde::{Serialize, Serializer};
use serde_json::Value;

use super::result::to_json;
use crate::catalogue::TypeRule;

/// These keys say what an object is about, so they come first. The other keys follow in alphabetical order.
const FIRST_KEYS: [&str; 9] = ["type", "called", "apiVersion", "when", "whenAny", "base", "ready", "failed", "says"];

/// Each type gets a rule of its own, so that editing one changes no other type.
pub fn render(rules: &[(&str, &TypeRule)]) -> String {
    let rules: Value = rules.iter().map(|(resource_type, rule)| rule.json_for(resource_type)).collect();
    to_json(&InReadingOrder(&rules))
}

struct InReadingOrder<'a>(&'a Value);

impl Serialize for InReadingOrder<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(elements) => serializer.collect_seq(elements.iter().map(InReadingOrder)),
            Value::Object(members) => {
                let mut members: Vec<_> = members.iter().collect();
                members.sort_by_key(|(key, _)| FIRST_KEYS.iter().position(|first| first == key).unwrap_or(usize::MAX));
                serializer.collect_map(members.into_iter().map(|(key, value)| (key, InReadingOrder(value))))
            }
            other => other.serialize(serializer),
        }
    }
}
