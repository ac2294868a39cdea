//! The result document, and the file that a deployment script's outputs are read from.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use crate::outcome::{CheckOutcome, Outcome, Status};
use crate::plan::check::Aim;
use crate::text::is_unprintable;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a> {
    status: Status,
    az_resource_property_state: &'a str,
    elapsed_seconds: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    values: BTreeMap<&'a str, &'a Value>,
    skipped: &'a [String],
    checks: Vec<Row<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    name: &'a str,
    target: String,
    status: Status,
    rule: &'a str,
    reason: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'a str>,
    looks: u32,
    elapsed_seconds: f64,
}

pub fn render(outcome: &Outcome) -> String {
    let error = outcome.error.as_ref().map(|error| error.reason.as_str());
    to_json(&Document {
        status: outcome.status(),
        az_resource_property_state: outcome.checks.first().map(property_state).or(error).unwrap_or("Ready"),
        elapsed_seconds: seconds(outcome.elapsed),
        error,
        values: outcome
            .checks
            .iter()
            .flat_map(|state| &state.captured)
            .map(|(name, value)| (name.as_str(), value))
            .collect(),
        skipped: &outcome.skipped,
        checks: outcome.checks.iter().map(row).collect(),
    })
}

/// JSON that is also safe in a terminal or a pipeline's log. The escapes change no value.
pub fn to_json(value: &impl Serialize) -> String {
    let json = serde_json::to_string_pretty(value).unwrap_or_default();
    let mut safe = String::with_capacity(json.len() + 1);
    for character in json.chars() {
        if (character != '\n' && is_unprintable(character)) || (character == '#' && safe.ends_with('#')) {
            let _ = write!(safe, "\\u{:04x}", u32::from(character));
        } else {
            safe.push(character);
        }
    }
    safe + "\n"
}

fn seconds(duration: Duration) -> f64 {
    (duration.as_secs_f64() * 10.0).round() / 10.0
}

fn property_state(state: &CheckOutcome) -> &str {
    match state.status {
        Status::Ready => state.check.terms.options.desired.as_deref().unwrap_or("Ready"),
        _ if state.ended_on_not_found => "Not Found",
        _ => &state.finding.reason,
    }
}

fn row(state: &CheckOutcome) -> Row<'_> {
    let check = &state.check;
    let rule = match check.terms.aim {
        Aim::BuiltIn if !check.target.is_probe() => check.target.rule().map_or("generic", |rule| &rule.resource_type),
        _ => "custom",
    };
    Row {
        name: &check.name,
        target: check.target.label(),
        status: state.status,
        rule,
        reason: &state.finding.reason,
        hint: state.finding.hint.as_deref().filter(|_| state.status != Status::Ready),
        looks: state.looks,
        elapsed_seconds: seconds(state.elapsed),
    }
}

/// Writes beside the file and renames, so that a reader finds it whole or not at all.
pub fn write_atomically(path: &Path, text: &str) -> io::Result<()> {
    // A rename would replace a link or a device instead of writing to it.
    let path = &fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return fs::write(path, text);
    }
    let draft = path.with_extension(format!("{}.tmp", std::process::id()));
    let written =
        File::create(&draft).and_then(|mut file| file.write_all(text.as_bytes()).and_then(|()| file.sync_all()));
    written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| drop(fs::remove_file(&draft)))
}
