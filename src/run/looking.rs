//! Begins a check's looks, takes in their answers, and acts on what each look comes to.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use super::look::{Context, Look};
use super::memory::Memory;
use super::schedule::{Moment, Step};
use super::summary::{Summary, sum_up};
use super::{Effect, Order, Purpose, Run, Ticket};
use crate::model::check::Check;
use crate::model::event::{Event, Warning};
use crate::model::finding::Fact;
use crate::model::observation::Observation;
use crate::model::outcome::Status;
use crate::model::related::Related;
use crate::model::verdict::{Presence, State, Verdict};
use crate::text::json;

/// How far past the deadline an earlier request may run before it makes way for the last look.
const OVERRUN: Duration = Duration::from_millis(500);
/// How long the last look may take. The rest of the promised 5 s is for judging it and writing the result.
const LAST_LOOK: Duration = Duration::from_secs(3);
const ROOM_FOR_CAPTURES: usize = 64 << 20;

impl Run {
    pub(super) fn begin_look(&mut self, index: usize, due: Duration) {
        let (node, check) = (&mut self.nodes[index], Rc::clone(&self.outcome.checks[index].check));
        let is_last = check.policy.timing.once || due >= self.settings.timeout;
        node.looks_begun = node.looks_begun.wrapping_add(1);
        node.look = Some(Box::new(Look::new(Rc::clone(&check), due, is_last)));
        self.order(index, 0, &check, due);
    }

    fn order(&mut self, index: usize, read: usize, check: &Check, due: Duration) {
        let deadline = self.settings.timeout;
        self.effects.push(Effect::Read(Order {
            ticket: Ticket { check: index, purpose: Purpose::Look { number: self.nodes[index].looks_begun, read } },
            read: Rc::clone(&check.read),
            not_before: Duration::ZERO,
            request_timeout: check.policy.timing.request_timeout,
            cutoff: deadline + if due >= deadline { LAST_LOOK } else { OVERRUN },
        }));
    }

    pub(super) fn take_in(&mut self, index: usize, number: u32, read: usize, observation: Observation) {
        let (now, room) = (self.now(), self.room());
        let node = &mut self.nodes[index];
        let Some(mut look) = node.look.take_if(|_| node.looks_begun == number) else {
            return;
        };
        let other_parts = self.parts - node.parts;
        let mut context = Context {
            now,
            catalogue: &self.catalogue,
            memory: &mut node.memory,
            was_present: node.schedule.was_present,
            room: room + node.parts,
        };
        let to_read = look.take_in(read, observation, &mut context);
        node.not_before = node.not_before.max(look.not_before.unwrap_or_default());
        let parts = look.nodes.len() - 1;
        node.parts = if look.is_complete() { parts } else { parts.max(node.parts) };
        self.parts = other_parts + node.parts;
        for read in to_read {
            self.order(index, read, &look.nodes[read].check, look.due);
        }
        if look.is_complete() {
            self.conclude(index, *look);
        } else {
            self.nodes[index].look = Some(look);
        }
    }

    fn conclude(&mut self, index: usize, look: Look) {
        let now = self.now();
        let moment = Moment { due: look.due, now, retry_after: look.not_before.map(|time| time.saturating_sub(now)) };
        let node = &mut self.nodes[index];
        // A part that has only just appeared has not held for as long as the others.
        if look.has_an_answer() && look.retire_parts(&mut node.memory) {
            node.schedule.restart_hold();
        }
        let mut summary = sum_up(look);
        if let Some(summary) = &mut summary {
            self.admit_captures(index, &mut summary.verdict);
        }
        match summary {
            Some(summary) if self.nodes[index].is_watched => self.take_in_listing(index, summary),
            Some(summary) if self.outcome.checks[index].status == Status::Ready => {
                self.take_in_recheck(index, summary, moment)
            }
            Some(summary) => self.advance(index, summary, moment),
            None => {}
        }
        if self.unfinished == 0 && !self.is_stopped {
            self.recheck();
        }
    }

    /// Captured values are kept to the end of the run, so all the checks share one budget for them.
    fn admit_captures(&mut self, index: usize, verdict: &mut Verdict) {
        let weight: usize = verdict.captured.iter().map(|(_, value)| json::weight_of(value)).sum();
        let node = &mut self.nodes[index];
        let of_the_others = self.captured_bytes - node.captured_bytes;
        if of_the_others + weight > ROOM_FOR_CAPTURES {
            *verdict = Verdict::new(State::Error, Fact::TooMuchCaptured);
        } else {
            (self.captured_bytes, node.captured_bytes) = (of_the_others + weight, weight);
        }
    }

    pub(super) fn advance(&mut self, index: usize, summary: Summary, moment: Moment) {
        let Summary { verdict, related, request_id, seen_at } = summary;
        self.nodes[index].seen_at = seen_at;
        for mistyped in verdict.mistyped {
            if self.warned_of.insert(mistyped.clone()) {
                self.effects.push(Effect::Tell(Event::Warning(Warning::Mistyped(mistyped))));
            }
        }
        if related.is_some() {
            self.explain(index, verdict.explainers, verdict.causes);
        }
        let (schedule, state) = (&mut self.nodes[index].schedule, &mut self.outcome.checks[index]);
        let (step, note) = schedule.advance(verdict.state, verdict.presence, moment);
        let before = state.standing.clone();
        state.standing.record(verdict.state, verdict.finding);
        state.standing.note = note;
        (state.looks, state.elapsed) = (schedule.looks, moment.now);
        state.ended_on_not_found = verdict.presence == Presence::Absent;
        state.ended = verdict.ended;
        state.request_id = request_id.or(state.request_id.take());
        let mut changed = Vec::new();
        if let Some(related) = related {
            changed = changes(&state.related, &related);
            (state.related, state.unchecked, state.skipped) = (related, verdict.unchecked, verdict.skipped);
        }
        match step {
            Step::LookAt(_) => self.recheck.is_called_for = true,
            Step::Finish(status) => state.status = status,
            Step::GiveUp(why) => (state.status, state.standing.gave_up) = (schedule.status_out_of_time(), Some(why)),
        }
        if state.status != Status::Pending || state.standing != before || !changed.is_empty() {
            self.effects.push(Effect::Tell(Event::Changed { check: index, related: changed }));
        }
        match step {
            Step::LookAt(due) => return self.look_at(index, due),
            Step::Finish(Status::Ready) => {
                (state.captured, state.proof) = (verdict.captured, Some(verdict.proof));
                let (parent, has_just_ended) = (Rc::clone(&state.check), self.nodes[index].looks_begun > 1);
                self.count_as_finished(index);
                self.add_members_of(&parent, verdict.members, has_just_ended);
                if parent.is_scope() {
                    self.watch(index);
                }
            }
            Step::Finish(Status::Skipped) => self.count_as_finished(index),
            Step::Finish(_) | Step::GiveUp(_) => {
                if matches!(step, Step::Finish(_)) && !self.settings.keep_going {
                    self.failures.push(index);
                }
                self.count_as_finished(index);
                self.await_explanations(index);
            }
        }
        self.stop_on_failure();
    }

    /// Sets aside all that was seen of a check, and looks again as soon as Azure allows.
    pub(super) fn start_over(&mut self, index: usize) {
        let (now, node, state) = (self.now(), &mut self.nodes[index], &mut self.outcome.checks[index]);
        let is_awaited = node.due.is_some() || node.look.is_some();
        if !is_awaited && state.status == Status::Pending {
            // A dry run, which does not look at it.
            return;
        }
        (state.status, state.proof, state.standing.gave_up) = (Status::Pending, None, None);
        node.schedule.forget_streak();
        node.look = None;
        node.memory = Memory::default();
        let due = now.max(node.not_before);
        self.failures.retain(|failed| *failed != index);
        if !is_awaited {
            self.count_as_unfinished(index);
        }
        self.look_at(index, due);
    }
}

/// The indexes of the related reads that are new, or stand differently.
fn changes(before: &[Related], now: &[Related]) -> Vec<usize> {
    let before: HashMap<&str, &Related> =
        before.iter().map(|related| (related.part.target.as_str(), related)).collect();
    (0..now.len()).filter(|index| before.get(now[*index].part.target.as_str()) != Some(&&now[*index])).collect()
}
