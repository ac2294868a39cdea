//! The text of the built-in rules, as `build.rs` packs it into the binary.

use std::sync::OnceLock;

use miniz_oxide::inflate::decompress_to_vec;

// The generated file defines these:
// - `COUNT`, the number of rules.
// - `BATCHES`, each of which is `RULES_PER_BATCH` rules, compressed, with one rule's JSON on each line.
// - `INDEX`, a sorted list of lower-case resource types, each with the number of its rule.
include!(concat!(env!("OUT_DIR"), "/rules.rs"));

/// Each batch is unpacked at most once, however many of its rules are used.
static UNPACKED: [OnceLock<String>; BATCHES.len()] = [const { OnceLock::new() }; BATCHES.len()];

/// Returns each type that has a rule, in lower case.
pub fn types() -> impl Iterator<Item = &'static str> {
    INDEX.iter().map(|(kind, _)| *kind)
}

/// Returns the number of the rule for exactly this type, in any case.
pub fn number_for(resource_type: &str) -> Option<usize> {
    let wanted = resource_type.to_ascii_lowercase();
    let found = INDEX.binary_search_by_key(&wanted.as_str(), |(kind, _)| kind).ok()?;
    Some(INDEX[found].1)
}

/// Returns the JSON of the rule with this number, which must be below `COUNT`.
pub fn text(number: usize) -> &'static str {
    let batch = number / RULES_PER_BATCH;
    let rules = UNPACKED[batch].get_or_init(|| {
        let bytes = decompress_to_vec(BATCHES[batch]).expect("the tests unpack every built-in rule");
        String::from_utf8(bytes).expect("the tests unpack every built-in rule")
    });
    rules.lines().nth(number % RULES_PER_BATCH).unwrap_or_default()
}
