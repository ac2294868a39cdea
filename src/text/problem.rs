//! An error as it is shown: what is wrong, and what to do about it.

use super::{cut, printable};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problem {
    pub reason: String,
    /// Further lines, such as what Azure says.
    pub details: Vec<String>,
    pub hint: Option<String>,
}

impl Problem {
    pub fn new(reason: impl Into<String>) -> Self {
        Self { reason: reason.into(), ..Self::default() }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds a hint unless a more specific one is there.
    pub fn or_hint(mut self, hint: impl Into<String>) -> Self {
        self.hint.get_or_insert_with(|| hint.into());
        self
    }

    /// Adds a second way out, if there is one.
    pub fn add_to_hint(mut self, more: Option<String>) -> Self {
        self.hint = match (self.hint, more) {
            (Some(hint), Some(more)) => Some(format!("{hint}; {more}")),
            (hint, more) => hint.or(more),
        };
        self
    }

    /// Whether the reason has this error code as a whole word. A number alone could be anything.
    pub fn names_code(&self, code: &str) -> bool {
        let mut words = self.reason.split(|character: char| !character.is_alphanumeric() && character != '_');
        code.parse::<u64>().is_err() && words.any(|word| word.eq_ignore_ascii_case(code))
    }

    /// The reason with its details.
    pub fn on_one_line(&self) -> String {
        let mut line = self.reason.clone();
        for detail in &self.details {
            line = format!("{}; {detail}", line.trim_end_matches('.'));
        }
        line
    }

    /// The reason, each detail and the hint, each safe to print.
    pub fn lines(&self) -> Vec<String> {
        let hint = self.hint.iter().map(|hint| format!("hint: {hint}"));
        [self.reason.clone()].into_iter().chain(self.details.clone()).chain(hint).map(|line| printable(&line)).collect()
    }

    /// Its lines as one text. Where that would be too long, the longest lines are cut, so that the hint stays.
    pub fn in_at_most(&self, characters: usize) -> String {
        let lines = self.lines();
        let mut longest = characters;
        loop {
            let text = lines.iter().map(|line| cut(line, longest)).collect::<Vec<_>>().join("\n");
            if text.chars().count() <= characters || longest == 0 {
                return text;
            }
            longest = longest * 3 / 4;
        }
    }

    /// Says where the problem is.
    pub fn within(mut self, place: &str) -> Self {
        self.reason = format!("{place}: {}", self.reason);
        self
    }
}
