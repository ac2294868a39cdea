//! Keeps secrets out of the state. Terraform saves every ordinary argument there, also one that is marked sensitive.

use serde::Deserialize;
use serde_json::json;

use super::arguments::{Arguments, WrittenKey};
use super::block::{self, Block};
use super::diagnostic::Place;
use super::protocol::Diagnostic;
use super::schema::SECRETS;
use crate::input::Secrets;
use crate::text::{Problem, as_text, quoted, without_secrets};

/// A provider is not told which values are sensitive, so any other header is taken for a secret.
const HARMLESS_HEADERS: [&str; 9] = [
    "accept",
    "accept-encoding",
    "accept-language",
    "cache-control",
    "content-type",
    "host",
    "origin",
    "user-agent",
    "x-ms-version",
];

/// Refuses a key that may hold a secret, without quoting it.
pub fn would_be_saved(key: &WrittenKey<'_>) -> Option<Problem> {
    let text_of = |value| block::known(value).map(|json| as_text(&json));
    let has_a_secret = |value| text_of(value).is_some_and(|text| without_secrets(&text) != text);
    let (what, argument) = match key.name.as_str() {
        "headers" if header_names(key.value).iter().any(|name| !HARMLESS_HEADERS.contains(&name.as_str())) => {
            ("a header", "secret_headers")
        }
        "url" if block::elements(key.value).into_iter().any(has_a_secret) => {
            ("its query or password", "secret_queries")
        }
        "body" if has_a_secret(key.value) => ("it", "secret_bodies"),
        _ => return None,
    };
    let problem = Problem::new(format!("{what} may hold a secret, and Terraform would save that in the state"));
    Some(problem.hint(format!("give the check a `name`, and put it in `{argument}` under that name")))
}

/// They are written as an object, or as a list of `Name: value`.
fn header_names(headers: &rmpv::Value) -> Vec<String> {
    let of_an_object = block::members(headers).filter(|(_, value)| !value.is_nil()).map(|(name, _)| name);
    let of_a_list = block::elements(headers).into_iter().filter_map(|line| line.as_str()?.split(':').next());
    of_an_object.chain(of_a_list).map(|name| name.trim().to_ascii_lowercase()).collect()
}

/// Refuses a resource's secrets if Terraform would save them after all, or if they would go unused.
pub fn validate(block: &Block, has_write_only_attributes: bool) -> Result<(), Vec<Diagnostic>> {
    const IN_THE_PROVIDER: &str = "put it in the provider's block, which is never saved";
    let arguments = Arguments::to_be_ready(block);
    for (attribute, ..) in SECRETS.into_iter().filter(|(name, ..)| block.has(name)) {
        let refuse = |problem| Err(vec![Place::of(attribute).error(problem)]);
        if !has_write_only_attributes {
            return refuse(
                Problem::new("before version 1.11, Terraform would save it in the state").hint(IN_THE_PROVIDER),
            );
        }
        let is_stray = |name: &&str| arguments.names().is_some_and(|names| !names.contains(name));
        if let Some(name) = block::members(block.get(attribute)).map(|(name, _)| name).find(is_stray) {
            let problem = Problem::new(format!("none of `checks` has the name {}", quoted(name)));
            return refuse(problem.hint(format!("for one of `destroy_checks`, {IN_THE_PROVIDER}")));
        }
    }
    Ok(())
}

/// None while any of them is not known.
pub fn of(block: &Block) -> Option<Secrets> {
    let mut given = json!({});
    for (attribute, ..) in SECRETS.into_iter().filter(|(name, ..)| block.has(name)) {
        given[attribute.trim_start_matches("secret_")] = without_nulls(block::known(block.get(attribute))?);
    }
    Secrets::deserialize(given).ok()
}

fn without_nulls(value: serde_json::Value) -> serde_json::Value {
    let serde_json::Value::Object(members) = value else {
        return value;
    };
    members
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| (name, without_nulls(value)))
        .collect()
}
