//! The lifecycle of a check, and the one function that changes its stage.

use std::cmp::Reverse;
use std::time::Duration;

use super::Run;
use super::tree::Poll;
use crate::model::check::{Check, Origin};
use crate::model::outcome::Status;

pub enum Life {
    /// The check is not polled, because this is a dry run.
    Unread,
    Waiting(Turn),
    /// The check has passed. A scope is still listed periodically, as the `Turn` says, but the run does not wait for
    /// those listings.
    Passed(Pass, Option<Turn>),
    /// The check is being read again. It still counts as passed until an answer shows otherwise.
    Rechecking(Pass, Turn),
    /// The check has failed, or met a permanent error. It restarts if a gate lists it again.
    Ended(Status),
    /// The check ran out of time or polls, or its recheck was interrupted.
    GivenUp(Status),
}

/// Whether a check's next poll is scheduled or in progress.
pub enum Turn {
    Due(Duration),
    Polling(Poll),
}

#[derive(Clone, Copy)]
pub struct Pass {
    /// The status is either ready or skipped.
    pub status: Status,
    /// When the oldest answer of the passing poll arrived.
    pub seen_at: Duration,
}

/// How many checks are in each of the stages that decide whether the run continues.
#[derive(Default)]
pub struct Counts {
    pub unfinished: usize,
    /// Running deployments may still change the resources that they list.
    running_deployments: usize,
    failures: usize,
    /// Failures of gates and of checks that the user named, which no deployment can fix.
    final_failures: usize,
}

impl Life {
    pub fn turn(&mut self) -> Option<&mut Turn> {
        match self {
            Self::Waiting(turn) | Self::Rechecking(_, turn) => Some(turn),
            Self::Passed(_, relisting) => relisting.as_mut(),
            Self::Unread | Self::Ended(_) | Self::GivenUp(_) => None,
        }
    }

    fn status(&self) -> Status {
        match self {
            Self::Unread | Self::Waiting(_) => Status::Pending,
            Self::Passed(pass, _) | Self::Rechecking(pass, _) => pass.status,
            Self::Ended(status) | Self::GivenUp(status) => *status,
        }
    }
}

impl Counts {
    /// A failure ends the run, unless a deployment that is still running may be about to fix it.
    pub fn has_a_lasting_failure(&self) -> bool {
        self.final_failures > 0 || (self.failures > 0 && self.running_deployments == 0)
    }

    /// Returns the counters that include a check in this stage.
    fn counters_for(&mut self, life: &Life, check: &Check) -> Vec<&mut usize> {
        match life {
            Life::Waiting(_) if check.is_gate() && !check.is_scope() => {
                vec![&mut self.unfinished, &mut self.running_deployments]
            }
            Life::Waiting(_) | Life::Rechecking(..) => vec![&mut self.unfinished],
            Life::Ended(_) if check.origin == Origin::Named || check.is_gate() => vec![&mut self.final_failures],
            Life::Ended(_) => vec![&mut self.failures],
            Life::Unread | Life::Passed(..) | Life::GivenUp(_) => Vec::new(),
        }
    }
}

impl Run {
    /// Moves a check to a new stage, and updates the counts, the timers and the outcome to match.
    pub(super) fn enter(&mut self, index: usize, mut life: Life) {
        let (node, state) = (&mut self.nodes[index], &mut self.outcome.checks[index]);
        self.counts.counters_for(&node.life, &state.check).into_iter().for_each(|count| *count -= 1);
        self.counts.counters_for(&life, &state.check).into_iter().for_each(|count| *count += 1);
        if let Some(Turn::Due(due)) = life.turn() {
            self.timers.push(Reverse((*due, index)));
        }
        state.set_status(life.status());
        node.life = life;
    }
}
