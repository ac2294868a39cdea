//! Grace periods: how long one kind of response is tolerated before it decides a check's result.

use std::time::Duration;

use super::verdict::State;

/// How long Azure may keep giving an inconsistent answer, or a stale one from before a write.
pub const LAG: Duration = Duration::from_secs(120);
/// How many times a bad response must come before it is believed, since a single one can be a glitch.
pub const ATTEMPTS: u32 = 3;

/// A grace period. It is over once the same kind of answer has lasted for `time`, and has come `answers` times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grace {
    pub reason: GraceReason,
    pub time: Duration,
    pub answers: u32,
    /// The state once the grace period is over.
    pub then: State,
    pub is_over: bool,
}

/// The kind of response that is being tolerated. A response of another kind restarts the grace period.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GraceReason {
    Denied,
    Missing,
    /// A 400, a 409 or the like.
    Refused,
    NotOffered,
    /// A failure state from which this type has been seen to recover by itself.
    MayHeal,
    SwitchedOff,
    /// A failure in an answer that may be from before the user's change.
    Outdated,
    /// A probe has not succeeded yet, and its resource is new.
    StillNew,
}

impl Grace {
    pub const fn lasting(time: Duration, reason: GraceReason, then: State) -> Self {
        Self { reason, time, answers: 1, then, is_over: false }
    }

    /// Creates a grace period after which the target counts as unreadable. It ends once the same kind of response has
    /// come `ATTEMPTS` times.
    pub const fn before_skipping(reason: GraceReason) -> Self {
        Self { answers: ATTEMPTS, ..Self::lasting(Duration::ZERO, reason, State::Uncheckable) }
    }
}
