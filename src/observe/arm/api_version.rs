//! Picks an api-version from a resource provider's list of types, or from an error message.

use std::collections::HashMap;

use serde_json::Value;

use crate::catalogue::is_version;
use crate::model::service_error::ServiceError;

/// This version is correct for Resource Manager's own paths. For other types, a wrong version causes an error that
/// lists the supported ones.
pub const FIRST_GUESS: &str = "2021-04-01";

/// The newest stable version of each type in a provider's answer, by lower-case type.
pub fn by_type(provider: &Value) -> HashMap<String, String> {
    let entry = |kind: &Value| {
        let versions = kind.get("apiVersions")?.as_array()?.iter().filter_map(Value::as_str);
        Some((kind.get("resourceType")?.as_str()?.to_ascii_lowercase(), newest(versions)?.to_owned()))
    };
    provider.get("resourceTypes").and_then(Value::as_array).into_iter().flatten().filter_map(entry).collect()
}

/// The newest stable version, or the newest preview where there is no other.
pub fn newest<'a>(versions: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let is_stable = |version: &str| !version.contains(char::is_alphabetic);
    versions.filter(|version| is_version(version)).max_by_key(|version| (is_stable(version), *version))
}

/// The versions that an error lists as supported.
pub fn listed_in<'a>(error: &'a ServiceError, sent: &str) -> Vec<&'a str> {
    let lower = error.message.to_ascii_lowercase();
    // The message may be translated, so these codes count without the English words.
    let is_about_versions = error.has_code("NoRegisteredProviderFound") || error.has_code("InvalidApiVersionParameter");
    let start = lower.match_indices("supported").map(|(at, _)| at).find(|at| lower[*at..].contains("versions"));
    let list = start.or(is_about_versions.then_some(0)).map_or("", |start| &error.message[start..]);
    let is_date = |word: &&str| {
        let shape = word.bytes().take(10).map(|byte| if byte.is_ascii_digit() { b'0' } else { byte });
        shape.eq(*b"0000-00-00") && word.get(10..).is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    };
    list.split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .filter(is_date)
        .filter(|version| *version != sent)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(code: &str, message: &str) -> Vec<String> {
        let error =
            ServiceError { code: Some(code.to_owned()), message: message.to_owned(), ..ServiceError::default() };
        listed_in(&error, "2019-09-09").into_iter().map(str::to_owned).collect()
    }

    #[test]
    fn a_list_is_found_in_each_wording() {
        let both = ["2020-01-01", "2024-04-04-preview"];
        assert_eq!(
            listed(
                "X",
                "Version '2019-09-09' is not supported. The supported api-versions are '2020-01-01, 2024-04-04-preview'."
            ),
            both
        );
        assert_eq!(
            listed(
                "NoRegisteredProviderFound",
                "Für 2019-09-09 nichts gefunden. Unterstützt: 2020-01-01,2024-04-04-preview"
            ),
            both
        );
        assert!(listed("Conflict", "Locked since 2020-01-01; this is not supported.").is_empty());
    }

    #[test]
    fn stable_beats_a_newer_preview() {
        assert_eq!(newest(["2020-01-01", "2024-04-04-preview", "2022-02-02"].into_iter()), Some("2022-02-02"));
        assert_eq!(newest(["2020-01-01-beta", "2024-04-04-preview"].into_iter()), Some("2024-04-04-preview"));
    }
}
