//! The state of a run, which at its end is the result. Every report renders this.

use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::check::Check;
use super::latest::Latest;
use super::not_seen::NotSeen;
use super::related::{Cause, Explanation, Related};
use super::verdict::Seen;
use crate::catalogue::Proof;
use crate::text::{Pattern, Problem};

/// Ordered by severity: the run's status is the most severe status of any check.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    /// Used only during the run. At its end, such a check is listed under `skipped`.
    Skipped,
    Ready,
    Pending,
    TimedOut,
    Error,
    Failed,
    Interrupted,
    /// Used only for a whole run, which then has no checks.
    BadInput,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Signal {
    Interrupt,
    Terminate,
    HangUp,
}

#[derive(Default)]
pub struct Outcome {
    pub checks: Vec<CheckOutcome>,
    pub skipped: Vec<NotSeen>,
    /// The patterns of `--exclude` that have matched nothing.
    pub unmatched_excludes: Vec<Pattern>,
    pub error: Option<RunError>,
    pub signal: Option<Signal>,
    pub elapsed: Duration,
    /// The time of day from which `elapsed` counts.
    pub started_at: Timestamp,
}

/// An error that does not belong to any single check.
pub enum RunError {
    /// The input was refused, for these reasons.
    BadInput(Vec<Problem>),
    /// The reports say this while the run is in progress, and keep saying it if the process is killed.
    Unfinished,
    /// The run cannot work out from its input what to wait for.
    Input(Problem),
    TooManyChecks,
    /// A resource was skipped, which `--strict` makes an error.
    Skipped(NotSeen),
    /// A report could not be written, which makes the run an error whatever its checks found.
    Unsaved(Problem),
}

#[derive(Clone)]
pub struct CheckOutcome {
    pub check: Rc<Check>,
    pub status: Status,
    pub latest: Latest,
    /// What the last poll that got an answer showed.
    pub seen: Seen,
    pub related: Vec<Related>,
    pub explanations: Vec<Explanation>,
    pub causes: Vec<Cause>,
    /// The ids of the resources that a running deployment is waiting on.
    pub under_way: Vec<String>,
    /// The request id of the last answer that had one.
    pub request_id: Option<String>,
    pub polls: u32,
    /// When the check joined the run. That is after the start for a gate's members, such as a deployment's resources.
    pub began: Duration,
    pub elapsed: Duration,
    pub ended_on_not_found: bool,
    /// Whether a gate listed the resource in this run, so that `--exclude` can leave it out. This is false for a check
    /// that a dry run's spec only marks as found.
    pub can_be_excluded: bool,
}

impl Status {
    pub fn exit_code(self) -> u8 {
        match self {
            Self::Skipped | Self::Ready => 0,
            Self::Failed => 1,
            Self::BadInput => 2,
            Self::Error => 3,
            Self::Pending | Self::TimedOut => 124,
            Self::Interrupted => 130,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Ready => "ready",
            Self::Pending => "pending",
            Self::TimedOut => "timed out",
            Self::Error => "error",
            Self::Failed => "failed",
            Self::Interrupted => "interrupted",
            Self::BadInput => "bad input",
        }
    }
}

impl CheckOutcome {
    pub fn new(check: Rc<Check>, began: Duration) -> Self {
        Self {
            check,
            status: Status::Pending,
            latest: Latest::default(),
            seen: Seen::default(),
            related: Vec::new(),
            explanations: Vec::new(),
            causes: Vec::new(),
            under_way: Vec::new(),
            request_id: None,
            polls: 0,
            began,
            elapsed: began,
            ended_on_not_found: false,
            can_be_excluded: false,
        }
    }

    /// Sets the status, and drops the captured values unless the check is ready.
    pub fn set_status(&mut self, status: Status) {
        self.status = status;
        if status != Status::Ready {
            self.seen.captured.clear();
        }
    }

    pub fn proof(&self) -> Option<Proof> {
        (self.status == Status::Ready).then_some(self.seen.proof)
    }
}

impl Outcome {
    /// Creates the outcome of a run that has polled nothing.
    pub fn from_error(error: RunError, started_at: Timestamp) -> Self {
        Self { error: Some(error), started_at, ..Self::default() }
    }

    /// Converts `at`, which counts from the run's start, into a timestamp.
    pub fn time_of_day(&self, at: Duration) -> Timestamp {
        self.started_at.checked_add(at).unwrap_or(Timestamp::MAX)
    }

    pub fn status(&self) -> Status {
        match self.error {
            Some(RunError::BadInput(_)) => return Status::BadInput,
            Some(RunError::Unsaved(_)) => return Status::Error,
            _ => {}
        }
        let run_statuses =
            self.signal.map(|_| Status::Interrupted).into_iter().chain(self.error.as_ref().map(|_| Status::Error));
        self.checks.iter().map(|check| check.status).chain(run_statuses).fold(Status::Ready, Status::max)
    }

    pub fn exit_code(&self) -> u8 {
        match (self.status(), self.signal) {
            (Status::Interrupted, Some(Signal::Terminate)) => 143,
            (Status::Interrupted, Some(Signal::HangUp)) => 129,
            (status, _) => status.exit_code(),
        }
    }

    /// Whether the run passes only because every resource was skipped or none was found.
    pub fn has_checked_nothing(&self) -> bool {
        self.status() == Status::Ready && self.checks.iter().all(|state| !state.check.is_resource())
    }

    /// Returns the time of day at which a check ended.
    pub fn time_of(&self, check: &CheckOutcome) -> Timestamp {
        self.time_of_day(check.elapsed)
    }

    pub fn with_status(&self, status: Status) -> impl Iterator<Item = &CheckOutcome> {
        self.checks.iter().filter(move |check| check.status == status)
    }

    /// Returns the checks that are not ready, the worst first.
    pub fn unready(&self) -> impl Iterator<Item = &CheckOutcome> {
        self.worst_first().into_iter().filter(|state| state.status > Status::Ready)
    }

    /// Returns the checks that the reports count. Gates are left out, as they only lead to resources.
    pub fn resources(&self) -> impl Iterator<Item = &CheckOutcome> {
        self.checks.iter().filter(|state| !state.check.is_gate() && state.status != Status::Skipped)
    }

    /// Returns all checks, the most severe status first. Checks with the same status keep their order.
    pub fn worst_first(&self) -> Vec<&CheckOutcome> {
        let mut checks: Vec<&CheckOutcome> = self.checks.iter().collect();
        checks.sort_by_key(|check| std::cmp::Reverse(check.status));
        checks
    }
}
