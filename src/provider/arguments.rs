//! Converts a block's arguments into a spec.

use rmpv::Value;
use serde_json::{Map, Value as Json, json};

use super::block::{self, Block};
use super::diagnostic::Place;
use super::schema::{Attribute, CHECKS, DESTROY_CHECKS, RULES, arguments_for};
use crate::input::ProviderUse::{EveryCheck, ResourceCheck, Waiting};
use crate::input::azure_id_of;
use crate::text::{Problem, camel_case};

/// The arguments of one wait, grouped as in a spec.
pub struct Arguments<'a> {
    /// The spec's top-level keys, as opposed to those of one check.
    pub shared: Vec<WrittenKey<'a>>,
    pub checks: Vec<WrittenCheck<'a>>,
}

pub struct WrittenCheck<'a> {
    pub place: Place,
    /// None if the check is not an object, or is not known yet.
    pub keys: Option<Vec<WrittenKey<'a>>>,
    pub is_unknown: bool,
}

/// One key of a spec, with the place where the user wrote it.
pub struct WrittenKey<'a> {
    pub name: String,
    pub value: &'a Value,
    pub place: Place,
    /// Whether the key's check waits for a deletion, or until one is possible.
    is_in_a_teardown: bool,
}

impl WrittenKey<'_> {
    /// Replaces the ids that Terraform's providers invent with Azure's own ids. `value` is the key's value, or one
    /// element of it.
    pub fn with_azure_ids(&self, value: Json) -> Result<Json, Problem> {
        match value {
            _ if !matches!(self.name.as_str(), "resourceId" | "ids") => Ok(value),
            Json::String(id) => azure_id_of(&id, self.is_in_a_teardown).map(Json::from),
            Json::Array(ids) => ids.into_iter().map(|id| self.with_azure_ids(id)).collect(),
            other => Ok(other),
        }
    }
}

impl<'a> Arguments<'a> {
    pub fn for_readiness(block: &'a Block) -> Self {
        let mut checks = written_checks(block, CHECKS);
        let keys = keys_of(block, arguments_for(ResourceCheck));
        if !keys.is_empty() {
            // This check comes last, so that a message's "check 2" is the second of `checks`.
            checks.push(WrittenCheck { place: Place::of("resource_id"), keys: Some(keys), is_unknown: false });
        }
        let shared = arguments_for(EveryCheck).chain([RULES]).chain(arguments_for(Waiting));
        Self { shared: keys_of(block, shared), checks }
    }

    pub fn on_destroy(block: &'a Block) -> Self {
        let shared = arguments_for(Waiting).chain([RULES]);
        Self { shared: keys_of(block, shared), checks: written_checks(block, DESTROY_CHECKS) }
    }

    /// Builds the spec. `value_of` returns a key's value, or None if the value is not available, in which case there is
    /// no spec.
    pub fn spec(&self, value_of: impl Fn(&WrittenKey<'_>) -> Option<Json>) -> Option<Json> {
        let object = |keys: &[WrittenKey<'_>]| -> Option<Map<String, Json>> {
            let entry = |key: &WrittenKey<'_>| {
                let value = value_of(key)?;
                // Validation has already refused any id that cannot be translated, unless the id comes from an earlier
                // state.
                Some((key.name.clone(), key.with_azure_ids(value.clone()).unwrap_or(value)))
            };
            keys.iter().map(entry).collect()
        };
        let checks: Option<Vec<_>> = self.checks.iter().map(|check| object(check.keys.as_ref()?)).collect();
        let mut spec = object(&self.shared)?;
        spec.extend([("checks".to_owned(), json!(checks?)), ("auth".to_owned(), json!("terraform"))]);
        Some(spec.into())
    }

    /// The names of the checks. Returns None while any name is unknown.
    pub fn names(&self) -> Option<Vec<&str>> {
        let mut names = Vec::new();
        for check in &self.checks {
            if let Some(name) = check.keys.as_ref()?.iter().find(|key| key.name == "name" && !key.value.is_nil()) {
                names.push(name.value.as_str()?);
            }
        }
        Some(names)
    }
}

fn keys_of(block: &Block, attributes: impl IntoIterator<Item = Attribute>) -> Vec<WrittenKey<'_>> {
    let given = attributes.into_iter().filter(|(name, ..)| block.has(name));
    let key = |(name, ..): Attribute| WrittenKey {
        name: camel_case(name),
        value: block.get(name),
        place: Place::of(name),
        is_in_a_teardown: false,
    };
    given.map(key).collect()
}

/// A null among the checks is left out, so that `condition ? check : null` works.
fn written_checks(block: &Block, (attribute, ..): Attribute) -> Vec<WrittenCheck<'_>> {
    let mut checks = Vec::new();
    for (index, check) in block::elements(block.get(attribute)).into_iter().enumerate() {
        let place = Place::of(attribute).index(index);
        let is_in_a_teardown = block::members(check)
            .any(|(name, value)| matches!(name, "deleted" | "purged" | "deletable") && value.as_bool() == Some(true));
        let keys = block::members(check).map(|(name, value)| WrittenKey {
            name: name.to_owned(),
            value,
            place: place.key(name),
            is_in_a_teardown,
        });
        let keys = check.is_map().then(|| keys.collect());
        if !check.is_nil() {
            checks.push(WrittenCheck { place, keys, is_unknown: block::is_unknown(check) });
        }
    }
    checks
}
