//! Rechecks the checks that have passed.
//!
//! A scope is listed again while the run waits, since Azure's lists lag and a deployment may still be adding to them.
//! At the end, checks that passed long before are read again, so that a failure in the meantime is not missed.

use std::rc::Rc;
use std::time::Duration;

use super::life::{Life, Pass, Turn};
use super::schedule::Moment;
use super::tree::Summary;
use super::{Effect, Run};
use crate::model::event::Event;
use crate::model::finding::{Fact, Finding};
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::outcome::Status;
use crate::model::policy::Goal;
use crate::model::read::{Method, Read};
use crate::model::related::PartName;
use crate::model::verdict::State;

/// How long an unanswered recheck is retried. A healthy run must not hang on a permission that it has since lost.
const RECHECK_RETRY_LIMIT: Duration = Duration::from_secs(120);
/// A list costs one read for each page, so a scope is listed only once in this many polling intervals.
const PAUSES_BETWEEN_LISTINGS: u32 = 6;
const DEFAULT_PAUSE: Duration = Duration::from_secs(5);
const SHORTEST_PAUSE: Duration = Duration::from_millis(50);

#[derive(Default)]
pub struct Recheck {
    /// Some check has needed another poll since the last round of rechecks began.
    pub is_needed: bool,
    began: Duration,
}

impl Run {
    /// Returns when to list a scope again. Returns None for other checks, or if no polls or time are left.
    pub(super) fn next_listing(&self, index: usize) -> Option<Turn> {
        let (node, check) = (&self.nodes[index], &self.outcome.checks[index].check);
        let pause = check.policy.timing.interval.unwrap_or(DEFAULT_PAUSE).max(SHORTEST_PAUSE) * PAUSES_BETWEEN_LISTINGS;
        let due = node.not_before.max(self.now() + pause);
        (check.is_scope() && node.schedule.has_polls_left() && due < self.settings.timeout).then_some(Turn::Due(due))
    }

    /// Processes a repeated listing of a scope. If the listing fails or finds too few resources, the scope still counts
    /// as passed, since a later listing may succeed.
    pub(super) fn handle_relisting(&mut self, index: usize, pass: Pass, summary: Summary) {
        let is_ready = summary.verdict.state == State::Ready;
        let members = if is_ready { self.record(index, summary).0 } else { Vec::new() };
        self.pass(index, pass, members);
    }

    /// Starts a round of rechecks if one is needed. Call this whenever no check is unfinished.
    pub(super) fn recheck(&mut self) {
        let now = self.now();
        if !std::mem::take(&mut self.recheck.is_needed) || self.outcome.status() != Status::Ready {
            return;
        }
        let stale: Vec<_> = (0..self.nodes.len()).filter_map(|index| Some((index, self.stale_pass(index)?))).collect();
        let resources = stale.iter().filter(|(index, _)| !self.outcome.checks[*index].check.is_scope()).count();
        if resources > 0 && now < self.settings.timeout {
            self.effects.push(Effect::Report(Event::Rechecking(resources)));
        }
        self.recheck.began = now;
        for (index, pass) in stale {
            self.nodes[index].was_rechecked = true;
            self.nodes[index].tree.forget_answers();
            self.recheck_at(index, pass, now.max(self.nodes[index].not_before), None);
        }
    }

    /// Returns the check's pass if the check should be rechecked.
    fn stale_pass(&self, index: usize) -> Option<Pass> {
        let (node, check) = (&self.nodes[index], &self.outcome.checks[index].check);
        let Life::Passed(pass, _) = node.life else { return None };
        // The user's own conditions may describe a transient state, and an action's result is not the resource's state.
        let is_by_rule = check.is_resource()
            && matches!(check.policy.goal, Goal::BuiltIn | Goal::Idle)
            && matches!(&*check.read, Read::Arm(read) if read.method == Method::Get);
        let is_final = check.type_rule.as_ref().is_some_and(|rule| rule.is_final);
        let is_old = check.policy.timing.recheck_after.is_some_and(|age| pass.seen_at + age < self.now());
        // A scope is listed one last time, to find any resources that have appeared in the meantime.
        let should_recheck = check.is_scope() || (is_by_rule && !is_final && is_old && !node.was_rechecked);
        (should_recheck && node.schedule.has_polls_left()).then_some(pass)
    }

    fn recheck_at(&mut self, index: usize, pass: Pass, due: Duration, trouble: Option<Finding>) {
        if due < self.settings.timeout && due <= self.recheck.began + RECHECK_RETRY_LIMIT {
            self.enter(index, Life::Rechecking(pass, Turn::Due(due)));
        } else {
            self.keep_earlier_pass(index, pass, trouble);
        }
    }

    /// Keeps the earlier pass of a check whose recheck got no answer, and reports its latest state as unchecked.
    pub(super) fn keep_earlier_pass(&mut self, index: usize, pass: Pass, trouble: Option<Finding>) {
        let state = &mut self.outcome.checks[index];
        let gap = NotSeen::part(PartName::unread("latest state"), WhyNotSeen::NotRechecked(trouble.map(Rc::new)));
        state.seen.unchecked.retain(|earlier| earlier.what != gap.what);
        state.seen.unchecked.push(gap.clone());
        if state.check.policy.is_strict && pass.status == Status::Ready {
            state.latest.record(State::Error, Fact::Unchecked(Box::new(gap)).into());
            self.enter(index, Life::Ended(Status::Error));
        } else {
            self.enter(index, Life::Passed(pass, None));
        }
    }

    pub(super) fn handle_recheck(&mut self, index: usize, pass: Pass, summary: Summary, moment: Moment) {
        let schedule = &mut self.nodes[index].schedule;
        match (summary.verdict.state, pass.status) {
            (State::Ready, Status::Ready) | (State::Uncheckable | State::Skipped, Status::Skipped) => {
                schedule.polls += 1;
                let seen_at = summary.verdict.seen_at;
                let (members, _) = self.record(index, summary);
                self.pass(index, Pass { seen_at, ..pass }, members);
            }
            (State::Fault | State::Denied, _) => {
                let due = (moment.now + schedule.pause(State::Fault)).max(moment.not_before);
                self.recheck_at(index, pass, due, Some(summary.verdict.finding));
            }
            _ => {
                schedule.restart_stable_period();
                self.advance(index, summary, moment);
            }
        }
    }
}
