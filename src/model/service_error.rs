//! The error bodies of Azure's services, in their several shapes.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::read::Body;
use super::resource_id::ResourceId;
use crate::condition::member;
use crate::text::{cut, first_few_of, json, one_line};

const MESSAGE_LENGTH: usize = 600;
const MAX_WRAPPERS: usize = 64;
/// How many characters of one error are shown, details included. This also limits memory, as each of 10,000 checks may
/// hold an error.
pub const LONGEST_SHOWN: usize = 1400;
/// How many bytes of one error are kept when it is parsed.
const MAX_BYTES: usize = 32 << 10;
const BYTES_PER_DETAIL: usize = 128;

/// An error from an Azure service. Traces store it under these field names.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ServiceError {
    pub code: Option<String>,
    /// The more specific code under `innerError`, such as Key Vault's `ForbiddenByRbac`.
    #[serde(rename = "inner")]
    pub inner_code: Option<String>,
    pub message: String,
    pub details: Vec<ServiceError>,
    /// The resource that the error is about, if the error names one.
    pub target: Option<String>,
    /// The message has been made safe to print, and already includes the details.
    #[serde(skip)]
    pub is_worded: bool,
}

impl ServiceError {
    /// Reads JSON or Storage's XML. Any other body yields nothing, as it is not safe to show.
    pub fn from_body(body: &[u8]) -> Self {
        let text = String::from_utf8_lossy(body);
        if let Ok(json @ Value::Object(_)) = json::parse(text.as_bytes()) {
            return Self::from_json(&json);
        }
        let code = text.split_once("<Code>").and_then(|(_, rest)| rest.split_once("</Code>"));
        Self { code: code.map(|(code, _)| cut(code, MESSAGE_LENGTH)), ..Self::default() }
    }

    pub fn from_json(json: &Value) -> Self {
        let mut budget = MAX_BYTES;
        Self::from_json_limited(json, &mut budget)
    }

    fn from_json_limited(json: &Value, budget: &mut usize) -> Self {
        let wrapped = member(json, "error").or(member(json, "odata.error"));
        let error = wrapped.filter(|inner| inner.is_object()).unwrap_or(json);
        let longest = MESSAGE_LENGTH.max(*budget);
        // Table Storage gives its message as an object, with the text beside its language.
        let message = text_of(error, &["message", "error_description"], longest)
            .or_else(|| text_of(member(error, "message")?, &["value"], longest));
        let mut own = Self {
            code: text_of(error, &["code", "error"], MESSAGE_LENGTH),
            inner_code: member(error, "innerError").and_then(|inner| text_of(inner, &["code"], MESSAGE_LENGTH)),
            message: message.or(error.as_str().map(|text| cut(text, longest))).unwrap_or_default(),
            target: text_of(error, &["target"], 2048).filter(|target| ResourceId::read(target).is_ok()),
            ..Self::default()
        };
        // A long message must leave room for the details, which say more.
        *budget = budget.saturating_sub(BYTES_PER_DETAIL + own.message.len().min(MAX_BYTES / 4));
        for detail in member(error, "details").and_then(Value::as_array).into_iter().flatten() {
            if *budget == 0 {
                break;
            }
            own.details.push(Self::from_json_limited(detail, budget));
        }
        own
    }

    pub fn has_code(&self, wanted: &str) -> bool {
        self.codes().any(|code| code.eq_ignore_ascii_case(wanted))
    }

    pub fn codes(&self) -> impl Iterator<Item = &str> {
        self.code.iter().chain(&self.inner_code).map(String::as_str)
    }

    /// Removes a secret that the service repeated back.
    pub fn hide(&mut self, secret: &str) {
        if !secret.is_empty() {
            for text in self.code.iter_mut().chain(&mut self.inner_code).chain([&mut self.message]) {
                *text = text.replace(secret, "[hidden]");
            }
            self.details.iter_mut().for_each(|detail| detail.hide(secret));
        }
    }

    /// Drops everything but the codes if the user supplied the request's body, since an error may repeat any piece of
    /// that body, in any quoting.
    pub fn hide_body(&mut self, sent: Option<&Body>) {
        let Some(body) = sent.filter(|body| body.is_user_supplied()) else {
            return;
        };
        // Some services put a whole sentence, or the value that they refuse, in the place of the code.
        let is_safe = |code: &String| looks_like_a_code(code) && !body.may_be_repeated_in(code);
        let (code, inner_code) = (self.code.take().filter(is_safe), self.inner_code.take().filter(is_safe));
        *self = Self { code, inner_code, ..Self::default() };
    }

    pub fn is_empty(&self) -> bool {
        self.code.is_none() && self.message.is_empty()
    }

    /// Returns the innermost errors, without the errors that only wrap them. A wrapper may hold its inner error as JSON
    /// in its message.
    pub fn innermost(self) -> Vec<Self> {
        let mut leaves = Vec::new();
        self.collect_innermost(MAX_WRAPPERS, &mut leaves);
        leaves
    }

    fn collect_innermost(mut self, levels_left: usize, leaves: &mut Vec<Self>) {
        let mut inner = std::mem::take(&mut self.details);
        if let Ok(json @ Value::Object(_)) = serde_json::from_str(&self.message) {
            inner.push(Self::from_json(&json));
        }
        inner.retain(|detail| !detail.repeats(&self) || !detail.details.is_empty());
        if inner.is_empty() || levels_left == 0 {
            return leaves.push(Self { code: self.inner_code.take().or(self.code), ..self });
        }
        for mut detail in inner {
            detail.code = detail.code.or_else(|| self.code.clone());
            detail.target = detail.target.or_else(|| self.target.clone());
            detail.collect_innermost(levels_left - 1, leaves);
        }
    }

    /// Whether this detail only repeats the outer error, as those of Microsoft.Web do.
    fn repeats(&self, outer: &Self) -> bool {
        (self.code.is_none() || self.code == outer.code) && (self.message.is_empty() || self.message == outer.message)
    }

    /// Formats the message once, in at most `limit` characters, and drops the rest to save memory.
    pub fn keep_what_is_shown(&mut self, limit: usize) {
        self.message = self.words(limit);
        (self.details, self.target, self.is_worded) = (Vec::new(), None, true);
    }

    /// Formats the message and the first few details.
    fn words(&self, limit: usize) -> String {
        let mut details = Vec::new();
        self.collect_details(&mut details);
        details.retain(|detail| !detail.repeats(self));
        let message = one_line(&self.message, limit.min(MESSAGE_LENGTH));
        if details.is_empty() {
            return message;
        }
        // The first detail is often the real cause, so it gets the most room.
        let mut budget = limit.saturating_sub(message.len());
        let headlines = details.iter().map(|detail| {
            let message = one_line(&detail.message, (budget * 2 / 3).min(MESSAGE_LENGTH));
            budget = budget.saturating_sub(message.len());
            detail.prefix_with_codes(&message)
        });
        format!("{message} ({})", first_few_of(details.len(), headlines, "; ")).trim_start().to_owned()
    }

    fn prefix_with_codes(&self, words: &str) -> String {
        let codes = self.codes().map(|code| one_line(code, 80)).collect::<Vec<_>>().join(" / ");
        let separator = if words.starts_with('(') { " " } else { ": " };
        [codes.as_str(), words].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(separator)
    }

    fn collect_details<'a>(&'a self, all: &mut Vec<&'a Self>) {
        for detail in &self.details {
            all.push(detail);
            detail.collect_details(all);
        }
    }
}

pub fn looks_like_a_code(text: &str) -> bool {
    text.len() <= 64 && text.chars().all(|c| c.is_ascii_alphanumeric() || "_.".contains(c))
}

/// Returns the first of these JSON members that is a string or a number, as text. Returns None if that text is empty.
fn text_of(object: &Value, names: &[&str], longest: usize) -> Option<String> {
    let text = names.iter().find_map(|name| match member(object, name)? {
        Value::String(text) => Some(cut(text, longest)),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    });
    text.filter(|text| !text.is_empty())
}

impl fmt::Display for ServiceError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = if self.is_worded { self.message.clone() } else { self.words(LONGEST_SHOWN) };
        out.write_str(&self.prefix_with_codes(&words))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn each_shape_gives_its_code_and_message() {
        for (body, expected) in [
            (
                r#"{"error":{"code":"A","message":"one\ntwo","details":[{"code":"B","details":[{"code":"C","message":"deep"}]}]}}"#,
                "A: one two (B; C: deep)",
            ),
            (r#"{"Code":"429","Message":"locked","Details":[{"Message":"locked"},{"Code":"429"}]}"#, "429: locked"),
            (r#"{"error":"invalid_client","error_description":"AADSTS1"}"#, "invalid_client: AADSTS1"),
            (
                r#"{"error":{"code":"Forbidden","innererror":{"code":"ForbiddenByRbac"}}}"#,
                "Forbidden / ForbiddenByRbac",
            ),
            ("\u{feff}<?xml?><Error><Code>AuthorizationFailure</Code></Error>", "AuthorizationFailure"),
            (
                r#"{"odata.error":{"code":"TableNotFound","message":{"lang":"en-US","value":"No such table."}}}"#,
                "TableNotFound: No such table.",
            ),
            ("<html>a page</html>", ""),
        ] {
            assert_eq!(ServiceError::from_body(body.as_bytes()).to_string(), expected);
        }
    }

    #[test]
    fn only_the_start_of_a_huge_error_is_kept() {
        let detail = json!({"code": "Inner", "message": "x".repeat(1000)});
        let huge = json!({"code": "Outer", "message": "y".repeat(2 << 20), "details": vec![detail; 1000]});
        let error = ServiceError::from_json(&huge);
        assert!(error.has_code("Outer") && error.details[0].has_code("Inner"));
        assert!(format!("{error:?}").len() < 2 * MAX_BYTES);
        let mut kept = error.clone();
        kept.keep_what_is_shown(LONGEST_SHOWN);
        assert_eq!(kept.to_string(), error.to_string());
        assert!(format!("{kept:?}").len() < LONGEST_SHOWN + 300 && kept.to_string().contains("(Inner: xxx"));
    }

    #[test]
    fn the_innermost_errors_are_found_through_details_and_json_as_text() {
        let leaf = json!({"Code": "Quota", "Message": "Full.", "Details": [{"Message": "Full."}, {"Code": "Quota"}]});
        let nested =
            json!({"status": "Failed", "error": {"code": "Wrapper", "details": [{"message": leaf.to_string()}]}});
        let details = [json!({"code": "Conflict", "message": nested.to_string()}), json!({"message": "{not JSON"})];
        let error = ServiceError::from_json(&json!({"code": "DeploymentFailed", "details": details}));
        let leaves: Vec<String> = error.innermost().iter().map(ToString::to_string).collect();
        assert_eq!(leaves, ["Quota: Full.", "DeploymentFailed: {not JSON"]);
    }
}
