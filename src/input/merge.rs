//! Merges the layers of options. From strongest to weakest, they are a check's own options, the flags, and the top
//! level of the spec.

use serde_json::{Map, Value};

use super::options::{Options, is_on};

impl Options {
    /// Fills the options that are not set here from `weaker`, whose targets have been moved out.
    pub fn or(self, weaker: &Self) -> Self {
        // Some options are alternatives. Setting one in this layer discards its alternatives from the weaker layer.
        let mut weaker = weaker.clone();
        let is_a_teardown = !self.teardowns().is_empty();
        let asks_for_presence = is_on(self.exists) || is_on(self.idle) || is_a_teardown;
        if is_a_teardown {
            weaker.also = None;
        }
        if asks_for_presence {
            (weaker.property, weaker.desired, weaker.until) = (None, None, None);
        }
        if asks_for_presence || self.has_conditions() {
            (weaker.exists, weaker.idle) = (None, None);
            (weaker.deleted, weaker.purged, weaker.deletable) = (None, None, None);
        }
        if self.cloud.is_some() {
            weaker.endpoint = None;
        }
        if self.verbose.is_some() || self.quiet.is_some() {
            (weaker.verbose, weaker.quiet) = (None, None);
        }
        self.filled_from(weaker)
    }

    /// Moves the targets and their name out, into a check of their own.
    pub fn take_targets(&mut self) -> Option<Self> {
        self.has_target().then(|| Self { name: self.name.take(), ..self.only_targets() })
    }

    pub fn has_conditions(&self) -> bool {
        self.property.is_some() || self.desired.is_some() || self.until.iter().flatten().next().is_some()
    }

    /// Which of the teardown flags, such as `--deleted`, are set.
    pub fn teardowns(&self) -> Vec<&'static str> {
        let flags = [("--deleted", self.deleted), ("--purged", self.purged), ("--deletable", self.deletable)];
        flags.into_iter().filter(|(_, switch)| is_on(*switch)).map(|(flag, _)| flag).collect()
    }

    /// The options that are set, under their keys in a spec.
    pub fn to_json(&self) -> Map<String, Value> {
        let Ok(Value::Object(mut keys)) = serde_json::to_value(self) else {
            return Map::new();
        };
        keys.retain(|_, value| !value.is_null());
        keys
    }
}
