//! Converts a wait's results into the attributes that Terraform saves.

use std::collections::HashSet;

use rmpv::Value;
use serde_json::Value as Json;

use super::block::Block;
use super::schema::RESULTS;
use super::waiter::Waited;
use crate::text::{as_text, without_secrets};

pub fn set_all(state: &mut Block, waited: &Waited) {
    let outcome = &waited.outcome;
    let resources = outcome.checks.iter().filter(|check| check.check.is_resource());
    let proof = resources.filter_map(|check| check.proof()).min().and_then(|proof| serde_json::to_value(proof).ok());
    state.set("waited_id", state.get("resource_id").clone());
    state.set("proof", proof.as_ref().and_then(|proof| proof.as_str()).map_or(Value::Nil, Value::from));
    state.set("skipped", Value::from_iter(outcome.skipped.iter().map(|skipped| skipped.target())));
    set_values(state, waited);
}

pub fn set_values(state: &mut Block, waited: &Waited) {
    let (mut plain, mut sensitive) = (Vec::new(), Vec::new());
    for (name, value) in waited.outcome.checks.iter().flat_map(|check| &check.seen.captured) {
        let values = if is_sensitive(name, value, &waited.secret_captures) { &mut sensitive } else { &mut plain };
        let text = if value.is_null() { Value::Nil } else { as_text(value).into() };
        values.push((name.as_str().into(), text));
    }
    state.set("values", Value::Map(plain));
    state.set("sensitive_values", Value::Map(sensitive));
}

/// A harmless-looking path can also select a secret, such as a URL with a signature, so the value itself is examined
/// too.
pub fn is_sensitive(name: &str, value: &Json, secret_captures: &HashSet<String>) -> bool {
    let text = as_text(value);
    secret_captures.contains(name) || without_secrets(&text) != text
}

/// Marks a wait that failed, so that the next apply waits again even if no argument differs.
pub fn clear(state: &mut Block) {
    RESULTS.iter().for_each(|(name, ..)| state.set(name, Value::Nil));
}

pub fn are_missing(state: &Block) -> bool {
    !state.has("values")
}
