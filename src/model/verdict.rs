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
    /// When time alone will change the verdict, if the answers stay as they are.
    pub decided_at: Option<Duration>,
    /// No answer before that time can make it ready, so nothing is polled until then.
    pub awaits_only_the_clock: bool,
    pub seen: Seen,
    /// What a gate lists, where the answer has its list.
    pub members: Option<Vec<Member>>,
    /// The reads that this answer leads to.
    pub parts: Vec<Check>,
    /// The probes that its rule asks for, and that cannot be sent.
    pub unsent_probes: Vec<NotSeen>,
    pub causes: Vec<Cause>,
    pub mistyped: Vec<Mistyped>,
    /// What the answer comes to as a probe's. Unset where a failure or a rest decides, as for any part.
    pub probe_result: Option<ProbeResult>,
    /// The rule that judged the answer. For a probe of several steps, that of the last.
    pub rule: Option<Arc<Rule>>,
    /// What it tells of how long its parent must be waited out.
    pub clues: Vec<Clue>,
    /// Set where one good poll is not enough. Of several parts, it is the one that has the most to go.
    pub consecutive: Option<Consecutive>,
    /// Of the answer that decided.
    pub request_id: Option<String>,
    /// When the oldest of its answers came.
    pub seen_at: Duration,
}

/// The part of a verdict that goes into the result as it is.
#[derive(Clone, Default)]
pub struct Seen {
    /// How much the answer shows, if it is ready.
    pub proof: Proof,
    /// From a ready answer only.
    pub captured: Vec<(String, Value)>,
    pub unchecked: Vec<NotSeen>,
    /// The elements of a list that are passed over.
    pub skipped: Vec<NotSeen>,
    /// When a deployment ended.
    pub ended: Option<PointInTime>,
    /// The names and ends of a group's deployments that have failed lately.
    pub failed_deployments: Vec<(String, PointInTime)>,
    /// Set for a role assignment, which is told by this and not by its GUID.
    pub role: Option<Box<Assignment>>,
    /// While it is waited out: when that should end.
    pub waited_out_until: Option<Duration>,
    /// It is new, and its rule has a link that only `--depth deep` follows.
    pub has_deeper_checks: bool,
}

/// A time that Azure gives. This machine's clock may be wrong, so it is placed in the run by Azure's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointInTime {
    pub at: Timestamp,
    /// From the run's start, and negative for a time before that.
    pub in_the_run: SignedDuration,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Clue {
    /// When its group's list says that it was created, if that says.
    Created(Option<PointInTime>),
    RoleDefinition(Definition),
    Access(Access),
    RegistryIgnoresRole(bool),
}

/// From best to worst, which decides what stands for several probes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum ProbeResult {
    Good,
    /// No request could be sent.
    Unsent,
    /// The caller lacks a right, or a token.
    Refused,
    /// A firewall blocks this machine.
    Blocked,
    /// An answer that neither its rule nor its status explains.
    Unknown,
    /// No name, or a connection that is refused, reset or silent.
    Unreachable,
    /// A 5xx, a 429, or a fault that its rule names.
    Fault,
    /// It looks like a "not yet", but an old resource may answer so for good.
    Unconfirmed,
    /// Its rule says that the service does not know the resource or the role yet.
    NotYet,
}

/// Consecutive good polls. Azure's replicas answer in turn, so one is no proof of what was just written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Consecutive {
    pub seen: u32,
    pub wanted: u32,
}

impl Consecutive {
    pub fn to_go(self) -> u32 {
        self.wanted.saturating_sub(self.seen)
    }
}

/// From best to worst, which decides what stands for a list or for a check with parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum State {
    Ready,
    /// It cannot be seen, for a reason that is true of it. A check is then skipped, and a part unchecked.
    Excused,
    /// At rest, and passed over for that.
    Skipped,
    /// No answer, but worth another try.
    Fault,
    /// A 401 or 403, which may be a role still on its way.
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
            awaits_only_the_clock: false,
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

    /// Pending, until it has lasted so long that it is a failure.
    pub fn failing_after(time: Duration, reason: GraceReason, finding: impl Into<Finding>) -> Self {
        Self::new(
            State::Pending,
            Finding { grace: Some(Grace::lasting(time, reason, State::Failed)), ..finding.into() },
        )
    }

    /// For an answer that is worth waiting through, whatever a probe's status would usually mean.
    pub fn pending_as(result: ProbeResult, finding: impl Into<Finding>) -> Self {
        Self { probe_result: Some(result), ..Self::new(State::Pending, finding) }
    }

    /// Whether it has failed, or will have if it lasts.
    pub fn is_failing(&self) -> bool {
        self.state == State::Failed || self.finding.grace.is_some_and(|grace| grace.then == State::Failed)
    }
}

impl State {
    /// Whether it stands, whatever any part would show.
    pub fn is_decisive(self) -> bool {
        matches!(self, Self::Excused | Self::Skipped | Self::Error | Self::Failed)
    }

    /// Whether the target itself answered.
    pub fn is_a_poll(self) -> bool {
        !matches!(self, Self::Denied | Self::Fault | Self::Error)
    }
}
