//! What `statecheck show` prints.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::paths;
use super::result::to_json;
use super::words::{Label, finding, part};
use crate::model::check::{Check, Need};
use crate::model::output::Format;
use crate::model::related::PartName;
use crate::model::verdict::{State, Verdict};
use crate::text::{FEW, Problem, cut, first_few, printable, shell_word, without_secrets};

const MOST_PATHS: usize = 400;
const LONGEST_ALIGNED_PATH: usize = 60;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Shown<'a> {
    target: String,
    rule: &'a str,
    verdict: &'static str,
    reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    /// What a wait would read too.
    not_read: Vec<String>,
    states: BTreeMap<String, Vec<String>>,
    other_paths: Vec<String>,
}

pub fn render(check: &Check, verdict: &Verdict, document: &Value, format: Format) -> String {
    // Azure's own words are left out, as they can repeat a secret.
    let Problem { reason, hint, .. } = finding::explain(&verdict.finding);
    let (states, others): (paths::Paths, paths::Paths) =
        paths::of(document).into_iter().partition(|(_, values)| !values.is_empty());
    let parts = verdict.parts.iter().filter(|part| part.need() <= Need::Probe);
    let parts = parts
        .map(PartName::of)
        .chain(verdict.seen.unchecked.iter().chain(&verdict.unsent_probes).map(|each| each.what.clone()));
    let shown = Shown {
        target: check.read.target(),
        rule: check.rule_name().unwrap_or("generic"),
        verdict: match verdict.state {
            State::Ready => "ready",
            State::Failed => "failed",
            State::Error => "unknown",
            _ => "pending",
        },
        reason: without_secrets(&reason.with_flags()),
        hint: hint.filter(|_| verdict.state != State::Ready).map(|hint| without_secrets(&hint.with_flags())),
        not_read: parts.map(|each| part::name(&each)).collect(),
        states: states.into_iter().map(|(path, values)| (path, values.into_iter().collect())).collect(),
        other_paths: others.into_keys().collect(),
    };
    match format {
        Format::Json => to_json(&shown),
        Format::Text => {
            text(&Label::of_check(check), &shown).iter().map(|line| printable(&cut(line, 400)) + "\n").collect()
        }
    }
}

fn text(label: &Label, shown: &Shown<'_>) -> Vec<String> {
    let so_far = if shown.verdict == "ready" && !shown.not_read.is_empty() { " by its own answer" } else { "" };
    let mut lines = vec![format!("{label} is {}{so_far}: {}", shown.verdict, shown.reason)];
    if !shown.not_read.is_empty() {
        lines.push(format!("  a wait also reads its {}", first_few(shown.not_read.iter().cloned(), ", ")));
    }
    lines.extend(shown.hint.iter().map(|hint| format!("  hint: {hint}")));
    lines.push(match shown.rule {
        "generic" => "  rule: none for this type, so only provisioningState counts".to_owned(),
        rule => format!("  rule: `statecheck rules {}` explains it", shell_word(rule)),
    });
    if !shown.states.is_empty() {
        lines.extend([String::new(), "States, for --until 'PATH == VALUE':".to_owned()]);
    }
    let width = shown.states.keys().map(String::len).max().unwrap_or(0).min(LONGEST_ALIGNED_PATH);
    for (path, values) in shown.states.iter().take(MOST_PATHS) {
        lines.push(format!("  {path:width$}  {}", values[..values.len().min(FEW)].join(", ")));
    }
    lines.extend([String::new(), "Other paths, whose values could be secrets:".to_owned()]);
    lines.extend(shown.other_paths.iter().take(MOST_PATHS).map(|path| format!("  {path}")));
    if shown.other_paths.len().max(shown.states.len()) > MOST_PATHS {
        lines.push("  … and more; --output json has them all".to_owned());
    }
    lines
}

pub fn unread(check: &Check, verdict: &Verdict) -> Problem {
    finding::explain(&verdict.finding).within(format!("{} could not be read", Label::of_check(check)))
}
