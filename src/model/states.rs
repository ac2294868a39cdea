//! Decides which fields of a response look like states, by their names alone.

const STATE_SUFFIXES: [&str; 6] = ["state", "states", "status", "statuses", "health", "phase"];
/// Users choose the keys that are nested under these, so such a key may hold anything even if it is named like a state.
const USER_DEFINED_KEYS: [&str; 12] = [
    "tags",
    "outputs",
    "parameters",
    "settings",
    "secret",
    "env",
    "variables",
    "metadata",
    "definition",
    "template",
    "value",
    "config",
];
const LONGEST_STATE: usize = 48;

/// Whether the key is named like a state, such as `powerState` or `health`.
pub fn is_state_name(key: &str) -> bool {
    let key = key.to_lowercase();
    STATE_SUFFIXES.iter().any(|ending| key.ends_with(ending))
}

/// Whether `keys`, the path from the top of an answer to a value, lead to a state.
pub fn is_state_path(keys: &[&str]) -> bool {
    let Some((last, above)) = keys.split_last() else {
        return false;
    };
    let is_a_state_code = last.eq_ignore_ascii_case("code") && above.last().is_some_and(|parent| is_state_name(parent));
    (is_state_name(last) || is_a_state_code) && !is_user_defined_path(above)
}

/// Whether the path passes through an object whose keys the user chooses, such as `tags`.
pub fn is_user_defined_path(keys: &[&str]) -> bool {
    // A list's elements lie under a `value` that is Azure's own.
    let keys = keys.strip_prefix(&["value"]).unwrap_or(keys);
    keys.iter().map(|key| key.to_lowercase()).any(|key| USER_DEFINED_KEYS.iter().any(|own| key.contains(own)))
}

/// Whether the text reads as words, such as `Running`, `PowerState/running` or `CATCH_UP`. A secret key does not, since
/// its letters change case at random.
pub fn is_plain_words(text: &str) -> bool {
    let changes_of_case =
        text.as_bytes().windows(2).filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    text.len() <= LONGEST_STATE
        && text.chars().all(|c| c.is_ascii_alphabetic() || " /_".contains(c))
        && changes_of_case.count() * 5 <= text.len()
}
