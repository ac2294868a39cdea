//! Decides from a check's history when to poll again, or how the check ends. This module is pure, and its times are
//! offsets from the run's start.

use std::rc::Rc;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

use crate::model::latest::{GiveUp, Hold};
use crate::model::outcome::Status;
use crate::model::plan::Settings;
use crate::model::policy::Policy;
use crate::model::verdict::{State, Verdict};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// The longest pause between polls. Microsoft.Compute's sustained limit is one read of a virtual machine every 5 s.
const LONGEST_POLL_PAUSE: Duration = Duration::from_secs(5);
/// The last poll may start this late, so that the short pause after a failed sign-in does not prevent it.
const LAST_POLL_LEEWAY: Duration = Duration::from_secs(1);
const PAUSE_BETWEEN_CONSECUTIVE_POLLS: Duration = Duration::from_secs(5);
const SHORTEST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(15);
/// Under `--once`, a check gives up if a `Retry-After` is longer than this.
const LONGEST_PAUSE_WITH_ONCE: Duration = Duration::from_secs(60);
/// After this many steps a pause has stopped growing.
const MAX_STEPS: usize = 10;
/// The share of a pause that is added at random, so that checks drift apart.
const JITTER: f64 = 0.1;

#[derive(Debug, PartialEq, Eq)]
pub enum Step {
    PollAt(Duration),
    Pass(Status),
    End(Status),
    GiveUp(GiveUp),
}

/// When an attempt was due, when it ended, and how soon the next may start.
#[derive(Clone, Copy)]
pub struct Moment {
    pub due: Duration,
    pub now: Duration,
    /// The end of the latest `Retry-After`.
    pub not_before: Duration,
}

pub struct Schedule {
    policy: Rc<Policy>,
    deadline: Duration,
    is_dry_run: bool,
    retries_with_once: usize,
    /// How many pauses there have been between polls, and how many retries since the last poll.
    pauses: usize,
    retries: usize,
    jitter: fastrand::Rng,
    /// The time since which every poll has been ready.
    ready_since: Option<Duration>,
    pub polls: u32,
}

impl Schedule {
    pub fn new(policy: Rc<Policy>, settings: Settings, seed: u64) -> Self {
        Self {
            policy,
            deadline: settings.timeout,
            is_dry_run: settings.is_dry_run,
            retries_with_once: settings.retries_with_once,
            pauses: 0,
            retries: 0,
            jitter: fastrand::Rng::with_seed(seed),
            ready_since: None,
            polls: 0,
        }
    }

    pub fn advance(&mut self, verdict: &Verdict, moment: Moment) -> (Step, Option<Hold>) {
        let state = verdict.state;
        if state.is_a_poll() {
            self.polls = self.polls.saturating_add(1);
            self.retries = 0;
        }
        self.ready_since = (state == State::Ready).then(|| self.ready_since.unwrap_or(moment.now));
        let hold = self.policy.timing.hold();
        let consecutive = verdict.consecutive.filter(|_| self.policy.timing.stable_for.is_none());
        let stable_at = self.ready_since.map(|since| since + hold);
        match (state, consecutive) {
            (State::Ready, Some(count)) if count.polls_left() == 0 => {
                (Step::Pass(Status::Ready), Some(Hold::Consecutive(count)))
            }
            (State::Ready, Some(count)) if self.has_polls_left() => {
                let pause = self.policy.timing.interval.unwrap_or(PAUSE_BETWEEN_CONSECUTIVE_POLLS);
                (self.poll_at(moment.now + pause, state, moment), Some(Hold::Consecutive(count)))
            }
            (State::Ready, _) if hold.is_zero() => (Step::Pass(Status::Ready), None),
            // `--stable-for` counts up to when the poll was sent, as its answer may show an earlier state than `now`.
            (State::Ready, _) if stable_at <= Some(moment.due) => (Step::Pass(Status::Ready), Some(Hold::Held(hold))),
            (State::Ready, _) => (self.schedule_next_poll(state, stable_at, moment), Some(Hold::NotYet(hold))),
            (State::Uncheckable | State::Skipped, _) => (Step::Pass(Status::Skipped), None),
            (State::Pending, _) if let Some(end) = verdict.decided_at.filter(|_| verdict.waits_by_time_alone) => {
                (self.poll_at(end, state, moment), None)
            }
            (State::Fault | State::Denied | State::Pending, _) => {
                (self.schedule_next_poll(state, verdict.decided_at, moment), None)
            }
            (State::Error, _) => (Step::End(Status::Error), None),
            (State::Failed, _) => (Step::End(Status::Failed), None),
        }
    }

    /// Schedules the next poll. It is due by `at_the_latest`, the time at which unchanged answers would end the check.
    fn schedule_next_poll(&mut self, state: State, at_the_latest: Option<Duration>, moment: Moment) -> Step {
        let after_a_pause = moment.now + self.pause(state);
        self.poll_at(after_a_pause.min(at_the_latest.unwrap_or(Duration::MAX)), state, moment)
    }

    fn poll_at(&self, due: Duration, state: State, moment: Moment) -> Step {
        match self.reason_to_give_up(state, moment) {
            Some(why) => Step::GiveUp(why),
            None => Step::PollAt(due.min(self.deadline).max(moment.not_before)),
        }
    }

    fn reason_to_give_up(&self, state: State, moment: Moment) -> Option<GiveUp> {
        let retry_after = moment.not_before - moment.now;
        let may_retry_once =
            state == State::Fault && self.retries <= self.retries_with_once && retry_after <= LONGEST_PAUSE_WITH_ONCE;
        if (self.policy.timing.once && !may_retry_once) || self.is_dry_run {
            Some(GiveUp::Once)
        } else if moment.due >= self.deadline {
            Some(GiveUp::Deadline)
        } else if self.policy.timing.max_polls.is_some_and(|most| self.polls >= most) {
            Some(GiveUp::Polls(self.polls))
        } else if moment.not_before > (self.deadline + LAST_POLL_LEEWAY).max(moment.now) {
            Some(GiveUp::RetryAfter(retry_after))
        } else {
            None
        }
    }

    /// Restarts the stable period. The policy is passed in, since another gate may have made the timing stricter.
    pub fn start_over(&mut self, policy: Rc<Policy>) {
        (self.policy, self.ready_since) = (policy, None);
    }

    pub fn restart_stable_period(&mut self) {
        self.ready_since = None;
    }

    pub fn has_polls_left(&self) -> bool {
        !self.policy.timing.once
            && !self.is_dry_run
            && self.policy.timing.max_polls.is_none_or(|most| self.polls < most)
    }

    pub fn pause(&mut self, state: State) -> Duration {
        let interval = self.policy.timing.interval;
        let (mut growing, so_far) = match (state.is_a_poll(), interval) {
            (true, Some(fixed)) => return fixed,
            (true, None) => (growing(FIRST_PAUSE, 1.5, LONGEST_POLL_PAUSE), &mut self.pauses),
            (false, _) => {
                let first = interval.unwrap_or(FIRST_PAUSE).clamp(SHORTEST_BACKOFF, FIRST_PAUSE);
                (growing(first, 2.0, LONGEST_BACKOFF), &mut self.retries)
            }
        };
        let pause = growing.nth(*so_far).unwrap_or(LONGEST_POLL_PAUSE);
        *so_far = MAX_STEPS.min(*so_far + 1);
        pause.mul_f64(1.0 + JITTER * self.jitter.f64())
    }
}

fn growing(first: Duration, factor: f32, longest: Duration) -> ExponentialBackoff {
    ExponentialBuilder::new()
        .with_min_delay(first)
        .with_factor(factor)
        .with_max_delay(longest)
        .without_max_times()
        .build()
}
