//! Finds the flags that a message's template mentions. A template holds only text that we wrote, with placeholders for
//! any text from Azure or the user.

use std::ops::Range;

/// Marks the place of an argument in a template.
pub const PLACEHOLDER: &str = "\0";

const PUNCTUATION: [char; 7] = [',', ';', ':', '.', ')', '?', '!'];

/// A flag and the values that follow it. The front end (such as the command line or the Terraform provider) looks up
/// whether the flag is one of statecheck's options.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mention {
    /// The flag without its dashes, such as `on-stopped`.
    pub flag: String,
    /// The values as written, with any quotes. There are several where the flag is repeated.
    pub values: Vec<String>,
    /// The value is a word in lower case, which may just as well be the next word of the sentence.
    pub is_bare_word: bool,
}

impl Mention {
    pub fn without_a_value(flag: &str) -> Self {
        Self { flag: flag.to_owned(), values: Vec::new(), is_bare_word: false }
    }

    /// The mention as it was written, with `name` in place of the flag.
    pub fn written_with(&self, name: &str) -> String {
        if self.values.is_empty() {
            return name.to_owned();
        }
        self.values.iter().map(|value| format!("{name} {value}")).collect::<Vec<_>>().join(" ")
    }
}

/// Returns each mention with its byte range. It ignores text between backticks or double quotes, and an az command up
/// to the next semicolon.
pub fn find_all(template: &str) -> Vec<(Range<usize>, Mention)> {
    let mut found = Vec::new();
    if !template.contains("--") {
        return found;
    }
    let (mut at, mut is_in_quotes, mut is_in_a_command) = (0, false, false);
    while let Some(word) = template[at..].split_inclusive(' ').next() {
        let start = at + usize::from(word.starts_with('('));
        if !is_in_quotes
            && !is_in_a_command
            && let Some((mention, rest)) = parse(&template[start..])
        {
            at = template.len() - rest.len();
            found.push((start..at, mention));
            continue;
        }
        is_in_quotes ^= word.matches(['`', '"']).count() % 2 == 1;
        is_in_a_command = (is_in_a_command || word == "az ") && !word.contains(';');
        at += word.len();
    }
    found
}

/// Returns the mention that the text starts with, and the rest of the text.
fn parse(text: &str) -> Option<(Mention, &str)> {
    let flag = first_word(text.strip_prefix("--")?);
    if !flag.starts_with(|c: char| c.is_ascii_lowercase())
        || flag.contains(|c: char| !c.is_ascii_lowercase() && c != '-')
    {
        return None;
    }
    let (mut mention, mut rest) = (Mention::without_a_value(flag), &text["--".len() + flag.len()..]);
    let repeated = format!(" --{flag} ");
    let mut separator = " ";
    while let Some(after) = rest.strip_prefix(separator) {
        let value = first_value(after)?;
        let is_bare_word = value.starts_with(|c: char| c.is_ascii_lowercase());
        let is_a_value = value.starts_with(['\'', '"'])
            || value.starts_with(PLACEHOLDER)
            || value.starts_with(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase())
            || (is_bare_word && mention.values.is_empty() && value.chars().all(|c| c.is_ascii_lowercase() || c == '-'));
        // The word `az` starts a command. It is not consumed as a value, so that `find_all` can skip that command.
        if !is_a_value || value == "az" {
            break;
        }
        mention.values.push(value.to_owned());
        mention.is_bare_word |= is_bare_word;
        (rest, separator) = (&after[value.len()..], &repeated);
    }
    Some((mention, rest))
}

/// Returns the quoted string or the word that the text starts with. Returns None if a quote is never closed.
fn first_value(text: &str) -> Option<&str> {
    match text.chars().next() {
        Some(quote @ ('\'' | '"')) => Some(&text[..text[1..].find(quote)? + 2]),
        _ => Some(first_word(text)),
    }
}

fn first_word(text: &str) -> &str {
    text.split(' ').next().unwrap_or_default().trim_end_matches(PUNCTUATION)
}
