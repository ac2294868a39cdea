//! `--junit`: a test case for each check, for a pipeline's page of test results.

use std::io;
use std::path::Path;
use std::time::Duration;

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::{Reporter, closing, failures, unfinished, words};
use crate::model::outcome::{CheckOutcome, Outcome, Status};
use crate::text::{OptionNames, Problem, file, printable, quoted};

pub struct JUnit(pub String, pub OptionNames);

struct Case {
    name: String,
    class: String,
    time: Duration,
    /// `failure`, `error` or `skipped`. None if the case passed.
    ending: Option<&'static str>,
    /// The lines have passed through `printable`, which leaves no character that XML forbids.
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
        folder.and_then(|()| file::write_atomically(path, render(outcome, self.1)?)).map_err(|error| {
            Problem::new(format!("the JUnit report cannot be written to {}: {error}", quoted(&self.0)))
                .hint("check that the folder of --junit may be written to, and has room")
        })
    }
}

fn render(outcome: &Outcome, names: OptionNames) -> io::Result<String> {
    let cases = cases(outcome, names);
    let count = |ending| cases.iter().filter(|case| case.ending == Some(ending)).count().to_string();
    let (tests, time) = (cases.len().to_string(), seconds(outcome.elapsed));
    let [failures, errors, skipped] = ["failure", "error", "skipped"].map(count);
    let totals = [
        ("name", "statecheck"),
        ("tests", &tests),
        ("failures", &failures),
        ("errors", &errors),
        ("skipped", &skipped),
        ("time", &time),
    ];
    let started = format!("{:.0}", outcome.started_at);

    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    xml.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    xml.create_element("testsuites").with_attributes(totals).write_inner_content(|xml| {
        let suite =
            xml.create_element("testsuite").with_attributes(totals).with_attribute(("timestamp", started.as_str()));
        suite.write_inner_content(|xml| cases.into_iter().try_for_each(|case| case.write(xml))).map(drop)
    })?;
    Ok(String::from_utf8(xml.into_inner()).map_err(io::Error::other)? + "\n")
}

fn seconds(time: Duration) -> String {
    format!("{:.1}", time.as_secs_f64())
}

fn cases(outcome: &Outcome, names: OptionNames) -> Vec<Case> {
    let unchecked = |name: &str, ending, lines| Case {
        name: name.to_owned(),
        class: "statecheck".to_owned(),
        time: Duration::ZERO,
        ending: Some(ending),
        lines,
    };
    let mut cases = Vec::new();
    cases.extend(outcome.error.iter().map(|error| unchecked("the run", "error", words::run_error(error).lines(names))));
    cases.extend(outcome.worst_first().into_iter().map(|state| checked(state, outcome, names)));
    cases.extend(outcome.skipped.iter().map(|each| {
        let why = printable(&words::why_skipped(&each.why).render(names));
        unchecked(each.what.name.as_ref().unwrap_or(&each.what.target), "skipped", vec![why])
    }));
    cases
}

fn checked(state: &CheckOutcome, outcome: &Outcome, names: OptionNames) -> Case {
    let ending = match state.status {
        Status::Ready => None,
        Status::Failed | Status::TimedOut => Some("failure"),
        // A check that was cut short has neither passed nor failed. It is an error, since a skipped case would leave
        // the report green.
        _ => Some("error"),
    };
    Case {
        name: words::Label::of(state).name,
        class: state.check.read.resource_type().unwrap_or("statecheck".to_owned()),
        time: state.elapsed.saturating_sub(state.began),
        lines: if ending.is_none() {
            closing::what_was_seen(state).iter().map(|line| printable(&line.render(names))).collect()
        } else {
            failures::explain(state, outcome).lines(names)
        },
        ending,
    }
}

impl Case {
    fn write(self, xml: &mut Writer<Vec<u8>>) -> io::Result<()> {
        let (name, class, time) = (printable(&self.name), printable(&self.class), seconds(self.time));
        let case =
            xml.create_element("testcase").with_attributes([("name", &*name), ("classname", &class), ("time", &time)]);
        let (message, text) = (self.lines.first().map_or("", String::as_str), self.lines.join("\n"));
        let text = BytesText::new(&text);
        case.write_inner_content(|xml| {
            let inside = xml.create_element(self.ending.unwrap_or("system-out"));
            match self.ending {
                None => inside.write_text_content(text),
                Some("skipped") => inside.with_attribute(("message", message)).write_empty(),
                Some(_) => inside.with_attribute(("message", message)).write_text_content(text),
            }
            .map(drop)
        })
        .map(drop)
    }
}
