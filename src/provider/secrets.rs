//! Keeps secrets out of the state. Terraform saves every ordinary argument there, even one that is marked sensitive.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use url::Url;

use super::arguments::{Arguments, WrittenKey};
use super::block::{self, Block};
use super::diagnostic::Place;
use super::protocol::Diagnostic;
use super::schema::SECRETS;
use crate::input::Secrets;
use crate::text::{Problem, is_harmless_parameter, names_a_secret, quoted, without_secrets};

/// Terraform does not tell a provider which values are sensitive, so every header except these is treated as a secret.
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

/// Returns an error if the key's value may hold a secret. The error does not quote the value.
pub fn refuse_plain_secret(key: &WrittenKey<'_>) -> Option<Problem> {
    let texts = || block::elements(key.value).into_iter().filter_map(rmpv::Value::as_str);
    let (what, argument) = match key.name.as_str() {
        "headers" if header_names(key.value).iter().any(|name| !HARMLESS_HEADERS.contains(&name.as_str())) => {
            ("a header", "secret_headers")
        }
        "url" if texts().any(url_may_hold_a_secret) => ("its query or password", "secret_queries"),
        "body" if block::known(key.value).is_some_and(|body| body_may_hold_a_secret(&body)) => ("it", "secret_bodies"),
        _ => return None,
    };
    let problem = Problem::new(format!("{what} may hold a secret, and Terraform would save that in the state"));
    Some(problem.hint(format!("give the check a `name`, and put it in `{argument}` under that name")))
}

/// Text that is not a URL is refused later, with an error of its own.
fn url_may_hold_a_secret(text: &str) -> bool {
    Url::parse(text.trim()).is_ok_and(|url| {
        let has_a_user = !url.username().is_empty() || url.password().is_some();
        let has_a_query = url.query_pairs().any(|(name, _)| name.is_empty() || !is_harmless_parameter(&name));
        has_a_user || has_a_query || looks_like_a_secret(url.as_str())
    })
}

/// A string is parsed as JSON or as form data, so that a secret's key is found however the body is written.
fn body_may_hold_a_secret(body: &Json) -> bool {
    match body {
        Json::Object(members) => {
            members.iter().any(|(key, value)| (names_a_secret(key) && has_text(value)) || body_may_hold_a_secret(value))
        }
        Json::Array(items) => items.iter().any(body_may_hold_a_secret),
        Json::String(text) => match serde_json::from_str(text) {
            Ok(json @ (Json::Object(_) | Json::Array(_))) => body_may_hold_a_secret(&json),
            _ => {
                let mut form = url::form_urlencoded::parse(text.as_bytes());
                looks_like_a_secret(text) || form.any(|(name, value)| names_a_secret(&name) && !value.is_empty())
            }
        },
        _ => false,
    }
}

/// A number or a boolean is not a secret, as in `maxTokens = 1`.
fn has_text(value: &Json) -> bool {
    match value {
        Json::String(text) => !text.is_empty(),
        Json::Array(items) => items.iter().any(has_text),
        Json::Object(members) => members.values().any(has_text),
        _ => false,
    }
}

fn looks_like_a_secret(text: &str) -> bool {
    without_secrets(text) != text
}

/// Headers are written as an object, or as a list of `Name: value`.
fn header_names(headers: &rmpv::Value) -> Vec<String> {
    let object_names = block::members(headers).filter(|(_, value)| !value.is_nil()).map(|(name, _)| name);
    let list_names = block::elements(headers).into_iter().filter_map(|line| line.as_str()?.split(':').next());
    object_names.chain(list_names).map(|name| name.trim().to_ascii_lowercase()).collect()
}

/// Refuses a wait's secret arguments if this version of Terraform would save them, or if no check would use them.
pub fn validate_wait_block(block: &Block, has_write_only_attributes: bool) -> Result<(), Vec<Diagnostic>> {
    const USE_PROVIDER_BLOCK: &str =
        "put it in the provider's block, which is never saved, under the host that it is for";
    let arguments = Arguments::for_readiness(block);
    for (attribute, ..) in SECRETS.into_iter().filter(|(name, ..)| block.has(name)) {
        let refuse = |problem| Err(vec![Place::of(attribute).error(problem)]);
        if !has_write_only_attributes {
            return refuse(
                Problem::new("before version 1.11, Terraform would save it in the state").hint(USE_PROVIDER_BLOCK),
            );
        }
        let names_no_check = |name: &&str| arguments.names().is_some_and(|names| !names.contains(name));
        if let Some(name) = block::members(block.get(attribute)).map(|(name, _)| name).find(names_no_check) {
            let problem = Problem::new(format!("none of `checks` has the name {}", quoted(name)));
            return refuse(problem.hint(format!("for one of `destroy_checks`, {USE_PROVIDER_BLOCK}")));
        }
    }
    Ok(())
}

/// Returns an error for each key in the provider block's secret arguments that is not a host.
pub fn validate_provider_block(block: &Block) -> Vec<Diagnostic> {
    let mut mistakes = Vec::new();
    for (attribute, ..) in SECRETS {
        let problems = block::members(block.get(attribute)).filter_map(|(key, _)| Secrets::require_a_host(key).err());
        mistakes.extend(problems.map(|problem| Place::of(attribute).error(problem)));
    }
    mistakes
}

/// Reads the block's secret arguments. Returns None while any of them is unknown.
pub fn from_block(block: &Block) -> Option<Secrets> {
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
