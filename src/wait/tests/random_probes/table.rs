//! Computes the earliest time at which a resource may pass, and the time by which it must pass, given its answers so
//! far.
//!
//! This follows docs/what-passes.md and shares nothing with the judge. Where the manual allows a range, the two bounds
//! are the ends of that range.

use super::azure::{Exchange, Step};
use super::scenario::{Answer, Kind, Resource, Scenario, Source, USERS_CONSECUTIVE_POLLS, USUALLY, Written};

const AT_ONCE: f64 = f64::NEG_INFINITY;
const NEVER: f64 = f64::INFINITY;
const DEFAULT_SETTLE: f64 = 600.0;
const USUAL_TIME_OF_AN_IDENTITY: f64 = 60.0;
const ATTEMPTS: u32 = 3;
const CONSECUTIVE_POLLS: u32 = 5;

#[derive(Clone, Copy, PartialEq)]
pub enum Bound {
    /// A pass before this time would pass something unready.
    Earliest,
    /// A wait beyond this time would delay something healthy.
    Latest,
}

/// The rows of the manual's table. The manual's last row is split here, since its cases differ after a "not yet" answer
/// and under `--depth deep`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Row {
    Good,
    NotYet,
    Fault,
    Unreachable,
    MachineBlocked,
    CallerBlocked,
    Other,
}

/// The state that results from one resource's answers so far.
pub struct History<'a> {
    scenario: &'a Scenario,
    resource: &'a Resource,
    bound: Bound,
    /// The probe's latest result, or an Entra object's. It is unset while the resource itself is not ready.
    pub row: Option<Row>,
    /// No good answer has come since a "not yet".
    pub awaits_good_answer: bool,
    was_seen_unready: bool,
    /// Resource Manager or Graph has said whether the resource itself exists.
    was_answered: bool,
    last_unfinished: Option<f64>,
    finished_since: Option<f64>,
    good_polls: u32,
    good_own_reads: u32,
    /// The number of consecutive attempts that met a fault or could not reach the service, and the step of the last
    /// one.
    attempts: u32,
    attempted_step: Step,
}

impl<'a> History<'a> {
    pub fn new(scenario: &'a Scenario, resource: &'a Resource, bound: Bound) -> Self {
        Self {
            scenario,
            resource,
            bound,
            row: None,
            awaits_good_answer: false,
            was_seen_unready: false,
            was_answered: false,
            last_unfinished: None,
            finished_since: None,
            good_polls: 0,
            good_own_reads: 0,
            attempts: 0,
            attempted_step: Step::Probe,
        }
    }

    /// Returns whether the exchange ends a poll with a result of the probe, or of an Entra object.
    pub fn add(&mut self, exchange: &Exchange) -> bool {
        match (exchange.step, exchange.answer) {
            (Step::Own, _) if !self.resource.kind.is_in_entra() => {
                self.add_own_answer(exchange);
                false
            }
            (Step::First, Answer::Good) => {
                if self.bound == Bound::Latest && self.attempted_step == Step::First {
                    self.attempts = 0;
                }
                false
            }
            _ => {
                self.add_result(exchange);
                true
            }
        }
    }

    fn add_own_answer(&mut self, exchange: &Exchange) {
        match exchange.answer {
            Answer::Good => {
                self.finished_since.get_or_insert(exchange.ended);
                self.good_own_reads += 1;
            }
            Answer::NotYet | Answer::Missing => {
                self.last_unfinished = Some(exchange.ended);
                self.finished_since = None;
                self.row = None;
                self.restart_counts();
            }
            // A denial does not make the resource new. But it is not a failed request either, so it may restart the
            // counts.
            Answer::CallerRefused if self.bound == Bound::Latest => self.restart_counts(),
            _ => {}
        }
    }

    fn restart_counts(&mut self) {
        self.was_seen_unready = true;
        self.good_polls = 0;
        self.good_own_reads = 0;
        if self.bound == Bound::Latest {
            self.attempts = 0;
        }
    }

    fn row_of(&self, exchange: &Exchange) -> Row {
        let is_closed_url = self.resource.is_closed && self.resource.kind.has_own_url() && exchange.step == Step::Probe;
        match exchange.answer {
            Answer::Good => Row::Good,
            Answer::NotYet | Answer::Missing => Row::NotYet,
            Answer::ServerError | Answer::Throttled | Answer::RuleFault => Row::Fault,
            Answer::Reset | Answer::Silence if is_closed_url => Row::MachineBlocked,
            Answer::Reset | Answer::Silence => Row::Unreachable,
            Answer::Firewall => Row::MachineBlocked,
            Answer::CallerRefused => Row::CallerBlocked,
            Answer::Unknown => Row::Other,
        }
    }

    fn add_result(&mut self, exchange: &Exchange) {
        let row = self.row_of(exchange);
        let is_failed_request = matches!(row, Row::Fault | Row::Unreachable);
        self.row = Some(row);
        // The two steps of a probe may share their attempts, or have three each.
        if !is_failed_request || (self.bound == Bound::Latest && exchange.step != self.attempted_step) {
            self.attempts = 0;
        }
        match row {
            Row::Good => {
                self.good_polls += 1;
                self.awaits_good_answer = false;
                self.was_answered = true;
            }
            Row::NotYet => {
                self.good_polls = 0;
                self.awaits_good_answer = true;
                self.was_seen_unready = true;
                self.was_answered = true;
            }
            Row::Fault | Row::Unreachable => {
                self.attempts += 1;
                self.attempted_step = exchange.step;
            }
            Row::MachineBlocked | Row::CallerBlocked | Row::Other => self.good_polls = 0,
        }
        // An inconclusive answer may count as "not ready", and under `--depth deep` so may a failed request.
        if self.bound == Bound::Latest && row != Row::Good && (!is_failed_request || self.scenario.is_deep) {
            self.was_seen_unready = true;
        }
    }

    /// The time from which these answers let the resource pass. It is infinite if only another answer can.
    pub fn passes_from(&self) -> f64 {
        let Some(row) = self.row else { return NEVER };
        if self.resource.kind.is_in_entra() {
            return self.entra_object_passes_from(row);
        }
        let own = match self.resource.written {
            Written::Unknown => None,
            Written::At(time) => Some(time),
            // A resource that is rewritten constantly is new only from when this run found it ready.
            Written::Constantly => self.finished_since,
        };
        let by_own_timestamp = self.probed_passes_from(row, own);
        let Some(created) = self.resource.created else { return by_own_timestamp };
        // The group's list must be read before a wait by time alone. In other cases it may have been read.
        let by_the_list = self.probed_passes_from(row, Some(created));
        match self.bound {
            Bound::Earliest => by_own_timestamp.min(by_the_list),
            Bound::Latest if self.awaits_the_clock() && !self.awaits_good_answer => by_the_list,
            Bound::Latest => by_own_timestamp.max(by_the_list),
        }
    }

    /// Whether the latest answer is not retried, so that polling may pause until `passes_from`.
    pub fn awaits_the_clock(&self) -> bool {
        matches!(self.row, Some(Row::MachineBlocked | Row::CallerBlocked | Row::Other))
    }

    pub fn is_a_role_without_a_probe(&self) -> bool {
        let has_a_timestamp = self.resource.written != Written::Unknown;
        self.resource.kind == Kind::VaultRole && has_a_timestamp && self.scenario.settle != Some(0.0)
    }

    pub fn may_be_skipped(&self) -> bool {
        self.resource.kind.is_in_entra() && self.row == Some(Row::CallerBlocked) && !self.was_answered
    }

    fn entra_object_passes_from(&self, row: Row) -> f64 {
        match (row, self.resource.written, self.bound) {
            (Row::Good, Written::At(time), _) => self.counted_from(self.new_until(Some(time))),
            // An object with no timestamp may be taken to be new.
            (Row::Good, _, Bound::Latest) => self.counted_from(NEVER),
            (Row::Good, _, Bound::Earliest) => self.counted_from(AT_ONCE),
            _ if self.may_be_skipped() => AT_ONCE,
            _ => NEVER,
        }
    }

    fn probed_passes_from(&self, row: Row, timestamp: Option<f64>) -> f64 {
        let new_until = self.new_until(timestamp);
        let unseen_from = match row {
            Row::Good => return self.counted_from(new_until),
            Row::NotYet => NEVER,
            _ if self.scenario.is_deep && row != Row::CallerBlocked => NEVER,
            Row::MachineBlocked | Row::CallerBlocked if self.awaits_good_answer => new_until,
            _ if self.awaits_good_answer => NEVER,
            Row::Fault | Row::Unreachable if self.attempts < ATTEMPTS => NEVER,
            Row::Fault => new_until,
            Row::Unreachable => timestamp.map_or(new_until, |time| self.settled(time)),
            Row::MachineBlocked | Row::CallerBlocked | Row::Other => AT_ONCE,
        };
        unseen_from.max(self.assumed_ready_at(timestamp)).max(self.own_reads_suffice_from(new_until))
    }

    fn counted_from(&self, new_until: f64) -> f64 {
        let wanted = match self.resource.kind {
            Kind::Registry | Kind::VaultRole => 10,
            Kind::UserRule => USERS_CONSECUTIVE_POLLS,
            _ => CONSECUTIVE_POLLS,
        };
        self.count_suffices_from(self.good_polls >= wanted, new_until)
    }

    /// A role assignment needs consecutive polls besides those of its probe, unless it is waited for by time alone.
    fn own_reads_suffice_from(&self, new_until: f64) -> f64 {
        if self.resource.kind != Kind::VaultRole || self.is_a_role_without_a_probe() || self.bound == Bound::Earliest {
            return AT_ONCE;
        }
        self.count_suffices_from(self.good_own_reads >= CONSECUTIVE_POLLS, new_until)
    }

    fn count_suffices_from(&self, is_complete: bool, new_until: f64) -> f64 {
        match (is_complete, self.was_seen_unready) {
            (true, _) => AT_ONCE,
            (false, true) => NEVER,
            (false, false) => new_until,
        }
    }

    fn settled(&self, time: f64) -> f64 {
        match self.scenario.settle {
            Some(0.0) => AT_ONCE,
            settle => time + settle.unwrap_or(DEFAULT_SETTLE),
        }
    }

    /// The latest of the events that make a resource new.
    fn last_change(&self, timestamp: Option<f64>) -> f64 {
        let was_deployed = self.resource.source == Source::Deployment
            && timestamp.is_none_or(|time| time >= self.scenario.deployment_started);
        let deployed = was_deployed.then_some(self.scenario.deployment_ended);
        [timestamp, self.last_unfinished, deployed].into_iter().flatten().fold(AT_ONCE, f64::max)
    }

    fn new_until(&self, timestamp: Option<f64>) -> f64 {
        match (self.resource.kind, timestamp) {
            // A role's times count from its creation alone.
            (Kind::VaultRole, Some(created)) => self.settled(created),
            _ => self.settled(self.last_change(timestamp)),
        }
    }

    fn assumed_ready_at(&self, timestamp: Option<f64>) -> f64 {
        let from = timestamp.unwrap_or(self.last_change(None));
        let new_until = self.new_until(timestamp);
        let usually = if self.resource.kind == Kind::Identity { USUAL_TIME_OF_AN_IDENTITY } else { USUALLY };
        match (self.resource.kind, self.bound) {
            (Kind::VaultRole, Bound::Earliest) if timestamp.is_none() => AT_ONCE,
            // The simulator has no access check, so a role gets its longest time, which is the default for `settle`.
            (Kind::VaultRole, _) => self.settled(from),
            // The timestamp advances with each poll, so the wait is only sure to end once the resource is no longer
            // new.
            (Kind::Identity | Kind::TimedUserRule, Bound::Latest) if self.resource.written == Written::Constantly => {
                new_until
            }
            // A shorter `settle` may take the place of the usual time.
            (Kind::Identity | Kind::TimedUserRule, Bound::Earliest) => self.settled(from).min(from + usually),
            (Kind::Identity | Kind::TimedUserRule, Bound::Latest) => new_until.min(from + usually),
            _ => AT_ONCE,
        }
    }
}
