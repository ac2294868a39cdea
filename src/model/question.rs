//! Questions for a related read that a rule's conditions cannot express, because they compare two answers.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::role::NewRole;
use crate::catalogue::RoleRow;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Question {
    /// Does this list of soft-deleted resources include the resource with this id, or any resource from the group with
    /// this id?
    SoftDeleted(String),
    /// Is the name free? The rule's conditions decide. A 404 means that the name check was not found, and says nothing
    /// about a resource.
    NameCheck,
    /// Is the name taken? A 200 says that it is, and a 404 that it is free.
    NameExists,
    /// Does Resource Manager respond normally for this parent? If so, an unfamiliar 404 for its child came from Azure
    /// too.
    Parent,
    /// Does one of these deny assignments forbid the caller to delete the resource with this id?
    DenyAssignments(String),
    /// Does one of these locks block the deletion of the resource with this id?
    Locks(String),
    /// When was the resource with this id created, according to this list of its group's resources?
    Created(String),
    Role(RoleStep),
    RoleWait(RoleWaitStep),
    /// Does the service honour the role? The rule's conditions decide. This probe tests the caller's access, so a 401
    /// or 403 does not mean that the probe itself is forbidden.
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

/// The reads that determine how long a role assignment must be waited for.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum RoleWaitStep {
    /// What is the role called, and what does it allow?
    Definition(Box<NewRole>),
    /// Does Azure's access check allow each of these actions?
    AccessCheck(Vec<String>),
    /// Does this container registry honour the older registry roles, or does it use attribute-based access?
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
