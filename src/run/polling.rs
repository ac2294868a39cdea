//! Starts a check's polls, processes their answers, and acts on the result of each poll.

use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use super::life::{Life, Pass, Turn};
use super::schedule::{Moment, Step};
use super::tree::{Summary, Wanted};
use super::{Effect, Order, Run, Ticket};
use crate::judge::{Context, causes};
use crate::model::check::Need;
use crate::model::event::{Event, Warning};
use crate::model::finding::Fact;
use crate::model::latest::Hold;
use crate::model::observation::Observation;
use crate::model::outcome::Status;
use crate::model::related::{CauseKind, Related};
use crate::model::verdict::{Member, Presence, State, Verdict};
use crate::text::json;

/// How far past the deadline an earlier request may run before it is cancelled in favour of the last poll.
const OVERRUN: Duration = Duration::from_millis(500);
/// How long a run that already has its result continues, to read the causes of a failure.
const TIME_TO_EXPLAIN: Duration = Duration::from_secs(10);
const MAX_CAPTURED_BYTES: usize = 64 << 20;

impl Run {
    /// Starts a poll, unless the timer is stale, which means that the check is no longer scheduled for `due`.
    pub(super) fn begin_poll_if_due(&mut self, index: usize, due: Duration) {
        let node = &mut self.nodes[index];
        if let Some(turn) = node.life.turn().filter(|turn| matches!(turn, Turn::Due(own) if *own == due)) {
            let (poll, own_read) = node.tree.begin_poll(&self.outcome.checks[index].check, due);
            *turn = Turn::Polling(poll);
            self.order(index, vec![own_read], due);
        }
    }

    /// Emits an effect for each read. `due` is the scheduled time of the poll that needs them.
    fn order(&mut self, index: usize, reads: Vec<Wanted>, due: Duration) {
        let deadline = self.settings.timeout;
        for Wanted { place, check, not_before } in reads {
            let (number, cutoff) = match check.need() {
                Need::Informing => (None, deadline),
                _ => (
                    Some(self.nodes[index].tree.polls_begun),
                    deadline + if due >= deadline { self.time_for_the_last_poll() } else { OVERRUN },
                ),
            };
            let clue_deadline = self.nodes[index].tree.clue_deadline(self.now()).filter(|_| check.need() == Need::Clue);
            let cutoff = clue_deadline.map_or(cutoff, |end| end.min(cutoff));
            let whole = Rc::clone(&self.outcome.checks[index].check);
            let ticket = Ticket { check: index, poll: number, place };
            self.effects.push(Effect::Read(Order { ticket, check, whole, not_before, cutoff }));
        }
    }

    pub(super) fn handle_answer(
        &mut self,
        Ticket { check: index, poll: number, place }: Ticket,
        observation: Observation,
    ) {
        let (now, spare) = (self.now(), self.room());
        let context = Context { now, settings: &self.settings, catalogue: &self.catalogue };
        let node = &mut self.nodes[index];
        let (parts_before, is_pending) = (node.tree.part_count(), matches!(node.life, Life::Waiting(_)));
        let room = spare + parts_before;
        let (wanted, poll) = match (number, node.life.turn()) {
            (None, _) => (node.tree.handle_explaining_answer(&place, observation, &context, room, is_pending), None),
            // Once the result is in, no late answer may change it.
            (Some(number), Some(Turn::Polling(poll))) if number == node.tree.polls_begun && !self.is_stopped => {
                node.not_before = node.not_before.max(node.tree.retry_after_end(&place, &observation, &context));
                (node.tree.handle_answer(poll, &place, observation, &context, room), Some(*poll))
            }
            (Some(_), _) => return node.tree.record_late_answer(&place, &observation),
        };
        let summary = poll.filter(|poll| poll.is_complete()).and_then(|_| node.tree.summarise(now));
        self.parts = self.parts - parts_before + node.tree.part_count();
        let moment = Moment { due: poll.map_or(now, |poll| poll.due), now, not_before: node.not_before.max(now) };
        self.order(index, wanted, moment.due);
        if let Some(summary) = summary {
            self.conclude(index, summary, moment);
        } else if poll.is_none() && !self.nodes[index].tree.awaits_explaining_read() {
            self.unexplained.remove(&index);
            let state = &self.outcome.checks[index];
            let before = (state.under_way.clone(), state.causes.len());
            self.explain(index);
            let state = &self.outcome.checks[index];
            if is_pending && before != (state.under_way.clone(), state.causes.len()) {
                self.effects.push(Effect::Report(Event::Changed { check: index, related: Vec::new() }));
            }
        }
    }

    fn conclude(&mut self, index: usize, mut summary: Summary, moment: Moment) {
        // A part that has only just appeared has not been ready for as long as the others, so `--stable-for` starts
        // again.
        if summary.has_a_new_part {
            self.nodes[index].schedule.restart_stable_period();
        }
        self.apply_capture_limit(index, &mut summary.verdict);
        if let Some(members) = &summary.verdict.members {
            self.mark_unlisted_members(index, members);
        }
        match self.nodes[index].life {
            Life::Passed(pass, _) => self.handle_relisting(index, pass, summary),
            Life::Rechecking(pass, _) => self.handle_recheck(index, pass, summary, moment),
            _ => self.advance(index, summary, moment),
        }
        self.is_stopped |= self.counts.has_a_lasting_failure() && !self.settings.keep_going;
        if !self.is_stopped && self.counts.unfinished == 0 {
            self.recheck();
        }
    }

    /// Captured values are kept to the end of the run, so all the checks share one budget for them.
    fn apply_capture_limit(&mut self, index: usize, verdict: &mut Verdict) {
        let weight: usize = verdict.seen.captured.iter().map(|(_, value)| json::weight_of(value)).sum();
        let node = &mut self.nodes[index];
        let bytes_of_other_checks = self.captured_bytes - node.captured_bytes;
        if bytes_of_other_checks + weight > MAX_CAPTURED_BYTES {
            *verdict = Verdict::new(State::Error, Fact::TooMuchCaptured);
        } else {
            (self.captured_bytes, node.captured_bytes) = (bytes_of_other_checks + weight, weight);
        }
    }

    /// Acts on a complete poll of a check that has not passed yet.
    pub(super) fn advance(&mut self, index: usize, summary: Summary, moment: Moment) {
        let verdict = &summary.verdict;
        let (step, hold) = self.nodes[index].schedule.advance(verdict, moment);
        let (seen_at, mut before) = (verdict.seen_at, self.outcome.checks[index].latest.clone());
        // One more consecutive good poll is not reported as a change.
        if matches!((before.hold, hold), (Some(Hold::Consecutive(_)), Some(Hold::Consecutive(_)))) {
            before.hold = hold;
        }
        let (members, changed) = self.record(index, summary);
        let state = &mut self.outcome.checks[index];
        (state.latest.hold, state.elapsed) = (hold, moment.now);
        let has_changed = state.latest != before || !changed.is_empty();
        if has_changed || !matches!(step, Step::PollAt(_)) {
            self.effects.push(Effect::Report(Event::Changed { check: index, related: changed }));
        }
        match step {
            Step::PollAt(due) => {
                self.recheck.is_needed = true;
                self.enter(index, Life::Waiting(Turn::Due(due)));
            }
            Step::Pass(status) => self.pass(index, Pass { status, seen_at }, members),
            Step::End(status) => self.end(index, Life::Ended(status)),
            Step::GiveUp(why) => {
                state.latest.gave_up = Some(why);
                self.end(index, Life::GivenUp(self.timeout_status(index)));
            }
        }
    }

    /// Copies a poll into the outcome. Returns the members that it lists, and the indexes of the changed related reads.
    pub(super) fn record(&mut self, index: usize, summary: Summary) -> (Vec<Member>, Vec<usize>) {
        let Summary { verdict, related, .. } = summary;
        for mistyped in verdict.mistyped {
            if self.reported_typos.insert(mistyped.clone()) {
                self.effects.push(Effect::Report(Event::Warning(Warning::Mistyped(mistyped))));
            }
        }
        let (node, state) = (&mut self.nodes[index], &mut self.outcome.checks[index]);
        state.latest.record(verdict.state, verdict.finding);
        state.latest.role_awaited_until = verdict.decided_at.filter(|_| verdict.state == State::Denied);
        state.polls = node.schedule.polls;
        state.ended_on_not_found = verdict.presence == Presence::Absent;
        state.request_id = verdict.request_id.or(state.request_id.take());
        let mut changed = Vec::new();
        if let Some(related) = related {
            changed = changes(&state.related, &related);
            (state.related, state.seen) = (related, verdict.seen);
            node.own_causes = verdict.causes;
            self.explain(index);
        }
        (verdict.members.unwrap_or_default(), changed)
    }

    /// Copies into the outcome the reasons, as far as they are known, why a check is not ready.
    pub(super) fn explain(&mut self, index: usize) {
        let (node, state) = (&self.nodes[index], &mut self.outcome.checks[index]);
        let explaining_reads = node.tree.explaining_reads();
        state.explanations = causes::explanations(&explaining_reads);
        state.causes = causes::most_specific(&node.own_causes, &explaining_reads);
        let under_way = state.causes.extract_if(.., |cause| cause.kind == CauseKind::UnderWay);
        state.under_way = under_way.map(|cause| cause.target).collect();
    }

    pub(super) fn pass(&mut self, index: usize, pass: Pass, members: Vec<Member>) {
        self.enter(index, Life::Passed(pass, self.next_listing(index)));
        self.add_members_of(index, members);
    }

    /// Ends a check. The run stays open briefly for any reads that explain why.
    fn end(&mut self, index: usize, life: Life) {
        self.enter(index, life);
        if self.nodes[index].tree.awaits_explaining_read() {
            self.unexplained.insert(index);
            self.explain_until = self.settings.timeout.min(self.now() + TIME_TO_EXPLAIN);
        }
    }

    /// The status of a check that ran out of time. If the target never answered, that is an error and not a timeout.
    pub(super) fn timeout_status(&self, index: usize) -> Status {
        let node = &self.nodes[index];
        if node.schedule.polls == 0 && !node.tree.was_seen() { Status::Error } else { Status::TimedOut }
    }

    /// Discards a check's verdict, and polls again as soon as Azure allows.
    pub(super) fn start_over(&mut self, index: usize) {
        let (now, node, state) = (self.now(), &mut self.nodes[index], &mut self.outcome.checks[index]);
        if !matches!(node.life, Life::Unread) {
            (state.latest.gave_up, node.was_rechecked) = (None, false);
            node.schedule.start_over(Rc::clone(&state.check.policy));
            node.tree.forget_answers();
            let due = now.max(node.not_before);
            self.enter(index, Life::Waiting(Turn::Due(due)));
        }
    }
}

/// The indexes of the related reads that are new or have changed.
fn changes(before: &[Related], now: &[Related]) -> Vec<usize> {
    let before: HashMap<_, _> = before.iter().map(|related| (&related.part, related)).collect();
    (0..now.len()).filter(|index| before.get(&now[*index].part) != Some(&&now[*index])).collect()
}
