//! Tracks a check's reads: its own read, and the parts that each answer leads to. A poll is one pass over them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use crate::judge::{Context, History, combine, judge};
use crate::model::check::{Check, LONGEST_WAIT_FOR_A_PROBE, Need, Relation, RelationKind};
use crate::model::finding::Fact;
use crate::model::key::Key;
use crate::model::observation::{Observation, retry_after};
use crate::model::related::{PartName, Related};
use crate::model::verdict::{ProbeResult, State, Verdict};

/// How many links may lead from a check to a part.
const MAX_LEVEL: usize = 32;
/// The most probes that one poll of a check may have. Probes do not count toward the limit on checks, so they need
/// their own limit.
const MAX_PROBES: usize = 1000;
const MAX_ATTEMPTS_TO_EXPLAIN: u32 = 3;
const PAUSE_AFTER_A_FAULT: Duration = Duration::from_millis(500);

/// Identifies a part. Two links to the same read share one part only if they would judge its answer in the same way.
/// Each part is read only once in a poll, so a cycle of links cannot loop.
#[derive(PartialEq, Eq, Hash)]
pub struct PartKey {
    read: Key,
    relation: Option<Relation>,
    /// The rule's address in memory, which identifies it.
    rule: Option<usize>,
}

/// The key of a part, or None for the check's own read.
pub type Place = Option<Rc<PartKey>>;

pub struct Tree {
    own: Part,
    parts: HashMap<Rc<PartKey>, Part>,
    /// The history of the parts that no answer leads to at present.
    seen_before: HashMap<Rc<PartKey>, History>,
    counted_parts: usize,
    /// The number of the latest poll.
    pub polls_begun: u32,
}

struct Part {
    check: Rc<Check>,
    history: History,
    parent: Place,
    level: usize,
    /// The parts that this part's last answer led to. Another part may have led to some of them first.
    children: Vec<Rc<PartKey>>,
    /// The numbers of the first and the latest poll that reached this part.
    added_by: u32,
    reached_by: u32,
    /// A part that only explains a failure keeps its answer from poll to poll, so that the message does not flicker.
    answer: Option<Box<Verdict>>,
    is_awaited: bool,
    attempts: u32,
    not_before: Duration,
}

/// A poll that is in progress.
#[derive(Clone, Copy)]
pub struct Poll {
    pub due: Duration,
    awaited: usize,
    /// How many of the parts that the poll has reached count toward the limit on checks, and how many are probes.
    reached: usize,
    probes: usize,
    /// One answer has decided the poll, so the other answers are not needed.
    is_decided: bool,
}

/// A read that is to be made.
pub struct Wanted {
    pub place: Place,
    pub check: Rc<Check>,
    pub not_before: Duration,
}

/// The result of a complete poll.
pub struct Summary {
    pub verdict: Verdict,
    /// Each part comes straight after its parent. None if the check's own read got no usable answer.
    pub related: Option<Vec<Related>>,
    pub has_a_new_part: bool,
}

impl Poll {
    pub fn is_complete(&self) -> bool {
        self.awaited == 0 || self.is_decided
    }
}

impl Tree {
    pub fn new(check: Rc<Check>) -> Self {
        let (parts, seen_before) = Default::default();
        Self { own: Part::new(check, 0), parts, seen_before, counted_parts: 0, polls_begun: 0 }
    }

    pub fn was_seen(&self) -> bool {
        self.own.history.was_seen
    }

    pub fn set_unlisted(&mut self, is_unlisted: bool) {
        self.own.history.is_unlisted = is_unlisted;
    }

    /// How many of its parts count toward the limit on checks.
    pub fn part_count(&self) -> usize {
        self.counted_parts
    }

    /// Starts a poll. The check is passed in each time, since another gate may have made it stricter.
    pub fn begin_poll(&mut self, check: &Rc<Check>, due: Duration) -> (Poll, Wanted) {
        (self.own.check, self.polls_begun) = (Rc::clone(check), self.polls_begun.wrapping_add(1));
        let wanted = Wanted { place: None, check: Rc::clone(check), not_before: Duration::ZERO };
        (Poll { due, awaited: 1, reached: 0, probes: 0, is_decided: false }, wanted)
    }

    /// Makes the next poll read every part, and restarts every grace period.
    pub fn forget_answers(&mut self) {
        self.own.history.reset_streaks();
        for part in self.parts.values_mut() {
            part.answer = None;
            part.history.reset_streaks();
        }
    }

    /// Processes an answer that the poll waits for. `room` is how many parts the limit on checks allows this check.
    pub fn handle_answer(
        &mut self,
        poll: &mut Poll,
        place: &Place,
        observation: Observation,
        context: &Context<'_>,
        room: usize,
    ) -> Vec<Wanted> {
        poll.awaited -= 1;
        let Some(part) = self.part_at(place) else { return Vec::new() };
        let mut verdict = part.judge(observation, context);
        let mut next = std::mem::take(&mut verdict.parts);
        let needed = next.iter().filter(|check| check.need().is_required()).count();
        let probes = next.iter().filter(|check| is_a_probe(check)).count();
        let is_too_many = (needed > 0 && poll.reached + needed > room) || poll.probes + probes > MAX_PROBES;
        if is_too_many || (needed + probes > 0 && part.level == MAX_LEVEL) {
            verdict = Verdict::new(State::Error, if is_too_many { Fact::TooManyParts } else { Fact::TooManyLinks });
        }
        (poll.reached, poll.probes) = (poll.reached + needed, poll.probes + probes);
        // A probe's error does not decide the poll here: the judge's table of parts decides what it means.
        poll.is_decided |=
            verdict.state >= State::Error && (part.check.need().is_required() || verdict.probe_result.is_none());
        part.answer = Some(Box::new(verdict));
        next.retain(|check| !poll.is_decided || check.need() == Need::Informing);
        let wanted = self.follow(place, next, context, room);
        poll.awaited += wanted.iter().filter(|read| read.check.need() != Need::Informing).count();
        wanted
    }

    /// Processes an answer to a discarded poll. It decides nothing, but a resource that it shows counts as seen.
    pub fn record_late_answer(&mut self, place: &Place, observation: &Observation) {
        match place {
            None => self.own.history.record_late_answer(observation),
            Some(key) => match self.parts.get_mut(key) {
                Some(part) => part.history.record_late_answer(observation),
                None => self.seen_before.entry(Rc::clone(key)).or_default().record_late_answer(observation),
            },
        }
    }

    /// Processes the answer to a read that only explains why the check is not ready. While the check is pending, the
    /// next poll retries such a read if it failed.
    pub fn handle_explaining_answer(
        &mut self,
        place: &Place,
        observation: Observation,
        context: &Context<'_>,
        room: usize,
        is_pending: bool,
    ) -> Vec<Wanted> {
        let Some(part) = self.part_at(place).filter(|part| part.is_awaited) else { return Vec::new() };
        let mut verdict = part.judge(observation, context);
        if verdict.state != State::Fault {
            let next = std::mem::take(&mut verdict.parts);
            part.answer = Some(Box::new(verdict));
            return self.follow(place, next, context, room);
        }
        if is_pending || part.attempts == MAX_ATTEMPTS_TO_EXPLAIN {
            return Vec::new();
        }
        part.not_before = part.not_before.max(context.now + PAUSE_AFTER_A_FAULT * part.attempts);
        Vec::from_iter(part.request_explanation(place, context))
    }

    fn follow(&mut self, from: &Place, next: Vec<Check>, context: &Context<'_>, room: usize) -> Vec<Wanted> {
        let (poll, level) = (self.polls_begun, self.part_at(from).map_or(0, |parent| parent.level) + 1);
        let (mut children, mut wanted) = (Vec::new(), Vec::new());
        for check in next.into_iter().map(Rc::new) {
            let rule = check.rule.as_ref().map(|rule| Arc::as_ptr(rule).addr());
            let key = Rc::new(PartKey { read: Key::of(&check.read), relation: check.relation().cloned(), rule });
            let only_explains = check.need() == Need::Informing;
            if only_explains && (level > MAX_LEVEL || (self.counted_parts >= room && !self.parts.contains_key(&key))) {
                continue;
            }
            children.push(Rc::clone(&key));
            let part = self.parts.entry(Rc::clone(&key)).or_insert_with(|| {
                self.counted_parts += usize::from(!is_a_probe(&check));
                Part::new(Rc::clone(&check), poll)
            });
            if part.reached_by == poll {
                continue;
            }
            if let Some(history) = self.seen_before.remove(&key) {
                part.history = history;
                part.history.reset_streaks();
            }
            (part.check, part.parent, part.level, part.reached_by) = (check, from.clone(), level, poll);
            if only_explains && !part.is_awaited {
                part.attempts = 0;
                wanted.extend(part.request_explanation(&Some(key), context));
            } else if !only_explains && !part.stays_ready() {
                (part.answer, part.children) = (None, Vec::new());
                wanted.push(Wanted { place: Some(key), check: Rc::clone(&part.check), not_before: Duration::ZERO });
            }
        }
        if let Some(parent) = self.part_at(from) {
            parent.children = children;
        }
        wanted
    }

    /// Summarises a complete poll, and forgets the parts that the poll did not reach.
    pub fn summarise(&mut self, now: Duration) -> Option<Summary> {
        let own = *self.own.answer.take()?;
        let has_answered = own.state.is_a_poll();
        let mut related = Vec::new();
        let verdict = self.combine_with_parts(&None, own, &mut related, now);
        if has_answered {
            #[allow(clippy::mutable_key_type, reason = "a row of roles is hashed by its address")]
            let reached: HashSet<Rc<PartKey>> = self.reached().into_iter().map(|(key, _)| Rc::clone(key)).collect();
            for (key, part) in self.parts.extract_if(|key, _| !reached.contains(key)) {
                self.counted_parts -= usize::from(!is_a_probe(&part.check));
                self.seen_before.extend(part.history.was_seen.then_some((key, part.history)));
            }
        }
        let is_new = |part: &Part| part.added_by == self.polls_begun && part.check.need() <= Need::Probe;
        Some(Summary {
            verdict,
            related: has_answered.then_some(related),
            has_a_new_part: self.parts.values().any(is_new),
        })
    }

    fn combine_with_parts(
        &mut self,
        place: &Place,
        own: Verdict,
        related: &mut Vec<Related>,
        now: Duration,
    ) -> Verdict {
        let mut answers = Vec::new();
        for (key, part) in self.children(place).filter(|(_, part)| part.check.need() != Need::Informing) {
            let answer = part.answer.as_deref().filter(|_| part.reached_by == self.polls_begun);
            answers.extend(answer.map(|own| (Rc::clone(key), Rc::clone(&part.check), part.level, own.clone())));
        }
        let mut parts = Vec::new();
        for (key, check, level, verdict) in answers {
            if belongs_in_related(&check, &verdict) {
                let (state, finding) = (verdict.state, Rc::new(verdict.finding.clone()));
                related.push(Related { part: PartName::of(&check), level, state, finding });
            }
            parts.push((check, self.combine_with_parts(&Some(key), verdict, related, now)));
        }
        match self.part_at(place) {
            Some(part) => combine(&part.check, own, parts, &mut part.history, now),
            None => own,
        }
    }

    /// Returns when the answer's `Retry-After` ends. A probe gets only a short pause, so that it never ends a run.
    pub fn retry_after_end(&mut self, place: &Place, observation: &Observation, context: &Context<'_>) -> Duration {
        let asked = retry_after(observation).unwrap_or_default();
        let short_pause = context.settings.timeout.min(context.now + asked.min(LONGEST_WAIT_FOR_A_PROBE));
        match self.part_at(place).map(|part| part.check.need()) {
            Some(Need::Probe) => short_pause,
            Some(Need::Clue) => short_pause.min(self.clue_deadline(context.now).unwrap_or(context.now)),
            _ => context.now + asked,
        }
    }

    /// Returns the deadline for clues, which are reads that only determine how long to wait. A clue must not itself
    /// make the wait longer.
    pub fn clue_deadline(&self, now: Duration) -> Option<Duration> {
        self.own.history.new_until(&self.own.check, now)
    }

    /// Returns the parts that only explain why the check is not ready, and that have an answer.
    pub fn explaining_reads(&self) -> Vec<(&Check, &Verdict)> {
        let informing = self.reached().into_iter().filter(|(_, part)| part.check.need() == Need::Informing);
        informing.filter_map(|(_, part)| Some((&*part.check, part.answer.as_deref()?))).collect()
    }

    pub fn awaits_explaining_read(&self) -> bool {
        self.parts.values().any(|part| part.is_awaited)
    }

    /// Every part that the latest answers lead to, the nearest first.
    fn reached(&self) -> Vec<(&Rc<PartKey>, &Part)> {
        let mut all: Vec<_> = self.children(&None).collect();
        let mut next = 0;
        while let Some((key, _)) = all.get(next) {
            all.extend(self.children(&Some(Rc::clone(key))));
            next += 1;
        }
        all
    }

    fn children(&self, place: &Place) -> impl Iterator<Item = (&Rc<PartKey>, &Part)> + use<'_> {
        let parent = place.as_ref().map_or(Some(&self.own), |key| self.parts.get(key));
        let (place, mut given) = (place.clone(), HashSet::new());
        let children = parent.into_iter().flat_map(|parent| &parent.children);
        let parts = children.filter_map(|key| self.parts.get_key_value(key));
        parts.filter(move |(key, part)| part.parent == place && given.insert(*key))
    }

    fn part_at(&mut self, place: &Place) -> Option<&mut Part> {
        match place {
            Some(key) => self.parts.get_mut(key),
            None => Some(&mut self.own),
        }
    }
}

impl Part {
    fn new(check: Rc<Check>, added_by: u32) -> Self {
        let (history, parent, children, not_before) = Default::default();
        Self {
            check,
            history,
            parent,
            level: 0,
            children,
            added_by,
            reached_by: 0,
            answer: None,
            is_awaited: false,
            attempts: 0,
            not_before,
        }
    }

    fn judge(&mut self, observation: Observation, context: &Context<'_>) -> Verdict {
        (self.is_awaited, self.not_before) = (false, context.now + retry_after(&observation).unwrap_or_default());
        judge(&self.check, observation, &mut self.history, context)
    }

    /// Whether this part need not be read again. A list may have thousands of elements, so a ready element is not read
    /// at every poll, unless `--stable-for` needs that.
    fn stays_ready(&self) -> bool {
        let is_ready = |verdict: &Verdict| {
            let has_enough_polls = verdict.consecutive.is_none_or(|count| count.polls_left() == 0);
            verdict.state == State::Ready
                && verdict.seen.unchecked.is_empty()
                && verdict.unsent_probes.is_empty()
                && has_enough_polls
        };
        self.answer.as_deref().is_some_and(is_ready)
            && self.children.is_empty()
            && self.check.is_linked_as(RelationKind::Element)
            && self.check.policy.timing.hold().is_zero()
    }

    fn request_explanation(&mut self, place: &Place, context: &Context<'_>) -> Option<Wanted> {
        if self.not_before.max(context.now) >= context.settings.timeout {
            return None;
        }
        (self.is_awaited, self.attempts) = (true, self.attempts + 1);
        Some(Wanted { place: place.clone(), check: Rc::clone(&self.check), not_before: self.not_before })
    }
}

fn is_a_probe(check: &Check) -> bool {
    matches!(check.need(), Need::Probe | Need::Clue)
}

/// Whether the result should list the part among the related reads. Unchecked parts are listed separately.
fn belongs_in_related(part: &Check, verdict: &Verdict) -> bool {
    match part.need() {
        Need::Probe => matches!(verdict.probe_result, None | Some(ProbeResult::Good | ProbeResult::NotYet)),
        Need::Clue => false,
        _ => verdict.state != State::Uncheckable,
    }
}
