//! Questions for a related read that a rule's conditions cannot express, because they compare two answers.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::role::NewRole;
use crate::catalogue::RoleRow;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Question {
    /// Does this list of soft-deleted resources have the one with this id, or one that was in the group with this id?
    SoftDeleted(String),
    /// Is the name free? The rule decides, but a 404 is about the action and not about a resource.
    NameCheck,
    /// Is the name taken? A 200 says that it is, and a 404 that it is free.
    NameExists,
    /// Does Resource Manager answer properly for this parent? That shows that its child's unfamiliar 404 came from Azure.
    Parent,
    /// Does one of these deny assignments forbid the caller to delete the resource with this id?
    DenyAssignments(String),
    /// Does one of these locks block the deletion of the resource with this id?
    Locks(String),
    /// When does this list of a group's resources say that the one with this id was created?
    Created(String),
    Role(RoleStep),
    RoleWait(RoleWaitStep),
    /// Does the service honour the role? The rule decides. A refusal does not mean that the probe is not allowed.
    Honoured,
}

/// The reads that prepare the probe of a role.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum RoleStep {
    /// Which of the resources in this list should be probed?
    Choose(TableRow),
    /// What is this resource's endpoint?
    Endpoint(TableRow),
    /// Which of the items in this list should be probed?
    Item(TableRow),
    /// What does the role allow? Holds the scope on which it is assigned.
    Definition(String),
    /// Does Resource Manager list each of these blocks of permissions for the caller?
    Permissions(Vec<Vec<String>>),
}

/// The reads that tell how long a role must be waited for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum RoleWaitStep {
    /// What is the role called, and what does it allow?
    Definition(Box<NewRole>),
    /// Does Azure's access check allow each of these actions?
    AccessCheck(Vec<String>),
    /// Does this registry honour its older roles?
    Registry,
}

/// A row of a rule's table of roles. Rows are compared by identity, and not by content.
#[derive(Clone)]
pub struct TableRow(pub Arc<RoleRow>);

impl PartialEq for TableRow {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for TableRow {}

impl Hash for TableRow {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Arc::as_ptr(&self.0).hash(hasher);
    }
}
