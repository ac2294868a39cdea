//! Turns a rule's links into the parts that this answer leads to.

use std::rc::Rc;
use std::sync::Arc;

use super::destination::{Destination, Next, destinations};
use super::role;
use crate::catalogue::{Address, Depth, Link, Piece, Purpose};
use crate::condition::TooCostly;
use crate::judge::rules::lines::layers;
use crate::judge::subject::Subject;
use crate::model::check::{Check, Naming, Need, Origin, Relation, RelationKind, Role};
use crate::model::finding::Fact;
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::policy::{Goal, Policy};
use crate::model::question::Question;
use crate::model::read::Read;
use crate::model::related::PartName;
use crate::model::verdict::{State, Verdict};

/// Follows the links of one check, and holds the settings that its parts share.
pub struct LinkFollower {
    pub policy: Rc<Policy>,
    /// The answer came from a file, so nothing more can be read.
    pub is_offline: bool,
    /// False for a check that was reached from its parent, so that it does not lead back up to that parent.
    pub may_follow_parent_links: bool,
    /// The need of the check itself. None of its parts can have a stronger need.
    need: Need,
    /// The check has the goal `--purged`, or is a part of a check that has.
    is_purging: bool,
}

impl LinkFollower {
    pub fn for_check(check: &Check) -> Self {
        Self {
            policy: Rc::new(check.policy.for_parts()),
            is_offline: matches!(*check.read, Read::Saved(_)),
            may_follow_parent_links: check.relation().is_none_or(|relation| relation.is_above),
            need: check.need(),
            is_purging: check.policy.goal == Goal::Purged || check.relation().is_some_and(|link| link.is_for_a_purge),
        }
    }

    /// Adds to the verdict the parts that the rule's links lead to.
    pub fn follow(&self, subject: &Subject<'_>, verdict: &mut Verdict) -> Result<(), TooCostly> {
        let own_state = verdict.state;
        let is_closed = subject.is_closed() || subject.relation.is_some_and(|relation| relation.is_closed);
        for link in layers(subject)?.into_iter().flat_map(|layer| &layer.links) {
            if !subject.is_in_circumstances(&link.only_if) {
                continue;
            }
            let is_followed_at_normal_depth =
                !link.deep_unless.is_empty() && subject.is_in_circumstances(&link.deep_unless);
            let depth = if is_followed_at_normal_depth { Depth::Normal } else { link.depth };
            let Some(need) = self.need_for(link, depth, &subject.policy.goal, own_state) else {
                verdict.seen.has_deeper_checks |= depth == Depth::Deep && self.deep_would_follow(subject, link)?;
                continue;
            };
            // A user who chose `--depth deep` wants a deep link to be waited for, however old the resource is.
            let is_only_while_new =
                link.only_while_new && (link.depth < Depth::Deep || self.policy.depth < Depth::Deep);
            for each in subject.each(link.each.as_ref())? {
                if each.meets(&link.when)? {
                    let relation = Relation { is_closed, is_only_while_new, ..relation(&each, link, need)? };
                    for next in next_reads(&each, link, &relation)? {
                        self.add(subject, &link.called, need, next, verdict);
                    }
                }
            }
        }
        Ok(())
    }

    /// Whether `--depth deep` would follow this link, which the default depth leaves out.
    fn deep_would_follow<'a>(&self, subject: &Subject<'a>, link: &'a Link) -> Result<bool, TooCostly> {
        let is_for_ready =
            subject.policy.goal == Goal::BuiltIn && matches!(link.purpose, Purpose::Ready | Purpose::Probe);
        if !is_for_ready || self.policy.depth != Depth::Normal || self.is_offline {
            return Ok(false);
        }
        for each in subject.each(link.each.as_ref())? {
            if each.meets(&link.when)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns how much the link's answer matters, or None if the link is not followed. `depth` is the lowest depth at
    /// which the link is followed.
    fn need_for(&self, link: &Link, depth: Depth, goal: &Goal, state: State) -> Option<Need> {
        let (is_for_ready, is_for_idle) = (*goal == Goal::BuiltIn, matches!(goal, Goal::Idle | Goal::Deletable));
        // There is no point in probing a resource that Azure itself does not yet report as ready.
        let is_useful = match link.purpose == Purpose::Probe || link.depth == Depth::Deep {
            true => state == State::Ready,
            false => !state.is_decisive(),
        };
        let lists_own_soft_deleted_type = matches!(link.address, Address::SoftDeleted(_)) && !link.is_optional;
        let need = match link.purpose {
            // The user has asked for `--purged`, so the link is followed at every depth.
            Purpose::Purged if self.is_purging => return Some(Need::Required),
            _ if depth > self.policy.depth || (link.is_above && !self.may_follow_parent_links) => return None,
            Purpose::Purged if *goal == Goal::Deleted && lists_own_soft_deleted_type && !self.is_offline => Need::Probe,
            Purpose::Explain { is_idle } if is_idle == is_for_idle && state > State::Skipped && !self.is_offline => {
                Need::Informing
            }
            Purpose::Probe if is_for_ready && is_useful => Need::Probe,
            Purpose::Ready if is_for_ready && is_useful => need_at(link.depth),
            Purpose::Idle if is_for_idle && is_useful => need_at(link.depth),
            _ => return None,
        };
        Some(need.max(self.need))
    }

    /// Adds one part to the verdict, or the reason why it cannot be read.
    pub fn add(&self, subject: &Subject<'_>, called: &str, need: Need, next: Next, verdict: &mut Verdict) {
        let unread = |why| NotSeen::part(PartName::unread(called), why);
        let not_seen = match next.map(|destination| self.part(destination, subject)) {
            Ok(part) if !self.is_offline => return verdict.parts.push(part),
            _ if need > Need::Probe => return,
            Ok(part) => NotSeen::part(PartName::of(&part), WhyNotSeen::Offline),
            Err(_) if self.is_offline => unread(WhyNotSeen::Offline),
            Err(WhyNotSeen::NoAddress) if need.is_required() => {
                if verdict.state == State::Ready {
                    (verdict.state, verdict.finding) = (State::Pending, Fact::PartUnnamed(called.to_owned()).into());
                }
                return;
            }
            Err(WhyNotSeen::UnsafeAddress(value)) if need.is_required() => {
                let fact = Fact::PartMisnamed { called: called.to_owned(), value };
                (verdict.state, verdict.finding) = (State::Error, fact.into());
                return;
            }
            Err(why) => unread(why),
        };
        if need.is_required() { verdict.seen.unchecked.push(not_seen) } else { verdict.unsent_probes.push(not_seen) }
    }

    fn part(&self, Destination { read, relation, rule }: Destination, subject: &Subject<'_>) -> Check {
        let is_judged_by_type = rule.is_none() && relation.question.is_none();
        let type_rule =
            read.resource_type().filter(|_| is_judged_by_type).and_then(|kind| subject.catalogue.rule_for(&kind));
        Check {
            name: match &read {
                Read::Url(probe) => probe.url.host().to_owned(),
                other => other.last_segment(),
            },
            naming: Naming::Target,
            rule: rule.or_else(|| Some(Arc::clone(&type_rule.as_ref()?.rule))),
            type_rule,
            read: Rc::new(read),
            policy: Rc::clone(&self.policy),
            role: Role::Resource,
            origin: Origin::Linked(Box::new(relation)),
            deployments: Vec::new(),
        }
    }
}

fn next_reads<'a>(subject: &Subject<'a>, link: &'a Link, relation: &Relation) -> Result<Vec<Next>, TooCostly> {
    if let Some(path) = &link.only_as {
        let is_the_caller =
            |principal: &String| subject.caller.is_some_and(|caller| caller.eq_ignore_ascii_case(principal));
        if !subject.texts(path)?.iter().any(is_the_caller) {
            return Ok(vec![Err(WhyNotSeen::OtherCaller)]);
        }
    }
    match &link.address {
        Address::Roles(table) => Ok(vec![role::first_read(subject, table, relation)]),
        _ => destinations(subject, link, relation),
    }
}

fn need_at(depth: Depth) -> Need {
    if depth == Depth::Deep { Need::Deep } else { Need::Required }
}

fn relation<'a>(subject: &Subject<'a>, link: &'a Link, need: Need) -> Result<Relation, TooCostly> {
    let mut given = subject.relation.map(|relation| relation.given.clone()).unwrap_or_default();
    for (name, template) in &link.with {
        given.extend(subject.fill(template)?.map(|value| (name.clone(), value.text())));
    }
    let (kind, has_a_name) = match &link.address {
        Address::List(_) | Address::SoftDeleted(_) => (RelationKind::List, false),
        Address::NameExists(_) => (RelationKind::Named, false),
        Address::Get(path) | Address::Post(path, _) => {
            (RelationKind::Named, matches!(path.pieces.last(), Some(Piece::Value(..))))
        }
        _ => (RelationKind::Named, true),
    };
    Ok(Relation {
        called: link.called.clone(),
        kind,
        need,
        has_a_name,
        may_be_missing: link.may_be_missing,
        belongs_to_found_check: subject.is_found,
        given,
        addresses: match &link.address {
            Address::Resolve { to, .. } => subject.texts(to)?,
            _ => Vec::new(),
        },
        tenant: link.tenant.as_ref().map(|path| subject.texts(path)).transpose()?.and_then(|mut texts| texts.pop()),
        question: match (&link.address, link.purpose) {
            (Address::SoftDeleted(_), _) => subject.id.map(|id| Question::SoftDeleted(id.path().to_owned())),
            (Address::Post(..), Purpose::Purged) => Some(Question::NameCheck),
            (Address::NameExists(_), _) => Some(Question::NameExists),
            _ => None,
        },
        is_above: link.is_above,
        is_for_a_purge: link.purpose == Purpose::Purged,
        is_optional: link.is_optional,
        ..Relation::default()
    })
}
