//! `statecheck replay`: runs a wait again from its trace.

use super::Session;
use crate::input::files::Files;
use crate::model::environment::Environment;
use crate::model::output::{Ci, Format, Output};
use crate::report::Reporters;
use crate::text::{file, printable};
use crate::trace::{Replay, ReplayProgress};

pub fn run(session: &mut Session, path: &str, rule_files: &[String], format: Format, is_verbose: bool) -> u8 {
    let text = Files::without_a_deadline().read(path);
    let replay = match text.and_then(|text| Replay::new(&text, rule_files, &session.catalogue)) {
        Ok(replay) => replay,
        Err(problem) => return session.refuse(&[problem.within(format!("cannot replay {}", file::label(path)))]),
    };
    let output = Output { format, ci: Ci::None, junit_file: None, trace_file: None, is_quiet: false, is_verbose };
    let console = &mut session.console;
    console.configure(&output);
    console.has_a_trace = true;
    // A replay has not read Azure, so it must not write a deployment script's or a pipeline's outputs.
    let mut reporters = Reporters::for_a_wait(console, &output, &Environment::default());
    let recorded = replay.recorded_exit_code();
    let mut outcome = replay.play(|update, outcome| match update {
        ReplayProgress::Event(event) => reporters.notice(event, outcome),
        ReplayProgress::Read(line) if is_verbose => console.progress(&printable(&line())),
        ReplayProgress::Read(_) => {}
    });
    reporters.write_result(&mut outcome);
    reporters.finish(&mut outcome, Ok(()));
    if let Some(recorded) = recorded.filter(|recorded| *recorded != outcome.exit_code()) {
        console.progress(&format!(
            "the traced run ended with exit code {recorded}, and this replay with {}",
            outcome.exit_code()
        ));
    }
    outcome.exit_code()
}
