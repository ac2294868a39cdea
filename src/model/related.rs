//! The results of a check's related reads.

use std::rc::Rc;

use super::check::{Check, RelationKind};
use super::finding::Finding;
use super::resource_id::ResourceId;
use super::service_error::ServiceError;
use super::verdict::State;

/// Identifies one part of a check.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct PartName {
    pub target: String,
    /// The noun that messages use for the part, such as "revision".
    pub called: String,
    pub name: Option<String>,
    pub is_list: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Related {
    pub part: PartName,
    /// How many links lead from the check to this part.
    pub level: usize,
    pub state: State,
    pub finding: Rc<Finding>,
}

impl PartName {
    /// Names a part whose link leads to no read.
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

/// Details from a read that only explains, such as the state of a revision's replicas.
#[derive(Clone, Debug, PartialEq)]
pub struct Explanation {
    pub called: String,
    pub said: Vec<ServiceError>,
}

/// One resource or error that made a deployment fail, or a resource that the deployment is waiting on.
#[derive(Clone, Debug, PartialEq)]
pub struct Cause {
    pub target: String,
    pub error: ServiceError,
    pub kind: CauseKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CauseKind {
    Failure,
    /// The cause comes from the deployment's own error, which may not say what failed.
    Summary,
    /// The target is still being deployed.
    UnderWay,
}

impl Cause {
    /// Returns the resource to blame. If the target is a deployment, that is the resource named in Azure's error, if
    /// any.
    pub fn culprit(&self) -> &str {
        let is_a_deployment = ResourceId::read(&self.target).is_ok_and(|id| id.is_deployment());
        self.error.target.as_deref().filter(|_| is_a_deployment).unwrap_or(&self.target)
    }
}
