//! What a deployment, a scope, a what-if result or a Terraform state lists.

use std::rc::Rc;

use super::check::FoundBy;
use super::not_seen::NotSeen;
use super::policy::Policy;

/// A gate whose list is at hand: a what-if result or a Terraform state. It needs no look, and so is no check.
pub struct Listing {
    pub entries: Vec<Entry>,
    /// For what it lists.
    pub policy: Rc<Policy>,
}

/// Each holds a resource id, or whatever Azure gave in its place.
#[derive(Debug)]
pub enum Entry {
    Deployed {
        id: String,
        by: FoundBy,
        /// To start from, for a type that has no rule.
        api_version: Option<String>,
        /// In a Terraform state.
        address: Option<String>,
    },
    Deleted {
        id: String,
        api_version: Option<String>,
    },
    Skipped(NotSeen),
}

/// One change of a what-if result.
pub struct Change {
    /// A resource id, or whatever what-if gave in its place.
    pub id: String,
    pub kind: ChangeKind,
    /// What-if could not tell whether this change will happen.
    pub is_potential: bool,
    pub paths: Vec<String>,
    pub api_version: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChangeKind {
    Create,
    Modify,
    Deploy,
    Delete,
    Unsupported,
}

impl Entry {
    pub fn deployed(id: impl Into<String>, by: FoundBy) -> Self {
        Self::Deployed { id: id.into(), by, api_version: None, address: None }
    }

    pub fn address(&self) -> Option<&str> {
        match self {
            Self::Deployed { address, .. } => address.as_deref(),
            Self::Skipped(skipped) => skipped.what.name.as_deref(),
            Self::Deleted { .. } => None,
        }
    }

    pub fn id(&self) -> &str {
        match self {
            Self::Deployed { id, .. } | Self::Deleted { id, .. } => id,
            Self::Skipped(skipped) => skipped.target(),
        }
    }
}
