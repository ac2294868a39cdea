//! What ready means for a check, and how patiently to wait for it.

use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;

use super::cloud::Realm;
use crate::catalogue::{Depth, OnStopped};
use crate::condition::{Condition, Path};
use crate::text::Pattern;

/// Checks that were asked for or listed together share one.
#[derive(Clone)]
pub struct Policy {
    pub goal: Goal,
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
    pub since: Option<Timestamp>,
    /// For the names that a rule resolves. Unset for the system's.
    pub resolver: Option<SocketAddr>,
    pub realm: Realm,
}

#[derive(Clone)]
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
    /// No write is under way.
    Idle,
}

#[derive(Clone, Copy, Debug)]
pub struct Timing {
    pub interval: Option<Duration>,
    pub max_looks: Option<u32>,
    pub once: bool,
    pub stable_for: Duration,
    pub request_timeout: Duration,
    /// Unset where the way of signing in decides.
    pub access_grace: Option<Duration>,
    /// Unset for never.
    pub recheck_after: Option<Duration>,
    pub fail_if_missing: bool,
    pub fail_if_vanished: bool,
}

impl Policy {
    /// With the other's failure conditions and strictness too, unless it has those already.
    pub fn joined_with(&self, other: &Self) -> Option<Self> {
        let added: Vec<_> =
            other.fail_on.iter().filter(|condition| !self.fail_on.contains(condition)).cloned().collect();
        let is_strict = self.is_strict || other.is_strict;
        if matches!(self.goal, Goal::Deleted) || (added.is_empty() && is_strict == self.is_strict) {
            return None;
        }
        Some(Self { fail_on: [self.fail_on.clone(), added].concat(), is_strict, ..self.clone() })
    }

    /// For what a gate lists. Conditions and captures are for what the user named.
    pub fn for_members(&self) -> Self {
        Self { goal: self.goal.handed_down(), captures: Vec::new(), since: None, ..self.clone() }
    }

    /// For what a rule leads to. Failure conditions too are about the resource itself.
    pub fn for_parts(&self) -> Self {
        Self { fail_on: Vec::new(), ..self.for_members() }
    }

    /// For a gate itself. A deployment's own end is final, so holds and tolerance apply only to its resources.
    pub fn for_a_gate(&self) -> Self {
        Self {
            goal: Goal::BuiltIn,
            fail_on: Vec::new(),
            tolerate_failure: false,
            timing: Timing { stable_for: Duration::ZERO, ..self.timing },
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

    /// The goal of whatever a check leads to.
    fn handed_down(&self) -> Self {
        if matches!(self, Self::Idle) { Self::Idle } else { Self::BuiltIn }
    }
}

impl Timing {
    pub const DEFAULT_REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
    pub const DEFAULT_RECHECK_AFTER: Option<Duration> = Some(Duration::from_secs(60));
}
