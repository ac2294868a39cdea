//! Azure Pipelines: issues on the run's page, and an uploaded summary.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use super::awaiting::Awaiting;
use super::console::Console;
use super::{Reporter, failures, gaps, summary};
use crate::model::event::Event;
use crate::model::outcome::{Outcome, Status};
use crate::text::{Problem, printable};

const LONGEST_MESSAGE: usize = 4000;

pub struct AzurePipelines {
    pub console: Console,
    /// The agent reads the summary after we have ended, and empties this folder after the job.
    pub folder: PathBuf,
    pub is_quiet: bool,
    pub awaiting: Awaiting,
}

impl Reporter for AzurePipelines {
    fn notice(&mut self, event: &Event, outcome: &Outcome) {
        if let Some(warning) = self.awaiting.new_warning(event, outcome) {
            let text = warning.in_at_most(LONGEST_MESSAGE, self.console.option_names);
            self.console.command(format!("##vso[task.logissue type=warning]{}", escape(&text)));
        }
    }

    fn finish(&mut self, outcome: &Outcome) -> Result<(), Problem> {
        let names = self.console.option_names;
        for (_, problem) in failures::for_a_pipeline(outcome) {
            self.console.command(format!(
                "##vso[task.logissue type=error]{}",
                escape(&problem.in_at_most(LONGEST_MESSAGE, names))
            ));
        }
        for gap in gaps::for_a_pipeline(outcome, names) {
            self.console.command(format!("##vso[task.logissue type=warning]{}", escape(&printable(&gap))));
        }
        // The upload command goes to stderr, which fails a task with `failOnStderr`. So a quiet, ready run skips it.
        if !(self.is_quiet && outcome.status() == Status::Ready) {
            self.upload(&summary::render(outcome, names));
        }
        Ok(())
    }
}

impl AzurePipelines {
    fn upload(&self, summary: &str) {
        // A job may run statecheck several times, and each run needs a file of its own.
        let path = self.folder.join(format!("statecheck-{:08x}.md", fastrand::u32(..)));
        match File::create_new(&path).and_then(|mut file| file.write_all(summary.as_bytes())) {
            Ok(()) => self.console.command(format!("##vso[task.uploadsummary]{}", escape(&path.to_string_lossy()))),
            Err(error) => self.console.warning(format!("the summary cannot be written to {}: {error}", path.display())),
        }
    }
}

fn escape(text: &str) -> String {
    text.replace('%', "%AZP25").replace('\r', "%0D").replace('\n', "%0A")
}
