//! Colour, where it is wanted.

use crate::outcome::Status;

#[derive(Clone, Copy)]
pub struct Style {
    pub has_colour: bool,
}

impl Style {
    pub fn paint(self, status: Status, text: &str) -> String {
        let colour = match status {
            Status::Ready => 32,
            Status::Pending | Status::Interrupted => 33,
            Status::TimedOut | Status::Error | Status::Failed => 31,
        };
        if self.has_colour { format!("\x1b[{colour}m{text}\x1b[0m") } else { text.to_owned() }
    }
}
