//! Removes one line at a time from a rule. A line whose removal changes no case is either untested or useless.

use serde_json::Value;

/// The keys of lists in which each item must affect the result of some case.
const LISTS: &[&str] = &[
    "ready",
    "failed",
    "heals",
    "pending",
    "busy",
    "stopped",
    "whenAny",
    "variants",
    "links",
    "causes",
    "reason",
    "hints",
    "when",
    "held",
    "gone",
    "softDeleted",
    "goneErrors",
    "notYet",
    "shutOut",
    "faults",
    "roles",
    "needs",
    "onlyIf",
    "deepUnless",
    "whose",
];

/// The keys whose removal must affect the result of some case.
const KEYS: &[&str] = &[
    "base",
    "byDefault",
    "onlyAs",
    "mayBeMissing",
    "byAge",
    "expiresAt",
    "health",
    "optional",
    "protectedUntil",
    "select",
];

/// Returns one copy of the rule per line, with that line removed. Each copy is paired with a description of the removed
/// line.
pub fn each_without_one_line(rule: &Value) -> Vec<(String, Value)> {
    let mut places = Vec::new();
    collect(rule, "", &mut places);
    places.into_iter().map(|(parent, key)| without(rule, &parent, &key)).collect()
}

/// A place is a JSON pointer to a list or an object, and an index or a key in it.
fn collect(object: &Value, pointer: &str, places: &mut Vec<(String, String)>) {
    // A line in its long form is one condition, so its `when` cannot be removed by itself.
    let is_line = ["says", "else", "kind", "byDefault", "health"].iter().any(|key| object.get(key).is_some());
    for (key, value) in object.as_object().into_iter().flatten() {
        match value {
            Value::Array(items) if LISTS.contains(&key.as_str()) => {
                for (index, item) in items.iter().enumerate() {
                    places.push((format!("{pointer}/{key}"), index.to_string()));
                    collect(item, &format!("{pointer}/{key}/{index}"), places);
                }
            }
            Value::Object(_) => collect(value, &format!("{pointer}/{key}"), places),
            _ if KEYS.contains(&key.as_str()) || (key == "when" && !is_line) => {
                places.push((pointer.to_owned(), key.clone()))
            }
            _ => {}
        }
    }
}

fn without(rule: &Value, parent: &str, key: &str) -> (String, Value) {
    let mut smaller = rule.clone();
    let removed = match smaller.pointer_mut(parent).unwrap() {
        Value::Array(items) => items.remove(key.parse().unwrap()),
        object => object.as_object_mut().unwrap().remove(key).unwrap(),
    };
    (format!("{parent}/{key} ({removed})"), smaller)
}
