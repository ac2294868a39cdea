//! Deserializes the parts of a rule that need parsing beyond plain JSON, or that have a short form.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use schemars::JsonSchema;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::catalogue::{Base, Line, Lines, OnStopped, StoppedKind, Template};
use crate::condition::{Condition, Path};
use crate::text::{Problem, duration, quoted};

static BASES_AS_JSON: LazyLock<Value> =
    LazyLock::new(|| serde_json::from_str(include_str!("../bases.json")).expect("the tests parse every base"));

static BASES: LazyLock<BTreeMap<String, Lines>> =
    LazyLock::new(|| BTreeMap::deserialize(&*BASES_AS_JSON).expect("the tests parse every base"));

impl Base {
    /// The base's lines, in the file format.
    pub fn json(name: &str) -> Option<Value> {
        BASES_AS_JSON.get(name).cloned()
    }

    pub fn names() -> Vec<&'static str> {
        BASES.keys().map(String::as_str).collect()
    }
}

impl<'de> Deserialize<'de> for Base {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        BASES.get(&name).map(Self).ok_or_else(|| {
            Error::custom(format!("the base {} is not one of {}", quoted(&name), Base::names().join(", ")))
        })
    }
}

fn parsed<T, E: Error>(result: Result<T, Problem>) -> Result<T, E> {
    result.map_err(|problem| E::custom(problem.reason.with_flags()))
}

impl<'de> Deserialize<'de> for Condition {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(Self::parse(&String::deserialize(deserializer)?))
    }
}

impl<'de> Deserialize<'de> for Path {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(Self::parse(&String::deserialize(deserializer)?))
    }
}

impl<'de> Deserialize<'de> for Template {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        parsed(Self::parse(&String::deserialize(deserializer)?))
    }
}

/// A string such as `1m`, or a number of seconds.
#[derive(Clone, Copy)]
pub struct WrittenDuration(pub Duration);

impl<'de> Deserialize<'de> for WrittenDuration {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match Value::deserialize(deserializer)? {
            Value::String(text) => text,
            other => other.to_string(),
        };
        parsed(duration::parse(&text)).map(Self)
    }
}

/// A list of conditions, or a single condition.
pub fn conditions<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<Condition>, D::Error> {
    deserializer.deserialize_any(ConditionsVisitor)
}

struct ConditionsVisitor;

impl<'de> Visitor<'de> for ConditionsVisitor {
    type Value = Vec<Condition>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a condition or a list of them")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Self::Value, E> {
        Ok(vec![parsed(Condition::parse(text))?])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, items: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(items))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct LineWithMessage {
    when: Condition,
    says: Option<Template>,
    #[serde(rename = "else")]
    otherwise: Option<Template>,
    kind: Option<StoppedKind>,
    by_default: Option<OnStopped>,
    /// The condition is about health and not about a write, so `--idle` ignores it.
    #[serde(default)]
    health: bool,
}

impl<'de> Deserialize<'de> for Line {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(LineVisitor)
    }
}

struct LineVisitor;

impl<'de> Visitor<'de> for LineVisitor {
    type Value = Line;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a condition, or an object with `when` and optionally `says` or `else`")
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Line, E> {
        Ok(Line {
            when: parsed(Condition::parse(text))?,
            says: None,
            otherwise: None,
            kind: None,
            by_default: None,
            is_health: false,
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Line, A::Error> {
        let LineWithMessage { when, says, otherwise, kind, by_default, health } =
            LineWithMessage::deserialize(MapAccessDeserializer::new(entries))?;
        Ok(Line { when, says, otherwise, kind, by_default, is_health: health })
    }
}
