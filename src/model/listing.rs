//! The resources that a deployment, a scope, a what-if result or another tool lists.

use std::rc::Rc;

use super::check::FoundBy;
use super::not_seen::NotSeen;
use super::policy::Policy;
use super::resource_id::ResourceId;
use crate::text::Pattern;

/// A gate whose list is already known: a what-if result, a Terraform state, or azd's or Pulumi's resources. It needs no
/// poll, and so is not a check.
pub struct Listing {
    pub entries: Vec<Entry>,
    /// The policy for the listed resources.
    pub policy: Rc<Policy>,
}

/// One listed item. Each variant holds a resource id, or whatever Azure gave in its place.
#[derive(Clone, Debug, PartialEq)]
pub enum Entry {
    Deployed {
        id: String,
        by: FoundBy,
        /// The api-version to start with, for a type that has no rule.
        api_version: Option<String>,
        /// The resource's address in a Terraform state or a Pulumi stack.
        address: Option<String>,
        /// The tool manages only a part of this resource, such as a vault's access policy.
        is_a_part: bool,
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
    /// The resource leaves its stack, and stays in Azure.
    Detach,
    /// Only the way in which a stack manages or protects the resource changes.
    Manage,
    Unsupported,
}

impl Entry {
    pub fn deployed(id: impl Into<String>, by: FoundBy) -> Self {
        Self::Deployed { id: id.into(), by, api_version: None, address: None, is_a_part: false }
    }

    /// Sets the address of a deployed resource. Other entries are unchanged.
    pub fn at(mut self, given: Option<String>) -> Self {
        if let Self::Deployed { address, .. } = &mut self {
            *address = given;
        }
        self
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

/// Whether a pattern matches a listed resource's id, name, type, or address.
pub fn matches(patterns: &[Pattern], listed_id: &str, address: Option<&str>) -> bool {
    if patterns.is_empty() {
        return false;
    }
    let id = ResourceId::read(listed_id).ok();
    let resource_type = id.as_ref().map(ResourceId::resource_type);
    // Hints show the normalised id, which may differ from the listed one, so a pattern is tested against both.
    let path = id.as_ref().map(ResourceId::path).filter(|path| *path != listed_id);
    let names = [Some(listed_id), path, id.as_ref().map(ResourceId::name), resource_type.as_deref(), address];
    names.into_iter().flatten().any(|name| Pattern::any_matches(patterns, name))
}
