//! What "ready" means for each resource type. The rules are data: see `rules/`.

mod body;
mod circumstance;
mod link;
mod packed;
pub mod patch;
mod role;
mod role_facts;
mod rule;
mod service;
mod template;
mod written;

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

pub use body::BodyTemplate;
pub use circumstance::Circumstance;
pub use link::{Address, Depth, Link, Probe, Purpose};
pub use patch::RuleDoubt;
pub use role::RoleRow;
pub use role_facts::{ROLE_FACTS, RoleTimes};
pub use rule::{
    Base, Line, Lines, OnStopped, Proof, Rule, Selector, Settling, SkipReason, StoppedKind, TypeRule, Variant,
};
pub use service::Service;
pub use template::{Filter, Piece, Placeholder, Template};
pub use written::{UnusedKey, WrittenRule, is_version};

/// With fewer consecutive good polls, all the responses could come from one replica.
pub const FEWEST_CONSECUTIVE_POLLS: u32 = 5;

/// The rules of one run. A built-in rule is parsed when it is first needed, so that startup stays quick.
pub struct Catalogue {
    /// The user's rules. They replace the built-in rules for their types.
    own: Vec<Arc<TypeRule>>,
    /// Each built-in rule, by its number, once it has been parsed.
    parsed: Vec<OnceCell<Arc<TypeRule>>>,
}

impl Catalogue {
    pub fn built_in() -> Self {
        Self { own: Vec::new(), parsed: vec![OnceCell::new(); packed::COUNT] }
    }

    /// Returns this catalogue with more rules, which replace any for the same types.
    pub fn with(&self, rules: Vec<TypeRule>) -> Self {
        let own = self.own.iter().cloned().chain(rules.into_iter().map(Arc::new)).collect();
        Self { own, parsed: self.parsed.clone() }
    }

    pub fn rule_for(&self, resource_type: &str) -> Option<Arc<TypeRule>> {
        self.find(resource_type).cloned()
    }

    /// Finds the user's rule for the type or for its family, or else the built-in rule for either. A type's family is
    /// `*/` with the type's last segment or, for Microsoft Graph, the top-level object type.
    pub fn find(&self, resource_type: &str) -> Option<&Arc<TypeRule>> {
        let family = match resource_type.starts_with("Microsoft.Graph/") {
            // The children of an Entra object are subject to the same replication lag as the object itself.
            true => resource_type.split('/').take(2).collect::<Vec<_>>().join("/"),
            false => format!("*/{}", resource_type.rsplit_once('/')?.1),
        };
        let own = |kind: &str| self.own.iter().rfind(|rule| rule.matching_type(kind).is_some());
        // A patch of a family's rule applies only to the types that have no built-in rule of their own.
        let applies = |rule: &&Arc<TypeRule>| !rule.is_patched || self.built_in_for(resource_type).is_none();
        let found = own(resource_type).or_else(|| own(&family).filter(applies));
        found.or_else(|| self.built_in_for(resource_type)).or_else(|| self.built_in_for(&family))
    }

    /// A user's rule with no API version inherits the version of the built-in rule that it replaces.
    pub fn api_version_for(&self, resource_type: &str) -> Option<String> {
        let version = self.rule_for(resource_type)?.api_version.clone();
        version.or_else(|| self.built_in_for(resource_type)?.api_version.clone())
    }

    /// Returns every type with its rule, sorted by type.
    pub fn all(&self) -> Vec<(&str, &TypeRule)> {
        let mut by_type = BTreeMap::new();
        for rule in (0..packed::COUNT).map(|number| self.built_in_at(number)).chain(&self.own) {
            by_type.extend(rule.types().map(|kind| (kind.to_ascii_lowercase(), (kind, rule.as_ref()))));
        }
        by_type.into_values().collect()
    }

    /// Returns the JSON text of all built-in data that refers to a role by its id.
    pub fn texts_about_roles() -> impl Iterator<Item = &'static str> {
        let rule = packed::number_for("Microsoft.Authorization/roleAssignments").map(packed::text);
        rule.into_iter().chain([role_facts::TEXT])
    }

    fn built_in_for(&self, resource_type: &str) -> Option<&Arc<TypeRule>> {
        Some(self.built_in_at(packed::number_for(resource_type)?))
    }

    fn built_in_at(&self, number: usize) -> &Arc<TypeRule> {
        self.parsed[number].get_or_init(|| {
            let json = packed::text(number);
            // A user's rule is read from a `Value` too, and a second way to read rules would enlarge the binary.
            let rule = serde_json::from_str::<Value>(json).and_then(|value| TypeRule::deserialize(&value));
            Arc::new(TypeRule { json: json.to_owned(), ..rule.expect("the tests parse every built-in rule") })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_rule_that_is_asked_for_is_parsed() {
        let catalogue = Catalogue::built_in();
        assert!(catalogue.rule_for("microsoft.network/VIRTUALHUBS").is_some());
        assert_eq!(catalogue.parsed.iter().filter(|rule| rule.get().is_some()).count(), 1);
    }
}
