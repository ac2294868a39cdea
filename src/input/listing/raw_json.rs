//! Reads JSON one level at a time, since most of what a tool prints is of no use here.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

/// An object's members. Any other JSON value has no members.
pub struct Object<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub fn of(json: &'a RawValue) -> Self {
        Self(parsed(json).unwrap_or_default())
    }

    /// Ignores case, as PowerShell capitalises names. A null counts as absent.
    pub fn get(&self, name: &str) -> Option<&'a RawValue> {
        let is_match = |(key, value): &(&str, &RawValue)| key.eq_ignore_ascii_case(name) && value.get() != "null";
        self.members().find(is_match).map(|(_, value)| value)
    }

    /// A null counts as present.
    pub fn has_key(&self, name: &str) -> bool {
        self.0.keys().any(|key| key.eq_ignore_ascii_case(name))
    }

    pub fn has_only(&self, names: &[&str]) -> bool {
        self.0.keys().all(|key| names.iter().any(|name| key.eq_ignore_ascii_case(name)))
    }

    pub fn text(&self, name: &str) -> Option<String> {
        parsed(self.get(name)?)
    }

    pub fn list(&self, name: &str) -> Option<Vec<&'a RawValue>> {
        parsed(self.get(name)?)
    }

    pub fn object(&self, name: &str) -> Self {
        self.get(name).map_or(Self(BTreeMap::new()), Self::of)
    }

    pub fn members(&self) -> impl ExactSizeIterator<Item = (&str, &'a RawValue)> {
        self.0.iter().map(|(key, value)| (key.as_str(), *value))
    }
}

pub fn parsed<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Option<T> {
    serde_json::from_str(json.get()).ok()
}

pub fn is_an_object(json: &RawValue) -> bool {
    json.get().starts_with('{')
}
