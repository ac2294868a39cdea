//! `--junit`: a test case for each check, for a pipeline's page of test results.

use std::path::Path;
use std::time::Duration;

use super::{Reporter, closing, failures, unfinished, words};
use crate::model::outcome::{CheckOutcome, Outcome, Status};
use crate::text::{Problem, file, printable, quoted};

pub struct JUnit(pub String);

struct Case {
    name: String,
    class: String,
    time: Duration,
    /// `failure`, `error` or `skipped`, unless it passed.
    ending: Option<&'static str>,
    lines: Vec<String>,
}

impl Reporter for JUnit {
    fn begin(&mut self) -> Result<(), Problem> {
        if file::is_a_stream(Path::new(&self.0)) { Ok(()) } else { self.finish(&unfinished()) }
    }

    fn finish(&mut self, outcome: &Outcome) -> Result<(), Problem> {
        let path = Path::new(&self.0);
        // A fresh checkout seldom has the folder for its test results.
        let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
        folder.and_then(|()| file::write_atomically(path, render(outcome))).map_err(|error| {
            Problem::new(format!("the JUnit report cannot be written to {}: {error}", quoted(&self.0)))
                .hint("check that the folder of --junit may be written to, and has room")
        })
    }
}

fn render(outcome: &Outcome) -> String {
    let cases = cases(outcome);
    let count = |ending| cases.iter().filter(|case| case.ending == Some(ending)).count();
    let totals = format!(
        r#"name="statecheck" tests="{}" failures="{}" errors="{}" skipped="{}" time="{:.1}""#,
        cases.len(),
        count("failure"),
        count("error"),
        count("skipped"),
        outcome.elapsed.as_secs_f64()
    );
    let started = outcome.ended_at.checked_sub(outcome.elapsed).unwrap_or(outcome.ended_at);
    let mut xml = format!("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n");
    xml += &format!("  <testsuite {totals} timestamp=\"{started:.0}\">\n");
    xml.extend(cases.iter().map(Case::render));
    xml + "  </testsuite>\n</testsuites>\n"
}

fn cases(outcome: &Outcome) -> Vec<Case> {
    let unchecked = |name: &str, ending, lines| Case {
        name: name.to_owned(),
        class: "statecheck".to_owned(),
        time: Duration::ZERO,
        ending: Some(ending),
        lines,
    };
    let mut cases = Vec::new();
    cases.extend(outcome.error.iter().map(|error| unchecked("the run", "error", words::run_error(error).lines())));
    cases.extend(outcome.worst_first().into_iter().map(|state| checked(state, outcome)));
    cases
        .extend(outcome.skipped.iter().map(|each| unchecked(&each.id, "skipped", vec![words::why_skipped(&each.why)])));
    cases
}

fn checked(state: &CheckOutcome, outcome: &Outcome) -> Case {
    let ending = match state.status {
        Status::Ready => None,
        Status::Failed | Status::TimedOut => Some("failure"),
        // One that was cut short has neither passed nor failed, and a skipped case would look green.
        _ => Some("error"),
    };
    Case {
        name: state.check.name.clone(),
        class: state.check.read.resource_type().unwrap_or("statecheck".to_owned()),
        time: state.elapsed.saturating_sub(state.began),
        lines: if ending.is_none() { closing::what_was_seen(state) } else { failures::explain(state, outcome).lines() },
        ending,
    }
}

impl Case {
    fn render(&self) -> String {
        let lines: Vec<String> = self.lines.iter().map(|line| escape(line)).collect();
        let (message, text) = (lines.first().cloned().unwrap_or_default(), lines.join("\n"));
        let inside = match self.ending {
            None => format!("<system-out>{text}</system-out>"),
            Some("skipped") => format!(r#"<skipped message="{message}"/>"#),
            Some(ending) => format!(r#"<{ending} message="{message}">{text}</{ending}>"#),
        };
        let (name, class, time) = (escape(&self.name), escape(&self.class), self.time.as_secs_f64());
        format!(
            "    <testcase name=\"{name}\" classname=\"{class}\" time=\"{time:.1}\">\n      {inside}\n    </testcase>\n"
        )
    }
}

/// `printable` has dealt with the characters that XML forbids.
fn escape(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}
