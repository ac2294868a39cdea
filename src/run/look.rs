//! One look at a check: its own read, and then those of the parts that each answer leads to.

use std::collections::HashSet;
use std::rc::Rc;
use std::time::Duration;

use super::memory::{Memory, ReadMemory, Shown};
use crate::catalogue::Catalogue;
use crate::judge::judge;
use crate::model::check::{Check, FoundBy, Need, Origin, RelationKind};
use crate::model::finding::Fact;
use crate::model::key::Key;
use crate::model::observation::{Observation, retry_after};
use crate::model::policy::Goal;
use crate::model::related::WhyUnchecked;
use crate::model::verdict::{State, Verdict};

/// How many links may lead from a check to a part.
pub const MAX_LEVEL: usize = 32;

pub struct Look {
    pub due: Duration,
    /// The check's own read comes first, and every part after its parent.
    pub nodes: Vec<Node>,
    /// Keeps a part from being read twice, and so ends cycles.
    keys: HashSet<Key>,
    awaited: usize,
    is_decided: bool,
    /// No other look will follow, so there is no later chance to be let in.
    is_last: bool,
    /// The longest that any answer asked for, as a time from the start.
    pub not_before: Option<Duration>,
}

pub struct Node {
    pub check: Rc<Check>,
    pub parent: usize,
    pub level: usize,
    pub reply: Reply,
    pub request_id: Option<String>,
    pub seen_at: Duration,
}

pub enum Reply {
    Awaited,
    Judged(Box<Verdict>),
    Unchecked(WhyUnchecked),
}

/// What a look needs from the run to take in an answer.
pub struct Context<'a> {
    pub now: Duration,
    pub catalogue: &'a Catalogue,
    pub memory: &'a mut Memory,
    pub was_present: bool,
    /// How many parts the run has room for in this check.
    pub room: usize,
}

impl Look {
    pub fn new(check: Rc<Check>, due: Duration, is_last: bool) -> Self {
        let nodes = vec![Node::new(check, 0, 0)];
        Self { due, nodes, keys: HashSet::new(), awaited: 1, is_decided: false, is_last, not_before: None }
    }

    /// Whether all has been answered, or an answer has made the rest pointless.
    pub fn is_complete(&self) -> bool {
        self.awaited == 0 || self.is_decided
    }

    /// Whether the check's own read got an answer, and so its parts are known.
    pub fn has_an_answer(&self) -> bool {
        matches!(&self.nodes[0].reply, Reply::Judged(verdict) if verdict.state.is_a_look())
    }

    /// Returns the indexes of the parts that are to be read now.
    pub fn take_in(&mut self, index: usize, observation: Observation, context: &mut Context<'_>) -> Vec<usize> {
        self.awaited -= 1;
        self.not_before = self.not_before.max(retry_after(&observation).map(|wait| context.now + wait));
        let node = &mut self.nodes[index];
        node.request_id = observation.as_ref().ok().and_then(|answer| answer.request_id.clone());
        node.seen_at = context.now;
        let check = Rc::clone(&node.check);
        let mut verdict = judge(&check, observation, index == 0 && context.was_present, context.catalogue);
        if index == 0 {
            self.weigh_own(&check, &mut verdict, context);
        } else if let Some(why) = self.weigh_part(&check, &mut verdict, context) {
            self.nodes[index].reply = Reply::Unchecked(why);
            return Vec::new();
        }
        let parts = std::mem::take(&mut verdict.parts);
        if !parts.is_empty() && self.nodes[index].level == MAX_LEVEL {
            verdict = Verdict::new(State::Error, Fact::TooManyLinks);
        } else if self.nodes.len() - 1 + parts.len() > context.room {
            verdict = Verdict::new(State::Error, Fact::TooManyParts);
        }
        self.is_decided |= verdict.state >= State::Error;
        self.nodes[index].reply = Reply::Judged(Box::new(verdict));
        if self.is_decided { Vec::new() } else { self.add_parts(index, parts, context.memory) }
    }

    /// A found resource that Azure will not show is skipped, so that a gate needs no more rights than it must.
    fn weigh_own(&self, check: &Check, verdict: &mut Verdict, context: &mut Context<'_>) {
        // A scope's list may still hold what has been deleted, and a Terraform state a deployment that has been pruned.
        let may_be_gone = check.origin == Origin::Found(FoundBy::Scope);
        if let (true, State::Missing, Fact::Status(answer, _)) = (may_be_gone, verdict.state, &verdict.finding.fact)
            && answer.error.says_absent(&check.read.resource_type().unwrap_or_default())
        {
            *verdict = Verdict::new(State::Skipped, Fact::Hidden(answer.clone()));
            return;
        }

        if !check.is_found() || check.is_gate() || context.was_present || matches!(check.policy.goal, Goal::Deleted) {
            return;
        }
        match (context.memory.own.note(verdict, self.is_last), &verdict.finding.fact) {
            (Shown::NotOffered | Shown::RefusedForGood, Fact::Status(answer, _)) => {
                *verdict = Verdict::new(State::Skipped, Fact::Hidden(answer.clone()));
            }
            // Nor does it show one that has no content to give, or that a lasting error hides.
            (_, Fact::Status(answer, _)) if verdict.state == State::Error || matches!(answer.status, 204 | 501) => {
                *verdict = Verdict::new(State::Skipped, Fact::Hidden(answer.clone()));
            }
            (Shown::Refused, _) => verdict.state = State::Fault,
            _ => {}
        }
    }

    /// A part's answer can mean less than the same answer would for a check. Says why, if it leaves the part unchecked.
    fn weigh_part(&self, part: &Check, verdict: &mut Verdict, context: &mut Context<'_>) -> Option<WhyUnchecked> {
        let is_optional = part.need() == Need::Required;
        let shown = context.memory.parts.entry(Key::of(&part.read)).or_default().note(verdict, self.is_last);
        let finding = || Rc::new(verdict.finding.clone());
        match shown {
            Shown::NotOffered if part.is_linked_as(RelationKind::List) => {
                return Some(WhyUnchecked::NotOffered(finding()));
            }
            Shown::RefusedForGood if is_optional => return Some(WhyUnchecked::Refused(finding())),
            // Not a denial of the check, whose grace would end it with an error.
            Shown::Refused if is_optional => verdict.state = State::Fault,
            _ => {}
        }
        // The parent names it, so it may be on its way.
        if verdict.state == State::Missing {
            verdict.state = State::Pending;
        }
        let is_settled = verdict.state == State::Ready && verdict.parts.is_empty() && verdict.unchecked.is_empty();
        // A hold needs every part at every look.
        if is_settled && part.is_linked_as(RelationKind::Element) && part.policy.timing.stable_for.is_zero() {
            context.memory.parts.entry(Key::of(&part.read)).or_default().ready =
                Some(Box::new((verdict.finding.clone(), verdict.proof, context.now)));
        }
        None
    }

    fn add_parts(&mut self, parent: usize, parts: Vec<Check>, memory: &Memory) -> Vec<usize> {
        let mut to_read = Vec::new();
        for part in parts {
            let key = Key::of(&part.read);
            let remembered = memory.parts.get(&key).and_then(|memory| memory.ready.as_deref().cloned());
            if !self.keys.insert(key) {
                continue;
            }
            let mut node = Node::new(Rc::new(part), parent, self.nodes[parent].level + 1);
            match remembered {
                Some((finding, proof, seen_at)) => {
                    (node.reply, node.seen_at) = (Reply::Judged(Box::new(Verdict::ready(finding, proof))), seen_at);
                }
                None => to_read.push(self.nodes.len()),
            }
            self.nodes.push(node);
        }
        self.awaited += to_read.len();
        to_read
    }

    /// Forgets the parts that this look did not reach. True if one of the others was read for the first time.
    pub fn retire_parts(&self, memory: &mut Memory) -> bool {
        memory.parts.retain(|key, _| self.keys.contains(key));
        memory.parts.values().any(ReadMemory::is_new)
    }
}

impl Node {
    fn new(check: Rc<Check>, parent: usize, level: usize) -> Self {
        Self { check, parent, level, reply: Reply::Awaited, request_id: None, seen_at: Duration::MAX }
    }
}
