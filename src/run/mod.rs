//! A run: a graph of checks that grows as answers come in. Pure: `step(now, input)` gives the effects to perform,
//! and every time is an offset from the start.

mod explain;
mod look;
mod looking;
mod members;
mod memory;
mod recheck;
mod schedule;
mod scopes;
mod summary;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};
use std::rc::Rc;
use std::time::Duration;

use crate::catalogue::Catalogue;
use crate::judge::members;
use crate::model::check::{Check, Origin};
use crate::model::event::{Event, Mistyped};
use crate::model::listing::{Listing, SkipReason, Skipped};
use crate::model::names::Names;
use crate::model::observation::Observation;
use crate::model::outcome::{CheckOutcome, Outcome, RunError, Signal, Status};
use crate::model::plan::{MAX_CHECKS, Plan, Settings, too_many_checks};
use crate::model::read::Read;
use crate::text::Problem;
use explain::Explainers;
use look::Look;
use members::Listed;
use memory::Memory;
use recheck::Recheck;
use schedule::Schedule;

/// Past the last look's own limit, in case that answers keep the run too busy for it.
const HARD_STOP: Duration = Duration::from_millis(3200);

pub enum Input {
    /// Nothing has happened but the passing of time.
    Clock,
    Observed(Ticket, Observation),
    Signal(Signal),
}

pub enum Effect {
    Read(Order),
    Tell(Event),
}

/// A read to perform. Its observation comes back with the ticket.
pub struct Order {
    pub ticket: Ticket,
    pub read: Rc<Read>,
    pub not_before: Duration,
    pub request_timeout: Duration,
    /// When to give up, whatever hangs.
    pub cutoff: Duration,
}

pub struct Ticket {
    check: usize,
    purpose: Purpose,
}

enum Purpose {
    /// The number of the look, and the index of the read in it. An answer to an earlier look is ignored.
    Look { number: u32, read: usize },
    /// The explainer's key.
    Explain(String),
}

pub struct Run {
    /// What the reporters see. Its checks and `nodes` share their indexes.
    outcome: Outcome,
    nodes: Vec<Node>,
    /// When each resting check is to be looked at, soonest first.
    timers: BinaryHeap<Reverse<(Duration, usize)>>,
    effects: Vec<Effect>,
    names: Names,
    listed: Listed,
    /// How many checks have not ended, and how many of those are deployments.
    unfinished: usize,
    unfinished_parents: usize,
    /// The checks that have failed or met a lasting error. A listed one may yet be listed again, and so get a new chance.
    failures: Vec<usize>,
    /// How many parts and explainers all the checks have. They count toward the limit on checks.
    parts: usize,
    /// The parents that the user named do not count toward it, so that a scope can hold as many as the limit.
    named_parents: usize,
    /// The memory that all captured values take.
    captured_bytes: usize,
    /// The checks that have ended while a read that explains them is under way, and until when those may take.
    unexplained: HashSet<usize>,
    explain_until: Duration,
    recheck: Recheck,
    warned_of: HashSet<Mistyped>,
    /// Nothing more will be looked at.
    is_stopped: bool,
    settings: Settings,
    catalogue: Catalogue,
    seed: u64,
}

/// What the run remembers of a check, beside its outcome.
struct Node {
    schedule: Schedule,
    /// When its next look is. A timer for any other time is stale.
    due: Option<Duration>,
    /// The end of the pause that Azure last asked for.
    not_before: Duration,
    /// The look that is under way, and how many have been begun.
    look: Option<Box<Look>>,
    looks_begun: u32,
    /// A scope that is ready, and is listed again in the background. The run does not wait for that.
    is_watched: bool,
    /// When the oldest answer of its last look came.
    seen_at: Duration,
    memory: Memory,
    explainers: Explainers,
    /// How many parts it has.
    parts: usize,
    captured_bytes: usize,
}

impl Run {
    /// `seed` drives the jitter. Fails if the plan's own lists hold too many checks.
    pub fn new(plan: Plan, catalogue: Catalogue, seed: u64) -> Result<Self, Problem> {
        let Plan { checks, listings, names, skipped, warnings, error, settings } = plan;
        let listed = Listed::new(&checks, &skipped);
        let mut run = Self {
            is_stopped: error.is_some(),
            outcome: Outcome { skipped, error: error.map(RunError::Input), ..Outcome::default() },
            nodes: Vec::new(),
            timers: BinaryHeap::new(),
            effects: warnings.into_iter().map(|warning| Effect::Tell(Event::Warning(warning))).collect(),
            names,
            listed,
            unfinished: 0,
            warned_of: HashSet::new(),
            recheck: Recheck::default(),
            unfinished_parents: 0,
            failures: Vec::new(),
            unexplained: HashSet::new(),
            explain_until: Duration::ZERO,
            parts: 0,
            named_parents: 0,
            captured_bytes: 0,
            settings,
            catalogue,
            seed,
        };
        for check in checks {
            run.add(check);
        }
        for Listing { entries, policy } in listings {
            run.add_members(members(&entries, &policy, &run.catalogue), policy.is_strict, true, true);
        }
        if matches!(run.outcome.error, Some(RunError::TooManyChecks)) {
            return Err(too_many_checks());
        }
        if !run.nodes.is_empty() && !run.is_stopped {
            run.effects.insert(0, Effect::Tell(Event::Started { timeout: settings.timeout }));
        }
        Ok(run)
    }

    pub fn step(&mut self, now: Duration, input: Input) -> Vec<Effect> {
        self.outcome.elapsed = now;
        match input {
            Input::Clock => {}
            Input::Observed(Ticket { check, purpose }, observation) => match purpose {
                // Once the result is in, no late answer may change it.
                Purpose::Look { .. } if self.is_stopped => {}
                Purpose::Look { number, read } => self.take_in(check, number, read, observation),
                Purpose::Explain(key) => self.take_in_explanation(check, key, observation),
            },
            Input::Signal(signal) => {
                self.outcome.signal = (!self.has_result()).then_some(signal);
                (self.is_stopped, self.explain_until) = (true, now);
            }
        }
        if now >= self.settings.timeout + HARD_STOP && !self.is_stopped {
            self.time_out_the_rest();
        }
        while let Some(&Reverse((due, index))) = self.timers.peek()
            && due <= now
            && !self.is_stopped
        {
            self.timers.pop();
            if self.nodes[index].due.take_if(|next| *next == due).is_some() {
                self.begin_look(index, due);
            }
        }
        std::mem::take(&mut self.effects)
    }

    /// When to step next, if no answer comes first.
    pub fn next_wake(&self) -> Duration {
        if self.has_result() {
            return self.explain_until;
        }
        let hard_stop = self.settings.timeout + HARD_STOP;
        self.timers.peek().map_or(hard_stop, |Reverse((due, _))| hard_stop.min(*due))
    }

    pub fn is_over(&self) -> bool {
        self.has_result() && (self.unexplained.is_empty() || self.now() >= self.explain_until)
    }

    fn has_result(&self) -> bool {
        self.is_stopped || self.unfinished == 0
    }

    pub fn outcome(&self) -> &Outcome {
        &self.outcome
    }

    pub fn finish(mut self) -> Outcome {
        for index in std::mem::take(&mut self.unexplained) {
            self.publish(index);
        }
        for state in self.outcome.checks.iter_mut().filter(|state| state.status == Status::Pending) {
            state.elapsed = self.outcome.elapsed;
        }
        for state in &mut self.outcome.checks {
            self.outcome.skipped.append(&mut state.skipped);
            if let (Status::Skipped, Some(finding)) = (state.status, state.standing.last_look.clone()) {
                self.outcome.skipped.push(Skipped { id: state.check.read.target(), why: SkipReason::Seen(finding) });
            }
        }
        // A look-up by name has given way to the check that it found.
        let has_given_way = |state: &CheckOutcome| state.status == Status::Ready && state.check.finder().is_some();
        self.outcome.checks.retain(|state| state.status != Status::Skipped && !has_given_way(state));
        self.outcome
    }

    fn now(&self) -> Duration {
        self.outcome.elapsed
    }

    /// How many more checks and parts the limit allows.
    fn room(&self) -> usize {
        (MAX_CHECKS + self.named_parents).saturating_sub(self.nodes.len() + self.parts)
    }

    /// Gives a check its place, and its first look.
    fn enrol(&mut self, check: Check) {
        let (index, mut timing) = (self.nodes.len(), check.policy.timing);
        if self.settings.is_dry_run {
            // A name that is not found leaves nothing to write into the spec.
            (timing.once, timing.fail_if_missing) = (true, check.finder().is_some());
        }
        self.nodes.push(Node {
            schedule: Schedule::new(timing, self.settings, self.seed.wrapping_add(index as u64)),
            due: None,
            not_before: Duration::ZERO,
            seen_at: Duration::ZERO,
            is_watched: false,
            look: None,
            looks_begun: 0,
            memory: Memory::default(),
            explainers: Explainers::default(),
            parts: 0,
            captured_bytes: 0,
        });
        self.named_parents += usize::from(check.is_gate() && check.origin == Origin::Named);
        let is_looked_at = !check.is_resource() || !self.settings.is_dry_run;
        self.outcome.checks.push(CheckOutcome::new(Rc::new(check), self.now()));
        if is_looked_at {
            self.count_as_unfinished(index);
            self.look_at(index, self.now());
        }
    }

    fn look_at(&mut self, index: usize, due: Duration) {
        self.nodes[index].due = Some(due);
        self.timers.push(Reverse((due, index)));
    }

    fn count_as_unfinished(&mut self, index: usize) {
        self.unfinished += 1;
        self.unfinished_parents += usize::from(may_write(&self.outcome.checks[index].check));
    }

    fn count_as_finished(&mut self, index: usize) {
        self.unfinished -= 1;
        self.unfinished_parents -= usize::from(may_write(&self.outcome.checks[index].check));
    }

    /// A failure ends the run, unless a deployment that is still running may be about to mend it.
    fn stop_on_failure(&mut self) {
        let is_final = |index: &usize| {
            let check = &self.outcome.checks[*index].check;
            self.unfinished_parents == 0 || check.origin == Origin::Named || check.is_gate()
        };
        self.is_stopped |= self.failures.last().is_some_and(is_final);
    }

    fn time_out_the_rest(&mut self) {
        for (state, node) in self.outcome.checks.iter_mut().zip(&self.nodes) {
            if state.status == Status::Pending {
                state.status = node.schedule.status_out_of_time();
                state.elapsed = self.outcome.elapsed;
            }
        }
        self.is_stopped = true;
    }
}

/// Whether a parent may yet change the resources that it lists.
fn may_write(check: &Check) -> bool {
    check.is_gate() && !check.is_scope()
}
