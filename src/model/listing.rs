//! What a deployment, a scope, a what-if result or a Terraform state lists.

use std::rc::Rc;

use super::check::{Check, FoundBy, Naming};
use super::finding::Finding;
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
    Skipped(Skipped),
}

#[derive(Clone, Debug)]
pub struct Skipped {
    pub id: String,
    pub why: SkipReason,
    /// In a Terraform state.
    pub address: Option<String>,
}

impl Skipped {
    pub fn new(id: impl Into<String>, why: SkipReason) -> Self {
        Self { id: id.into(), why, address: None }
    }

    pub fn of(check: &Check, why: SkipReason) -> Self {
        Self { id: check.read.target(), why, address: (check.naming == Naming::Address).then(|| check.name.clone()) }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum SkipReason {
    /// The spec lists it under `skipped`.
    LeftOut,
    Excluded,
    NoId,
    Expression,
    NotEvaluated,
    MayNotChange,
    /// A deletion in an incomplete what-if result, which the user accepted.
    DoubtfulDeletion,
    /// Its rule says, in these words, that Azure offers no read of it.
    Unreadable(String),
    /// A Terraform state holds it, and Resource Manager does not.
    OnlyInState,
    /// It could only be tried, and `--depth shallow` tries nothing.
    NotTried,
    /// It was read, and is at rest or cannot be seen.
    Seen(Rc<Finding>),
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

impl SkipReason {
    /// Whether the user chose it, so that it needs no warning and is no gap under `--strict`.
    pub fn is_on_purpose(&self) -> bool {
        match self {
            Self::Seen(finding) => finding.is_accepted(),
            other => matches!(other, Self::LeftOut | Self::Excluded | Self::DoubtfulDeletion | Self::NotTried),
        }
    }
}

impl Entry {
    pub fn deployed(id: impl Into<String>, by: FoundBy) -> Self {
        Self::Deployed { id: id.into(), by, api_version: None, address: None }
    }

    pub fn address(&self) -> Option<&str> {
        match self {
            Self::Deployed { address, .. } | Self::Skipped(Skipped { address, .. }) => address.as_deref(),
            Self::Deleted { .. } => None,
        }
    }

    pub fn id(&self) -> &str {
        match self {
            Self::Deployed { id, .. } | Self::Deleted { id, .. } | Self::Skipped(Skipped { id, .. }) => id,
        }
    }
}
