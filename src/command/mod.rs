//! The binary's entry point: picks the command, and turns its outcome into an exit code.

mod changes;
mod check;
mod demo;
mod option_names;
mod replay;
mod rules;
mod show;
pub mod signals;
mod terraform;
mod type_names;

use std::ffi::OsString;
use std::io::Write;
use std::time::Duration;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};

pub use check::{log_requests, observer};

use crate::catalogue::Catalogue;
use crate::input::flags::{self, Command, FileKind, Flags, ForTerraform};
use crate::input::{legacy, schema};
use crate::model::environment::Environment;
use crate::model::outcome::Status;
use crate::report::console::Console;
use crate::report::result::to_json;
use crate::text::Problem;

/// How long a stalled stderr may delay the exit once the result has been written.
const LOG_FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

/// The state that all commands share.
struct Session {
    arguments: Vec<OsString>,
    environment: Environment,
    catalogue: Catalogue,
    console: Console,
    /// How long a stalled stdout or stderr may delay the exit. A wait shortens this time to meet its deadline.
    flush_timeout: Duration,
}

pub fn dispatch(arguments: &[OsString]) -> u8 {
    let environment = Environment::from_process();
    let mut session = match Console::open(&environment) {
        Ok(console) => Session {
            arguments: arguments.to_vec(),
            environment,
            catalogue: Catalogue::built_in(),
            console,
            flush_timeout: crate::text::duration::LONGEST,
        },
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "error: cannot start a thread: {error}");
            return Status::Error.exit_code();
        }
    };
    session.console.option_names = option_names::for_this_run(arguments, &session.environment);
    let script_parameters = script_parameters(arguments);
    let ran = match &script_parameters {
        Some(parameters) => session.run_legacy(parameters),
        None => session.run(arguments),
    };
    let code = match ran {
        Ok(code) => session.console.deliver(session.flush_timeout).map_or_else(|lost| session.fail(lost), |()| code),
        Err(problem) => session.fail(problem),
    };
    session.console.drain(session.flush_timeout.min(LOG_FLUSH_TIMEOUT));
    // The legacy script exits only with 0 or 1, so every failure becomes 1. The exit code of a signal is kept.
    if script_parameters.is_some() && !matches!(code, 0 | 129 | 130 | 143) { 1 } else { code }
}

/// Returns the arguments if they are parameters of the legacy script, Invoke-AzResourceStateCheck.ps1.
fn script_parameters(arguments: &[OsString]) -> Option<Vec<String>> {
    let words: Vec<String> = arguments.iter().skip(1).map(|argument| argument.to_string_lossy().into_owned()).collect();
    match &words[..] {
        [word, help] if word == "legacy" && (help == "--help" || help == "-h") => None,
        [word, rest @ ..] if word == "legacy" => Some(rest.to_vec()),
        [first, ..] if legacy::starts_with(first) => Some(words),
        _ => None,
    }
}

/// Whether `-h` was given with no subcommand. A subcommand's own help is short enough as it is.
fn asks_for_short_help(arguments: &[OsString]) -> bool {
    !names_a_command(arguments) && arguments.iter().any(|argument| argument == "-h")
}

fn names_a_command(arguments: &[OsString]) -> bool {
    arguments.get(1).is_some_and(|first| Flags::command().find_subcommand(first).is_some())
}

impl Session {
    fn run_legacy(&mut self, parameters: &[String]) -> Result<u8, Problem> {
        check::run(self, legacy::job(parameters, &self.environment, &self.catalogue))
    }

    fn run(&mut self, arguments: &[OsString]) -> Result<u8, Problem> {
        let flags = match Flags::try_parse_from(arguments) {
            Ok(flags) => flags,
            Err(shown) if shown.kind() == ErrorKind::DisplayHelp && asks_for_short_help(arguments) => {
                return Ok(self.print(flags::SHORT_HELP.to_owned()));
            }
            Err(shown) if matches!(shown.kind(), ErrorKind::DisplayHelp | ErrorKind::DisplayVersion) => {
                return Ok(self.print(shown.to_string()));
            }
            Err(error) if names_a_command(arguments) => return Ok(self.refuse(&[flags::explain(&error, arguments)])),
            Err(error) => return check::run(self, Err(flags::explain(&error, arguments).into())),
        };
        Ok(match flags.command {
            None => check::run(self, flags.job(&self.environment, &self.catalogue))?,
            Some(Command::Show(flags)) => show::run(self, flags.job(&self.environment, &self.catalogue))?,
            Some(Command::Replay { file, rules, output, verbose }) => replay::run(self, &file, &rules, output, verbose),
            Some(Command::Legacy { parameters }) => self.run_legacy(&parameters)?,
            Some(Command::Demo { scene, trace }) => demo::run(self, scene, trace.as_deref(), arguments.first())?,
            Some(Command::Rules(flags)) => rules::run(self, &flags),
            Some(Command::Changes { file, ignore, exit_code }) => changes::run(self, &file, &ignore, exit_code),
            Some(Command::Terraform(ForTerraform::Install { to })) => terraform::install(self, to)?,
            Some(Command::Schema { of: FileKind::Spec }) => self.print(to_json(&schema::for_spec())),
            Some(Command::Schema { of: FileKind::Rules }) => self.print(to_json(&schema::for_rules())),
            Some(Command::Completions { shell }) => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Flags::command(), "statecheck", &mut script);
                self.print(String::from_utf8_lossy(&script).into_owned())
            }
        })
    }

    fn print(&self, text: String) -> u8 {
        self.console.data(text);
        0
    }

    fn fail(&self, problem: Problem) -> u8 {
        self.console.problems(&[problem]);
        Status::Error.exit_code()
    }

    fn refuse(&self, problems: &[Problem]) -> u8 {
        self.console.problems(problems);
        Status::BadInput.exit_code()
    }
}

/// Returns a `map_err` function for a failure of the operating system, such as running out of sockets.
pub fn cannot<E: std::fmt::Display>(what: &str) -> impl Fn(E) -> Problem {
    move |error| Problem::new(format!("cannot {what}: {error}"))
}

/// Runs a future to completion, and abandons any name lookup that is still blocked.
pub fn block_on<T>(future: impl Future<Output = T>) -> Result<T, Problem> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(cannot("start the async runtime"))?;
    let result = runtime.block_on(future);
    runtime.shutdown_background();
    Ok(result)
}
