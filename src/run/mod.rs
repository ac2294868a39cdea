//! A run is a graph of checks that grows as answers come in. This module is pure: `step(now, input)` returns the
//! effects for the caller to perform, and every time is an offset from the run's start.

mod excludes;
mod life;
mod members;
mod polling;
mod recheck;
mod schedule;
mod tree;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use crate::catalogue::Catalogue;
use crate::judge::members::members;
use crate::model::check::{Check, Origin};
use crate::model::event::{Event, Mistyped};
use crate::model::latest::GiveUp;
use crate::model::listing::Listing;
use crate::model::names::Names;
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::observation::Observation;
use crate::model::outcome::{CheckOutcome, Outcome, RunError, Signal, Status};
use crate::model::plan::{MAX_CHECKS, Plan, Settings, too_many_checks};
use crate::model::related::Cause;
use crate::text::Problem;
use life::{Counts, Life, Turn};
use members::{Listed, Source};
use recheck::Recheck;
use schedule::Schedule;
use tree::{Place, Tree};

/// How long the last poll may take. A run ends within 5 s of its deadline, and the remainder of that time is for
/// judging the poll and writing the result.
const LAST_POLL_LIMIT: Duration = Duration::from_secs(3);
/// The result of a large run takes longer to write, by this much for each check.
const REPORT_TIME_PER_CHECK: Duration = Duration::from_micros(200);
/// Added to the last poll's own limit, in case answers keep the run too busy to meet that limit.
const HARD_STOP_MARGIN: Duration = Duration::from_millis(200);

pub enum Input {
    /// Nothing has happened but the passing of time.
    Clock,
    Observed(Ticket, Observation),
    Signal(Signal),
}

pub enum Effect {
    Read(Order),
    Report(Event),
}

/// A read to perform. Its observation comes back with the ticket.
pub struct Order {
    pub ticket: Ticket,
    /// The check that defines the read, and how its answer is judged.
    pub check: Rc<Check>,
    /// The top-level check that `check` is a part of, or `check` itself.
    pub whole: Rc<Check>,
    pub not_before: Duration,
    /// The time at which the read is abandoned, even if a request is still in flight.
    pub cutoff: Duration,
}

pub struct Ticket {
    check: usize,
    /// The number of the poll that waits for this read, if any. An answer to an earlier poll is ignored.
    poll: Option<u32>,
    place: Place,
}

pub struct Run {
    /// The state that the reporters see. `outcome.checks` and `nodes` use the same indexes.
    outcome: Outcome,
    nodes: Vec<Node>,
    /// When each check's next poll is due, soonest first.
    timers: BinaryHeap<Reverse<(Duration, usize)>>,
    effects: Vec<Effect>,
    names: Names,
    listed: Listed,
    counts: Counts,
    /// How many parts all the checks have. They count toward the limit on checks.
    parts: usize,
    /// Gates that the user named do not count toward the limit on checks, so that a scope can hold the full number.
    named_gates: usize,
    /// The memory that all captured values take.
    captured_bytes: usize,
    /// The checks that have ended while a read that explains them is in flight, and the deadline for those reads.
    unexplained: HashSet<usize>,
    explain_until: Duration,
    recheck: Recheck,
    reported_typos: HashSet<Mistyped>,
    /// No more polls will start.
    is_stopped: bool,
    settings: Settings,
    catalogue: Catalogue,
    seed: u64,
}

/// The run's internal state for one check, in addition to the check's outcome.
struct Node {
    life: Life,
    schedule: Schedule,
    tree: Tree,
    /// The end of the latest `Retry-After`.
    not_before: Duration,
    /// The index of the gate that first found this check.
    found_by: Option<usize>,
    /// The causes of a failure that the check's own answers name.
    own_causes: Vec<Cause>,
    captured_bytes: usize,
    /// A check is rechecked only once. Among thousands of resources, every further round would find a brief glitch, and
    /// so cause another round.
    was_rechecked: bool,
}

impl Run {
    /// `seed` drives the jitter. Fails if the plan's own lists hold too many checks.
    pub fn new(plan: Plan, catalogue: Catalogue, seed: u64) -> Result<Self, Problem> {
        let Plan { checks, listings, names, skipped, warnings, error, settings } = plan;
        let mut run = Self {
            is_stopped: error.is_some(),
            listed: Listed::new(&skipped),
            outcome: Outcome {
                checks: Vec::with_capacity(checks.len()),
                skipped,
                started_at: settings.started_at,
                error: error.map(RunError::Input),
                ..Outcome::default()
            },
            nodes: Vec::with_capacity(checks.len()),
            timers: BinaryHeap::new(),
            effects: warnings.into_iter().map(|warning| Effect::Report(Event::Warning(warning))).collect(),
            names,
            counts: Counts::default(),
            reported_typos: HashSet::new(),
            recheck: Recheck::default(),
            unexplained: HashSet::new(),
            explain_until: Duration::ZERO,
            parts: 0,
            named_gates: 0,
            captured_bytes: 0,
            settings,
            catalogue,
            seed,
        };
        for check in checks {
            run.track_excludes(check.requested_policy());
            run.add(check, None);
        }
        listings.iter().for_each(|listing| run.track_excludes(&listing.policy));
        for Listing { entries, policy } in listings {
            let source = Source { gate: None, is_strict: policy.is_strict, is_named: true, may_have_written: false };
            run.add_members(members(&entries, &policy, &run.catalogue), source);
        }
        if matches!(run.outcome.error, Some(RunError::TooManyChecks)) {
            return Err(too_many_checks());
        }
        if !run.nodes.is_empty() && !run.is_stopped {
            run.effects.insert(0, Effect::Report(Event::Started { timeout: settings.timeout }));
        }
        Ok(run)
    }

    /// Ends the run at once with this error.
    pub fn abort_with(&mut self, error: RunError) {
        (self.outcome.error, self.is_stopped) = (Some(error), true);
        self.explain_until = self.now();
        self.effects.clear();
    }

    pub fn step(&mut self, now: Duration, input: Input) -> Vec<Effect> {
        self.outcome.elapsed = now;
        match input {
            Input::Clock => {}
            Input::Observed(ticket, observation) => self.handle_answer(ticket, observation),
            Input::Signal(signal) => self.interrupt(signal),
        }
        if now >= self.hard_stop() && !self.is_stopped {
            self.time_out_unfinished_checks();
        }
        while let Some(&Reverse((due, index))) = self.timers.peek()
            && due <= now
            && !self.is_stopped
        {
            self.timers.pop();
            self.begin_poll_if_due(index, due);
        }
        std::mem::take(&mut self.effects)
    }

    /// Returns when `step` must be called next, if no answer comes first.
    pub fn next_wake(&self) -> Duration {
        if self.has_result() {
            return self.explain_until;
        }
        let hard_stop = self.hard_stop();
        self.timers.peek().map_or(hard_stop, |Reverse((due, _))| hard_stop.min(*due))
    }

    pub fn is_over(&self) -> bool {
        self.has_result() && (self.unexplained.is_empty() || self.now() >= self.explain_until)
    }

    fn has_result(&self) -> bool {
        self.is_stopped || self.counts.unfinished == 0
    }

    pub fn catalogue(&self) -> &Catalogue {
        &self.catalogue
    }

    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    pub fn finish(mut self) -> Outcome {
        for index in std::mem::take(&mut self.unexplained) {
            self.explain(index);
        }
        for state in self.outcome.checks.iter_mut().filter(|state| state.status == Status::Pending) {
            state.elapsed = self.outcome.elapsed;
        }
        self.drop_warnings_for_replaced_registry_roles();
        self.drop_uncertain_unmatched_excludes();
        self.outcome.skipped.retain(|skipped| self.listed.is_only_skipped(skipped));
        for state in &mut self.outcome.checks {
            self.outcome.skipped.append(&mut state.seen.skipped);
            if let (Status::Skipped, Some(finding)) = (state.status, state.latest.last_poll.clone()) {
                self.outcome.skipped.push(NotSeen::check(&state.check, WhyNotSeen::Answered(finding)));
            }
        }
        // A lookup by name has been replaced by the check that it found.
        let is_replaced = |state: &CheckOutcome| state.status == Status::Ready && state.check.finder().is_some();
        self.outcome.checks.retain(|state| state.status != Status::Skipped && !is_replaced(state));
        self.outcome
    }

    /// Drops the warning about a role that its registry ignores, if the same principal has a Repository role too. A
    /// template that supports both kinds of registry assigns both roles.
    fn drop_warnings_for_replaced_registry_roles(&mut self) {
        let roles = self.outcome.checks.iter().filter_map(|state| state.seen.role.as_deref());
        let is_for_repositories = |name: &str| name.starts_with("Container Registry Repository");
        let roles = roles.filter(|role| role.role_name.as_deref().is_some_and(is_for_repositories));
        let principals: HashSet<String> = roles.map(|role| role.principal.to_lowercase()).collect();
        for seen in self.outcome.checks.iter_mut().map(|state| &mut state.seen) {
            if seen.role.as_ref().is_some_and(|role| principals.contains(&role.principal.to_lowercase())) {
                let ignored = seen.unchecked.iter_mut().filter(|part| part.why == WhyNotSeen::RoleIgnoredByRegistry);
                ignored.for_each(|part| part.is_a_warning = false);
            }
        }
    }

    fn now(&self) -> Duration {
        self.outcome.elapsed
    }

    fn time_for_the_last_poll(&self) -> Duration {
        LAST_POLL_LIMIT - REPORT_TIME_PER_CHECK * self.nodes.len().min(MAX_CHECKS) as u32
    }

    fn hard_stop(&self) -> Duration {
        self.settings.timeout + self.time_for_the_last_poll() + HARD_STOP_MARGIN
    }

    /// How many more checks and parts the limit allows.
    fn room(&self) -> usize {
        (MAX_CHECKS + self.named_gates).saturating_sub(self.nodes.len() + self.parts)
    }

    /// Registers a check, and schedules its first poll.
    fn register(&mut self, check: Check, source: Option<Source>) {
        let (index, check) = (self.nodes.len(), Rc::new(check));
        self.nodes.push(Node {
            life: Life::Unread,
            schedule: Schedule::new(Rc::clone(&check.policy), self.settings, self.seed.wrapping_add(index as u64)),
            tree: Tree::new(Rc::clone(&check)),
            not_before: Duration::ZERO,
            found_by: source.and_then(|source| source.gate),
            own_causes: Vec::new(),
            captured_bytes: 0,
            was_rechecked: false,
        });
        self.named_gates += usize::from(!check.is_resource() && check.origin == Origin::Named);
        let is_polled = !check.is_resource() || !self.settings.is_dry_run;
        self.outcome
            .checks
            .push(CheckOutcome { can_be_excluded: source.is_some(), ..CheckOutcome::new(check, self.now()) });
        if is_polled {
            self.enter(index, Life::Waiting(Turn::Due(self.now())));
        }
    }

    /// Stops the run on a signal. A check that was being rechecked may no longer be ready, so it is reported as
    /// pending.
    fn interrupt(&mut self, signal: Signal) {
        if !self.has_result() {
            self.outcome.signal = Some(signal);
            for index in 0..self.nodes.len() {
                if matches!(self.nodes[index].life, Life::Rechecking(..)) {
                    self.outcome.checks[index].latest.gave_up = Some(GiveUp::RecheckInterrupted);
                    self.enter(index, Life::GivenUp(Status::Pending));
                }
            }
        }
        (self.is_stopped, self.explain_until) = (true, self.now());
    }

    fn time_out_unfinished_checks(&mut self) {
        for index in 0..self.nodes.len() {
            match self.nodes[index].life {
                Life::Waiting(_) => {
                    self.outcome.checks[index].elapsed = self.now();
                    self.enter(index, Life::GivenUp(self.timeout_status(index)));
                }
                Life::Rechecking(pass, _) => self.keep_earlier_pass(index, pass, None),
                _ => {}
            }
        }
        self.is_stopped = true;
    }
}
