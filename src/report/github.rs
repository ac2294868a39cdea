//! GitHub Actions: annotations, the step's summary and its outputs.

use std::fs::{File, OpenOptions};
use std::io::{self, Write};

use super::awaiting::Awaiting;
use super::console::Console;
use super::{Reporter, failures, gaps, result, summary};
use crate::model::event::Event;
use crate::model::outcome::Outcome;
use crate::text::{Problem, cut, printable};

pub const SUMMARY: &str = "GITHUB_STEP_SUMMARY";
pub const OUTPUT: &str = "GITHUB_OUTPUT";
/// GitHub cuts an annotation at 4,096 characters.
const LONGEST_MESSAGE: usize = 4000;
/// A job's outputs may take 1 MB together, counted as UTF-16.
const LONGEST_VALUES: usize = 400_000;

pub struct GitHub {
    pub console: Console,
    pub summary_file: Option<String>,
    pub output_file: Option<String>,
    pub awaiting: Awaiting,
}

impl Reporter for GitHub {
    /// A container may inherit the job's variables without the files that they name, so the run continues without those
    /// files.
    fn begin(&mut self) -> Result<(), Problem> {
        for (variable, file) in [(SUMMARY, &mut self.summary_file), (OUTPUT, &mut self.output_file)] {
            if let Some(Err(error)) = file.as_deref().map(open) {
                self.console.loud_warning(&format!("{variable} cannot be written: {error}"));
                *file = None;
            }
        }
        Ok(())
    }

    fn notice(&mut self, event: &Event, outcome: &Outcome) {
        if let Some(warning) = self.awaiting.new_warning(event, outcome) {
            let text = warning.in_at_most(LONGEST_MESSAGE, self.console.option_names);
            self.console.command(format!("::warning title=statecheck::{}", escape(&text)));
        }
    }

    fn finish(&mut self, outcome: &Outcome) -> Result<(), Problem> {
        let names = self.console.option_names;
        for (title, problem) in failures::for_a_pipeline(outcome) {
            let title = escape(&printable(&cut(&title, 200))).replace(':', "%3A").replace(',', "%2C");
            self.console
                .command(format!("::error title={title}::{}", escape(&problem.in_at_most(LONGEST_MESSAGE, names))));
        }
        for gap in gaps::for_a_pipeline(outcome, names) {
            self.console.command(format!("::warning title=statecheck::{}", escape(&printable(&gap))));
        }
        if let Some(path) = &self.summary_file {
            self.append(SUMMARY, path, &summary::render(outcome, names));
        }
        if let Some(path) = &self.output_file {
            self.append(OUTPUT, path, &self.outputs(outcome));
        }
        Ok(())
    }
}

impl GitHub {
    /// JSON on one line holds no line break, so no value can start another output.
    fn outputs(&self, outcome: &Outcome) -> String {
        let status = serde_json::json!(outcome.status());
        let mut lines = format!("statecheck-status={}\n", status.as_str().unwrap_or_default());
        match result::values_on_one_line(outcome) {
            values if values.len() <= LONGEST_VALUES => lines += &format!("statecheck-values={values}\n"),
            _ => self.console.warning("the captured values are too large for a step's output; use --output json"),
        }
        lines
    }

    fn append(&self, variable: &str, path: &str, text: &str) {
        let append = || -> io::Result<()> {
            let mut file = open(path)?;
            // The existing content may lack a final line break.
            let line_break = if file.metadata()?.len() > 0 { "\n" } else { "" };
            file.write_all(format!("{line_break}{text}").as_bytes())
        };
        if let Err(error) = append() {
            self.console.warning(format!("{variable} cannot be written: {error}"));
        }
    }
}

fn open(path: &str) -> io::Result<File> {
    OpenOptions::new().create(true).append(true).open(path)
}

fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A")
}
