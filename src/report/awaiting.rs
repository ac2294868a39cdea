//! Warns a pipeline at once when a resource awaits someone else, since nobody reads the log of a running step.

use std::collections::HashSet;

use super::words::{self, Label};
use crate::model::event::Event;
use crate::model::outcome::{Outcome, Status};
use crate::text::Problem;

/// A pipeline keeps only ten of a step's warnings, and the warnings at the end of the run need room too.
const MOST_WARNINGS: usize = 5;

/// The indexes of the checks that have been reported.
#[derive(Default)]
pub struct Awaiting(HashSet<usize>);

impl Awaiting {
    /// Returns a warning the first time that a check is seen to await someone else, and None otherwise.
    pub fn new_warning(&mut self, event: &Event, outcome: &Outcome) -> Option<Problem> {
        let Event::Changed { check: index, .. } = *event else {
            return None;
        };
        let state = outcome.checks.get(index).filter(|state| state.status == Status::Pending)?;
        let is_new =
            state.latest.finding()?.awaits_someone_else() && self.0.len() < MOST_WARNINGS && self.0.insert(index);
        is_new.then(|| {
            let problem = Problem { hint: words::hint_while_waiting(state), ..Problem::new(words::reason(state)) };
            problem.within(format!("waiting for {}", Label::of(state)))
        })
    }
}
