//! A lookup of a resource or a subscription that the user gave by name. The lookup is replaced by the check that it
//! produces.

use std::rc::Rc;

use super::check::Check;
use super::policy::Policy;

pub enum Finder {
    /// Finds a subscription by name. The check in `then` lacks only the subscription's id.
    Subscription { name: String, then: Check },
    /// Finds the only resource of this name in a scope.
    Resource { name: String, policy: Rc<Policy>, version: Option<String> },
}

impl Finder {
    pub fn name(&self) -> &str {
        match self {
            Self::Subscription { name, .. } | Self::Resource { name, .. } => name,
        }
    }

    /// The policy of the check that the lookup leads to.
    pub fn policy(&self) -> &Policy {
        match self {
            Self::Subscription { then, .. } => then.requested_policy(),
            Self::Resource { policy, .. } => policy,
        }
    }
}
