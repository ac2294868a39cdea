//! What one observation means for one check.

use std::sync::Arc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::check::Check;
use super::event::Mistyped;
use super::finding::Finding;
use super::grace::{Grace, GraceReason};
use super::not_seen::NotSeen;
use super::related::Cause;
use super::role::{Access, Assignment, Definition};
use crate::catalogue::{Proof, Rule};

#[derive(Clone)]
pub struct Verdict {
    pub state: State,
    pub finding: Finding,
    pub presence: Presence,
    /// The time at which the verdict will change even if the responses stay the same.
    pub decided_at: Option<Duration>,
    /// No answer before `decided_at` can make the check ready, so nothing is polled until then.
    pub waits_by_time_alone: bool,
    pub seen: Seen,
    /// The members of a gate, if the answer lists them.
    pub members: Option<Vec<Member>>,
    /// The reads that this answer leads to.
    pub parts: Vec<Check>,
    /// The probes that the check's rule asks for, but that cannot be sent.
    pub unsent_probes: Vec<NotSeen>,
    pub causes: Vec<Cause>,
    pub mistyped: Vec<Mistyped>,
    /// What the response means as the result of a probe. None if the response shows a failed or stopped state, which
    /// counts the same for a probe as for any other part.
    pub probe_result: Option<ProbeResult>,
    /// The rule that judged the response. For a probe of several steps, this is the rule of the last step.
    pub rule: Option<Arc<Rule>>,
    /// Facts in the response that decide how long the parent must be waited for by time alone.
    pub clues: Vec<Clue>,
    /// Set if one good poll is not enough. With several parts, this is the count that has the most polls left.
    pub consecutive: Option<Consecutive>,
    /// The request id of the answer that decided the verdict.
    pub request_id: Option<String>,
    /// When the oldest response behind this verdict arrived.
    pub seen_at: Duration,
}

/// The part of a verdict that goes into the result as it is.
#[derive(Clone, Default)]
pub struct Seen {
    /// How much the answer proves, if it is ready.
    pub proof: Proof,
    /// The captured values, which come only from a ready answer.
    pub captured: Vec<(String, Value)>,
    pub unchecked: Vec<NotSeen>,
    /// The elements of a list that were skipped.
    pub skipped: Vec<NotSeen>,
    /// When a deployment ended.
    pub ended: Option<PointInTime>,
    /// The names and end times of a group's deployments that failed recently.
    pub failed_deployments: Vec<(String, PointInTime)>,
    /// Set for a role assignment, so that reports can describe it by these details and not by its GUID.
    pub role: Option<Box<Assignment>>,
    /// While the resource is waited for by time alone: when that wait should end.
    pub assumed_ready_at: Option<Duration>,
    /// The resource is new, and its rule has a link that only `--depth deep` follows.
    pub has_deeper_checks: bool,
}

/// A time that Azure reports. Its offset in the run is worked out from Azure's clock, since this machine's clock may be
/// wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointInTime {
    pub at: Timestamp,
    /// The offset from the run's start, which is negative for an earlier time.
    pub run_offset: SignedDuration,
}

/// A fact that helps to decide how long a resource must be waited for by time alone.
#[derive(Clone, Debug, PartialEq)]
pub enum Clue {
    /// When the resource was created, if its group's list says.
    Created(Option<PointInTime>),
    RoleDefinition(Definition),
    Access(Access),
    RegistryIgnoresRole(bool),
}

/// Ordered from best to worst. The worst result represents several probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProbeResult {
    Good,
    /// No request could be sent.
    Unsent,
    /// The caller lacks a permission, or a token.
    Refused,
    /// A firewall blocks this machine.
    Blocked,
    /// Neither the probe's rule nor the HTTP status explains the response.
    Unknown,
    /// The name does not resolve, or the connection is refused, reset or silent.
    Unreachable,
    /// The response is a 5xx, a 429, or a transient fault that the probe's rule lists.
    Fault,
    /// The response looks like `NotYet`, but an old resource may respond this way permanently.
    Unconfirmed,
    /// The probe's rule says that the service does not know the resource or the role yet.
    NotYet,
}

/// A count of consecutive good polls. Requests go to different replicas in Azure, so one good poll does not prove that
/// all replicas have a recent write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Consecutive {
    pub seen: u32,
    pub wanted: u32,
}

impl Consecutive {
    pub fn polls_left(self) -> u32 {
        self.wanted.saturating_sub(self.seen)
    }
}

/// Ordered from best to worst. The worst state represents a list, or a check with parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Ready,
    /// The target cannot be read, for a legitimate reason. A check is then skipped, and a part is left unchecked.
    Uncheckable,
    /// The resource is stopped, and is skipped for that reason.
    Skipped,
    /// There was no usable answer, but another attempt is worthwhile.
    Fault,
    /// A 401 or 403, which may mean that a role is still propagating.
    Denied,
    Pending,
    Error,
    Failed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Presence {
    Present,
    Absent,
    Unknown,
}

#[derive(Clone)]
pub enum Member {
    Check(Check),
    Skipped(NotSeen),
}

impl Verdict {
    pub fn new(state: State, finding: impl Into<Finding>) -> Self {
        Self {
            state,
            finding: finding.into(),
            presence: Presence::Unknown,
            seen: Seen::default(),
            decided_at: None,
            waits_by_time_alone: false,
            members: None,
            parts: Vec::new(),
            unsent_probes: Vec::new(),
            mistyped: Vec::new(),
            causes: Vec::new(),
            probe_result: None,
            rule: None,
            clues: Vec::new(),
            consecutive: None,
            request_id: None,
            seen_at: Duration::ZERO,
        }
    }

    pub fn ready(finding: impl Into<Finding>, proof: Proof) -> Self {
        Self { seen: Seen { proof, ..Seen::default() }, ..Self::new(State::Ready, finding) }
    }

    /// Creates a pending verdict that becomes a failure if it lasts for `time`.
    pub fn failing_after(time: Duration, reason: GraceReason, finding: impl Into<Finding>) -> Self {
        Self::new(
            State::Pending,
            Finding { grace: Some(Grace::lasting(time, reason, State::Failed)), ..finding.into() },
        )
    }

    /// Creates a pending verdict with this probe result, whatever the probe's status would usually mean.
    pub fn pending_as(result: ProbeResult, finding: impl Into<Finding>) -> Self {
        Self { probe_result: Some(result), ..Self::new(State::Pending, finding) }
    }

    /// Whether the verdict is a failure, or will become one when its grace period ends.
    pub fn is_failing(&self) -> bool {
        self.state == State::Failed || self.finding.grace.is_some_and(|grace| grace.then == State::Failed)
    }
}

impl State {
    /// Whether this state decides the check's result, whatever its parts would show.
    pub fn is_decisive(self) -> bool {
        matches!(self, Self::Uncheckable | Self::Skipped | Self::Error | Self::Failed)
    }

    /// Whether the attempt counts as a poll, which means that the target itself answered.
    pub fn is_a_poll(self) -> bool {
        !matches!(self, Self::Denied | Self::Fault | Self::Error)
    }
}
