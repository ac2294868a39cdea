//! The warnings and notes that a dry run prints in addition to its spec.

use super::console::Console;
use super::words::{self, Label};
use super::{Reporter, failures, gaps};
use crate::model::event::Event;
use crate::model::outcome::{Outcome, Status};
use crate::model::policy::Goal;
use crate::text::{Message, Problem, message, printable, shell_word};

pub struct Notes(pub Console);

impl Reporter for Notes {
    fn notice(&mut self, event: &Event, _: &Outcome) {
        if let Event::Warning(warning) = event {
            self.warn(words::warning(warning));
        }
    }

    fn finish(&mut self, outcome: &Outcome) -> Result<(), Problem> {
        if outcome.status() > Status::TimedOut {
            failures::print(outcome, &self.0);
            return Ok(());
        }
        for state in outcome.with_status(Status::TimedOut) {
            self.warn(message!("{} cannot be listed yet: {}", Label::of(state), words::reason(state)));
        }
        gaps::print(outcome, &self.0);
        if let [only] = &outcome.checks[..]
            && let (Goal::BuiltIn, Some(rule)) = (&only.check.policy.goal, only.check.rule_name())
        {
            self.0.progress(&format!("`statecheck rules {}` explains the rule that applies", shell_word(rule)));
        }
        Ok(())
    }
}

impl Notes {
    fn warn(&self, message: Message) {
        self.0.progress(&format!("warning: {}", printable(&self.0.render(&message))));
    }
}
