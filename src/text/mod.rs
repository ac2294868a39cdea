//! Parsing and formatting of text. This file makes text from Azure or the user safe and short enough to print.

pub mod duration;
pub mod file;
pub mod json;
mod mention;
mod message;
mod option_names;
mod pattern;
mod problem;
mod safe_url;
mod secrets;
pub mod time;

use std::fmt::Write;

pub use mention::PLACEHOLDER;
pub(crate) use message::message;
pub use message::{Argument, Message};
pub use option_names::{DeclaredOption, Language, OptionNames, Shape};
pub use pattern::Pattern;
pub use problem::Problem;
pub use safe_url::SafeUrl;
pub use secrets::{is_harmless_parameter, names_a_secret, without_secrets};

/// How many characters are shown of a value that a condition tests, or that the user mistyped.
pub const VALUE_LENGTH: usize = 120;
/// How many items of a list are shown.
pub const FEW: usize = 6;

/// Makes text that we did not write safe to print: hides its secrets, and escapes anything that a terminal or a
/// pipeline would treat as a command. All such text must pass through this function.
pub fn printable(text: &str) -> String {
    escaped(&without_secrets(text))
}

/// Escapes anything that could move a terminal's cursor, start a new log line or act as a pipeline's logging command.
/// It does not hide secrets, so use it alone only for text that the user asked to see in full, such as a captured
/// value.
pub fn escaped(text: &str) -> String {
    if !text.contains('#') && !text.contains(is_unprintable) {
        return text.to_owned();
    }
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if is_unprintable(character) {
            let _ = write!(safe, "{}", character.escape_default());
        } else {
            safe.push(character);
        }
    }
    // Azure Pipelines and GitHub Actions obey these anywhere in a line.
    safe.replace("##vso[", "##vso\\[").replace("##[", "##\\[")
}

/// Escapes `::` at the start of a line, also after spaces, where GitHub Actions would run `::command::`.
pub fn without_leading_commands(text: &str) -> String {
    let defused = |line: &str| match line.trim_start().starts_with("::") {
        true => line.replacen("::", "\\::", 1),
        false => line.to_owned(),
    };
    text.split_inclusive('\n').map(defused).collect()
}

/// Whether this is a control character, a line separator, a mark that reorders text, or one of two code points that XML
/// forbids.
pub fn is_unprintable(character: char) -> bool {
    matches!(character, '\0'..='\x1f' | '\x7f'..='\u{9f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

/// Like [`cut`], but hides secrets before the final cut. Cutting first could remove the part by which a secret is
/// recognised.
pub fn excerpt(text: &str, limit: usize) -> String {
    const LONGEST_SECRET: usize = 400;
    cut(&without_secrets(&cut(text, limit + LONGEST_SECRET)), limit)
}

/// Shortens the text to `limit` characters, and adds an ellipsis if anything was removed.
pub fn cut(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Puts a value in double quotes for a message, after shortening it and making it safe to print.
pub fn quoted(text: &str) -> String {
    format!("\"{}\"", escaped(&excerpt(text, 2 * VALUE_LENGTH)))
}

/// Formats a value that a condition tests. It is quoted only if it could be misread without quotes.
pub fn shown(text: &str) -> String {
    let short = escaped(&excerpt(text, VALUE_LENGTH));
    if text.is_empty() || short.contains([' ', ',', '"']) { format!("\"{short}\"") } else { short }
}

/// Puts a service's message on one line, after shortening it and making it safe to print.
pub fn one_line(text: &str, limit: usize) -> String {
    let words: Vec<&str> = text.split_whitespace().take(limit).collect();
    escaped(&excerpt(&words.join(" "), limit))
}

/// Quotes one argument of a suggested command, so that it is safe to paste into a shell.
pub fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii_alphanumeric() || "/.-_:".contains(c)) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

/// `on-stopped` and `on_stopped` give `onStopped`.
pub fn camel_case(name: &str) -> String {
    let mut words = name.split(['-', '_']);
    let mut key = words.next().unwrap_or_default().to_owned();
    for word in words {
        let mut letters = word.chars();
        key.extend(letters.next().map(|first| first.to_ascii_uppercase()));
        key.extend(letters);
    }
    key
}

pub fn is_guid(text: &str) -> bool {
    text.parse::<uuid::fmt::Hyphenated>().is_ok()
}

pub fn eq_ignoring_case(left: &str, right: &str) -> bool {
    if left.is_ascii() && right.is_ascii() {
        return left.eq_ignore_ascii_case(right);
    }
    let lower = char::to_lowercase;
    left.chars().flat_map(lower).eq(right.chars().flat_map(lower))
}

/// The candidate that was most likely meant, or None if none is similar.
pub fn closest<'a>(wanted: &str, candidates: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let comparable = |text: &str| cut(text, VALUE_LENGTH).to_lowercase();
    let wanted = comparable(wanted);
    candidates
        .take(1000)
        .map(|candidate| (strsim::jaro_winkler(&wanted, &comparable(candidate)), candidate))
        .filter(|(likeness, _)| *likeness > 0.7)
        .max_by(|left, right| left.0.total_cmp(&right.0))
        .map(|(_, candidate)| candidate)
}

/// A count with its noun, such as `1 poll` or `2 polls`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few items, and how many more there are.
pub fn first_few(items: impl ExactSizeIterator<Item = String>, separator: &str) -> String {
    let total = items.len();
    first_few_of(total, items, separator)
}

/// Like [`first_few`], for a list of `total` items of which `items` may hold only the first.
pub fn first_few_of(total: usize, items: impl Iterator<Item = String>, separator: &str) -> String {
    let more = total.saturating_sub(FEW);
    let mut text = items.take(FEW).collect::<Vec<_>>().join(separator);
    if more > 0 {
        let _ = write!(text, " and {more} more");
    }
    text
}

/// A JSON string without its quotes, and any other value as JSON.
pub fn as_text(value: &serde_json::Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_printed_can_command_a_terminal_or_a_pipeline() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}é"), r"a\u{1b}[2J\n\u{202e}é");
        assert_eq!(printable("x ##vso[task.complete] ##[error]"), r"x ##vso\[task.complete] ##\[error]");
    }

    #[test]
    fn escaping_twice_changes_nothing() {
        let once = printable("\n##[a\\n");
        assert_eq!(printable(&once), once);
    }

    #[test]
    fn a_suggested_argument_stays_one_word() {
        assert_eq!(shell_word("/a/b-c"), "/a/b-c");
        assert_eq!(shell_word("it's $(x)"), r"'it'\''s $(x)'");
    }

    #[test]
    fn only_a_similar_word_is_suggested() {
        let keys = ["provisioningState", "routingState", "sku"];
        assert_eq!(closest("routingStatus", keys.into_iter()), Some("routingState"));
        assert_eq!(closest("zzz", keys.into_iter()), None);
    }
}
