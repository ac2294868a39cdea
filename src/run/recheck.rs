//! After a wait, reads once more what was found ready long before, so that a failure meanwhile is not missed.

use std::time::Duration;

use super::schedule::Moment;
use super::summary::Summary;
use super::{Effect, Run};
use crate::model::event::{Event, Warning};
use crate::model::outcome::Status;
use crate::model::policy::Goal;
use crate::model::read::{Method, Read};
use crate::model::verdict::State;

/// How long a recheck that gets no answer is tried. A healthy run must not hang on a right that it has since lost.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Default)]
pub struct Recheck {
    /// Some check has had to be waited for since the last pass began.
    pub is_called_for: bool,
    began: Duration,
    /// How many checks of this pass got no answer, and whether the deadline was why.
    unanswered: usize,
    is_out_of_time: bool,
}

impl Run {
    /// To be called whenever no check is unfinished.
    pub(super) fn recheck(&mut self) {
        let now = self.now();
        if std::mem::take(&mut self.recheck.is_called_for) && self.outcome.status() == Status::Ready {
            let stale: Vec<usize> = (0..self.nodes.len()).filter(|index| self.is_stale(*index)).collect();
            if !stale.is_empty() {
                self.recheck = Recheck { began: now, ..Recheck::default() };
                self.begin_pass(&stale);
            }
        }
        if self.unfinished == 0 && self.recheck.unanswered > 0 {
            let Recheck { unanswered: count, is_out_of_time, .. } = std::mem::take(&mut self.recheck);
            self.effects.push(Effect::Tell(Event::Warning(Warning::NotRechecked { count, is_out_of_time })));
        }
    }

    fn is_stale(&self, index: usize) -> bool {
        let (node, check) = (&self.nodes[index], &self.outcome.checks[index].check);
        // Own conditions may describe a passing moment, and an action is not the resource's state.
        let is_by_rule = matches!(check.policy.goal, Goal::BuiltIn | Goal::Idle)
            && matches!(&*check.read, Read::Arm(read) if read.method == Method::Get);
        let is_final = check.rule.as_ref().is_some_and(|rule| rule.is_final);
        let is_old = check.policy.timing.recheck_after.is_some_and(|age| node.seen_at + age < self.now());
        // A scope is listed one last time, for what has appeared meanwhile.
        let is_worth_it = check.is_scope() || (is_by_rule && !is_final && is_old);
        self.outcome.checks[index].status == Status::Ready && is_worth_it && node.schedule.has_looks_left()
    }

    fn begin_pass(&mut self, stale: &[usize]) {
        let resources = stale.iter().filter(|index| !self.outcome.checks[**index].check.is_scope()).count();
        if resources > 0 && self.now() < self.settings.timeout {
            self.effects.push(Effect::Tell(Event::Rechecking(resources)));
        }
        for &index in stale {
            self.stop_watching(index);
            self.nodes[index].memory.parts.values_mut().for_each(|part| part.ready = None);
            self.count_as_unfinished(index);
            self.recheck_at(index, self.now().max(self.nodes[index].not_before));
        }
    }

    fn recheck_at(&mut self, index: usize, due: Duration) {
        let is_out_of_time = due >= self.settings.timeout;
        if is_out_of_time || due > self.recheck.began + PATIENCE {
            self.recheck.is_out_of_time |= is_out_of_time;
            self.let_stand(index);
        } else {
            self.look_at(index, due);
        }
    }

    fn let_stand(&mut self, index: usize) {
        self.recheck.unanswered += 1;
        self.count_as_finished(index);
    }

    /// The check stays ready until an answer says otherwise.
    pub(super) fn take_in_recheck(&mut self, index: usize, summary: Summary, moment: Moment) {
        let (node, state) = (&mut self.nodes[index], &mut self.outcome.checks[index]);
        let is_no_answer = summary.related.is_none();
        match summary.verdict.state {
            State::Ready => {
                node.schedule.looks += 1;
                (node.seen_at, state.looks) = (summary.seen_at, node.schedule.looks);
                (state.related, state.unchecked) = (summary.related.unwrap_or_default(), summary.verdict.unchecked);
                (state.captured, state.proof) = (summary.verdict.captured, Some(summary.verdict.proof));
                state.skipped = summary.verdict.skipped;
                state.standing.record(State::Ready, summary.verdict.finding);
                let check = state.check.clone();
                self.count_as_finished(index);
                if check.is_scope() {
                    self.add_members_of(&check, summary.verdict.members, false);
                    self.watch(index);
                }
            }
            State::Fault | State::Denied => {
                let due = (moment.now + node.schedule.pause(State::Fault)).max(moment.not_before());
                self.recheck_at(index, due);
            }
            State::Error if is_no_answer => self.let_stand(index),
            _ => {
                (state.status, state.proof, state.captured) = (Status::Pending, None, Vec::new());
                node.schedule.forget_streak();
                self.advance(index, summary, moment);
            }
        }
    }
}
