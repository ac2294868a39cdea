//! An error as it is shown: what is wrong, and what to do about it.

use super::{Message, OptionNames, cut, message, printable};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Problem {
    pub reason: Message,
    /// Further lines, such as what Azure says.
    pub details: Vec<Message>,
    pub hint: Option<Message>,
}

impl Problem {
    pub fn new(reason: impl Into<Message>) -> Self {
        Self { reason: reason.into(), ..Self::default() }
    }

    pub fn hint(mut self, hint: impl Into<Message>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds a hint unless a more specific one is there.
    pub fn or_hint(mut self, hint: impl Into<Message>) -> Self {
        self.hint.get_or_insert_with(|| hint.into());
        self
    }

    /// Appends `more`, if it is given, to the hint.
    pub fn add_to_hint(mut self, more: Option<Message>) -> Self {
        self.hint = match (self.hint, more) {
            (Some(hint), Some(more)) => Some(message!("{}; {}", hint, more)),
            (hint, more) => hint.or(more),
        };
        self
    }

    /// The reason with its details.
    pub fn on_one_line(&self) -> Message {
        let mut line = self.reason.clone();
        for detail in &self.details {
            line.trim_full_stops();
            line += "; ";
            line += detail.clone();
        }
        line
    }

    /// The reason, each detail and the hint, each safe to print.
    pub fn lines(&self, names: OptionNames) -> Vec<String> {
        let hint = self.hint.iter().map(|hint| format!("hint: {}", hint.render(names)));
        let lines = [&self.reason].into_iter().chain(&self.details).map(|line| line.render(names));
        lines.chain(hint).map(|line| printable(&line)).collect()
    }

    /// The problem's lines as one text. Where that would be too long, the longest lines are cut, so that the hint
    /// stays.
    pub fn in_at_most(&self, characters: usize, names: OptionNames) -> String {
        let lines = self.lines(names);
        let mut longest = characters;
        loop {
            let text = lines.iter().map(|line| cut(line, longest)).collect::<Vec<_>>().join("\n");
            if text.chars().count() <= characters || longest == 0 {
                return text;
            }
            longest = longest * 3 / 4;
        }
    }

    /// Prefixes the reason with the place where the problem is, such as a file or an option.
    pub fn within(mut self, place: impl Into<Message>) -> Self {
        self.reason = Message::join([place.into(), self.reason], ": ");
        self
    }
}
