//! A role assignment: its role, principal and scope, and the facts that decide how long it must be waited for.

use jiff::SignedDuration;

use crate::catalogue::RoleTimes;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Assignment {
    /// The GUID of the role definition.
    pub role_id: String,
    pub role_name: Option<String>,
    pub principal: String,
    pub scope: String,
}

/// What is known about a new role assignment, for deciding what to read after its definition.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct NewRole {
    pub assignment: Assignment,
    /// When the assignment was created, relative to the run's start.
    pub created: SignedDuration,
    pub has_a_condition: bool,
    pub is_the_callers: bool,
    /// Azure's access check has allowed the role's actions earlier in this run.
    pub is_allowed: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Definition {
    pub name: Option<String>,
    pub times: RoleTimes,
    /// The role grants more than any probe can show: a write, or access to the data of a whole group.
    pub is_broad: bool,
    pub is_for_data_of_a_management_group: bool,
}

/// What this run has learnt about a role assignment.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct RoleWait {
    pub definition: Definition,
    pub access: Access,
    /// The role is one of the older container registry roles, which its registry ignores because it uses
    /// attribute-based access.
    pub is_ignored_by_its_registry: bool,
}

/// The latest result of Azure's access check.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Access {
    #[default]
    NotAsked,
    /// The access check met a transient fault, and will be retried.
    NoAnswer,
    /// The access check cannot be used, or its answer was not understood.
    Unavailable,
    NotAllowed,
    Allowed,
    /// The deny assignment of this name covers every action that was asked about.
    Denied(String),
}
