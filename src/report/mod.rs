//! Reports a run's progress and result: to the console, to files, and to CI pipelines.

mod alike;
mod awaiting;
mod azure_pipelines;
pub mod catalogue;
pub mod changes;
mod closing;
pub mod console;
mod dry_run;
pub mod failures;
mod gaps;
mod github;
mod junit;
mod live;
mod long_wait;
mod outputs_file;
mod paths;
mod pipe;
mod progress;
pub mod result;
pub mod rule;
pub mod rule_file;
pub mod show;
mod stdout;
mod style;
mod summary;
mod table;
pub mod words;

use std::time::Duration;

use crate::model::environment::Environment;
use crate::model::event::Event;
use crate::model::outcome::{Outcome, RunError};
use crate::model::output::{Ci, Output};
use crate::text::{Message, OptionNames, Problem, duration};
use awaiting::Awaiting;
use console::Console;

trait Reporter {
    /// How often the reporter wants an [`Event::Tick`].
    fn tick_interval(&self) -> Duration {
        duration::LONGEST
    }

    /// Fails if it is already clear that the report cannot be written.
    fn begin(&mut self) -> Result<(), Problem> {
        Ok(())
    }

    fn notice(&mut self, _event: &Event, _outcome: &Outcome) {}

    /// Fails if a report that the caller relies on cannot be written.
    fn finish(&mut self, outcome: &Outcome) -> Result<(), Problem>;
}

#[derive(Default)]
pub struct Reporters {
    /// The reports that the caller relies on. They finish first, so that the others can mention a failed report.
    files: Vec<Box<dyn Reporter>>,
    /// The reporters that follow the run, and then print its result.
    streams: Vec<Box<dyn Reporter>>,
    /// `closing_lines` and `pipelines` finish last, when it is known whether the result was written to stdout.
    closing_lines: Vec<Box<dyn Reporter>>,
    pipelines: Vec<Box<dyn Reporter>>,
    /// The warnings that the run has emitted so far.
    warnings: Vec<Message>,
}

impl Reporters {
    pub fn for_a_wait(console: &Console, output: &Output, environment: &Environment) -> Self {
        let variable = |name| environment.get(name).map(str::to_owned);
        let mut files: Vec<Box<dyn Reporter>> = Vec::new();
        if let Some(path) = variable("AZ_SCRIPTS_OUTPUT_PATH") {
            files.push(Box::new(outputs_file::OutputsFile(path, console.option_names)));
        }
        if let Some(path) = &output.junit_file {
            files.push(Box::new(junit::JUnit(path.clone(), console.option_names)));
        }
        let streams: Vec<Box<dyn Reporter>> = vec![
            Box::new(progress::Progress::new(console.clone())),
            Box::new(stdout::Stdout { console: console.clone(), format: output.format }),
        ];
        let closing_lines: Vec<Box<dyn Reporter>> = vec![Box::new(closing::Closing(console.clone()))];
        let mut pipelines: Vec<Box<dyn Reporter>> = Vec::new();
        if output.ci == Ci::Auto && environment.is_true("GITHUB_ACTIONS") {
            let (summary_file, output_file) = (variable(github::SUMMARY), variable(github::OUTPUT));
            let (console, awaiting) = (console.clone(), Awaiting::default());
            pipelines.push(Box::new(github::GitHub { console, summary_file, output_file, awaiting }));
        }
        if output.ci == Ci::Auto && environment.is_true("TF_BUILD") {
            let folder = variable("AGENT_TEMPDIRECTORY").map_or_else(std::env::temp_dir, Into::into);
            let (console, is_quiet, awaiting) = (console.clone(), output.is_quiet, Awaiting::default());
            pipelines.push(Box::new(azure_pipelines::AzurePipelines { console, folder, is_quiet, awaiting }));
        }
        Self { files, streams, closing_lines, pipelines, warnings: Vec::new() }
    }

    pub fn for_a_dry_run(console: &Console) -> Self {
        Self { streams: vec![Box::new(dry_run::Notes(console.clone()))], ..Self::default() }
    }

    /// Reports only progress, for a caller that reports the outcome itself, such as the Terraform provider.
    pub fn for_a_log(console: &Console) -> Self {
        let streams: Vec<Box<dyn Reporter>> = vec![
            Box::new(progress::Progress::new(console.clone())),
            Box::new(long_wait::LongWait::new(console.clone())),
        ];
        Self { streams, ..Self::default() }
    }

    /// Returns all the warnings that a caller of [`Self::for_a_log`] should show.
    pub fn warnings(self, outcome: &Outcome, names: OptionNames) -> Vec<String> {
        let emitted = self.warnings.iter().map(|warning| warning.render(names));
        emitted.chain(gaps::for_a_pipeline(outcome, names)).collect()
    }

    /// Checks before the wait that the reports can be written, and overwrites any report left by an earlier run.
    pub fn begin(&mut self) -> Result<(), Problem> {
        let each: Vec<_> = self.files.iter_mut().chain(&mut self.pipelines).map(|reporter| reporter.begin()).collect();
        each.into_iter().collect()
    }

    /// Reports bad input in place of a run. The input must be fixed first, so a failure to write the report is ignored.
    pub fn refuse(mut self, problems: Vec<Problem>) {
        let outcome = Outcome::from_error(RunError::BadInput(problems), jiff::Timestamp::now());
        self.files.iter_mut().chain(&mut self.pipelines).for_each(|reporter| drop(reporter.finish(&outcome)));
    }

    pub fn tick_interval(&self) -> Duration {
        self.streams.iter().map(|reporter| reporter.tick_interval()).min().unwrap_or(duration::LONGEST)
    }

    pub fn notice(&mut self, event: &Event, outcome: &Outcome) {
        if let Event::Warning(warning) = event {
            self.warnings.push(words::warning(warning));
        }
        self.streams.iter_mut().chain(&mut self.pipelines).for_each(|reporter| reporter.notice(event, outcome));
    }

    /// Writes the files, and starts to print the result.
    pub fn write_result(&mut self, outcome: &mut Outcome) {
        if !finish_all(&mut self.files, outcome) {
            // The run is an error now, so a file that was written before must say so too.
            finish_all(&mut self.files, outcome);
        }
        finish_all(&mut self.streams, outcome);
    }

    /// Writes the closing lines and the pipelines' reports. `printed` says whether the result was written to stdout.
    pub fn finish(mut self, outcome: &mut Outcome, printed: Result<(), Problem>) {
        if let Err(problem) = printed {
            outcome.error = Some(RunError::Unsaved(problem));
            finish_all(&mut self.files, outcome);
        }
        finish_all(&mut self.closing_lines, outcome);
        finish_all(&mut self.pipelines, outcome);
    }
}

/// The outcome that a report file holds until the run has ended. A stream gets only the final result, as its output
/// cannot be replaced.
fn unfinished() -> Outcome {
    Outcome::from_error(RunError::Unfinished, jiff::Timestamp::now())
}

/// Finishes the reporters, and returns whether all of their reports were written.
fn finish_all(reporters: &mut [Box<dyn Reporter>], outcome: &mut Outcome) -> bool {
    let mut all_written = true;
    for reporter in reporters {
        if let Err(problem) = reporter.finish(outcome) {
            outcome.error = Some(RunError::Unsaved(problem));
            all_written = false;
        }
    }
    all_written
}
