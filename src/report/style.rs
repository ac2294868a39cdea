//! Colours text by status, if colour is enabled.

use anstyle::AnsiColor;

use crate::model::outcome::Status;

#[derive(Clone, Copy)]
pub struct Style {
    pub has_colour: bool,
}

impl Style {
    pub fn paint(self, status: Status, text: &str) -> String {
        let colour = match status {
            Status::Ready => AnsiColor::Green,
            Status::Skipped | Status::Pending | Status::Interrupted => AnsiColor::Yellow,
            Status::TimedOut | Status::Error | Status::Failed | Status::BadInput => AnsiColor::Red,
        };
        let style = if self.has_colour { colour.on_default() } else { anstyle::Style::new() };
        format!("{style}{text}{style:#}")
    }
}
