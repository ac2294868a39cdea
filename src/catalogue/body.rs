//! A request's JSON body, whose strings may hold placeholders.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Template;
use crate::text::Problem;

/// The placeholders are filled in the parsed JSON and not in its text, so that a value with a quote cannot break out of
/// its string.
pub enum BodyTemplate {
    Text(Template),
    List(Vec<Self>),
    Object(BTreeMap<String, Self>),
    Fixed(Value),
}

impl BodyTemplate {
    fn from_json(json: Value) -> Result<Self, Problem> {
        Ok(match json {
            Value::String(text) => Self::Text(Template::parse(&text)?),
            Value::Array(items) => Self::List(items.into_iter().map(Self::from_json).collect::<Result<_, _>>()?),
            Value::Object(members) => {
                let members = members.into_iter().map(|(key, value)| Ok((key, Self::from_json(value)?)));
                Self::Object(members.collect::<Result<_, Problem>>()?)
            }
            fixed => Self::Fixed(fixed),
        })
    }
}

impl<'de> Deserialize<'de> for BodyTemplate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::from_json(Value::deserialize(deserializer)?).map_err(|problem| Error::custom(problem.reason.with_flags()))
    }
}
