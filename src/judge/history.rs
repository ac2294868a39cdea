//! Records the earlier answers to one read, and decides when a grace period has run out.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use super::age::{Age, signed};
use super::gates::group::FirstList;
use crate::model::check::Check;
use crate::model::finding::{Fact, Finding};
use crate::model::grace::GraceReason;
use crate::model::key::Key;
use crate::model::observation::{Answer, Content, Observation};
use crate::model::role::{Access, RoleWait};
use crate::model::verdict::{Clue, PointInTime, Presence, ProbeResult, State, Verdict};

#[derive(Clone, Default)]
pub struct History {
    /// Azure has returned the resource in this run.
    pub was_seen: bool,
    /// When Azure last returned the resource, it was not ready.
    pub was_unready: bool,
    /// The scope that found the resource no longer lists it.
    pub is_unlisted: bool,
    /// The deployments that a scope showed when it was first listed. None for any other check.
    pub(super) first_list: Option<FirstList>,
    pub(super) was_deleting: bool,
    /// When the resource was first found gone, if this run saw it before that.
    pub(super) gone_since: Option<Duration>,
    /// Since `gone_since`, a soft-deleted resource or the like has been seen to reserve the resource's name.
    pub(super) was_soft_deleted: bool,
    /// This run has seen the resource missing, refused or not ready.
    pub(super) had_a_bad_answer: bool,
    /// The resource was new at some poll of this run.
    pub(super) was_new: bool,
    /// The resource's own timestamp, or the one from its group's list.
    pub(super) written: Option<PointInTime>,
    /// The group's list has been read for the resource's creation time.
    pub(super) was_looked_up: bool,
    /// The state of the wait for a role assignment. None for any other resource.
    pub(super) role: Option<Box<RoleWait>>,
    /// When the resource's own read last returned a 404 or an unfinished state.
    last_unfinished: Option<Duration>,
    /// When the resource was first returned in a finished state after `last_unfinished`.
    ready_since: Option<Duration>,
    pub(super) good_polls: u32,
    /// The history of each probe, keyed by the probe's first read.
    pub(super) probes: BTreeMap<Key, ProbeHistory>,
    own_streak: Option<Streak>,
    /// Like `own_streak`, but for the verdict combined with those of the parts.
    pub(super) whole_streak: Option<Streak>,
}

/// What the earlier attempts of one probe have shown.
#[derive(Clone, Default)]
pub struct ProbeHistory {
    pub good_polls: u32,
    /// How many consecutive attempts have met a fault, or could not reach the service.
    pub failed_attempts: u32,
    /// The finding of the last "not yet" answer, unless a good answer has come since.
    pub not_yet: Option<Rc<Finding>>,
    pub has_said_not_yet: bool,
}

/// The latest consecutive answers, which all have a grace period for the same reason.
#[derive(Clone, Copy)]
pub struct Streak {
    reason: GraceReason,
    since: Duration,
    answers: u32,
}

impl History {
    /// Restarts every grace period and counter. The history still records that the resource was seen.
    pub fn reset_streaks(&mut self) {
        (self.own_streak, self.whole_streak) = (None, None);
        self.restart_counts();
    }

    fn restart_counts(&mut self) {
        self.good_polls = 0;
        self.probes.values_mut().for_each(|probe| (probe.good_polls, probe.failed_attempts) = (0, 0));
    }

    /// Whether Azure has returned the resource, or said that it is missing.
    pub(super) fn has_answered(&self) -> bool {
        self.was_seen || self.last_unfinished.is_some()
    }

    /// Records an answer that came too late to be judged. The resource counts as seen, but not as ready.
    pub fn record_late_answer(&mut self, observation: &Observation) {
        if matches!(observation, Ok(Answer { content: Content::Document(..), .. })) {
            (self.was_seen, self.was_unready) = (true, true);
        }
    }

    /// Returns when the resource stops being new, or None if it is old already.
    pub fn new_until(&self, check: &Check, now: Duration) -> Option<Duration> {
        self.age(check, now).new_until()
    }

    pub(super) fn age(&self, check: &Check, now: Duration) -> Age {
        // A resource that is rewritten constantly must not stay new for ever.
        let latest = signed(self.ready_since.unwrap_or(now));
        let written = self.written.map(|time| PointInTime { run_offset: time.run_offset.min(latest), ..time });
        let settle = check.policy.timing.settle;
        match self.role.as_ref().filter(|_| written.is_some()) {
            // A role assignment has its own waiting times, which count only from its creation.
            Some(role) => Age::new(written, None, &[], settle.and(Some(role.definition.times.longest)), now),
            None => Age::new(written, self.last_unfinished, &check.deployments, settle, now),
        }
    }

    pub(super) fn record_timestamp(&mut self, written: Option<PointInTime>) {
        self.written = match (self.written, written) {
            // Azure gives its time in whole seconds, so the earliest estimate is the best.
            (Some(known), Some(again)) if known.at == again.at && known.run_offset < again.run_offset => Some(known),
            (known, None) => known.filter(|_| self.was_looked_up),
            (_, written) => written,
        };
    }

    /// Records the verdict of a clue, which is a read that only determines how long to wait.
    pub(super) fn record_clues(&mut self, verdict: &Verdict, is_access_check: bool) {
        for clue in verdict.clues.iter().cloned() {
            match (clue, &mut self.role) {
                (Clue::Created(time), _) => (self.written, self.was_looked_up) = (time, true),
                (Clue::RoleDefinition(definition), Some(role)) => role.definition = definition,
                (Clue::Access(access), Some(role)) => role.access = access,
                (Clue::RegistryIgnoresRole(is_ignored), Some(role)) => role.is_ignored_by_its_registry = is_ignored,
                (_, None) => {}
            }
        }
        let Some(role) = self.role.as_mut().filter(|role| is_access_check && role.access != Access::Allowed) else {
            return;
        };
        match verdict.probe_result {
            Some(ProbeResult::Good) => {}
            // A fault does not undo the access check's earlier answer.
            Some(ProbeResult::Fault | ProbeResult::Unreachable) if role.access == Access::NotAllowed => {}
            Some(ProbeResult::Fault | ProbeResult::Unreachable) => role.access = Access::NoAnswer,
            _ => role.access = Access::Unavailable,
        }
    }

    /// Records the verdict of an answer. Returns the verdict, with its final state if its grace period has run out.
    pub(super) fn record(&mut self, verdict: Verdict, now: Duration) -> Verdict {
        if verdict.presence == Presence::Present {
            (self.was_seen, self.was_unready) = (true, verdict.state != State::Ready);
            (self.gone_since, self.was_soft_deleted) = (None, false);
        } else if verdict.presence == Presence::Absent && self.was_seen {
            self.gone_since.get_or_insert(now);
        }
        let verdict = apply_grace_period(verdict, &mut self.own_streak, now);
        match verdict.state {
            State::Ready => self.good_polls = self.good_polls.saturating_add(1),
            // A fault is not an answer from the target, so it neither adds to the consecutive polls nor resets them.
            State::Fault => {}
            _ => {
                self.had_a_bad_answer = true;
                self.restart_counts();
            }
        }
        let is_unfinished =
            verdict.state == State::Pending && !matches!(verdict.finding.fact, Fact::AlsoUnmet(_, None));
        if is_unfinished && verdict.presence != Presence::Unknown {
            (self.last_unfinished, self.ready_since) = (Some(now), None);
        } else if verdict.presence == Presence::Present {
            self.ready_since.get_or_insert(now);
        }
        verdict
    }
}

impl ProbeHistory {
    pub fn record(&mut self, result: ProbeResult, finding: &Finding) {
        match result {
            ProbeResult::Fault | ProbeResult::Unreachable => {
                self.failed_attempts = self.failed_attempts.saturating_add(1)
            }
            ProbeResult::Good => {
                (self.good_polls, self.failed_attempts, self.not_yet) = (self.good_polls.saturating_add(1), 0, None);
            }
            _ => (self.good_polls, self.failed_attempts) = (0, 0),
        }
        if result == ProbeResult::NotYet {
            (self.not_yet, self.has_said_not_yet) = (Some(Rc::new(finding.clone())), true);
        }
    }
}

/// Gives the verdict its final state, if it has a grace period and that has run out.
pub fn apply_grace_period(mut verdict: Verdict, streak: &mut Option<Streak>, now: Duration) -> Verdict {
    let earlier = streak.take();
    let Some(grace) = &mut verdict.finding.grace else {
        return verdict;
    };
    let streak = streak.insert(match earlier.filter(|earlier| earlier.reason == grace.reason) {
        Some(earlier) => Streak { answers: earlier.answers.saturating_add(1), ..earlier },
        None => Streak { reason: grace.reason, since: now, answers: 1 },
    });
    let end = streak.since + grace.time;
    grace.is_over = now >= end && streak.answers >= grace.answers;
    if grace.is_over {
        verdict.state = grace.then;
    } else if now < end {
        verdict.decided_at = Some(end);
    }
    verdict
}
