//! Which stream each kind of text goes to.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use super::pipe::{Kind, Pipe};
use super::style::Style;
use crate::model::environment::Environment;
use crate::model::outcome::Status;
use crate::model::output::{Format, Output};
use crate::text::{Message, OptionNames, Problem, printable, without_leading_commands};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stream {
    Out,
    Err,
}

#[derive(Clone)]
pub struct Console {
    out: Pipe,
    err: Pipe,
    /// The stream for progress and warnings. None if they are not printed.
    log: Option<Stream>,
    is_quiet: bool,
    /// In a deployment script stderr is what the portal shows, so it gets one line on failure and nothing else.
    pub(super) in_script: bool,
    pub(super) is_live: bool,
    pub(super) is_verbose: bool,
    pub(super) style: Style,
    pub option_names: OptionNames,
    /// The run is being traced or replayed, so no hint needs to ask for a trace.
    pub has_a_trace: bool,
    /// If set, each line is written as an entry of Terraform's log, at this level.
    log_level: Option<&'static str>,
}

impl Console {
    pub fn open(environment: &Environment) -> io::Result<Self> {
        let in_script = environment.get("AZ_SCRIPTS_OUTPUT_PATH").is_some();
        let is_terminal = !in_script
            && io::stderr().is_terminal()
            && environment.get("TERM") != Some("dumb")
            && anstyle_query::windows::enable_ansi_colors() != Some(false);
        Ok(Self {
            out: Pipe::open(io::stdout())?,
            err: Pipe::open(io::stderr())?,
            is_quiet: false,
            log: Some(if in_script { Stream::Out } else { Stream::Err }),
            in_script,
            is_live: is_terminal && environment.get("CI").is_none(),
            is_verbose: false,
            option_names: OptionNames::default(),
            has_a_trace: false,
            log_level: None,
            style: Style { has_colour: is_terminal && environment.get("NO_COLOR").is_none() },
        })
    }

    /// Applies `--quiet`, `--verbose` and `--output`.
    pub fn configure(&mut self, output: &Output) {
        self.log.take_if(|log| *log == Stream::Out && output.format == Format::Json);
        (self.is_quiet, self.is_verbose) = (output.is_quiet, output.is_verbose);
        self.has_a_trace = output.trace_file.is_some();
        self.is_live &= self.log.is_some() && !self.is_quiet && !self.is_verbose;
    }

    /// Returns a console on the same streams for the provider. Terraform treats any line that is not a JSON log entry
    /// as debug output.
    pub fn for_terraform_log(&self, level: &'static str) -> Self {
        Self { log_level: Some(level), is_live: false, ..self.clone() }
    }

    pub fn progress(&self, line: &str) {
        self.raw_progress(format!("{line}\n"));
    }

    /// Renders the message with this front end's names for the options. The result is not yet safe to print.
    pub(super) fn render(&self, message: &Message) -> String {
        message.render(self.option_names)
    }

    pub fn warning(&self, message: impl Into<Message>) {
        if !self.is_quiet {
            self.loud_warning(&self.render(&message.into()));
        }
    }

    /// Prints a warning that `--quiet` does not suppress.
    pub(super) fn loud_warning(&self, text: &str) {
        if let Some(stream) = self.log {
            let line = format!("{} {}\n", self.style.paint(Status::Pending, "warning:"), printable(text));
            self.send(stream, Kind::Message, line);
        }
    }

    pub(super) fn raw_progress(&self, text: String) {
        if let Some(stream) = self.log.filter(|_| !self.is_quiet) {
            self.send(stream, Kind::Progress, without_leading_commands(&text));
        }
    }

    /// Prints a command for the pipeline's agent. Does nothing in a deployment script, where stderr is reserved for the
    /// error.
    pub(super) fn command(&self, line: String) {
        if !self.in_script {
            self.send(Stream::Err, Kind::Message, line + "\n");
        }
    }

    pub fn data(&self, text: String) {
        self.send(Stream::Out, Kind::Data, without_leading_commands(&text));
    }

    /// Prints text to stdout that no caller relies on, so a failure to write it is not an error.
    pub(super) fn log_to_stdout(&self, text: &str) {
        self.send(Stream::Out, Kind::Message, without_leading_commands(text));
    }

    /// Prints each problem with its hint, or in a deployment script all of them on one line.
    pub fn problems(&self, problems: &[Problem]) {
        let label = self.style.paint(Status::Error, "error:");
        let (before_detail, before_hint, between) =
            if self.in_script { ("; ", ". Hint: ", " | ") } else { ("\n  ", "\n  hint: ", "\n") };
        let safe = |message: &Message| printable(&self.render(message));
        let render = |problem: &Problem| {
            let mut text = format!("{label} {}", safe(&problem.reason));
            text.extend(problem.details.iter().map(|detail| format!("{before_detail}{}", safe(detail))));
            text.extend(problem.hint.iter().map(|hint| format!("{before_hint}{}", safe(hint))));
            text
        };
        if !problems.is_empty() {
            let text = problems.iter().map(render).collect::<Vec<_>>().join(between) + "\n";
            self.send(Stream::Err, Kind::Message, without_leading_commands(&text));
        }
    }

    /// Waits briefly for stdout to be written, which is enough unless its reader is slow.
    pub fn catch_up(&self) {
        self.out.catch_up();
    }

    pub fn has_data_left(&self) -> bool {
        self.out.has_data_left()
    }

    /// Waits for the data to be written, for at most `limit`.
    pub fn deliver(&self, limit: Duration) -> Result<(), Problem> {
        self.out.deliver(limit).map_err(|error| Problem::new(format!("cannot write to standard output: {error}")))
    }

    /// Waits for all remaining text on both streams to be written, for at most `limit`.
    pub fn drain(&self, limit: Duration) {
        let started = Instant::now();
        self.err.drain(limit);
        self.out.drain(limit.saturating_sub(started.elapsed()));
    }

    fn send(&self, stream: Stream, kind: Kind, text: String) {
        let (pipe, other) = if stream == Stream::Out { (&self.out, &self.err) } else { (&self.err, &self.out) };
        // Both streams often go to one terminal or log, so the other stream's earlier text must be written first.
        other.catch_up();
        let entry = |level, line: &str| format!("{}\n", serde_json::json!({"@level": level, "@message": line}));
        match self.log_level {
            Some(level) => pipe.send(kind, text.lines().map(|line| entry(level, line)).collect()),
            None => pipe.send(kind, text),
        }
    }
}

/// Lets tracing write its lines as progress.
impl Write for Console {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        self.progress(&format!("         {}", printable(String::from_utf8_lossy(line).trim())));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
