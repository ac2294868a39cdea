//! Reads a trace, and drives a run with its answers and its times in place of the network and the clock.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::time::Duration;

use serde::Deserialize;
use serde_json::Value;

use super::answer::{self, StoredAnswer};
use super::format::{Exchange, Header, Line, Request, VERSION, VERSION_KEY};
use crate::catalogue::Catalogue;
use crate::input::files::Files;
use crate::input::rules::OwnRules;
use crate::model::event::Event;
use crate::model::outcome::{Outcome, RunError, Signal};
use crate::run::{Effect, Input, Order, Run};
use crate::text::{Problem, duration, json, quoted};

/// A real run's timers fire a little late, so its times differ from a replay's by up to this much.
const LEEWAY: Duration = Duration::from_secs(1);

pub struct Replay {
    run: Run,
    trace: Trace,
    /// The reads whose answers are not yet delivered, ordered by the answer's time and then by its line in the trace.
    upcoming: BTreeMap<(Duration, usize), (Order, Exchange)>,
    /// The earliest cutoff among the reads that the trace has no answer for, with the error to report for that read.
    unanswered: Option<(Duration, Problem)>,
}

#[derive(Default)]
struct Trace {
    exchanges: HashMap<Request, Exchanges>,
    answers: Vec<StoredAnswer>,
    ended_at: Duration,
    signal: Option<Signal>,
    /// None if the trace was cut short.
    exit_code: Option<u8>,
}

/// The recorded answers to one request.
#[derive(Default)]
struct Exchanges {
    /// The answers not yet used, in the order of their requests, each with the index of its line in the trace.
    left: VecDeque<(usize, Exchange)>,
    next_attempt: u32,
}

impl Exchanges {
    /// Takes the next answer. Skips ahead to a later answer if the traced run had already repeated the request by
    /// `now`.
    fn take(&mut self, now: Duration) -> Option<(usize, Exchange)> {
        while let Some((_, later)) = self.left.get(1).filter(|(_, later)| later.asked.0 + LEEWAY < now) {
            self.next_attempt = later.attempt;
            self.left.pop_front();
        }
        let attempt = self.next_attempt;
        self.next_attempt = attempt.saturating_add(1);
        self.left.pop_front_if(|(_, exchange)| exchange.attempt <= attempt)
    }
}

/// The progress that a replay reports while it runs.
pub enum ReplayProgress<'a> {
    Event(&'a Event),
    /// Formats a read and its answer as one line.
    Read(&'a dyn Fn() -> String),
}

impl Replay {
    /// The rules in `rule_files` are applied after the rules that the traced run had.
    pub fn new(text: &str, rule_files: &[String], catalogue: &Catalogue) -> Result<Self, Problem> {
        let mut lines = text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty());
        let mut header = read_header(lines.next().map_or("", |(_, line)| line))?;
        let trace = Trace::read(lines.collect())?;
        let own = std::mem::take(&mut header.plan.rules);
        let mut own = OwnRules::read(own, rule_files, &Files::without_a_deadline())?;
        let warnings = own.take_warnings();
        let catalogue = catalogue.with(own.rules);
        let mut plan = header.plan.into_plan(&catalogue).map_err(|problem| damaged(1, &problem.reason.with_flags()))?;
        plan.warnings = warnings;
        let seed = header.seed.parse().map_err(|_| damaged(1, "its seed is not a number"))?;
        Ok(Self { run: Run::new(plan, catalogue, seed)?, trace, upcoming: BTreeMap::new(), unanswered: None })
    }

    /// The exit code of the run that was traced, if the trace has its end.
    pub fn recorded_exit_code(&self) -> Option<u8> {
        self.trace.exit_code
    }

    pub fn play(mut self, mut report: impl FnMut(ReplayProgress<'_>, &Outcome)) -> Outcome {
        let (mut now, mut input) = (Duration::ZERO, Input::Clock);
        loop {
            for effect in self.run.step(now, input) {
                match effect {
                    Effect::Read(order) => self.schedule_answer(order, now),
                    Effect::Report(event) => report(ReplayProgress::Event(&event), self.run.outcome()),
                }
            }
            if self.run.is_over() {
                return self.run.finish();
            }
            match self.next(now, &mut report) {
                Ok(next) => (now, input) = next,
                Err(gap) => {
                    self.run.abort_with(RunError::Input(gap));
                    return self.run.finish();
                }
            }
        }
    }

    fn schedule_answer(&mut self, order: Order, now: Duration) {
        let request = answer::request(&order, str::to_owned);
        let exchanges = self.trace.exchanges.get_mut(&request);
        let was_ever_made = exchanges.is_some();
        match exchanges.and_then(|exchanges| exchanges.take(now)) {
            Some((place, exchange)) => drop(self.upcoming.insert((exchange.at.0.max(now), place), (order, exchange))),
            // The traced run may have ended while this read was under way, so the missing answer is not an error yet.
            None if self.unanswered.as_ref().is_none_or(|(cutoff, _)| order.cutoff < *cutoff) => {
                let which = if was_ever_made { "no further answer" } else { "no answer" };
                let problem =
                    Problem::new(format!("the trace has {which} to {}, for {}", request.read, quoted(&request.check)));
                self.unanswered = Some((order.cutoff, problem));
            }
            None => {}
        }
    }

    /// Returns the time and input of the next step, or an error if the trace does not have them.
    fn next(
        &mut self,
        now: Duration,
        report: &mut impl FnMut(ReplayProgress<'_>, &Outcome),
    ) -> Result<(Duration, Input), Problem> {
        let wake = round_up_to_milliseconds(self.run.next_wake()).max(now);
        let answer_at = self.upcoming.first_key_value().map(|((at, _), _)| *at).filter(|at| *at <= wake);
        let at = answer_at.unwrap_or(wake);
        if at >= self.trace.ended_at
            && answer_at.is_none()
            && let Some(signal) = self.trace.signal.take()
        {
            return Ok((self.trace.ended_at.max(now), Input::Signal(signal)));
        }
        let given_up_at = self.unanswered.as_ref().map_or(Duration::MAX, |(cutoff, _)| *cutoff);
        if at > self.trace.ended_at.min(given_up_at) + LEEWAY {
            return Err(self.early_end_error());
        }
        let Some((_, (order, exchange))) = answer_at.and_then(|_| self.upcoming.pop_first()) else {
            return Ok((at, Input::Clock));
        };
        let answer = &self.trace.answers[exchange.answer];
        let read = || answer::request(&order, str::to_owned).read;
        report(
            ReplayProgress::Read(&|| format!("[{:>6}] {}: {}", duration::display(at), read(), answer.summary())),
            self.run.outcome(),
        );
        match answer.missing_field(&order.check, self.run.catalogue()) {
            Some(path) => Err(Problem::new(format!("the trace did not keep `{path}` of the answer to {}", read()))
                .hint("trace the wait again with the same --rules; a value that is captured or looks secret is never kept")),
            None => Ok((at, Input::Observed(order.ticket, answer.observation(&exchange)))),
        }
    }

    fn early_end_error(&mut self) -> Problem {
        let at = duration::display(self.trace.ended_at);
        match (self.trace.exit_code, self.unanswered.take()) {
            (None, _) => Problem::new(format!("the trace stops after {at}, before its run had ended"))
                .hint("that run was killed, or its trace reached the size limit"),
            (Some(_), unanswered) => unanswered
                .map_or_else(
                    || {
                        Problem::new(format!(
                            "the traced run ended after {at}, but the replay has not finished by then"
                        ))
                    },
                    |(_, problem)| problem,
                )
                .hint("trace the wait again with the same --rules"),
        }
    }
}

/// The runtime's timers fire on whole milliseconds.
fn round_up_to_milliseconds(time: Duration) -> Duration {
    Duration::from_millis(u64::try_from(time.as_nanos().div_ceil(1_000_000)).unwrap_or(u64::MAX))
}

fn read_header(line: &str) -> Result<Header, Problem> {
    let header = json::parse(line.as_bytes()).unwrap_or_default();
    match header.get(VERSION_KEY).and_then(Value::as_u64) {
        Some(VERSION) => Header::deserialize(header).map_err(|error| damaged(1, &error.to_string())),
        Some(version) if version > VERSION => Err(Problem::new(format!(
            "it is a trace in format {version}, and this release reads only format {VERSION}"
        ))
        .hint("replay it with a newer statecheck")),
        _ => Err(Problem::new(if line.is_empty() { "it is empty" } else { "it is not a trace" })
            .hint("write one by adding --trace FILE to a wait, and keep its lines as they are")),
    }
}

fn damaged(line: usize, why: &str) -> Problem {
    Problem::new(format!("line {line} of the trace is damaged: {why}"))
}

impl Trace {
    /// Each line comes with its index in the file.
    fn read(lines: Vec<(usize, &str)>) -> Result<Self, Problem> {
        let (mut trace, mut requests) = (Self::default(), Vec::new());
        let last = lines.last().map(|(index, _)| *index);
        for (index, text) in lines {
            match serde_json::from_str(text) {
                Ok(Line::Request(request)) => requests.push(request),
                Ok(Line::Answer(answer)) => trace.answers.push(*answer),
                Ok(Line::Read(exchange)) => {
                    let request = requests.get(exchange.request).filter(|_| exchange.answer < trace.answers.len());
                    let request = request.ok_or_else(|| damaged(index + 1, "its request or its answer is missing"))?;
                    trace.exchanges.entry(Request::clone(request)).or_default().left.push_back((index, exchange));
                    trace.ended_at = trace.ended_at.max(exchange.at.0);
                }
                Ok(Line::End { at, signal, exit_code }) => {
                    (trace.ended_at, trace.signal, trace.exit_code) = (at.0, signal, Some(exit_code));
                }
                // A run that was killed may have written only half of its last line.
                Err(error) if error.is_eof() && Some(index) == last => {}
                Err(error) => return Err(damaged(index + 1, &error.to_string())),
            }
        }
        for exchanges in trace.exchanges.values_mut() {
            exchanges.left.make_contiguous().sort_by_key(|(_, exchange)| exchange.attempt);
        }
        Ok(trace)
    }
}
