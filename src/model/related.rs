//! What became of a check's related reads.

use std::rc::Rc;

use super::check::{Check, RelationKind};
use super::finding::{Finding, Phrase};
use super::resource_id::ResourceId;
use super::service_error::ServiceError;
use super::verdict::State;

/// Which part of a check is meant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PartName {
    pub target: String,
    /// What it is to its parent, such as "revision".
    pub called: String,
    pub name: Option<String>,
    pub is_list: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Related {
    pub part: PartName,
    /// How many links lead to it.
    pub level: usize,
    pub state: State,
    pub finding: Rc<Finding>,
}

/// A related read that could not be made, and that does not hold the check.
#[derive(Clone, Debug, PartialEq)]
pub struct Unchecked {
    pub part: PartName,
    pub why: WhyUnchecked,
    /// `--strict` minds a try only with `--depth deep`.
    pub is_a_try: bool,
}

impl Unchecked {
    pub fn new(part: PartName, why: WhyUnchecked) -> Self {
        Self { part, why, is_a_try: false }
    }

    pub fn of_a_try(part: PartName, why: WhyUnchecked) -> Self {
        Self { part, why, is_a_try: true }
    }
}

/// How a try can show nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    /// No name, no connection, a fault of the server, or an answer that the rule does not know.
    NoAnswer,
    /// A firewall turns this machine away.
    ShutOut,
    /// The caller lacks a right, or a token.
    Refused,
}

/// Why a role cannot be tried.
#[derive(Clone, Debug, PartialEq)]
pub enum UntriedRole {
    HasCondition,
    Custom,
    /// It is for a service's data, and no harmless request is known.
    NoRequest,
    /// Resource Manager lists permissions only on a group or a resource.
    WideScope,
    /// Its scope holds no resource of this type.
    NothingToTryOn(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum WhyUnchecked {
    /// The parent's answer came from a file.
    Offline,
    SavedDeployment,
    /// The parent is a list's element that has no id.
    NoId,
    /// The rule's own words.
    Said(Option<Phrase>),
    /// Only another principal could try it.
    OtherCaller,
    /// The request would have to go to this host, which is not the service's.
    StrangeHost(String),
    /// The resource's answer has no address to try.
    NoAddress,
    /// It has a troubling word, and no rule says what that means.
    NoRule(super::finding::StateField),
    Role(UntriedRole),
    Missed(Miss, Rc<Finding>),
    NotOffered(Rc<Finding>),
    /// The check was seen ready, and the recheck got this in place of an answer, or no time to ask.
    NotRechecked(Option<Rc<Finding>>),
}

impl PartName {
    /// For a link that leads to no read.
    pub fn unread(called: &str) -> Self {
        Self { target: called.to_owned(), called: called.to_owned(), name: None, is_list: false }
    }

    pub fn of(part: &Check) -> Self {
        Self {
            target: part.read.target(),
            called: part.relation().map(|relation| relation.called.clone()).unwrap_or_default(),
            name: part.relation().filter(|relation| relation.has_a_name).map(|_| part.name.clone()),
            is_list: part.is_linked_as(RelationKind::List),
        }
    }
}

/// What a read that only explains has to add, such as the state of a revision's replicas.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    pub called: String,
    pub said: Vec<ServiceError>,
}

/// One thing that made a deployment fail, or that it is waiting on.
#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub target: String,
    pub error: ServiceError,
    pub kind: CauseKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CauseKind {
    Failure,
    /// It comes from the deployment's own error, which may not say what failed.
    Summary,
    /// It is still being deployed.
    UnderWay,
}

impl Cause {
    /// Where all that is known is that a deployment failed, the resource that Azure's error names in it.
    pub fn culprit(&self) -> &str {
        let is_a_deployment = ResourceId::read(&self.target).is_ok_and(|id| id.is_deployment());
        self.error.target.as_deref().filter(|_| is_a_deployment).unwrap_or(&self.target)
    }
}
