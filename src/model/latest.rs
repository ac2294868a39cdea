//! A check's current position: what its last poll found, and what has gone wrong since.

use std::rc::Rc;
use std::time::Duration;

use super::finding::Finding;
use super::verdict::{Consecutive, State};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Latest {
    pub last_poll: Option<Rc<Finding>>,
    /// The latest attempt since then that did not count as a poll, such as a fault or a refusal.
    pub trouble: Option<Rc<Finding>>,
    /// A 401 or 403 that came before `trouble`. It is kept because it says more than a later fault, such as a request
    /// that the deadline cut off.
    pub earlier_denial: Option<Rc<Finding>>,
    pub hold: Option<Hold>,
    pub gave_up: Option<GiveUp>,
    /// Set while a 401 or a 403 is tolerated, in case a role is still propagating. Holds the end of that period,
    /// counted from the run's start.
    pub role_awaited_until: Option<Duration>,
    is_denied: bool,
}

/// A ready check's progress through `--stable-for`, or through its rule's consecutive polls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    NotYet(Duration),
    Held(Duration),
    Consecutive(Consecutive),
}

/// Why the run stopped waiting for a check.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GiveUp {
    Once,
    Polls(u32),
    Deadline,
    /// Azure asked for a pause that ends after the deadline.
    RetryAfter(Duration),
    /// A signal arrived while the check was being rechecked.
    RecheckInterrupted,
}

impl Latest {
    pub fn finding(&self) -> Option<&Finding> {
        self.trouble.as_deref().or(self.last_poll.as_deref())
    }

    pub fn record(&mut self, state: State, finding: Finding) {
        let finding = Some(Rc::new(finding));
        if state.is_a_poll() {
            *self = Self { last_poll: finding, ..Self::default() };
            return;
        }
        let previous = std::mem::replace(&mut self.trouble, finding);
        if state != State::Fault {
            self.earlier_denial = None;
        } else if self.is_denied {
            self.earlier_denial = previous;
        }
        self.is_denied = state == State::Denied;
    }
}
