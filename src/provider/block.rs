//! A block's attributes as Terraform sends them, in msgpack. Some values may not be known yet.

use std::collections::BTreeMap;

use rmpv::Value;
use serde_json::Value as Json;

use super::protocol::DynamicValue;

#[derive(Clone, Default)]
pub struct Block(BTreeMap<String, Value>);

impl Block {
    /// Returns None for null, which is how a resource that does not exist is sent.
    pub fn read(sent: Option<&DynamicValue>) -> Option<Self> {
        let value = rmpv::decode::read_value(&mut sent?.msgpack.as_slice()).ok()?;
        // Each attribute is kept with its type, so that it can be sent back as it came.
        let attribute = |(name, value): &(Value, Value)| Some((name.as_str()?.to_owned(), value.clone()));
        value.as_map()?.iter().map(attribute).collect::<Option<_>>().map(Self)
    }

    pub fn write(block: Option<Self>) -> Option<DynamicValue> {
        let to_map = |block: Self| block.0.into_iter().map(|(name, value)| (name.into(), value)).collect();
        let mut msgpack = Vec::new();
        rmpv::encode::write_value(&mut msgpack, &block.map_or(Value::Nil, |block| Value::Map(to_map(block)))).ok()?;
        Some(DynamicValue { msgpack, json: Vec::new() })
    }

    /// Returns the attribute's value, which is null if it is not set.
    pub fn get(&self, name: &str) -> &Value {
        self.0.get(name).map_or(&Value::Nil, without_type)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.get(name).is_nil()
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.0.insert(name.to_owned(), value.into());
    }

    pub fn set_unknown(&mut self, name: &str) {
        self.set(name, Value::Ext(0, vec![0]));
    }
}

/// Terraform sends the value of a `dynamic` attribute as a pair of its type and its value. Returns the value alone.
fn without_type(value: &Value) -> &Value {
    match value.as_array().map(Vec::as_slice) {
        Some([Value::Binary(_), inner]) => without_type(inner),
        _ => value,
    }
}

/// Returns the members of an object or a map. Any other value has no members.
pub fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let pairs = value.as_map().into_iter().flatten();
    pairs.map(|(name, value)| (name.as_str().unwrap_or_default(), without_type(value)))
}

/// Returns the elements of a list. As in a spec, any other value except null counts as a list of one element.
pub fn elements(value: &Value) -> Vec<&Value> {
    match value {
        Value::Nil => Vec::new(),
        Value::Array(items) => items.iter().map(without_type).collect(),
        lone => vec![lone],
    }
}

/// Terraform sends an unknown value as a msgpack extension, whose type number depends on what it knows about the value.
pub fn is_unknown(value: &Value) -> bool {
    value.is_ext()
}

/// Converts the value to JSON. Returns None if any part of it is not known yet.
pub fn known(value: &Value) -> Option<Json> {
    Some(match without_type(value) {
        Value::Ext(..) | Value::Binary(_) => return None,
        Value::Nil => Json::Null,
        Value::Boolean(switch) => Json::Bool(*switch),
        Value::Integer(number) => number.as_i64().map_or_else(|| number.as_u64().into(), Json::from),
        Value::F32(number) => Json::from(*number),
        Value::F64(number) => Json::from(*number),
        Value::String(text) => Json::from(text.as_str()),
        Value::Array(items) => Json::Array(items.iter().map(known).collect::<Option<_>>()?),
        object @ Value::Map(_) => Json::Object(
            members(object).map(|(name, value)| Some((name.to_owned(), known(value)?))).collect::<Option<_>>()?,
        ),
    })
}
