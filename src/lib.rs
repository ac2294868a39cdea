//! Waits until an Azure resource is really ready, and says why when it is not.
//!
//! The command line is the product's interface, and [`run`] is all that the library offers.
//! Inside, data flows one way: `input` makes a plan, `run` decides what to read, `observe` reads it, `judge` says
//! what the answer means, and `report` puts that into words. docs/maintainers/architecture.md follows one check
//! through them.

#![cfg_attr(not(test), warn(clippy::unwrap_used, clippy::panic, clippy::print_stdout, clippy::print_stderr))]

mod auth;
mod catalogue;
mod command;
mod condition;
#[cfg(any(fuzzing, test))]
#[doc(hidden)]
pub mod fuzz;
mod http;
mod input;
mod judge;
#[cfg(test)]
mod mentioned_options;
mod model;
mod observe;
mod provider;
mod report;
#[cfg(test)]
mod rule_cases;
mod run;
mod sim;
mod text;
mod trace;
mod wait;

use std::ffi::OsString;
use std::process::ExitCode;

/// Runs a command line, whose first item is the program's name, and returns its exit code.
///
/// It reads the process's environment, prints to its streams and starts its own async runtime.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
    let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    let code =
        if provider::is_started_by_terraform(&arguments) { provider::serve() } else { command::dispatch(&arguments) };
    code.into()
}
