//! Checks a run's result against two principles: nothing unready passes, and nothing healthy is delayed.

use serde_json::Value;

use super::azure::{Exchange, Step};
use super::scenario::{ACCESS_GRACE, Answer, Kind, Resource, Scenario, Source, TIMEOUT};
use super::table::{Bound, History, Row};

/// Azure's clock is read in whole seconds, and from a response that has some latency.
const CLOCK_SLACK: f64 = 2.0;
/// The longest pause after a failed request, with its jitter.
const LONGEST_BACKOFF: f64 = 16.5;
/// A probe's `Retry-After` is respected for at most this long. It can also delay other probes of the same service.
const LONGEST_RETRY_AFTER: f64 = 10.0;
/// A listed resource fails once it has been missing for this long.
const MISSING_GRACE: f64 = 120.0;

#[derive(Debug)]
pub struct Violation {
    /// The description, which is the same for all violations of one kind.
    pub what: String,
    #[expect(dead_code, reason = "it is shown when the test fails")]
    detail: String,
}

/// One resource's part of the log and of the result.
struct Case<'a> {
    scenario: &'a Scenario,
    resource: &'a Resource,
    exchanges: Vec<&'a Exchange>,
    /// The status in the result, or `skipped`.
    status: &'a str,
    proof: Option<&'a str>,
    has_unchecked: bool,
    ended: f64,
    /// The start and end of each pause that Graph asked for, in an answer about any Entra object.
    graph_pauses: Vec<(f64, f64)>,
}

/// Returns how each resource ended.
pub fn check_run(scenario: &Scenario, log: &[Exchange], result: &Value) -> Result<Vec<String>, Violation> {
    let cases: Vec<Case<'_>> = scenario.resources.iter().map(|each| Case::new(scenario, each, log, result)).collect();
    let is_cut_short = !scenario.keeps_going && cases.iter().any(|case| !case.has_passed() && case.status != "pending");
    for case in &cases {
        if case.has_passed() {
            case.check_that_it_was_ready()?;
            case.check_what_is_reported()?;
        } else if !(is_cut_short && case.status == "pending") {
            case.check_why_it_did_not_pass()?;
        }
        case.check_that_it_was_not_delayed(is_cut_short)?;
    }
    let violation = |what: &str| Err(Violation { what: what.to_owned(), detail: String::new() });
    if (result["status"] == "ready") != cases.iter().all(Case::has_passed) {
        return violation("the run's status is not that of its resources");
    }
    let last_end = cases.iter().map(|case| case.ended).fold(scenario.deployment_ended, f64::max);
    if !scenario.rechecks && result["elapsedSeconds"].as_f64().unwrap() > last_end + CLOCK_SLACK {
        return violation("late: the run continued after its last resource");
    }
    Ok(cases.iter().map(Case::ending).collect())
}

impl<'a> Case<'a> {
    fn new(scenario: &'a Scenario, resource: &'a Resource, log: &'a [Exchange], result: &'a Value) -> Self {
        let is_its_own = |exchange: &&Exchange| exchange.resource == resource.number && exchange.was_received;
        let exchanges: Vec<&Exchange> = log.iter().filter(is_its_own).collect();
        let mut checks = result["checks"].as_array().unwrap().iter();
        let check = checks.find(|check| check["target"] == resource.id).unwrap_or(&Value::Null);
        let is_skipped = result["skipped"].as_array().unwrap().iter().any(|id| *id == resource.id);
        let status = if is_skipped { "skipped" } else { check["status"].as_str().unwrap_or("pending") };
        let ended = match status {
            "skipped" => exchanges.last().map_or(0.0, |last| last.ended),
            _ if status == "pending" || scenario.rechecks => result["elapsedSeconds"].as_f64().unwrap(),
            _ => check["elapsedSeconds"].as_f64().unwrap(),
        };
        let pause = |exchange: &Exchange| Some((exchange.ended, exchange.ended + f64::from(exchange.retry_after?)));
        Self {
            scenario,
            resource,
            exchanges,
            status,
            proof: check["proof"].as_str(),
            has_unchecked: check["unchecked"].as_array().is_some_and(|unchecked| !unchecked.is_empty()),
            ended,
            graph_pauses: log.iter().filter(|exchange| exchange.step == Step::Own).filter_map(pause).collect(),
        }
    }

    fn has_passed(&self) -> bool {
        matches!(self.status, "ready" | "skipped")
    }

    fn ending(&self) -> String {
        if self.has_unchecked { "unchecked" } else { self.proof.unwrap_or(self.status) }.to_owned()
    }

    fn history(&self, bound: Bound) -> History<'a> {
        let mut history = History::new(self.scenario, self.resource, bound);
        for exchange in &self.exchanges {
            history.add(exchange);
        }
        history
    }

    fn violation(&self, what: &str, history: &History<'_>, time: f64) -> Result<(), Violation> {
        let subject = if self.resource.kind.is_in_entra() { "an Entra object" } else { "a probed resource" };
        let row = history.row.map_or("no result".to_owned(), |row| format!("{row:?}"));
        let (number, from) = (self.resource.number, history.passes_from());
        Err(Violation {
            what: format!("{what} ({subject}, after {row})"),
            detail: format!("resource {number} at {time:.1} s, with answers that let it pass from {from:.1} s"),
        })
    }

    /// Checks that the resource's answers allowed its pass. Only an unanswered recheck may follow them.
    fn check_that_it_was_ready(&self) -> Result<(), Violation> {
        let mut history = History::new(self.scenario, self.resource, Bound::Earliest);
        let mut is_allowed = false;
        for (index, exchange) in self.exchanges.iter().enumerate() {
            history.add(exchange);
            let next = self.exchanges.get(index + 1).map_or(self.ended, |next| next.asked);
            let is_allowed_now =
                history.passes_from() <= next + CLOCK_SLACK && history.may_be_skipped() == (self.status == "skipped");
            let shows_it_unready = matches!(exchange.answer, Answer::NotYet | Answer::Missing);
            is_allowed = is_allowed_now || (is_allowed && self.scenario.rechecks && !shows_it_unready);
        }
        match (is_allowed, self.status) {
            (true, _) => Ok(()),
            (false, "skipped") => self.violation("early: skipped without a reason", &history, self.ended),
            (false, _) => self.violation("early: ready before its answers allowed it", &history, self.ended),
        }
    }

    fn check_what_is_reported(&self) -> Result<(), Violation> {
        if self.resource.kind.is_in_entra() {
            return Ok(());
        }
        let history = self.history(Bound::Earliest);
        let (probe_succeeded, is_serving) = (history.row == Some(Row::Good), self.proof == Some("serving"));
        let is_aged = self.proof == Some("aged");
        let may_be_aged = matches!(self.resource.kind, Kind::VaultRole | Kind::Identity | Kind::TimedUserRule);
        let what = if !probe_succeeded && !self.has_unchecked && !is_aged {
            "report: the probe did not succeed, but the resource is neither unchecked nor aged"
        } else if is_aged && !may_be_aged {
            "report: the proof is aged, though the rule has no waiting time"
        } else if self.scenario.rechecks {
            // A recheck that gets no answer leaves the earlier proof standing.
            return Ok(());
        } else if !probe_succeeded && is_serving {
            "report: the probe did not succeed, but the proof is serving"
        } else if !probe_succeeded && history.is_a_role_without_a_probe() && !is_aged {
            "report: a role that was waited for by time alone lacks the proof aged"
        } else if probe_succeeded && (!is_serving || self.has_unchecked) {
            "report: the probe succeeded, but the result does not say so"
        } else {
            return Ok(());
        };
        self.violation(what, &history, self.ended)
    }

    /// A probe never fails a resource, and only the deadline ends the wait for it.
    fn check_why_it_did_not_pass(&self) -> Result<(), Violation> {
        let is_in_entra = self.resource.kind.is_in_entra();
        let is_out_of_time = self.resumes_at(self.ended) + LONGEST_RETRY_AFTER >= TIMEOUT;
        let was_answered = self.exchanges.iter().any(|each| matches!(each.answer, Answer::Good | Answer::Missing));
        let is_justified = match self.status {
            "timedOut" => is_out_of_time,
            "failed" => is_in_entra && self.has_lasted(Answer::Missing, MISSING_GRACE),
            "error" if is_out_of_time && is_in_entra && !was_answered => true,
            "error" => is_in_entra && self.has_lasted(Answer::CallerRefused, ACCESS_GRACE),
            _ => false,
        };
        if is_justified {
            return Ok(());
        }
        self.violation(&format!("ended: {} without a cause", self.status), &self.history(Bound::Latest), self.ended)
    }

    /// Whether `answer` is the last answer, and was first given at least `grace` seconds earlier with no good answer
    /// since.
    fn has_lasted(&self, answer: Answer, grace: f64) -> bool {
        let since_good = self.exchanges.iter().rev().take_while(|each| each.answer != Answer::Good);
        let first = since_good.filter(|each| each.answer == answer).last();
        let last = self.exchanges.last().filter(|last| last.answer == answer);
        first.zip(last).is_some_and(|(first, last)| last.ended - first.asked + CLOCK_SLACK >= grace)
    }

    /// An Entra object's read is not a probe, so it waits for the whole pause that Graph asks for.
    fn resumes_at(&self, time: f64) -> f64 {
        let mut resumes_at = time;
        for (from, until) in &self.graph_pauses {
            if self.resource.kind.is_in_entra() && *from <= resumes_at + self.longest_pause() {
                resumes_at = resumes_at.max(*until);
            }
        }
        resumes_at
    }

    fn longest_pause(&self) -> f64 {
        self.scenario.interval.unwrap_or_default().max(LONGEST_BACKOFF) + LONGEST_RETRY_AFTER + CLOCK_SLACK
    }

    /// Checks that the resource passes at the first poll that must let it pass, and that polling continues until then.
    fn check_that_it_was_not_delayed(&self, is_cut_short: bool) -> Result<(), Violation> {
        let mut history = History::new(self.scenario, self.resource, Bound::Latest);
        let is_deployed = self.resource.source == Source::Deployment;
        let mut idle_since = if is_deployed { self.scenario.deployment_ended.max(0.0) } else { 0.0 };
        let mut same_answer_since = 0.0;
        for (index, exchange) in self.exchanges.iter().enumerate() {
            self.check_pause(idle_since, exchange.asked, &history)?;
            let ends_a_poll = history.add(exchange);
            let is_last = index + 1 == self.exchanges.len();
            // The log does not show whether a request that follows a pass belongs to the recheck.
            let is_exact = (is_last || !self.scenario.rechecks) && exchange.ended < TIMEOUT;
            if ends_a_poll && is_exact && history.passes_from() + CLOCK_SLACK <= exchange.asked {
                let is_prompt = self.scenario.rechecks || self.ended <= exchange.ended + CLOCK_SLACK;
                if !(is_last && is_prompt && (self.has_passed() || is_cut_short)) {
                    return self.violation(
                        "late: the resource's answers should have let it pass",
                        &history,
                        exchange.ended,
                    );
                }
            }
            if index == 0 || self.exchanges[index - 1].answer != exchange.answer {
                same_answer_since = exchange.ended;
            }
            if !is_last && self.is_beyond_its_grace(exchange, same_answer_since) {
                return self.violation(
                    "late: the grace period had run out, but polling continued",
                    &history,
                    exchange.ended,
                );
            }
            idle_since = exchange.ended;
        }
        self.check_pause(idle_since, self.ended, &history)
    }

    fn is_beyond_its_grace(&self, exchange: &Exchange, same_answer_since: f64) -> bool {
        let grace = match exchange.answer {
            Answer::Missing => MISSING_GRACE,
            Answer::CallerRefused if !self.scenario.rechecks => ACCESS_GRACE,
            _ => return false,
        };
        self.resource.kind.is_in_entra() && exchange.asked > same_answer_since + grace + CLOCK_SLACK
    }

    fn check_pause(&self, from: f64, until: f64, history: &History<'_>) -> Result<(), Violation> {
        let passes_from = history.passes_from();
        let may_pause = history.awaits_the_clock() && passes_from < f64::INFINITY;
        let due = if may_pause { passes_from.max(from) } else { self.resumes_at(from) };
        // With rechecks, a pause can also be the time between a pass and its recheck.
        if until <= due + self.longest_pause() || (self.scenario.rechecks && self.has_passed_or_failed_before(from)) {
            return Ok(());
        }
        self.violation("late: the resource was neither polled nor passed for too long", history, from)
    }

    /// Whether the answers up to this time may have ended the resource's wait, either finally or until a recheck.
    fn has_passed_or_failed_before(&self, time: f64) -> bool {
        let mut history = History::new(self.scenario, self.resource, Bound::Earliest);
        for exchange in self.exchanges.iter().take_while(|exchange| exchange.ended <= time) {
            history.add(exchange);
        }
        let is_last = self.exchanges.last().is_some_and(|last| last.ended <= time);
        history.passes_from() < f64::INFINITY || (is_last && self.status != "timedOut")
    }
}
