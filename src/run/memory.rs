//! What a check's earlier looks have shown of each of its reads.

use std::collections::HashMap;
use std::time::Duration;

use crate::catalogue::Proof;
use crate::model::finding::{Fact, Finding, StatusMeaning};
use crate::model::key::Key;
use crate::model::verdict::Verdict;

/// A single 403 can be a stray one; this many running are a right that the identity lacks.
const REFUSALS_TO_GIVE_UP: u32 = 3;

#[derive(Default)]
pub struct Memory {
    pub own: ReadMemory,
    /// By key.
    pub parts: HashMap<Key, ReadMemory>,
}

#[derive(Default)]
pub struct ReadMemory {
    tries: u32,
    refusals_running: u32,
    /// A list's element that was ready, and when. It is not read again at each look, since a list may have thousands.
    pub ready: Option<Box<(Finding, Proof, Duration)>>,
}

/// Whether Azure is willing to show what was read.
pub enum Shown {
    /// It is, or the answer does not tell.
    Perhaps,
    Refused,
    RefusedForGood,
    NotOffered,
}

impl ReadMemory {
    /// `is_last` says that no other look will follow, so there is no later chance to be let in.
    pub fn note(&mut self, verdict: &Verdict, is_last: bool) -> Shown {
        let shown = match &verdict.finding.fact {
            Fact::Status(_, StatusMeaning::Retried) => Shown::Perhaps,
            Fact::Status(_, StatusMeaning::Forbidden(_) | StatusMeaning::UnknownSubscription(_)) => Shown::Refused,
            Fact::Status(answer, _) if matches!(answer.status, 400 | 404 | 405) => Shown::NotOffered,
            _ => Shown::Perhaps,
        };
        self.tries += 1;
        self.refusals_running = if matches!(shown, Shown::Refused) { self.refusals_running + 1 } else { 0 };
        let was_never_let_in = is_last && self.refusals_running == self.tries;
        if was_never_let_in || self.refusals_running >= REFUSALS_TO_GIVE_UP { Shown::RefusedForGood } else { shown }
    }

    /// Whether it has been read only once.
    pub fn is_new(&self) -> bool {
        self.tries == 1
    }
}
