//! Writes a trace while the run proceeds, so that even a killed run leaves a record.

use std::collections::HashMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use serde::Serialize;
use serde_json::Value;

use super::answer::{self, StoredAnswer};
use super::format::{Exchange, Header, Line, Seconds, StoredTime, VERSION};
use super::plan::StoredPlan;
use super::stand_ins::StandIns;
use crate::catalogue::Catalogue;
use crate::model::observation::{Observation, retry_after};
use crate::model::outcome::Outcome;
use crate::model::plan::Plan;
use crate::run::Order;
use crate::text::{Problem, file, quoted};

/// GitHub accepts attachments of up to 25 MB.
const MAX_BYTES: usize = 24_000_000;

/// Recording never changes the run's result. After a failure the recorder stops writing, and `finish` returns the
/// error.
pub struct Recorder {
    file: Result<File, String>,
    name: String,
    bytes_left: usize,
    stand_ins: StandIns,
    /// The number of each request and each answer, keyed by a hash of its line.
    requests: HashMap<u64, usize>,
    answers: HashMap<u64, usize>,
    hasher: RandomState,
    /// How often each request has been made.
    attempts: Vec<u32>,
}

/// A read that is under way.
#[derive(Clone, Copy)]
pub struct PendingRead {
    request: usize,
    attempt: u32,
    at: Duration,
}

impl Recorder {
    pub fn begin(path: &Path, plan: &Plan, own_rules: &[Value], seed: u64) -> Self {
        Self::with_size_limit(path, plan, own_rules, seed, MAX_BYTES)
    }

    pub(super) fn with_size_limit(path: &Path, plan: &Plan, own_rules: &[Value], seed: u64, bytes_left: usize) -> Self {
        // A pipe whose reader stalls would hold up the run.
        let file = match file::is_a_stream(path) {
            true => Err("it is not an ordinary file".to_owned()),
            false => File::create(path).map_err(|error| error.to_string()),
        };
        let (name, mut stand_ins) = (quoted(&path.to_string_lossy()), StandIns::default());
        let plan = StoredPlan::new(plan, own_rules, &mut stand_ins);
        let (requests, answers, hasher, attempts) = Default::default();
        let mut recorder = Self { file, name, bytes_left, stand_ins, requests, answers, hasher, attempts };
        let release = env!("CARGO_PKG_VERSION").to_owned();
        recorder.write(&to_line(&Header { statecheck_trace: VERSION, release, seed: seed.to_string(), plan }));
        recorder
    }

    /// Records that the run has asked for this read.
    pub fn ask(&mut self, order: &Order, now: Duration) -> PendingRead {
        let request = self.number_of(&Line::Request(answer::request(order, |text| self.stand_ins.replace_guids(text))));
        self.attempts.resize(self.requests.len(), 0);
        let attempt = self.attempts[request];
        self.attempts[request] = attempt.saturating_add(1);
        PendingRead { request, attempt, at: now }
    }

    /// Records the observation that the run is about to process.
    pub fn record(
        &mut self,
        order: &Order,
        asked: PendingRead,
        now: Duration,
        observation: &Observation,
        catalogue: &Catalogue,
    ) {
        if self.file.is_err() {
            return;
        }
        let answer = StoredAnswer::new(&order.check, observation, catalogue, &self.stand_ins);
        let exchange = Exchange {
            request: asked.request,
            attempt: asked.attempt,
            answer: self.number_of(&Line::Answer(Box::new(answer))),
            asked: Seconds(asked.at),
            at: Seconds(now),
            time: observation.as_ref().ok().map(|answer| StoredTime(answer.time)),
            retry_after: retry_after(observation).map(Seconds),
        };
        self.write(&to_line(&Line::Read(exchange)));
    }

    /// Returns the number of a request or an answer, and writes its line unless the trace has it already.
    fn number_of(&mut self, line: &Line) -> usize {
        let known = if matches!(line, Line::Request(_)) { &mut self.requests } else { &mut self.answers };
        let (text, next) = (to_line(line), known.len());
        let number = *known.entry(self.hasher.hash_one(&text)).or_insert(next);
        if number == next {
            self.write(&text);
        }
        number
    }

    /// Writes the last line. Fails if the trace is missing or incomplete.
    pub fn finish(mut self, outcome: &Outcome) -> Result<(), Problem> {
        let end = Line::End { at: Seconds(outcome.elapsed), signal: outcome.signal, exit_code: outcome.exit_code() };
        self.write(&to_line(&end));
        self.file
            .map(drop)
            .map_err(|why| Problem::new(format!("the trace {} is missing or cut short: {why}", self.name)))
    }

    fn write(&mut self, lines: &str) {
        let Ok(file) = &mut self.file else {
            return;
        };
        let written = match self.bytes_left.checked_sub(lines.len()) {
            Some(bytes_left) => {
                file.write_all(lines.as_bytes()).map(|()| bytes_left).map_err(|error| error.to_string())
            }
            None => Err("it reached the limit of 24 MB".to_owned()),
        };
        match written {
            Ok(bytes_left) => self.bytes_left = bytes_left,
            Err(why) => self.file = Err(why),
        }
    }
}

fn to_line(value: &impl Serialize) -> String {
    serde_json::to_string(value).unwrap_or_default() + "\n"
}
