//! A request's JSON body, whose texts may hold placeholders.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::Template;
use crate::text::Problem;

/// The body is filled as a tree and not as text, so that no value can end its string.
pub enum BodyTemplate {
    Text(Template),
    List(Vec<Self>),
    Object(BTreeMap<String, Self>),
    Fixed(Value),
}

impl BodyTemplate {
    fn of(json: Value) -> Result<Self, Problem> {
        Ok(match json {
            Value::String(text) => Self::Text(Template::parse(&text)?),
            Value::Array(items) => Self::List(items.into_iter().map(Self::of).collect::<Result<_, _>>()?),
            Value::Object(members) => {
                let members = members.into_iter().map(|(key, value)| Ok((key, Self::of(value)?)));
                Self::Object(members.collect::<Result<_, Problem>>()?)
            }
            fixed => Self::Fixed(fixed),
        })
    }
}

impl<'de> Deserialize<'de> for BodyTemplate {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::of(Value::deserialize(deserializer)?).map_err(|problem| Error::custom(problem.reason.with_flags()))
    }
}
