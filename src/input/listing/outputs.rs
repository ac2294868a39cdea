//! Finds the resource ids among outputs. Any other value may be a secret, so it is neither kept nor quoted.

use serde_json::Value;
use serde_json::value::RawValue;

use super::raw_json::Object;
use super::terraform_ids::{entry_by_shape, is_only_an_id, starts_like_an_id};
use super::{append, skipped};
use crate::input::json_file;
use crate::model::listing::Entry;
use crate::model::not_seen::WhyNotSeen;
use crate::text::Problem;
use crate::text::json::{self, Unparsed};

/// Reads an object of outputs, with or without their types.
pub fn read(json: &RawValue, entries: &mut Vec<Entry>) -> Result<(), Problem> {
    for (name, output) in Object::of(json).members() {
        let name = format!("output {name}");
        texts_in(output.get())?.iter().try_for_each(|text| add_value(text, &name, entries))?;
    }
    Ok(())
}

/// Adds the ids in one value. `name` says where the value was found. azd and Pulumi write a list or an object as a
/// string that contains JSON.
pub fn add_value(value: &str, name: &str, entries: &mut Vec<Entry>) -> Result<(), Problem> {
    if value.trim_start().starts_with(['[', '{']) {
        return texts_in(value)?.iter().try_for_each(|text| add_ids(text, name, entries));
    }
    add_ids(value, name, entries)
}

fn add_ids(value: &str, name: &str, entries: &mut Vec<Entry>) -> Result<(), Problem> {
    let value = value.trim();
    if !starts_like_an_id(value) {
        return Ok(());
    }
    // Terraform joins two ids with `|`. Other text after a `|` is not accepted, since it would be printed as a
    // resource's name.
    if value.split('|').all(is_only_an_id) {
        return append(entries, [entry_by_shape(value, name)]);
    }
    let joined = || value.split([',', ';', ' ', '\n', '\r']).filter(|part| !part.is_empty());
    if joined().all(is_only_an_id) {
        return append(entries, joined().map(|id| entry_by_shape(id, name)));
    }
    append(entries, [skipped(name, WhyNotSeen::NoId)])
}

/// Every string value, at any depth. Text that is not JSON has none.
fn texts_in(json: &str) -> Result<Vec<String>, Problem> {
    let mut texts = Vec::new();
    match json::parse(json.as_bytes()) {
        Ok(value) => collect_texts(value, &mut texts),
        Err(Unparsed::NotJson) => {}
        Err(Unparsed::TooDense) => return Err(json_file::too_dense()),
    }
    Ok(texts)
}

fn collect_texts(value: Value, texts: &mut Vec<String>) {
    match value {
        Value::String(text) => texts.push(text),
        Value::Array(elements) => elements.into_iter().for_each(|element| collect_texts(element, texts)),
        Value::Object(members) => members.into_iter().for_each(|(_, member)| collect_texts(member, texts)),
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}
