//! Adds a patch's keys to a built-in rule.

use serde_json::Value;

use super::{elements, is_unconditional};
use crate::text::Problem;

/// Limits a patch's variants, since each gets a copy of the built-in variants.
const MAX_VARIANTS: usize = 50;

/// Merges the patch's keys into the rule. A list is extended, and any other value is replaced.
pub fn merge_keys(patch: &Value, rule: &mut Value) -> Result<(), Problem> {
    if count_variants(patch) > MAX_VARIANTS {
        return Err(Problem::new(format!("a patch can have at most {MAX_VARIANTS} variants")));
    }
    for (key, given) in patch.as_object().into_iter().flatten() {
        let built_in = elements(&rule[key]);
        let joined = match (key.as_str(), given) {
            ("type" | "also" | "extends" | "without", _) | (_, Value::Null) => continue,
            ("variants", Value::Array(given)) => combine_variants(given, built_in).into(),
            // Only the first entry that applies is used, so the patch's entries must come first to have any effect.
            ("hints" | "stopped", Value::Array(given)) => [given, built_in].concat().into(),
            (_, Value::Array(given)) => [built_in, given].concat().into(),
            _ => given.clone(),
        };
        rule[key] = joined;
    }
    Ok(())
}

fn count_variants(rule: &Value) -> usize {
    elements(&rule["variants"]).iter().map(|variant| 1 + count_variants(variant)).sum()
}

/// Combines the patch's variants with the built-in ones. Only the first matching variant of a list applies, so the
/// built-in list is repeated inside each of the patch's variants. That way neither list hides the other.
fn combine_variants(given: &[Value], built_in: &[Value]) -> Vec<Value> {
    let mut variants = given.to_vec();
    if built_in.is_empty() {
        return variants;
    }
    for variant in variants.iter_mut().filter(|variant| variant.is_object()) {
        variant["variants"] = combine_variants(elements(&variant["variants"]), built_in).into();
    }
    if !given.iter().any(is_unconditional) {
        variants.extend_from_slice(built_in);
    }
    variants
}
