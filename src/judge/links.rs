//! Turns a rule's links into the parts that this answer leads to.

use std::rc::Rc;

use super::by_rule::layers;
use super::destination::{DeadEnd, destinations};
use super::subject::Subject;
use crate::catalogue::{Address, Depth, Link, Piece};
use crate::condition::TooCostly;
use crate::model::check::{Check, Need, Origin, Relation, RelationKind, Role};
use crate::model::finding::{Fact, Fragment, Phrase};
use crate::model::policy::{Goal, Policy};
use crate::model::read::Read;
use crate::model::related::{PartName, Unchecked, WhyUnchecked};
use crate::model::verdict::{State, Verdict};

/// What the parts of one check share.
pub struct Follower {
    pub policy: Rc<Policy>,
    /// The answer came from a file, so nothing more can be read.
    pub is_offline: bool,
}

impl Follower {
    pub fn of(check: &Check) -> Self {
        Self { policy: Rc::new(check.policy.for_parts()), is_offline: matches!(*check.read, Read::Saved(_)) }
    }

    /// Adds to the verdict what its rule leads to.
    pub fn follow(&self, subject: &Subject<'_>, verdict: &mut Verdict) -> Result<(), TooCostly> {
        let own_state = verdict.state;
        for link in layers(subject)?.into_iter().flat_map(|layer| &layer.links) {
            if !self.is_followed(link, own_state) {
                continue;
            }
            for part in self.parts(subject, link)? {
                match link.explains {
                    true => verdict.parts.extend(part.ok()),
                    false => self.add(link, part, verdict),
                }
            }
        }
        Ok(())
    }

    fn is_followed(&self, link: &Link, state: State) -> bool {
        let is_asked_for = link.depth <= self.policy.depth && link.idle == matches!(self.policy.goal, Goal::Idle);
        let is_of_use = match (link.explains, link.depth) {
            (true, _) => state > State::Skipped && !self.is_offline,
            // There is no point in trying from outside what Azure itself does not call ready.
            (false, Depth::Deep) => state == State::Ready,
            (false, _) => !state.is_decisive(),
        };
        is_asked_for && is_of_use
    }

    fn parts<'a>(&self, subject: &Subject<'a>, link: &'a Link) -> Result<Vec<Result<Check, DeadEnd>>, TooCostly> {
        let mut parts = Vec::new();
        for each in subject.each(link.each.as_ref())? {
            if each.meets(&link.when)? {
                let relation = relation(&each, link)?;
                let reads = destinations(&each, link)?.into_iter();
                parts.extend(reads.map(|read| read.map(|read| self.part(read, link, relation.clone(), subject))));
            }
        }
        Ok(parts)
    }

    fn part(&self, read: Read, link: &Link, relation: Relation, subject: &Subject<'_>) -> Check {
        let of_its_type = || subject.catalogue.rule_for(&read.resource_type()?);
        Check {
            name: match &read {
                Read::Url(probe) => probe.url.host().to_owned(),
                other => other.last_segment(),
            },
            rule: link.rule.clone().or_else(of_its_type),
            read: Rc::new(read),
            policy: Rc::clone(&self.policy),
            role: Role::Resource,
            origin: Origin::Linked(relation),
        }
    }

    fn add(&self, link: &Link, part: Result<Check, DeadEnd>, verdict: &mut Verdict) {
        let mut leave = |part, why| verdict.unchecked.push(Unchecked { part, why });
        let called = link.called.clone();
        match part {
            Ok(part) if self.is_offline => leave(PartName::of(&part), WhyUnchecked::Offline),
            Err(_) if self.is_offline => leave(PartName::unread(&called), WhyUnchecked::Offline),
            Ok(part) => verdict.parts.push(part),
            Err(DeadEnd::Unchecked(why)) => leave(PartName::unread(&called), why),
            Err(DeadEnd::NoValue) if verdict.state == State::Ready => {
                (verdict.state, verdict.finding) = (State::Pending, Fact::PartUnnamed(called).into());
            }
            Err(DeadEnd::NoValue) => {}
            Err(DeadEnd::UnsafeValue(value)) => {
                (verdict.state, verdict.finding) = (State::Error, Fact::PartMisnamed { called, value }.into());
            }
        }
    }
}

fn relation<'a>(subject: &Subject<'a>, link: &'a Link) -> Result<Relation, TooCostly> {
    let mut given = subject.relation.map(|relation| relation.given.clone()).unwrap_or_default();
    for (name, template) in &link.with {
        given.extend(subject.fill(template)?.map(|value| (name.clone(), as_text(&value))));
    }
    let (kind, has_a_name) = match &link.address {
        Address::List(_) => (RelationKind::List, false),
        Address::Get(path) | Address::Post(path) => {
            (RelationKind::Named, matches!(path.pieces.last(), Some(Piece::Value(..))))
        }
        _ => (RelationKind::Named, true),
    };
    let need = match (link.explains, link.depth) {
        (true, _) => Need::Informing,
        (false, Depth::Deep) => Need::Tried,
        (false, _) => Need::Required,
    };
    Ok(Relation {
        called: link.called.clone(),
        kind,
        need: subject.relation.map_or(need, |relation| relation.need.max(need)),
        has_a_name,
        may_be_missing: link.may_be_missing,
        is_of_a_found_check: subject.is_found,
        given,
        addresses: match &link.address {
            Address::Resolve { to, .. } => subject.texts(to)?,
            _ => Vec::new(),
        },
    })
}

fn as_text(phrase: &Phrase) -> String {
    let text = |fragment: &Fragment| match fragment {
        Fragment::Text(text) => text.clone(),
        Fragment::Values(values) => values.join(", "),
    };
    phrase.0.iter().map(text).collect()
}
