//! The one table of what a part's verdict means for its parent. Nothing after it changes that.

use std::time::Duration;

use crate::catalogue::{Depth, LEAST_IN_A_ROW, Proof, Rule, Settling};
use crate::judge::age::Age;
use crate::judge::history::ProbeHistory;
use crate::model::check::Need;
use crate::model::grace::ATTEMPTS;
use crate::model::policy::Policy;
use crate::model::verdict::{Consecutive, ProbeResult, State, Verdict};

/// What the table needs to know of the resource that a part belongs to.
#[derive(Clone, Copy)]
pub struct Parent<'a> {
    pub rule: Option<&'a Rule>,
    pub policy: &'a Policy,
    pub age: Age,
    /// At some poll of this run.
    pub was_new: bool,
    /// This run has seen it missing, refused or not ready.
    pub is_doubted: bool,
}

pub struct Part<'a> {
    pub need: Need,
    pub verdict: &'a Verdict,
    /// It has taken this verdict in.
    pub history: &'a ProbeHistory,
    pub is_an_element: bool,
    /// A look-up of locks or of soft-deleted resources, beside the read that decides.
    pub is_advisory: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Meaning {
    Ready(Option<Consecutive>),
    /// The parent is no better off than this state.
    Holds(State),
    /// The parent is pending, but only until then.
    HoldsWhileNew(Duration),
    /// The parent passes once it is this old. With the time at which it will be, unless it is already.
    WaitedOut(Duration, Option<Duration>),
    NotSeen {
        is_a_warning: bool,
    },
    /// An element of a list is at rest, and the list goes on without it.
    Skipped,
    Nothing,
}

pub fn meaning(part: &Part<'_>, parent: &Parent<'_>) -> Meaning {
    match (part.need, part.verdict.probe_result, part.verdict.state) {
        (Need::Clue | Need::Informing, ..) => Meaning::Nothing,
        (Need::Probe, Some(result), _) => of_a_probe(result, part, parent),
        (_, _, State::Ready) => Meaning::Ready(part.verdict.consecutive),
        (_, _, State::Excused) => Meaning::NotSeen { is_a_warning: true },
        (_, _, State::Skipped) if part.is_an_element => Meaning::Skipped,
        (_, _, state) => Meaning::Holds(state),
    }
}

/// The first row that fits decides.
fn of_a_probe(result: ProbeResult, part: &Part<'_>, parent: &Parent<'_>) -> Meaning {
    use ProbeResult::{Blocked, Fault, Good, NotYet, Refused, Unconfirmed, Unknown, Unreachable, Unsent};
    let is_deep = parent.policy.depth == Depth::Deep && !part.is_advisory;
    let has_said_not_yet = part.history.not_yet.is_some();
    let has_attempts_left = part.history.failed_attempts < ATTEMPTS && !parent.policy.timing.once;
    let age = if part.is_advisory { Age::default() } else { parent.age };
    let reachable_within = settling(part, parent, |settling| settling.reachable_within).unwrap_or(Duration::MAX);
    match result {
        Good => Meaning::Ready(consecutive_polls(part, parent)),
        NotYet => Meaning::Holds(State::Pending),
        Blocked | Unknown | Unreachable | Fault | Unconfirmed if is_deep => Meaning::Holds(State::Pending),
        // Only a good answer ends a "not yet", and a caller that is blocked will never get one.
        Unknown | Unreachable | Fault | Unconfirmed if has_said_not_yet => Meaning::Holds(State::Pending),
        Unsent | Refused | Blocked if has_said_not_yet && let Some(end) = age.new_until() => {
            Meaning::HoldsWhileNew(end)
        }
        Fault | Unconfirmed if let Some(end) = age.new_until() => Meaning::HoldsWhileNew(end),
        Unreachable if let Some(end) = age.reaches(reachable_within) => Meaning::HoldsWhileNew(end),
        Unreachable | Fault if has_attempts_left => Meaning::Holds(State::Fault),
        _ if part.is_advisory => Meaning::Nothing,
        _ => without_an_answer(part, parent),
    }
}

fn consecutive_polls(part: &Part<'_>, parent: &Parent<'_>) -> Option<Consecutive> {
    if part.verdict.seen.proof != Proof::Serving {
        return part.verdict.consecutive;
    }
    let wanted = part.verdict.rule.as_ref().and_then(|rule| rule.settling.in_a_row).unwrap_or(LEAST_IN_A_ROW);
    let is_due = parent.age.is_new() || parent.is_doubted || part.history.has_said_not_yet;
    is_due.then_some(Consecutive { seen: part.history.good_polls, wanted })
}

/// For a probe that has shown nothing, and is not worth another attempt.
fn without_an_answer(part: &Part<'_>, parent: &Parent<'_>) -> Meaning {
    let Parent { age, policy, .. } = parent;
    let is_only_by_age = settling(part, parent, |settling| settling.by_age.then_some(())).is_some();
    let usually = settling(part, parent, |settling| settling.usually);
    let time = match policy.timing.settle {
        Some(settle) if is_only_by_age && age.has_a_timestamp() => {
            Some(usually.map_or(settle, |time| time.min(settle)))
        }
        Some(settle) if parent.was_new => usually.map(|time| time.min(settle)),
        _ => None,
    };
    let is_in_doubt = parent.was_new || part.history.has_said_not_yet || is_only_by_age;
    match time {
        Some(time) => Meaning::WaitedOut(time, age.reaches(time)),
        None => Meaning::NotSeen { is_a_warning: is_in_doubt || policy.depth == Depth::Deep },
    }
}

/// The probe's own rule comes before that of its resource.
fn settling<T>(part: &Part<'_>, parent: &Parent<'_>, key: impl Fn(&Settling) -> Option<T>) -> Option<T> {
    part.verdict.rule.as_deref().into_iter().chain(parent.rule).find_map(|rule| key(&rule.settling))
}
