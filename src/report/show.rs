//! What `statecheck show` prints.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;

use super::paths;
use super::result::{RelatedRow, UncheckedRow, related_row, to_json, unchecked_row};
use super::words::{self, Label, finding, part};
use crate::model::latest::GiveUp;
use crate::model::outcome::{CheckOutcome, Status};
use crate::model::output::Format;
use crate::text::{FEW, Message, OptionNames, Problem, cut, first_few, printable, shell_word, without_secrets};

const MOST_PATHS: usize = 400;
const LONGEST_LINE: usize = 400;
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
    related: Vec<RelatedRow<'a>>,
    unchecked: Vec<UncheckedRow<'a>>,
    states: BTreeMap<String, Vec<String>>,
    other_paths: Vec<String>,
}

pub fn render(mut state: CheckOutcome, document: &Value, format: Format) -> String {
    // `show` always polls only once, so the hint that only one poll was made is dropped.
    state.latest.gave_up.take_if(|why| *why == GiveUp::Once);
    let problem = words::explain_check(&state);
    let (states, others): (paths::Paths, paths::Paths) =
        paths::of(document).into_iter().partition(|(_, values)| !values.is_empty());
    let shown = Shown {
        target: state.check.read.target(),
        rule: state.check.rule_name().unwrap_or("generic"),
        verdict: match state.status {
            Status::Ready | Status::Failed | Status::Skipped => state.status.word(),
            Status::Error => "unknown",
            _ => "pending",
        },
        reason: safe(&problem.on_one_line()),
        hint: problem.hint.as_ref().filter(|_| state.status != Status::Ready).map(safe),
        related: state.related.iter().map(|related| related_row(related, OptionNames::Flags)).collect(),
        unchecked: state.seen.unchecked.iter().map(|part| unchecked_row(part, OptionNames::Flags)).collect(),
        states: states.into_iter().map(|(path, values)| (path, values.into_iter().collect())).collect(),
        other_paths: others.into_keys().collect(),
    };
    match format {
        Format::Json => to_json(&shown),
        Format::Text => {
            text(&state, &problem, &shown).iter().map(|line| printable(&cut(line, LONGEST_LINE)) + "\n").collect()
        }
    }
}

fn safe(message: &Message) -> String {
    without_secrets(&message.with_flags())
}

fn text(state: &CheckOutcome, problem: &Problem, shown: &Shown<'_>) -> Vec<String> {
    let mut lines = vec![format!("{} is {}: {}", Label::of_check(&state.check), shown.verdict, safe(&problem.reason))];
    lines.extend(problem.details.iter().map(|detail| format!("  {}", safe(detail))));
    if !state.related.is_empty() {
        let names = state.related.iter().map(|related| part::name(&related.part));
        lines.push(format!("  also read: its {}", first_few(names, ", ")));
    }
    for unchecked in &state.seen.unchecked {
        let why = safe(&part::why_not_seen(&unchecked.why).reason);
        lines.push(format!("  not seen: its {}, as {why}", part::name(&unchecked.what)));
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

pub fn read_failure(state: &CheckOutcome) -> Problem {
    let problem = state.latest.finding().map_or_else(|| words::explain_check(state), finding::explain);
    problem.within(format!("{} could not be read", Label::of_check(&state.check)))
}
