//! Lists the paths in an answer. Only values that are clearly states are kept, since any other value could be a secret.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::model::states;

/// Each path as a condition would write it, with its distinct values if they may be shown.
pub type Paths = BTreeMap<String, BTreeSet<String>>;

pub fn of(document: &Value) -> Paths {
    let mut paths = Paths::new();
    walk(document, &mut Vec::new(), String::new(), &mut paths);
    // A condition's short path is looked up in `properties` first, so that prefix can be dropped.
    let mut short = Paths::new();
    for (path, values) in paths {
        short.entry(path.strip_prefix("properties.").unwrap_or(&path).to_owned()).or_default().extend(values);
    }
    short
}

/// `keys` are the names that lead to the value.
fn walk<'a>(value: &'a Value, keys: &mut Vec<&'a str>, path: String, paths: &mut Paths) {
    match value {
        Value::Object(members) if !members.is_empty() => {
            for (key, member) in members {
                keys.push(key);
                walk(member, keys, joined(&path, key), paths);
                keys.pop();
            }
        }
        Value::Array(elements) if !elements.is_empty() => {
            elements.iter().for_each(|element| walk(element, keys, format!("{path}[*]"), paths));
        }
        _ => paths.entry(path).or_default().extend(state(keys, value)),
    }
}

fn joined(path: &str, key: &str) -> String {
    match key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)) && !key.is_empty() {
        true if path.is_empty() => key.to_owned(),
        true => format!("{path}.{key}"),
        false => format!("{path}['{key}']"),
    }
}

/// Returns the value if it is clearly a state: its key is one that states have, and the value consists of plain words.
fn state(keys: &[&str], value: &Value) -> Option<String> {
    let is_a_switch = value.is_boolean()
        && keys.split_last().is_some_and(|(last, above)| *last == "enabled" && !states::is_user_defined_path(above));
    match value {
        _ if !states::is_state_path(keys) && !is_a_switch => None,
        Value::Bool(_) | Value::Null => Some(value.to_string()),
        Value::String(text) if text.is_empty() => Some("''".to_owned()),
        Value::String(text) if states::is_plain_words(text) => Some(text.clone()),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_plain_states_have_their_values() {
        let paths = of(&json!({"tags": {"state": "Secret"}, "properties": {
            "connectionStatus": "Connecting", "sharedKey": "Secret", "sessionState": "s3cr3t", "loginState": "aBcDeFgHiJkL",
            "instanceView": {"statuses": [{"code": "PowerState/running", "message": "Secret"}]}, "a.b": 1,
            "outputs": {"x": {"status": "Secret"}},
        }}));
        let shown: Vec<(&String, &String)> =
            paths.iter().filter_map(|(path, values)| Some((path, values.first()?))).collect();
        assert_eq!(
            format!("{shown:?}"),
            r#"[("connectionStatus", "Connecting"), ("instanceView.statuses[*].code", "PowerState/running")]"#
        );
        assert!(["sharedKey", "tags.state", "properties['a.b']"].iter().all(|path| paths.contains_key(*path)));
    }

    #[test]
    fn any_document_has_paths() {
        for document in [json!(null), json!([]), json!([1]), json!({"value": [{"status": "Up"}]})] {
            assert_eq!(of(&document).len(), 1);
        }
        assert!(of(&json!({"value": [{"status": "Up"}]}))["value[*].status"].contains("Up"));
    }
}
