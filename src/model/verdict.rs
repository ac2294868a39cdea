//! What one observation means for one check.

use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use super::check::Check;
use super::event::Mistyped;
use super::finding::{Finding, Spell};
use super::listing::Skipped;
use super::related::{Cause, Miss, Unchecked};
use crate::catalogue::Proof;

#[derive(Clone)]
pub struct Verdict {
    pub state: State,
    pub finding: Finding,
    pub presence: Presence,
    /// Set where the state is borne only for so long.
    pub patience: Option<Patience>,
    /// When that patience ends, if the answers stay as they are.
    pub decided_at: Option<Duration>,
    pub seen: Seen,
    /// What a gate lists, where the answer has its list.
    pub members: Option<Vec<Member>>,
    /// The reads that this answer leads to.
    pub parts: Vec<Check>,
    pub causes: Vec<Cause>,
    pub mistyped: Vec<Mistyped>,
    /// Set where it is a try that showed nothing.
    pub miss: Option<Miss>,
    /// Its tries that showed nothing. What that counts for depends on the resource that they were for.
    pub misses: Vec<Unchecked>,
    pub recency: Recency,
    /// Of a ready answer, and of its parts the one that has the most looks to go.
    pub row: Option<Row>,
}

/// The part of a verdict that goes into the result as it is.
#[derive(Clone, Default)]
pub struct Seen {
    /// How much the answer shows, if it is ready.
    pub proof: Proof,
    /// From a ready answer only.
    pub captured: Vec<(String, Value)>,
    pub unchecked: Vec<Unchecked>,
    /// The elements of a list that are passed over.
    pub skipped: Vec<Skipped>,
    /// When a deployment ended.
    pub ended: Option<Timestamp>,
}

/// How new a resource is.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recency {
    /// By its own timestamps.
    pub written: Option<Timestamp>,
    /// From the run's start. Unset if it is not fresh.
    pub fresh_until: Option<Duration>,
    /// This run has seen it not ready.
    pub is_doubted: bool,
}

/// Good looks in a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Row {
    pub seen: u32,
    pub wanted: u32,
    /// What is old, and was ready at once, needs none.
    pub is_due: bool,
}

impl Recency {
    pub fn calls_for_a_row(&self) -> bool {
        self.fresh_until.is_some() || self.is_doubted
    }
}

impl Row {
    pub fn looks_to_go(&self) -> u32 {
        self.wanted.saturating_sub(self.seen)
    }
}

/// From best to worst, which decides what stands for a list or for a check with parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Ready,
    /// It cannot be seen, for a reason that is true of it. A check is then skipped, and a part unchecked.
    Excused,
    /// At rest, and passed over for that.
    Skipped,
    /// No answer, but worth another try.
    Fault,
    /// A 401 or 403, which may be a role still on its way.
    Denied,
    Pending,
    Error,
    Failed,
}

/// How long one kind of answer may last, and what it comes to then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Patience {
    pub spell: Spell,
    pub limit: Limit,
    pub then: State,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    Time(Duration),
    AnswersRunning(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Present,
    Absent,
    Unknown,
}

#[derive(Clone)]
pub enum Member {
    Check(Check),
    Skipped(Skipped),
}

impl Verdict {
    pub fn new(state: State, finding: impl Into<Finding>) -> Self {
        Self {
            state,
            finding: finding.into(),
            presence: Presence::Unknown,
            seen: Seen::default(),
            patience: None,
            decided_at: None,
            members: None,
            parts: Vec::new(),
            mistyped: Vec::new(),
            causes: Vec::new(),
            miss: None,
            misses: Vec::new(),
            recency: Recency::default(),
            row: None,
        }
    }

    pub fn ready(finding: impl Into<Finding>, proof: Proof) -> Self {
        Self { seen: Seen { proof, ..Seen::default() }, ..Self::new(State::Ready, finding) }
    }

    /// Pending, until it has lasted so long that it is a failure.
    pub fn failing_after(time: Duration, spell: Spell, finding: impl Into<Finding>) -> Self {
        let patience = Patience { spell, limit: Limit::Time(time), then: State::Failed };
        Self { patience: Some(patience), ..Self::new(State::Pending, finding) }
    }

    /// Whether it has failed, or will have if it lasts.
    pub fn is_failing(&self) -> bool {
        self.state == State::Failed || self.patience.is_some_and(|patience| patience.then == State::Failed)
    }
}

impl State {
    /// Whether it stands, whatever any part would show.
    pub fn is_decisive(self) -> bool {
        matches!(self, Self::Excused | Self::Skipped | Self::Error | Self::Failed)
    }

    /// Whether the target itself answered.
    pub fn is_a_look(self) -> bool {
        !matches!(self, Self::Denied | Self::Fault | Self::Error)
    }
}
