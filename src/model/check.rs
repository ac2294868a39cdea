//! A check, which is one thing to wait for.

use std::collections::BTreeMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::finder::Finder;
use super::policy::Policy;
use super::question::Question;
use super::read::{ArmRead, Limits, Read};
use super::verdict::PointInTime;
use crate::catalogue::{Catalogue, Depth, Rule, TypeRule};

/// The timeout for each attempt of a probe. It is short, so that little time is lost on a CI runner whose network drops
/// the packets.
const PROBE_TIMEOUT: Duration = Duration::from_secs(5);
/// How long a probe waits for its token (az takes seconds to start), or for a pause that its service asks for.
pub const LONGEST_WAIT_FOR_A_PROBE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Check {
    pub name: String,
    pub naming: Naming,
    pub read: Rc<Read>,
    /// The rule that the responses to this check's read are judged by.
    pub rule: Option<Arc<Rule>>,
    /// None if the resource's type has no rule, or if a link's own rule judges the check.
    pub type_rule: Option<Arc<TypeRule>>,
    pub policy: Rc<Policy>,
    pub role: Role,
    pub origin: Origin,
    /// The deployments that list the resource, and that ended recently enough to make it count as new.
    pub deployments: Vec<DeploymentTimes>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct DeploymentTimes {
    pub started: Timestamp,
    pub ended: PointInTime,
}

/// Where a check's name comes from.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Naming {
    /// The last segment of the check's target.
    Target,
    /// The last segment with a number added, since another check has that name.
    Numbered,
    User,
    /// The resource's address in a Terraform state.
    Address,
}

/// What a check is for.
#[derive(Clone)]
pub enum Role {
    /// The check waits for its own target. Probes have this role too.
    Resource,
    /// The target is a deployment, a stack or a scope. Once it is ready, the resources that it lists (its members) join
    /// the run under this policy.
    Gate(Rc<Policy>),
    /// The check looks up a resource or a subscription that the user gave by name, and is then replaced by the check
    /// for what it found.
    LookUp(Rc<Finder>),
}

/// How a check came to be in the run.
#[derive(Clone, PartialEq)]
pub enum Origin {
    Named,
    /// A gate listed the target.
    Found(FoundBy),
    /// A rule's link led to this check, which makes it a part of another check.
    Linked(Box<Relation>),
}

/// What listed the resource, from the least to the most certain sign that it exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum FoundBy {
    Scope,
    // A what-if result predicted its creation. A resource predicted to be modified counts as `Deployment`.
    WhatIf,
    Terraform,
    Deployment,
}

/// How a part (a check that a rule's link led to) relates to its parent check.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Relation {
    /// The noun that messages use for the part, such as "revision".
    pub called: String,
    pub kind: RelationKind,
    pub need: Need,
    /// Whether messages should show the part's name as well as `called`.
    pub has_a_name: bool,
    pub may_be_missing: bool,
    /// Whether a gate found the check that this part belongs to.
    pub belongs_to_found_check: bool,
    /// The values that earlier links have passed down through `with`, for templates to use as `{@name}`.
    pub given: Given,
    /// For a DNS name: the addresses that it may resolve to.
    pub addresses: Vec<String>,
    /// For an Entra object: the tenant that it belongs to.
    pub tenant: Option<String>,
    /// Set if judging the part takes more than a rule's conditions.
    pub question: Option<Question>,
    /// Every link on the way to this part has led from a child resource up to its parent resource.
    pub is_above: bool,
    /// A resource earlier in the chain of links blocks public access.
    pub is_closed: bool,
    /// The part is a probe that delays its resource only while that resource is new.
    pub is_only_while_new: bool,
    /// The part is an element of a list that the user named.
    pub is_in_a_named_list: bool,
    /// The part is read under `--purged`, to see whether anything still reserves the name.
    pub is_for_a_purge: bool,
    /// If the caller may not read the part, that is only a warning.
    pub is_optional: bool,
}

pub type Given = BTreeMap<String, String>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum RelationKind {
    /// One resource, action or probe that the parent names.
    #[default]
    Named,
    /// A list, which may be empty.
    List,
    /// An element of the parent, which is a list.
    Element,
}

/// How much a part's answer matters to its parent. A part's own parts never matter more than it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Need {
    /// The check is ready only when this part is.
    #[default]
    Required,
    /// Like `Required`, but for an action or a probe, which may be refused while the resource starts.
    Deep,
    /// A harmless request from outside. If it gets no usable response, this machine may be the cause.
    Probe,
    /// The part only provides facts that decide how long its parent is waited for by time alone.
    Clue,
    /// The part only explains why the check is not ready. No poll waits for it.
    Informing,
}

impl Need {
    /// Whether the parent cannot be ready until a part with this need is ready.
    pub fn is_required(self) -> bool {
        self <= Self::Deep
    }
}

impl Relation {
    pub const ELEMENT: &str = "element";

    pub fn element_of(list: &Check) -> Self {
        Self {
            called: Self::ELEMENT.to_owned(),
            kind: RelationKind::Element,
            need: list.need(),
            has_a_name: true,
            belongs_to_found_check: list.is_found(),
            is_in_a_named_list: list.origin == Origin::Named,
            ..Self::default()
        }
    }
}

impl Check {
    /// Creates a check that is named after the last segment of its id, and uses the rule for its type.
    pub fn on_resource(read: ArmRead, catalogue: &Catalogue, policy: Rc<Policy>, origin: Origin) -> Self {
        let type_rule = catalogue.rule_for(&read.id.resource_type());
        let rule = type_rule.as_ref().map(|found_rule| Arc::clone(&found_rule.rule));
        let read = Rc::new(Read::Arm(read));
        Self {
            name: read.last_segment(),
            naming: Naming::Target,
            read,
            rule,
            type_rule,
            policy,
            role: Role::Resource,
            origin,
            deployments: Vec::new(),
        }
    }

    /// Turns the check into a gate, which passes its policy on to the resources that it lists.
    pub fn into_gate(self) -> Self {
        Self { role: Role::Gate(Rc::new(self.policy.for_members())), policy: Rc::new(self.policy.for_a_gate()), ..self }
    }

    /// Merges this check with `other`, which is the same check as a second gate found it, and keeps the stricter
    /// options. Returns None if that would change nothing.
    pub fn stricter_with(&self, other: &Self) -> Option<Self> {
        let origin = match (&self.origin, &other.origin) {
            (Origin::Found(own), Origin::Found(others)) => Origin::Found(*own.max(others)),
            (own, _) => own.clone(),
        };
        let policy = self.requested_policy().stricter_with(other.requested_policy());
        let is_another =
            |times: &&DeploymentTimes| self.deployments.iter().all(|known| known.ended.at != times.ended.at);
        let others = other.deployments.iter().filter(is_another);
        let deployments: Vec<_> = self.deployments.iter().chain(others).copied().collect();
        if policy == *self.requested_policy() && origin == self.origin && deployments == self.deployments {
            return None;
        }
        Some(match self.role {
            Role::Gate(_) => Self { role: Role::Gate(Rc::new(policy)), origin, deployments, ..self.clone() },
            _ => Self { policy: Rc::new(policy), origin, deployments, ..self.clone() },
        })
    }

    /// Returns the policy as the user wrote it. For a gate, that is the policy of its members.
    pub fn requested_policy(&self) -> &Policy {
        match &self.role {
            Role::Resource => &self.policy,
            Role::Gate(members) => members,
            Role::LookUp(finder) => finder.policy(),
        }
    }

    /// Returns the resource type that this check's rule is for, as it is written in the rule.
    pub fn rule_name(&self) -> Option<&str> {
        let rule = self.type_rule.as_ref()?;
        rule.matching_type(&self.read.resource_type()?).or(Some(&rule.resource_type))
    }

    pub fn relation(&self) -> Option<&Relation> {
        match &self.origin {
            Origin::Linked(relation) => Some(relation),
            Origin::Named | Origin::Found(_) => None,
        }
    }

    pub fn is_linked_as(&self, kind: RelationKind) -> bool {
        self.relation().is_some_and(|relation| relation.kind == kind)
    }

    pub fn need(&self) -> Need {
        match &self.origin {
            Origin::Linked(relation) => relation.need,
            Origin::Named | Origin::Found(_) => Need::Required,
        }
    }

    pub fn limits(&self) -> Limits {
        let limit = self.policy.timing.request_timeout;
        let is_a_probe = matches!(self.need(), Need::Probe | Need::Clue);
        let pause = (is_a_probe && self.read.is_in_entra()).then_some(LONGEST_WAIT_FOR_A_PROBE);
        if !is_a_probe || self.policy.depth == Depth::Deep {
            return Limits { request: limit, sign_in: limit, pause };
        }
        Limits { request: limit.min(PROBE_TIMEOUT), sign_in: limit.min(LONGEST_WAIT_FOR_A_PROBE), pause }
    }

    pub fn may_be_missing(&self) -> bool {
        self.relation().is_some_and(|relation| relation.may_be_missing)
    }

    pub fn question(&self) -> Option<&Question> {
        self.relation()?.question.as_ref()
    }

    /// Whether a gate found this check, or the check that it is a part of.
    pub fn is_found(&self) -> bool {
        match &self.origin {
            Origin::Named => false,
            Origin::Found(_) => true,
            Origin::Linked(relation) => relation.belongs_to_found_check,
        }
    }

    pub fn is_resource(&self) -> bool {
        matches!(self.role, Role::Resource)
    }

    pub fn is_gate(&self) -> bool {
        matches!(self.role, Role::Gate(_))
    }

    pub fn is_scope(&self) -> bool {
        self.is_gate() && matches!(*self.read, Read::Scope(_))
    }

    pub fn finder(&self) -> Option<&Finder> {
        match &self.role {
            Role::LookUp(finder) => Some(finder),
            _ => None,
        }
    }
}
