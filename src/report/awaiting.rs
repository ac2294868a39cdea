//! Warns a pipeline at once when a resource awaits someone else, since nobody reads the log of a running step.

use std::collections::HashSet;

use super::words::{self, Label};
use crate::model::event::Event;
use crate::model::outcome::{Outcome, Status};
use crate::text::Problem;

/// A pipeline keeps only ten of a step's warnings, and those at the end need room too.
const MOST: usize = 5;

/// The indexes of the checks that have been reported.
#[derive(Default)]
pub struct Awaiting(HashSet<usize>);

impl Awaiting {
    /// Gives something only the first time that a check is seen to await someone else.
    pub fn news(&mut self, event: &Event, outcome: &Outcome) -> Option<Problem> {
        let Event::Changed { check: index, .. } = *event else {
            return None;
        };
        let state = outcome.checks.get(index).filter(|state| state.status == Status::Pending)?;
        let is_news = state.latest.finding()?.awaits_someone_else() && self.0.len() < MOST && self.0.insert(index);
        is_news.then(|| {
            let problem = Problem { hint: words::hint_while_waiting(state), ..Problem::new(words::reason(state)) };
            problem.within(format!("waiting for {}", Label::of(state)))
        })
    }
}
