//! Deserializers for the looser forms that a spec may use: a number in place of text, a single item in place of a list,
//! and any letter case for a choice.

use std::convert::Infallible;
use std::fmt;
use std::marker::PhantomData;

use clap::ValueEnum;
use serde::de::value::MapAccessDeserializer;
use serde::de::{DeserializeOwned, Error, MapAccess, SeqAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer, Serializer};
use serde_json::Value;
use serde_json::value::RawValue;

use super::options::Options;
use crate::model::plan::MAX_CHECKS;
use crate::text::quoted;

/// The name and value of a header or a capture. Text without the separator gets an empty name. That is refused later,
/// when the plan is built, by an error that does not echo a possible secret.
pub type Pair = (String, String);

pub fn pair_from_flag<const SEPARATOR: char>(text: &str) -> Result<Pair, Infallible> {
    Ok(split::<SEPARATOR>(text))
}

fn split<const SEPARATOR: char>(text: &str) -> Pair {
    let (name, value) = text.split_once(SEPARATOR).unwrap_or(("", text));
    (name.trim().to_owned(), value.trim().to_owned())
}

#[allow(clippy::ref_option, reason = "the signature serde asks for")]
pub fn pairs_as_object<S: Serializer>(pairs: &Option<Vec<Pair>>, serializer: S) -> Result<S::Ok, S::Error> {
    match pairs {
        Some(pairs) => serializer.collect_map(pairs.iter().map(|(name, value)| (name, value))),
        None => serializer.serialize_none(),
    }
}

/// A string, or a number or boolean exactly as it was written, so that `1.30` stays distinct from `1.3`.
struct Text(String);

impl<'de> Deserialize<'de> for Text {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        let unexpected = match raw.get().chars().next() {
            Some('"') => match serde_json::from_str(raw.get()) {
                Ok(text) => return Ok(Self(text)),
                Err(_) => Unexpected::Other("half of a Unicode escape"),
            },
            Some('{') => Unexpected::Map,
            Some('[') => Unexpected::Seq,
            Some('n') => Unexpected::Unit,
            _ => return Ok(Self(raw.get().to_owned())),
        };
        Err(Error::invalid_type(unexpected, &"text"))
    }
}

struct ListVisitor<T>(PhantomData<T>);

impl<'de, T: DeserializeOwned> Visitor<'de> for ListVisitor<T> {
    type Value = Option<Vec<T>>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("a list")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_str<E: Error>(self, lone: &str) -> Result<Self::Value, E> {
        Ok(Some(vec![T::deserialize(&Value::from(lone)).map_err(E::custom)?]))
    }

    fn visit_u64<E: Error>(self, lone: u64) -> Result<Self::Value, E> {
        Ok(Some(vec![T::deserialize(&Value::from(lone)).map_err(E::custom)?]))
    }

    fn visit_map<A: MapAccess<'de>>(self, lone: A) -> Result<Self::Value, A::Error> {
        Ok(Some(vec![T::deserialize(MapAccessDeserializer::new(lone))?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        bounded(|| items.next_element()).map(Some)
    }
}

/// Stops at the limit, so that an absurd file is refused before it fills memory.
fn bounded<T, E: Error>(mut next: impl FnMut() -> Result<Option<T>, E>) -> Result<Vec<T>, E> {
    let mut items = Vec::new();
    while let Some(item) = next()? {
        if items.len() == MAX_CHECKS {
            return Err(E::custom("this list is longer than the limit of 10,000"));
        }
        items.push(item);
    }
    Ok(items)
}

struct PairsVisitor<const SEPARATOR: char>;

impl<'de, const SEPARATOR: char> Visitor<'de> for PairsVisitor<SEPARATOR> {
    type Value = Option<Vec<Pair>>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object of names and values")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_str<E>(self, lone: &str) -> Result<Self::Value, E> {
        Ok(Some(vec![split::<SEPARATOR>(lone)]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
        bounded(|| Ok(items.next_element()?.map(|Text(text)| split::<SEPARATOR>(&text)))).map(Some)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Self::Value, A::Error> {
        let entries = bounded(|| entries.next_entry::<String, Option<Text>>())?;
        Ok(Some(entries.into_iter().filter_map(|(name, value)| Some((name, value?.0))).collect()))
    }
}

pub fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Ok(Option::<Text>::deserialize(deserializer)?.map(|text| text.0))
}

/// Reads a string as it is, and any other value as its JSON text.
pub fn json_as_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    let raw = Option::<Box<RawValue>>::deserialize(deserializer)?;
    Ok(raw.map(|raw| serde_json::from_str(raw.get()).unwrap_or_else(|_| raw.get().to_owned())))
}

pub fn count<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<u32>, D::Error> {
    let parse = |text: String| {
        // Some tools write every number with a fraction, as in `3.0`.
        let whole = text.trim().parse::<f64>().ok().and_then(|number| number.to_string().parse().ok());
        whole.ok_or_else(|| Error::custom(format!("{} is not a count", quoted(&text))))
    };
    text(deserializer)?.map(parse).transpose()
}

pub fn choice<'de, D: Deserializer<'de>, T: ValueEnum>(deserializer: D) -> Result<Option<T>, D::Error> {
    let parse = |text: String| {
        T::from_str(text.trim(), true).map_err(|_| {
            let choices = T::value_variants().iter().filter_map(T::to_possible_value);
            let names: Vec<String> = choices.map(|choice| choice.get_name().to_owned()).collect();
            Error::custom(format!("{} is not one of {}", quoted(&text), names.join(", ")))
        })
    };
    text(deserializer)?.map(parse).transpose()
}

/// A check with no checks inside it. Nesting is refused as soon as it is read, since a small file of nested lists would
/// take much time and memory.
struct UnnestedCheck(Options);

impl<'de> Deserialize<'de> for UnnestedCheck {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let check = Options::deserialize(deserializer)?;
        if check.checks.iter().flatten().next().is_some() {
            return Err(Error::custom("`checks` belongs to the whole run, and a check has its own"));
        }
        Ok(Self(check))
    }
}

pub fn checks<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<Options>>, D::Error> {
    Ok(list::<D, UnnestedCheck>(deserializer)?.map(|checks| checks.into_iter().map(|check| check.0).collect()))
}

fn list<'de, D: Deserializer<'de>, T: DeserializeOwned>(deserializer: D) -> Result<Option<Vec<T>>, D::Error> {
    deserializer.deserialize_any(ListVisitor(PhantomData))
}

pub fn texts<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<String>>, D::Error> {
    Ok(list::<D, Text>(deserializer)?.map(|items| items.into_iter().map(|text| text.0).collect()))
}

pub fn pairs<'de, const SEPARATOR: char, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Vec<Pair>>, D::Error> {
    deserializer.deserialize_any(PairsVisitor::<SEPARATOR>)
}
