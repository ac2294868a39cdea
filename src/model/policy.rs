//! What ready means for a check, and how often and how long to poll it.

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

/// The options of a check. Checks that were requested or listed together share one policy.
#[derive(Clone, PartialEq)]
pub struct Policy {
    pub goal: Goal,
    /// These conditions must hold in addition to the goal.
    pub also: Vec<Rc<Condition>>,
    pub fail_on: Vec<Rc<Condition>>,
    pub tolerate_failure: bool,
    pub retry_on: Vec<String>,
    pub captures: Vec<(String, Rc<Path>)>,
    pub timing: Timing,
    pub depth: Depth,
    /// With `--strict`, a skipped resource or an unchecked part is an error.
    pub is_strict: bool,
    /// If None, the behaviour depends on the way in which the resource is stopped.
    pub on_stopped: Option<OnStopped>,
    /// The patterns that exclude some of a gate's members.
    pub exclude: Vec<Pattern>,
    /// A named deployment that ended before this time belongs to an earlier run.
    pub since: Option<Since>,
    /// The DNS server for the names that a rule resolves. None means the system's resolver.
    pub resolver: Option<SocketAddr>,
    pub realm: Realm,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Since {
    At(Timestamp),
    /// This long before the run's start, by Azure's clock. The timestamp is that instant by this machine's clock.
    Ago(Duration, Timestamp),
}

#[derive(Clone, PartialEq)]
pub enum Goal {
    /// The resource is ready by the rule for its type or by the generic rule, or a probe meets its default conditions.
    BuiltIn,
    /// The user's own conditions. With `--desired`, the first condition is generated from that flag.
    Until {
        conditions: Vec<Rc<Condition>>,
        desired: Option<String>,
    },
    Exists,
    Deleted,
    /// The resource is deleted, and its name can be used again.
    Purged,
    /// The resource is idle and nothing blocks its deletion, or it is gone.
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
    /// If set, this replaces a rule's consecutive polls, even when it is 0.
    pub stable_for: Option<Duration>,
    /// How long after its last write a resource counts as new. None means never.
    pub settle: Option<Duration>,
    /// The user set `settle` explicitly, so it replaces the waiting times of roles too.
    pub is_settle_given: bool,
    pub request_timeout: Duration,
    /// If None, the default depends on the sign-in method.
    pub access_grace: Option<Duration>,
    /// If None, the check is never rechecked.
    pub recheck_after: Option<Duration>,
    /// If None, the behaviour depends on what found the resource.
    pub on_missing: Option<OnMissing>,
    pub fail_if_vanished: bool,
}

impl Policy {
    /// Merges the policies of two gates that find the same resource with the same goal. Each option takes the stricter
    /// value, which is the one that accepts fewer states or gives up sooner.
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
            retry_on: intersection(&self.retry_on, &other.retry_on),
            timing: self.timing.stricter_with(&other.timing),
            depth: self.depth.max(other.depth),
            is_strict: self.is_strict || other.is_strict,
            on_stopped: max_by_key(self.on_stopped, other.on_stopped, strictness),
            exclude: intersection(&self.exclude, &other.exclude),
            resolver: self.resolver.or(other.resolver),
            ..self.clone()
        }
    }

    /// The policy for a gate's members. Conditions and captures apply only to what the user named.
    pub fn for_members(&self) -> Self {
        Self { goal: self.goal.inherited(), also: Vec::new(), captures: Vec::new(), since: None, ..self.clone() }
    }

    /// The policy for a check's parts. Failure conditions are dropped too, as they are about the resource itself.
    pub fn for_parts(&self) -> Self {
        Self { fail_on: Vec::new(), ..self.for_members() }
    }

    /// The policy for a gate itself. A deployment's result is final, so `--stable-for` and the tolerance of failures
    /// apply only to its resources.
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

    /// The policy for a lookup, which shares only the timing of the check that it leads to.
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

    /// Whether a resource that is gone meets this goal.
    pub fn is_a_teardown(&self) -> bool {
        matches!(self, Self::Deleted | Self::Purged | Self::Deletable)
    }

    /// The goal for a check's members and parts.
    fn inherited(&self) -> Self {
        if matches!(self, Self::Idle | Self::Deletable) { Self::Idle } else { Self::BuiltIn }
    }
}

impl Timing {
    pub const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
    pub const DEFAULT_RECHECK_AFTER: Option<Duration> = Some(Duration::from_secs(60));
    pub const DEFAULT_SETTLE: Option<Duration> = Some(Duration::from_secs(600));

    /// How long `--stable-for` requires the check to stay ready.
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
            // `--stable-for 0` is weaker than unset: it turns off the rule's consecutive polls.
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

/// Returns the smaller value, ignoring any that is None.
pub fn least<T: Ord>(one: Option<T>, other: Option<T>) -> Option<T> {
    one.into_iter().chain(other).min()
}

fn intersection<T: Clone + PartialEq>(one: &[T], other: &[T]) -> Vec<T> {
    one.iter().filter(|item| other.contains(item)).cloned().collect()
}
