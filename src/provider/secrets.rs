//! Keeps secrets out of the state. Terraform saves every ordinary argument there, also one that is marked sensitive.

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
        has_a_user || has_a_query || has_a_secrets_shape(url.as_str())
    })
}

/// Text is judged as the JSON or the form that it holds, so that no way of writing it hides a key.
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
                has_a_secrets_shape(text) || form.any(|(name, value)| names_a_secret(&name) && !value.is_empty())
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

fn has_a_secrets_shape(text: &str) -> bool {
    without_secrets(text) != text
}

/// Headers are written as an object, or as a list of `Name: value`.
fn header_names(headers: &rmpv::Value) -> Vec<String> {
    let of_an_object = block::members(headers).filter(|(_, value)| !value.is_nil()).map(|(name, _)| name);
    let of_a_list = block::elements(headers).into_iter().filter_map(|line| line.as_str()?.split(':').next());
    of_an_object.chain(of_a_list).map(|name| name.trim().to_ascii_lowercase()).collect()
}

/// Refuses a resource's secrets if Terraform would save them after all, or if they would go unused.
pub fn validate_of_a_wait(block: &Block, has_write_only_attributes: bool) -> Result<(), Vec<Diagnostic>> {
    const IN_THE_PROVIDER: &str = "put it in the provider's block, which is never saved, under the host that it is for";
    let arguments = Arguments::for_readiness(block);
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

/// Refuses each key of the provider's secrets that is not a host.
pub fn mistakes_of_the_provider(block: &Block) -> Vec<Diagnostic> {
    let mut mistakes = Vec::new();
    for (attribute, ..) in SECRETS {
        let problems = block::members(block.get(attribute)).filter_map(|(key, _)| Secrets::require_a_host(key).err());
        mistakes.extend(problems.map(|problem| Place::of(attribute).error(problem)));
    }
    mistakes
}

/// Returns None while any of the secrets is unknown.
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
