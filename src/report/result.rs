//! The result document.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use super::words;
use crate::catalogue::Proof;
use crate::model::not_seen::NotSeen;
use crate::model::outcome::{CheckOutcome, Outcome, Status};
use crate::model::policy::Goal;
use crate::model::related::{Cause, Related};
use crate::model::verdict::State;
use crate::text::{Message, OptionNames, excerpt, is_unprintable, without_secrets};

const LONGEST_MESSAGE: usize = 2000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    status: Status,
    az_resource_property_state: String,
    elapsed_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    values: BTreeMap<&'a str, &'a Value>,
    skipped: Vec<&'a str>,
    skipped_because: BTreeMap<&'a str, String>,
    checks: Vec<Row<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    name: &'a str,
    target: String,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    resource_type: Option<String>,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    proof: Option<Proof>,
    rule: &'a str,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    looks: u32,
    elapsed_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    request_id: Option<&'a str>,
    related: Vec<RelatedRow<'a>>,
    unchecked: Vec<UncheckedRow<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    causes: Vec<CauseRow<'a>>,
}

#[derive(Serialize)]
struct CauseRow<'a> {
    target: &'a str,
    code: String,
    message: String,
}

#[derive(Serialize)]
pub(super) struct RelatedRow<'a> {
    target: &'a str,
    status: Status,
    reason: String,
}

#[derive(Serialize)]
pub(super) struct UncheckedRow<'a> {
    target: &'a str,
    reason: String,
}

pub fn render(outcome: &Outcome, names: OptionNames) -> String {
    let error = outcome.error.as_ref().map(|error| text(&words::run_error(error).reason, names));
    to_json(&Document {
        status: outcome.status(),
        az_resource_property_state: property_state(outcome, error.as_deref(), names),
        elapsed_seconds: seconds(outcome.elapsed),
        error,
        values: values(outcome),
        skipped: outcome.skipped.iter().map(|skipped| skipped.target()).collect(),
        skipped_because: outcome
            .skipped
            .iter()
            .map(|skipped| (skipped.target(), text(&words::why_skipped(&skipped.why), names)))
            .collect(),
        checks: outcome.checks.iter().map(|state| row(state, names)).collect(),
    })
}

/// Only hides secrets. Control characters stay, since JSON has its own escapes for them.
fn text(message: &Message, names: OptionNames) -> String {
    without_secrets(&message.render(names))
}

fn values(outcome: &Outcome) -> BTreeMap<&str, &Value> {
    outcome.checks.iter().flat_map(|state| &state.seen.captured).map(|(name, value)| (name.as_str(), value)).collect()
}

pub fn values_on_one_line(outcome: &Outcome) -> String {
    escape_for_logs(&serde_json::to_string(&values(outcome)).unwrap_or_default())
}

pub fn to_json(value: &impl Serialize) -> String {
    escape_for_logs(&serde_json::to_string_pretty(value).unwrap_or_default()) + "\n"
}

/// Escapes the characters that a terminal or a pipeline could take for a command. The escapes change no JSON value.
fn escape_for_logs(json: &str) -> String {
    let mut safe = String::with_capacity(json.len() + 1);
    let may_need_escaping = |character| character == '#' || (character != '\n' && is_unprintable(character));
    let mut copied = 0;
    for (at, found) in json.match_indices(may_need_escaping) {
        safe += &json[copied..at];
        copied = at + found.len();
        match found.chars().next().filter(|character| *character != '#' || safe.ends_with('#')) {
            Some(character) => safe += &format!("\\u{:04x}", u32::from(character)),
            None => safe += found,
        }
    }
    safe + &json[copied..]
}

fn seconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 10.0).round() / 10.0
}

/// Returns `azResourcePropertyState`, the PowerShell script's only output. It equals the desired value only if the
/// whole run is ready, since callers compare the two.
fn property_state(outcome: &Outcome, error: Option<&str>, names: OptionNames) -> String {
    let first = outcome.checks.first();
    if outcome.status() == Status::Ready {
        return match first.map(|state| &state.check.policy.goal) {
            Some(Goal::Until { desired: Some(desired), .. }) => desired.clone(),
            None if !outcome.skipped.is_empty() => "Skipped".to_owned(),
            _ => "Ready".to_owned(),
        };
    }
    let has_ended_unready = |state: &&CheckOutcome| state.status > Status::Pending;
    let worst = outcome.worst_first().first().copied();
    match (first.filter(has_ended_unready).or(worst.filter(has_ended_unready)), error, worst) {
        (None, Some(error), _) => error.to_owned(),
        (Some(state), ..) | (None, None, Some(state)) if state.ended_on_not_found => "Not Found".to_owned(),
        (Some(state), ..) | (None, None, Some(state)) => text(&words::reason(state), names),
        (None, None, None) => outcome.status().word().to_owned(),
    }
}

fn row(state: &CheckOutcome, names: OptionNames) -> Row<'_> {
    let check = &state.check;
    let rule = match check.policy.goal {
        _ if check.is_scope() => "generic",
        Goal::BuiltIn | Goal::Idle | Goal::Deletable if !check.read.is_endpoint() && check.finder().is_none() => {
            check.rule_name().unwrap_or("generic")
        }
        _ => "custom",
    };
    let problem = words::explain_check(state);
    Row {
        name: &check.name,
        target: check.read.target(),
        resource_type: check.read.resource_type(),
        status: state.status,
        proof: state.proof(),
        rule,
        reason: text(&problem.on_one_line(), names),
        hint: problem.hint.as_ref().filter(|_| state.status != Status::Ready).map(|hint| text(hint, names)),
        looks: state.polls,
        elapsed_seconds: seconds(state.elapsed),
        request_id: state.request_id.as_deref().filter(|_| state.status != Status::Ready),
        related: state.related.iter().map(|related| related_row(related, names)).collect(),
        unchecked: state.seen.unchecked.iter().map(|unchecked| unchecked_row(unchecked, names)).collect(),
        causes: state.causes.iter().map(cause_row).collect(),
    }
}

pub(super) fn related_row(related: &Related, names: OptionNames) -> RelatedRow<'_> {
    let status = match related.state {
        State::Ready => Status::Ready,
        State::Uncheckable | State::Skipped => Status::Skipped,
        State::Failed => Status::Failed,
        State::Error => Status::Error,
        State::Fault | State::Denied | State::Pending => Status::Pending,
    };
    RelatedRow { target: &related.part.target, status, reason: text(&words::part::reason(related), names) }
}

fn cause_row(cause: &Cause) -> CauseRow<'_> {
    let code = excerpt(cause.error.code.as_deref().unwrap_or_default(), LONGEST_MESSAGE);
    CauseRow { target: cause.culprit(), code, message: excerpt(&cause.error.message, LONGEST_MESSAGE) }
}

pub(super) fn unchecked_row(unchecked: &NotSeen, names: OptionNames) -> UncheckedRow<'_> {
    let reason = text(&words::part::why_not_seen(&unchecked.why).reason, names);
    UncheckedRow { target: &unchecked.what.target, reason }
}
