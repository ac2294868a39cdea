//! The table in Markdown that a pipeline shows on a run's page.

use super::words::{self, Label};
use super::{closing, failures};
use crate::model::outcome::{Outcome, Status};
use crate::text::{OptionNames, cut, printable};

/// GitHub drops a step's summary that exceeds 1 MiB, and a step may run statecheck several times.
const MOST_BYTES: usize = 200 << 10;
const MOST_ROWS: usize = 300;
const LONGEST_LINE: usize = 1000;

pub fn render(outcome: &Outcome, names: OptionNames) -> String {
    let mut page = format!("\n### statecheck: {}\n\n{}\n\n", outcome.status().word(), closing::summary(outcome));
    if let Some(error) = &outcome.error {
        page += &format!("{}\n\n", cell(&words::run_error(error).lines(names)));
    }
    if outcome.has_checked_nothing() {
        page += "**Nothing was checked, so no resource is known to be ready.**\n\n";
    }
    page += "| Status | Check | What was seen |\n|---|---|---|\n";
    let mut left = outcome.checks.len() + outcome.skipped.len();
    for row in rows(outcome, names).take(MOST_ROWS) {
        if page.len() + row.len() > MOST_BYTES {
            break;
        }
        page += &row;
        left -= 1;
    }
    if left > 0 {
        page += &format!("\nAnd {left} more. `--junit` and `--output json` have them all.\n");
    }
    page
}

/// Unready checks come first, then skipped resources, then ready checks.
fn rows(outcome: &Outcome, names: OptionNames) -> impl Iterator<Item = String> {
    let unready = outcome.unready().map(move |state| {
        let status = format!("**{}**", state.status.word());
        row(&status, Label::of(state).to_string(), &failures::explain_without_heading(state, outcome).lines(names))
    });
    let skipped = outcome.skipped.iter().map(move |each| {
        row("skipped", Label::of_skipped(each).to_string(), &[words::why_skipped(&each.why).render(names)])
    });
    let ready = outcome.with_status(Status::Ready).map(move |state| {
        let lines: Vec<String> = closing::what_was_seen(state).iter().map(|line| line.render(names)).collect();
        row("ready", Label::of(state).to_string(), &lines)
    });
    unready.chain(skipped).chain(ready)
}

fn row(status: &str, name: String, lines: &[String]) -> String {
    format!("| {status} | {} | {} |\n", cell(&[name]), cell(lines))
}

fn cell(lines: &[String]) -> String {
    lines.iter().map(|line| escape_markdown(&cut(line, LONGEST_LINE))).collect::<Vec<_>>().join("<br>")
}

/// Escapes Markdown with HTML entities, since GitHub and Azure Pipelines treat backslashes differently.
fn escape_markdown(text: &str) -> String {
    let mut safe = String::new();
    for character in printable(text).chars() {
        match character {
            '&' | '<' | '>' | '|' | '\\' | '`' | '*' | '_' | '~' | '[' | ']' | '$' | '#' | '@' => {
                safe += &format!("&#{};", u32::from(character));
            }
            _ => safe.push(character),
        }
    }
    // A bare URL would become a link.
    safe.replace("://", "&#58;//").replace("www.", "www&#46;")
}
