//! The decision table that says what a part's verdict means for its parent. No later step overrides it.

use std::time::Duration;

use crate::catalogue::{Depth, FEWEST_CONSECUTIVE_POLLS, Proof, Rule, Settling};
use crate::judge::age::Age;
use crate::judge::history::ProbeHistory;
use crate::model::check::Need;
use crate::model::finding::Fact;
use crate::model::grace::ATTEMPTS;
use crate::model::not_seen::WhyNotSeen;
use crate::model::policy::Policy;
use crate::model::role::{Access, RoleWait};
use crate::model::trouble::Trouble;
use crate::model::verdict::{Consecutive, ProbeResult, State, Verdict};

/// The pause between polls while only Azure's access check is awaited. Each access check counts against the caller's
/// read limit, and may be written to the activity log.
const PAUSE_BETWEEN_ACCESS_CHECKS: Duration = Duration::from_secs(20);

/// The information that the table needs about the resource that a part belongs to.
#[derive(Clone, Copy)]
pub struct Parent<'a> {
    pub rule: Option<&'a Rule>,
    pub policy: &'a Policy,
    pub age: Age,
    /// The resource was new at some poll of this run.
    pub was_new: bool,
    /// This run has seen the resource missing, refused or not ready.
    pub had_a_bad_answer: bool,
    /// A gate found the resource.
    pub is_found: bool,
    pub role: Option<&'a RoleWait>,
}

pub struct Part<'a> {
    pub need: Need,
    pub verdict: &'a Verdict,
    /// The probe's history, which already includes this verdict.
    pub history: &'a ProbeHistory,
    pub is_an_element: bool,
    /// A lookup of locks, deny assignments or soft-deleted resources, whose failure needs no warning.
    pub is_advisory: bool,
    /// A probe that may delay its resource only while that resource is new.
    pub is_only_while_new: bool,
    /// If the caller may not read the part, that is only a warning.
    pub is_optional: bool,
}

pub enum Meaning {
    Ready(Option<Consecutive>),
    /// The parent's state can be no better than this one.
    Holds(State),
    /// The parent is pending, but only until this time.
    PendingWhileNew(Duration),
    /// The parent is pending, and should pass at this age. No poll before `next_poll` can change that.
    WaitingByTime {
        age: Duration,
        next_poll: Duration,
    },
    /// The parent is assumed ready, because it has reached this age.
    AssumedReady(Duration),
    /// The parent is a role assignment that can never take effect, so it has failed.
    IneffectiveRole(WhyNotSeen),
    /// Like `IneffectiveRole`, but a gate found the role assignment, so it only gets a warning.
    IneffectiveFoundRole(WhyNotSeen),
    /// The part could not be checked, and does not delay its parent.
    NotSeen {
        is_a_warning: bool,
    },
    /// An element of a list is stopped, and the list is judged without it.
    Skipped,
    /// The part has no effect on its parent.
    Nothing,
}

pub fn meaning(part: &Part<'_>, parent: &Parent<'_>) -> Meaning {
    match (part.need, part.verdict.probe_result, part.verdict.state) {
        (Need::Clue | Need::Informing, ..) => Meaning::Nothing,
        (Need::Probe, Some(result), _) if part.is_only_while_new => new_only_probe_meaning(result, part, parent),
        (Need::Probe, Some(result), _) => probe_meaning(result, part, parent),
        (_, _, State::Ready) => Meaning::Ready(part.verdict.consecutive),
        (_, Some(ProbeResult::Refused | ProbeResult::Blocked), _) if part.is_optional => {
            Meaning::NotSeen { is_a_warning: true }
        }
        (_, _, State::Uncheckable) => Meaning::NotSeen { is_a_warning: true },
        (_, _, State::Skipped) if part.is_an_element => Meaning::Skipped,
        (_, _, state) => Meaning::Holds(state),
    }
}

/// Handles a probe that counts only while its resource is new. An old resource may fail such a probe permanently, and
/// some kinds of the resource do not support the probe at all.
fn new_only_probe_meaning(result: ProbeResult, part: &Part<'_>, parent: &Parent<'_>) -> Meaning {
    // A firewall is deliberate, and the user did not ask for this probe, so being blocked needs no warning.
    let is_only_blocked =
        result == ProbeResult::Blocked && !part.history.has_said_not_yet && parent.policy.depth < Depth::Deep;
    match probe_meaning(result, part, parent) {
        Meaning::Holds(State::Pending) => parent
            .age
            .may_be_new_until()
            .map_or_else(|| unanswered_probe_meaning(part, parent), Meaning::PendingWhileNew),
        Meaning::NotSeen { .. } if result == ProbeResult::Unknown || is_only_blocked => {
            Meaning::NotSeen { is_a_warning: false }
        }
        meaning => meaning,
    }
}

/// Decides what a probe's result means for its parent. The first arm that matches decides.
fn probe_meaning(result: ProbeResult, part: &Part<'_>, parent: &Parent<'_>) -> Meaning {
    use ProbeResult::{Blocked, Fault, Good, NotYet, Refused, Unconfirmed, Unknown, Unreachable, Unsent};
    let is_deep = parent.policy.depth == Depth::Deep && !part.is_advisory && !part.is_only_while_new;
    let has_said_not_yet = part.history.not_yet.is_some();
    let has_attempts_left = part.history.failed_attempts < ATTEMPTS && !parent.policy.timing.once;
    let age = if part.is_advisory { Age::default() } else { parent.age };
    let reachable_within = settling(part, parent, |settling| settling.reachable_within).unwrap_or(Duration::MAX);
    // A probe that never said "not yet" may be succeeding through an older permission.
    let is_probe_insufficient = |role: &&RoleWait| role.definition.is_broad && !part.history.has_said_not_yet;
    let unproved_role = parent.role.filter(|role| result != Good || is_probe_insufficient(role));
    match result {
        _ if let Some(why) = unproved_role.and_then(why_useless) => {
            if parent.is_found {
                Meaning::IneffectiveFoundRole(why)
            } else {
                Meaning::IneffectiveRole(why)
            }
        }
        Good if let Some(waiting) = unproved_role.and_then(|role| wait_for_broad_role(role, part, parent)) => waiting,
        Good => Meaning::Ready(consecutive_polls(part, parent)),
        NotYet => Meaning::Holds(State::Pending),
        Blocked | Unknown | Unreachable | Fault | Unconfirmed if is_deep => Meaning::Holds(State::Pending),
        // Only a good answer clears an earlier "not yet". A blocked caller will never get a good answer, so the next
        // arm delays the parent only while the parent is new.
        Unknown | Unreachable | Fault | Unconfirmed if has_said_not_yet => Meaning::Holds(State::Pending),
        Unsent | Refused | Blocked if has_said_not_yet && let Some(end) = age.new_until() => {
            Meaning::PendingWhileNew(end)
        }
        Fault | Unconfirmed if let Some(end) = age.new_until() => Meaning::PendingWhileNew(end),
        Unreachable if let Some(end) = age.reaches(reachable_within) => Meaning::PendingWhileNew(end),
        Unreachable | Fault if has_attempts_left => Meaning::Holds(State::Fault),
        _ if part.is_advisory => Meaning::Nothing,
        _ => unanswered_probe_meaning(part, parent),
    }
}

fn consecutive_polls(part: &Part<'_>, parent: &Parent<'_>) -> Option<Consecutive> {
    if part.verdict.seen.proof != Proof::Serving {
        return part.verdict.consecutive;
    }
    let wanted =
        part.verdict.rule.as_ref().and_then(|rule| rule.settling.consecutive_polls).unwrap_or(FEWEST_CONSECUTIVE_POLLS);
    let is_due = parent.age.is_new() || parent.had_a_bad_answer || part.history.has_said_not_yet;
    is_due.then_some(Consecutive { seen: part.history.good_polls, wanted })
}

fn why_useless(role: &RoleWait) -> Option<WhyNotSeen> {
    match &role.access {
        _ if role.is_ignored_by_its_registry => Some(WhyNotSeen::RoleIgnoredByRegistry),
        Access::Denied(name) => Some(WhyNotSeen::RoleDenied(name.clone())),
        _ => None,
    }
}

/// Returns the wait for a role that grants more than its successful probe shows. Returns None once the access check
/// allows the role, or the assignment is old enough to be assumed effective.
fn wait_for_broad_role(role: &RoleWait, part: &Part<'_>, parent: &Parent<'_>) -> Option<Meaning> {
    let times = role.definition.times;
    let age = match role.access {
        Access::Allowed => return None,
        Access::NotAllowed => times.longest,
        _ => times.usually,
    };
    let end = parent.age.reaches(age)?;
    let needs_more_polls = consecutive_polls(part, parent).is_some_and(|count| count.polls_left() > 0);
    let next_poll = match role.access {
        _ if needs_more_polls => parent.age.now(),
        Access::Unavailable => end,
        _ => end.min(next_access_check(parent)),
    };
    Some(Meaning::WaitingByTime { age, next_poll })
}

/// Returns the wait for a role that cannot be probed. The access check may shorten the wait, but never lengthens it.
fn wait_for_unprobed_role(role: &RoleWait, parent: &Parent<'_>) -> Meaning {
    let times = role.definition.times;
    match (&role.access, parent.age.reaches(times.usually), parent.age.reaches(times.longest)) {
        (Access::Allowed, None, _) => Meaning::AssumedReady(times.usually),
        (_, _, None) => Meaning::AssumedReady(times.longest),
        (Access::Unavailable, _, Some(end)) => Meaning::WaitingByTime { age: times.longest, next_poll: end },
        (_, Some(usual_end), _) => Meaning::WaitingByTime { age: times.usually, next_poll: usual_end },
        (Access::NotAsked, None, _) => Meaning::WaitingByTime { age: times.usually, next_poll: parent.age.now() },
        (_, None, Some(end)) => {
            Meaning::WaitingByTime { age: times.longest, next_poll: end.min(next_access_check(parent)) }
        }
    }
}

fn next_access_check(parent: &Parent<'_>) -> Duration {
    parent.age.now() + parent.policy.timing.interval.unwrap_or(PAUSE_BETWEEN_ACCESS_CHECKS)
}

/// Returns the warning, if any, for a role that passes and that was new in this run.
pub fn role_warning(part: &Part<'_>, parent: &Parent<'_>) -> Option<WhyNotSeen> {
    let role = parent.role.filter(|_| parent.was_new && part.need == Need::Probe)?;
    let is_proved = part.verdict.probe_result == Some(ProbeResult::Good)
        && (!role.definition.is_broad || part.history.has_said_not_yet);
    match role.access {
        _ if is_proved => None,
        _ if part.verdict.probe_result == Some(ProbeResult::Unconfirmed) => Some(WhyNotSeen::RoleNotListed),
        Access::NotAllowed => Some(WhyNotSeen::RoleNotAllowed),
        _ => role.definition.is_for_data_of_a_management_group.then_some(WhyNotSeen::RoleOnManagementGroup),
    }
}

/// Decides the meaning of a probe that got no usable response, and is not worth another attempt.
fn unanswered_probe_meaning(part: &Part<'_>, parent: &Parent<'_>) -> Meaning {
    let Parent { age, policy, .. } = parent;
    let is_only_by_age = settling(part, parent, |settling| settling.by_age.then_some(())).is_some();
    let usually = settling(part, parent, |settling| settling.usually);
    // Waiting cannot help if the answer names no safe address to probe, or if the endpoint belongs to no known cloud
    // and so has no Microsoft Graph.
    let has_no_target = match &part.verdict.finding.fact {
        Fact::NoProbe(probe) => matches!(probe.why, WhyNotSeen::UnsafeAddress(_)),
        other => *other == Fact::Trouble(Trouble::NoGraph),
    };
    let time = match (policy.timing.settle, parent.role) {
        (Some(_), Some(role)) if is_only_by_age && age.has_a_timestamp() && usually.is_none() => {
            return wait_for_unprobed_role(role, parent);
        }
        (Some(settle), _) if is_only_by_age && age.has_a_timestamp() => {
            Some(usually.map_or(settle, |time| time.min(settle)))
        }
        (Some(settle), _) if parent.was_new && !has_no_target => usually.map(|time| time.min(settle)),
        _ => None,
    };
    // The user can do nothing about a probe that its rule excludes, or that only another principal could send, so a new
    // resource gets no warning for it.
    let is_ruled_out = matches!(&part.verdict.finding.fact, Fact::NoProbe(probe) if matches!(probe.why, WhyNotSeen::Said(_) | WhyNotSeen::OtherCaller));
    let needs_warning = (parent.was_new && !is_ruled_out) || part.history.has_said_not_yet || is_only_by_age;
    match time.map(|time| (time, age.reaches(time))) {
        Some((age, Some(end))) => Meaning::WaitingByTime { age, next_poll: end },
        Some((age, None)) => Meaning::AssumedReady(age),
        None => Meaning::NotSeen { is_a_warning: needs_warning || policy.depth == Depth::Deep },
    }
}

/// Returns a settling option from the probe's own rule, or else from the rule of its resource.
fn settling<T>(part: &Part<'_>, parent: &Parent<'_>, key: impl Fn(&Settling) -> Option<T>) -> Option<T> {
    part.verdict.rule.as_deref().into_iter().chain(parent.rule).find_map(|rule| key(&rule.settling))
}
