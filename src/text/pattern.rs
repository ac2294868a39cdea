//! Patterns in which `*` is any text, and case is ignored.
//!
//! This matcher searches for whole substrings. A general wildcard matcher compares one character at a time, and takes
//! seconds for 20 patterns on the 100,000 entries of a large file.

use std::fmt;

use super::Problem;

#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    as_written: String,
    lower: String,
}

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        match text.trim() {
            "" => Err(Problem::new("the pattern is empty; was a variable unset?")),
            text => Ok(Self { as_written: text.to_owned(), lower: text.to_lowercase() }),
        }
    }

    pub fn any_matches(patterns: &[Self], text: &str) -> bool {
        let text = text.to_lowercase();
        patterns.iter().any(|pattern| pattern.matches(&text))
    }

    fn matches(&self, text: &str) -> bool {
        let Some((before_last, last)) = self.lower.rsplit_once('*') else {
            return self.lower == text;
        };
        let mut pieces = before_last.split('*');
        let rest = text.strip_prefix(pieces.next().unwrap_or_default());
        // Taking each piece as early as possible leaves the most room for the others.
        let rest = pieces.fold(rest, |rest, piece| Some(rest?.split_once(piece)?.1));
        rest.is_some_and(|rest| rest.ends_with(last))
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.as_written)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_is_any_text_and_the_rest_must_match_whole() {
        let matches = |pattern| Pattern::any_matches(&[Pattern::parse(pattern).unwrap()], "Microsoft.Sql/servers");
        assert!(
            ["microsoft.sql/SERVERS", "*", "*/servers", "microsoft.*", "m*sql*s", "**s**"].into_iter().all(matches)
        );
        assert!(!["servers", "*/server", "sql*", "microsoft?sql/*", "*servers*s", "*.*.*"].into_iter().any(matches));
    }
}
