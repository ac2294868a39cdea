//! What ready means for a check, and how patiently to wait for it.

use std::cmp::max_by_key;
use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use clap::ValueEnum;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::cloud::Realm;
use crate::catalogue::{Depth, OnStopped};
use crate::condition::{Condition, Path};
use crate::text::Pattern;

/// Checks that were asked for or listed together share one.
#[derive(Clone, PartialEq)]
pub struct Policy {
    pub goal: Goal,
    /// These must hold beside the goal.
    pub also: Vec<Rc<Condition>>,
    pub fail_on: Vec<Rc<Condition>>,
    pub tolerate_failure: bool,
    pub retry_on: Vec<String>,
    pub captures: Vec<(String, Rc<Path>)>,
    pub timing: Timing,
    pub depth: Depth,
    /// Whatever is skipped or unchecked is an error.
    pub is_strict: bool,
    /// Unset where the kind of rest decides.
    pub on_stopped: Option<OnStopped>,
    /// For a gate's members.
    pub exclude: Vec<Pattern>,
    /// A deployment that the user named and that ended before this is an earlier run's.
    pub since: Option<Since>,
    /// For the names that a rule resolves. Unset for the system's.
    pub resolver: Option<SocketAddr>,
    pub realm: Realm,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Since {
    At(Timestamp),
    /// Before the run's start, by Azure's clock. This machine's clock makes it that instant.
    Ago(Duration, Timestamp),
}

#[derive(Clone, PartialEq)]
pub enum Goal {
    /// The rule for the type, the generic one, or a probe's default.
    BuiltIn,
    /// The user's own conditions. With `--desired`, the first is the one that it makes.
    Until {
        conditions: Vec<Rc<Condition>>,
        desired: Option<String>,
    },
    Exists,
    Deleted,
    /// It is deleted, and its name can be used again.
    Purged,
    /// It is idle and nothing holds it, or it is gone.
    Deletable,
    /// No write is under way.
    Idle,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnMissing {
    Wait,
    Fail,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timing {
    pub interval: Option<Duration>,
    pub max_polls: Option<u32>,
    pub once: bool,
    /// It replaces a rule's looks in a row, also as 0.
    pub stable_for: Option<Duration>,
    /// How long after its last write a resource is fresh. Unset for not at all.
    pub settle: Option<Duration>,
    /// The user gave it, so it replaces the times of roles too.
    pub is_settle_given: bool,
    pub request_timeout: Duration,
    /// Unset where the way of signing in decides.
    pub access_grace: Option<Duration>,
    /// Unset for never.
    pub recheck_after: Option<Duration>,
    /// Unset where it depends on what found the resource.
    pub on_missing: Option<OnMissing>,
    pub fail_if_vanished: bool,
}

impl Policy {
    /// For what two gates find, with the same goal: the stricter of each option. That is the one that passes less,
    /// or gives up sooner.
    pub fn stricter_with(&self, other: &Self) -> Self {
        let strictness = |choice: &Option<OnStopped>| match choice {
            Some(OnStopped::Accept) => 0,
            None => 1,
            Some(OnStopped::Wait) => 2,
            Some(OnStopped::Fail) => 3,
        };
        let added = other.fail_on.iter().filter(|condition| !self.fail_on.contains(condition));
        Self {
            fail_on: self.fail_on.iter().chain(added).cloned().collect(),
            tolerate_failure: self.tolerate_failure && other.tolerate_failure,
            retry_on: in_both(&self.retry_on, &other.retry_on),
            timing: self.timing.stricter_with(&other.timing),
            depth: self.depth.max(other.depth),
            is_strict: self.is_strict || other.is_strict,
            on_stopped: max_by_key(self.on_stopped, other.on_stopped, strictness),
            exclude: in_both(&self.exclude, &other.exclude),
            resolver: self.resolver.or(other.resolver),
            ..self.clone()
        }
    }

    /// For what a gate lists. Conditions and captures are for what the user named.
    pub fn for_members(&self) -> Self {
        Self { goal: self.goal.handed_down(), also: Vec::new(), captures: Vec::new(), since: None, ..self.clone() }
    }

    /// For what a rule leads to. Failure conditions too are about the resource itself.
    pub fn for_parts(&self) -> Self {
        Self { fail_on: Vec::new(), ..self.for_members() }
    }

    /// For a gate itself. A deployment's own end is final, so holds and tolerance apply only to its resources.
    pub fn for_a_gate(&self) -> Self {
        Self {
            goal: Goal::BuiltIn,
            also: Vec::new(),
            fail_on: Vec::new(),
            tolerate_failure: false,
            timing: Timing { stable_for: None, ..self.timing },
            ..self.clone()
        }
    }

    /// For a look-up, which shares only the timing of the check that it leads to.
    pub fn for_a_look_up(&self) -> Self {
        self.for_members().for_a_gate()
    }
}

impl Goal {
    /// The user's own conditions, if there are any.
    pub fn conditions(&self) -> &[Rc<Condition>] {
        match self {
            Self::Until { conditions, .. } => conditions,
            _ => &[],
        }
    }

    /// Whether a resource that is gone meets it.
    pub fn is_a_teardown(&self) -> bool {
        matches!(self, Self::Deleted | Self::Purged | Self::Deletable)
    }

    /// The goal of whatever a check leads to.
    fn handed_down(&self) -> Self {
        if matches!(self, Self::Idle | Self::Deletable) { Self::Idle } else { Self::BuiltIn }
    }
}

impl Timing {
    pub const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
    pub const DEFAULT_RECHECK_AFTER: Option<Duration> = Some(Duration::from_secs(60));
    pub const DEFAULT_SETTLE: Option<Duration> = Some(Duration::from_secs(600));

    /// How long `--stable-for` asks it to stay ready.
    pub fn hold(&self) -> Duration {
        self.stable_for.unwrap_or_default()
    }

    fn stricter_with(&self, other: &Self) -> Self {
        let strictness = |choice: &Option<OnMissing>| match choice {
            Some(OnMissing::Wait) => 0,
            None => 1,
            Some(OnMissing::Fail) => 2,
        };
        let (settle, is_settle_given) = (self.settle, self.is_settle_given).max((other.settle, other.is_settle_given));
        Self {
            interval: least(self.interval, other.interval),
            max_polls: least(self.max_polls, other.max_polls),
            once: self.once || other.once,
            // A hold of 0 is less than none, which leaves the rule's own.
            stable_for: max_by_key(self.stable_for, other.stable_for, |hold| (*hold != Some(Duration::ZERO), *hold)),
            settle,
            is_settle_given,
            request_timeout: self.request_timeout.min(other.request_timeout),
            access_grace: least(self.access_grace, other.access_grace),
            recheck_after: least(self.recheck_after, other.recheck_after),
            on_missing: max_by_key(self.on_missing, other.on_missing, strictness),
            fail_if_vanished: self.fail_if_vanished || other.fail_if_vanished,
        }
    }
}

/// Of those that are set.
pub fn least<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).min()
}

fn in_both<T: Clone + PartialEq>(one: &[T], other: &[T]) -> Vec<T> {
    one.iter().filter(|item| other.contains(item)).cloned().collect()
}
