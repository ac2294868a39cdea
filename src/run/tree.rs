//! A check's reads: its own, and the parts that each answer leads to. A look is one pass over them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use crate::judge::{Context, History, judge, whole};
use crate::model::check::{Check, LONGEST_WAIT_FOR_A_TRY, Need, Relation, RelationKind};
use crate::model::finding::Fact;
use crate::model::key::Key;
use crate::model::observation::{Observation, retry_after};
use crate::model::related::{PartName, Related};
use crate::model::verdict::{State, Verdict};

/// How many links may lead from a check to a part.
const MAX_LEVEL: usize = 32;
const MOST_TRIES_TO_EXPLAIN: u32 = 3;
const PAUSE_AFTER_A_FAULT: Duration = Duration::from_millis(500);

/// Two links to one read are one part only if they would judge it alike. Reading a part once in a look ends cycles.
#[derive(PartialEq, Eq, Hash)]
pub struct PartKey {
    read: Key,
    relation: Option<Relation>,
    /// The rule's address.
    rule: Option<usize>,
}

/// A part, or without a key the check's own read.
pub type Place = Option<Rc<PartKey>>;

pub struct Tree {
    own: Part,
    parts: HashMap<Rc<PartKey>, Part>,
    /// What was seen of the parts that no answer leads to at present.
    seen_before: HashMap<Rc<PartKey>, History>,
    /// Of whole looks.
    history: History,
    /// The number of the latest look.
    pub looks_begun: u32,
}

struct Part {
    check: Rc<Check>,
    history: History,
    parent: Place,
    level: usize,
    /// What its last answer led to. Another part may have led to some of them first.
    children: Vec<Rc<PartKey>>,
    /// The first and the latest look that reached it.
    added_by: u32,
    reached_by: u32,
    /// An informing part keeps this from look to look, so that a message does not flicker.
    answer: Option<Box<Judged>>,
    is_awaited: bool,
    tries: u32,
    not_before: Duration,
}

#[derive(Clone)]
pub struct Judged {
    pub verdict: Verdict,
    /// Of the answer that decided.
    pub request_id: Option<String>,
    /// When the oldest of its answers came.
    pub seen_at: Duration,
}

/// A look that is under way.
#[derive(Clone, Copy)]
pub struct Look {
    pub due: Duration,
    awaited: usize,
    reached: usize,
    /// An answer has made the rest pointless.
    is_decided: bool,
}

/// A read that is to be made.
pub struct Wanted {
    pub place: Place,
    pub check: Rc<Check>,
    pub not_before: Duration,
}

/// What a complete look comes to.
pub struct Summary {
    pub whole: Judged,
    /// Each part comes straight after its parent. Unset where the check's own read got no answer to lead on from.
    pub related: Option<Vec<Related>>,
    pub has_a_new_part: bool,
}

impl Look {
    pub fn is_complete(&self) -> bool {
        self.awaited == 0 || self.is_decided
    }
}

impl Tree {
    pub fn new(check: Rc<Check>) -> Self {
        let (parts, seen_before, history) = Default::default();
        Self { own: Part::new(check, 0), parts, seen_before, history, looks_begun: 0 }
    }

    pub fn was_seen(&self) -> bool {
        self.own.history.was_seen
    }

    pub fn set_unlisted(&mut self, is_unlisted: bool) {
        self.own.history.is_unlisted = is_unlisted;
    }

    pub fn part_count(&self) -> usize {
        self.parts.len()
    }

    /// The check is given anew, since another gate may have made it stricter.
    pub fn begin_look(&mut self, check: &Rc<Check>, due: Duration) -> (Look, Wanted) {
        (self.own.check, self.looks_begun) = (Rc::clone(check), self.looks_begun.wrapping_add(1));
        let wanted = Wanted { place: None, check: Rc::clone(check), not_before: Duration::ZERO };
        (Look { due, awaited: 1, reached: 0, is_decided: false }, wanted)
    }

    /// The next look reads every part, and every patience starts again.
    pub fn forget_answers(&mut self) {
        self.history.forget_streak();
        self.own.history.forget_streak();
        for part in self.parts.values_mut() {
            part.answer = None;
            part.history.forget_streak();
        }
    }

    /// For an answer that the look waits for. `room` is how many parts the limit on checks leaves this one.
    pub fn take_in(
        &mut self,
        look: &mut Look,
        place: &Place,
        observation: Observation,
        context: &Context<'_>,
        room: usize,
    ) -> Vec<Wanted> {
        look.awaited -= 1;
        let Some(part) = self.at(place) else { return Vec::new() };
        let mut judged = part.judge(observation, context);
        let mut next = std::mem::take(&mut judged.verdict.parts);
        let needed = next.iter().filter(|check| check.need() != Need::Informing).count();
        if needed > 0 && (part.level == MAX_LEVEL || look.reached + needed > room) {
            let limit = if part.level == MAX_LEVEL { Fact::TooManyLinks } else { Fact::TooManyParts };
            judged.verdict = Verdict::new(State::Error, limit);
        }
        look.reached += needed;
        look.is_decided |= judged.verdict.state >= State::Error;
        part.answer = Some(Box::new(judged));
        next.retain(|check| !look.is_decided || check.need() == Need::Informing);
        let wanted = self.follow(place, next, context, room);
        look.awaited += wanted.iter().filter(|read| read.check.need() != Need::Informing).count();
        wanted
    }

    /// For an answer to a look that has been set aside. It decides nothing, but what it shows has been seen.
    pub fn take_in_late(&mut self, place: &Place, observation: &Observation) {
        match place {
            None => self.own.history.take_in_late(observation),
            Some(key) => match self.parts.get_mut(key) {
                Some(part) => part.history.take_in_late(observation),
                None => self.seen_before.entry(Rc::clone(key)).or_default().take_in_late(observation),
            },
        }
    }

    /// For an answer that only informs. While the check is pending, its next look is the next try.
    pub fn take_in_informing(
        &mut self,
        place: &Place,
        observation: Observation,
        context: &Context<'_>,
        room: usize,
        is_pending: bool,
    ) -> Vec<Wanted> {
        let Some(part) = self.at(place).filter(|part| part.is_awaited) else { return Vec::new() };
        let mut judged = part.judge(observation, context);
        if judged.verdict.state != State::Fault {
            let next = std::mem::take(&mut judged.verdict.parts);
            part.answer = Some(Box::new(judged));
            return self.follow(place, next, context, room);
        }
        if is_pending || part.tries == MOST_TRIES_TO_EXPLAIN {
            return Vec::new();
        }
        part.not_before = part.not_before.max(context.now + PAUSE_AFTER_A_FAULT * part.tries);
        Vec::from_iter(part.inform(place, context))
    }

    fn follow(&mut self, from: &Place, next: Vec<Check>, context: &Context<'_>, room: usize) -> Vec<Wanted> {
        let (look, level) = (self.looks_begun, self.at(from).map_or(0, |parent| parent.level) + 1);
        let (mut children, mut wanted) = (Vec::new(), Vec::new());
        for check in next.into_iter().map(Rc::new) {
            let rule = check.rule.as_ref().map(|rule| Arc::as_ptr(rule).addr());
            let key = Rc::new(PartKey { read: Key::of(&check.read), relation: check.relation().cloned(), rule });
            let informs = check.need() == Need::Informing;
            if informs && (level > MAX_LEVEL || (self.parts.len() >= room && !self.parts.contains_key(&key))) {
                continue;
            }
            children.push(Rc::clone(&key));
            let part = self.parts.entry(Rc::clone(&key)).or_insert_with(|| Part::new(Rc::clone(&check), look));
            if part.reached_by == look {
                continue;
            }
            if let Some(history) = self.seen_before.remove(&key) {
                part.history = history;
                part.history.forget_streak();
            }
            (part.check, part.parent, part.level, part.reached_by) = (check, from.clone(), level, look);
            if informs && !part.is_awaited {
                part.tries = 0;
                wanted.extend(part.inform(&Some(key), context));
            } else if !informs && !part.stays_ready() {
                (part.answer, part.children) = (None, Vec::new());
                wanted.push(Wanted { place: Some(key), check: Rc::clone(&part.check), not_before: Duration::ZERO });
            }
        }
        if let Some(parent) = self.at(from) {
            parent.children = children;
        }
        wanted
    }

    /// To be called when a look is complete. It forgets the parts that the look did not reach.
    pub fn sum_up(&mut self, now: Duration) -> Option<Summary> {
        let own = *self.own.answer.take()?;
        let has_answered = own.verdict.state.is_a_look();
        let mut related = Vec::new();
        let mut whole = self.with_parts(&None, own, &mut related, now);
        whole.verdict = whole::conclude(&self.own.check, whole.verdict, &mut self.history, now);
        if has_answered {
            #[allow(clippy::mutable_key_type, reason = "a row of roles is hashed by its address")]
            let reached: HashSet<Rc<PartKey>> = self.reached().into_iter().map(|(key, _)| Rc::clone(key)).collect();
            let retired = self.parts.extract_if(|key, _| !reached.contains(key));
            let histories = retired.map(|(key, part)| (key, part.history));
            self.seen_before.extend(histories.filter(|(_, history)| history.is_worth_keeping()));
        }
        let is_new = |part: &Part| part.added_by == self.looks_begun && part.check.need() != Need::Informing;
        Some(Summary {
            whole,
            related: has_answered.then_some(related),
            has_a_new_part: self.parts.values().any(is_new),
        })
    }

    fn with_parts(&mut self, place: &Place, mut whole: Judged, related: &mut Vec<Related>, now: Duration) -> Judged {
        let mut answers = Vec::new();
        for (key, part) in self.children(place).filter(|(_, part)| part.check.need() != Need::Informing) {
            let answer = part.answer.as_deref().filter(|_| part.reached_by == self.looks_begun);
            answers.extend(answer.map(|own| (Rc::clone(key), Rc::clone(&part.check), part.level, own.clone())));
        }
        for (key, check, level, own) in answers {
            let (state, finding) = (own.verdict.state, Rc::new(own.verdict.finding.clone()));
            if state != State::Excused {
                related.push(Related { part: PartName::of(&check), level, state, finding });
            }
            let judged = self.with_parts(&Some(key), own, related, now);
            whole.seen_at = whole.seen_at.min(judged.seen_at);
            if whole::add_part(&mut whole.verdict, &check, judged.verdict) {
                whole.request_id = judged.request_id;
            }
        }
        if let Some(part) = self.at(place) {
            whole::after_parts(&part.check, &mut whole.verdict, &mut part.history, now);
        }
        whole
    }

    /// Until when an answer asks to be left alone. A try cannot hold up a resource that is no longer fresh.
    pub fn pause_asked_by(&mut self, place: &Place, observation: &Observation, now: Duration) -> Duration {
        let asked = now + retry_after(observation).unwrap_or_default();
        if self.at(place).is_none_or(|part| part.check.need() != Need::Tried) {
            return asked;
        }
        let fresh_until = self.own.answer.as_ref().and_then(|own| own.verdict.recency.fresh_until);
        asked.min(fresh_until.unwrap_or(now + LONGEST_WAIT_FOR_A_TRY))
    }

    /// The informing parts that have answered.
    pub fn informants(&self) -> Vec<(&Check, &Verdict)> {
        let informing = self.reached().into_iter().filter(|(_, part)| part.check.need() == Need::Informing);
        informing.filter_map(|(_, part)| Some((&*part.check, &part.answer.as_ref()?.verdict))).collect()
    }

    pub fn awaits_an_informant(&self) -> bool {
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

    fn at(&mut self, place: &Place) -> Option<&mut Part> {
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
            tries: 0,
            not_before,
        }
    }

    fn judge(&mut self, observation: Observation, context: &Context<'_>) -> Judged {
        (self.is_awaited, self.not_before) = (false, context.now + retry_after(&observation).unwrap_or_default());
        let request_id = observation.as_ref().ok().and_then(|answer| answer.request_id.clone());
        Judged {
            verdict: judge(&self.check, observation, &mut self.history, context),
            request_id,
            seen_at: context.now,
        }
    }

    /// A list may have thousands of elements, so a ready one is not read at every look, unless a hold needs that.
    fn stays_ready(&self) -> bool {
        let is_ready = |verdict: &Verdict| {
            let has_held = verdict.row.is_none_or(|row| !row.is_due || row.looks_to_go() == 0);
            verdict.state == State::Ready && verdict.seen.unchecked.is_empty() && verdict.misses.is_empty() && has_held
        };
        self.answer.as_ref().is_some_and(|answer| is_ready(&answer.verdict))
            && self.children.is_empty()
            && self.check.is_linked_as(RelationKind::Element)
            && self.check.policy.timing.hold().is_zero()
    }

    fn inform(&mut self, place: &Place, context: &Context<'_>) -> Option<Wanted> {
        if self.not_before.max(context.now) >= context.settings.timeout {
            return None;
        }
        (self.is_awaited, self.tries) = (true, self.tries + 1);
        Some(Wanted { place: place.clone(), check: Rc::clone(&self.check), not_before: self.not_before })
    }
}
