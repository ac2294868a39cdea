//! The reasons for a verdict, as values. The report turns them into sentences.

use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;

use super::grace::Grace;
use super::not_seen::{NotSeen, WhyNotSeen};
use super::observation::{ProbeDetail, StatusAnswer};
use super::related::PartName;
use super::role;
use super::service_error::ServiceError;
use super::trouble::Trouble;
use super::verdict::State;
use crate::catalogue::StoppedKind;
use crate::condition::evidence::Evidence;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub fact: Fact,
    /// The errors that Azure gave.
    pub said: Vec<ServiceError>,
    /// The rule's advice.
    pub hint: Option<Phrase>,
    pub probe_detail: Option<ProbeDetail>,
    /// The finding is a failure that the user chose to wait through.
    pub is_tolerated: bool,
    /// Set if the state is tolerated only for a limited time.
    pub grace: Option<Grace>,
    /// Set for a deleted resource, if there is more to report about it.
    pub after_deletion: Option<Box<AfterDeletion>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AfterDeletion {
    /// Set under `--purged`.
    pub purge: Option<PurgeChecks>,
    /// The rule's description of what Azure still keeps after the deletion, although no read can show it.
    pub kept: Option<String>,
}

/// What `--purged` has confirmed, besides that the resource is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PurgeChecks {
    pub is_not_soft_deleted: bool,
    pub is_name_free: bool,
    /// The rule has a further read for `--purged`, which got no usable response.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    Exists,
    /// The resource still exists. Holds its state, if it has one.
    StillExists(Option<Tested>),
    /// The resource was being deleted, and is now in this failed state.
    DeletionFailed(Tested),
    /// The rule says that this answer means that the resource is gone.
    GoneByItsRule(Tested),
    /// The resource's own answer says that it is soft-deleted.
    SoftDeleted(Tested),
    /// A soft-deleted resource still reserves the name.
    NameIsKept,
    /// The names of the soft-deleted resources that were in a group.
    LeftByItsGroup(Vec<String>),
    /// Purge protection keeps a soft-deleted resource until this time, which is after the deadline. The finding
    /// describes that resource.
    Protected(Timestamp, Rc<Finding>),
    /// The resource has only just been deleted, and can take this long to be listed as soft-deleted.
    NotYetSoftDeleted(Duration),
    /// Resources of this type reserve their name for days. Holds the reason why that cannot be checked.
    PurgeUnseen(Box<NotSeen>),
    Name {
        is_free: bool,
    },
    /// A parent resource was read only to confirm that its child's 404 came from Azure.
    ReadToConfirm,
    /// The names of the deny assignments that forbid the resource's deletion.
    DeletionDenied(Vec<String>),
    /// Like `NameIsKept`, but for a resource that only had to be deleted. Holds the rule's advice.
    GoneButSoftDeleted(Option<Phrase>),
    /// Something uses the resource, so it cannot be deleted.
    Held(Tested),
    /// The names of the locks that block the resource's deletion.
    Locked(Vec<String>),
    Deletable,
    /// Whether Resource Manager lists a role's permissions for the caller.
    Permitted(bool),
    WaitByTime(Box<WaitByTime>),
    /// A role can never work, for this reason.
    UselessRole(Box<WhyNotSeen>),
    /// The conditions for ready hold.
    Met(Vec<Tested>),
    /// The type has no rule, and the resource meets the generic rule, which tests only `provisioningState`.
    OnlyProvisioned(Tested),
    /// These conditions of a rule keep the resource from being ready.
    Unmet(Vec<Tested>),
    /// These of the user's own conditions do not hold, and may be mistyped.
    OwnUnmet(Vec<Evidence>),
    Failure(Tested),
    Stopped {
        reading: Tested,
        kind: StoppedKind,
    },
    /// These conditions of `--also` do not hold. The finding says why the goal itself is not met, and is None if it is
    /// met.
    AlsoUnmet(Vec<Evidence>, Option<Rc<Finding>>),
    Idle,
    Busy(Tested),
    /// The resource is gone, and its rule says that Azure removes such resources automatically. Holds the rule's text.
    Removed(String),
    /// There is no rule, and no `provisioningState`.
    NoState(Option<StateField>),
    /// There is no rule and no `provisioningState`, and the resource's only state says failed or in progress.
    OnlyState(StateField),
    Expired(jiff::Timestamp),
    /// The response's body is not a resource: it is `null`, only an error, or the like.
    NoResource,
    /// Evaluating the conditions on this response would take too many steps.
    TooCostly,
    /// The captured values would take the run past its memory limit for them.
    TooMuchCaptured,
    EmptyList,
    /// A related list has no element that belongs to the resource.
    NoneSelected,
    /// How many of a list's elements are ready. `worst` has the name and the finding of the worst element, unless all
    /// are ready.
    List {
        ready: usize,
        total: usize,
        worst: Option<(Option<String>, Rc<Finding>)>,
    },
    /// A deployment has succeeded, and lists this many resources.
    Lists(usize),
    /// A scope contains this many of the selected resources.
    Holds {
        count: usize,
        at_least: usize,
        is_narrowed: bool,
    },
    GroupDeleting,
    /// A group waits for its deployments of these names.
    GroupDeploying(Vec<String>),
    /// The id that a name was resolved to.
    Named(String),
    /// Nothing has the given name. `closest` is the most similar name.
    NoSuchName {
        is_subscription: bool,
        closest: Option<String>,
    },
    /// Several resources or subscriptions have the given name. `by` holds the resources' types, or the subscriptions'
    /// ids.
    SharedName {
        is_subscription: bool,
        by: Vec<String>,
    },
    /// A deployment has succeeded, but its response has no list of resources.
    NoMemberList,
    /// A deployment ended before `--since`.
    TooOld {
        ended: Timestamp,
        since: Timestamp,
    },
    /// `--since` is given, but the deployment's response does not say when it ended.
    Undated,
    Http {
        status: u64,
        has_token: bool,
    },
    Records(usize),
    /// A name resolves, but not only to the resource's own addresses.
    OtherAddresses {
        own: Vec<String>,
    },
    Port {
        is_open: bool,
    },
    Status(Box<StatusAnswer>, StatusMeaning),
    Trouble(Trouble),
    /// A part is in a worse state than the resource itself.
    Part {
        part: PartName,
        state: State,
        finding: Rc<Finding>,
    },
    /// The response lacks the address of a linked part. Holds the link's noun for that part.
    PartUnnamed(String),
    /// The answer names a part with text that cannot go into a path.
    PartMisnamed {
        called: String,
        value: String,
    },
    /// A read that prepares a probe found that the probe cannot be sent.
    NoProbe(Box<NotSeen>),
    TooManyLinks,
    TooManyParts,
    /// Something was left unchecked, which `--strict` makes an error.
    Unchecked(Box<NotSeen>),
    /// The resource would be skipped because of this finding, which `--strict` makes an error.
    MayNotBeSkipped(Rc<Finding>),
}

/// A resource that is assumed ready once it reaches a certain age.
#[derive(Clone, Debug, PartialEq)]
pub struct WaitByTime {
    /// The age at which the resource is expected to be assumed ready.
    pub age: Duration,
    pub is_over: bool,
    /// Why the probe showed nothing. None if the probe succeeded, but covers only some of what a role grants.
    pub probe: Option<WhyNotSeen>,
    /// For a new role: the latest result of the access check, and the age at which the role passes regardless.
    pub access: Option<(role::Access, Duration)>,
}

/// One condition as it was evaluated, with the rule's own wording for it if there is any.
#[derive(Clone, Debug, PartialEq)]
pub struct Tested {
    pub evidence: Evidence,
    pub words: Option<Phrase>,
}

/// A rule's template, with its placeholders filled.
#[derive(Clone, Debug, PartialEq)]
pub struct Phrase(pub Vec<Fragment>);

#[derive(Clone, Debug, PartialEq)]
pub enum Fragment {
    /// Stands for the resource, where it is the subject of a rule's sentence.
    It,
    Text(String),
    /// One or more values, which come from Azure or a user.
    Values(Vec<String>),
    /// A value that is a URL's whole path.
    Path(String),
}

/// What a status other than 200 means for a check. `judge/answers/status.rs` decides this.
#[derive(Clone, Debug, PartialEq)]
pub enum StatusMeaning {
    /// `--retry-on` names the status or its code, or the error is known to be temporary.
    Retried,
    WrongVersion,
    OtherTenant,
    UnknownType,
    UnknownSubscription(Access),
    BadToken(Access),
    Forbidden(Access),
    /// A 202 or a 204, which has no state to judge.
    NoStateYet,
    /// Azure offers no such read.
    NotOffered,
    /// A scope lists the resource, but it does not exist.
    OnlyListed,
    /// The resource is gone, as the goal requires, and was seen earlier in this run.
    Gone,
    /// Like `Gone`, but this run never saw the resource.
    GoneUnseen,
    /// A 404 that does not say that the resource is gone.
    UnclearAbsence,
    /// The read of the parent got an unclear response too, so it is possible that neither came from Resource Manager.
    UnclearParent,
    /// The resource is not found, although it was seen earlier in this run.
    Vanished,
    NotFound,
    /// Like `NotFound`, for a deployment that was requested outside any group.
    NotInTheSubscription,
    /// Like `NotFound`, for an Entra object.
    NotInEntra,
    Throttled,
    ServerFault,
    Redirect,
    Unregistered {
        namespace: String,
        subscription: Option<String>,
    },
    Unexpected,
}

/// The permission that a refused read needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub scope: String,
    /// Set if the Reader role is not enough.
    pub action: Option<String>,
    /// The permission belongs to Entra, so no Azure role grants it.
    pub is_in_entra: bool,
}

/// A field that looks like a state, in the answer of a type that has no rule.
#[derive(Clone, Debug, PartialEq)]
pub struct StateField {
    pub path: String,
    /// The field's value, if it is safe to show.
    pub word: Option<String>,
}

impl Phrase {
    /// Returns the phrase without its subject, if the resource is the subject.
    pub fn predicate(&self) -> Option<Self> {
        (self.0.first() == Some(&Fragment::It)).then(|| Self(self.0[1..].to_vec()))
    }

    /// Returns the raw text, for use in a request. Messages need more careful formatting.
    pub fn text(&self) -> String {
        let text = |fragment: &Fragment| match fragment {
            Fragment::It => "it ".to_owned(),
            Fragment::Text(text) | Fragment::Path(text) => text.clone(),
            Fragment::Values(values) => values.join(", "),
        };
        self.0.iter().map(text).collect()
    }
}

impl Finding {
    /// Returns Azure's errors, which for a list are those of its worst element.
    pub fn azure_errors(&self) -> &[ServiceError] {
        match &self.fact {
            Fact::List { worst: Some((_, finding)), .. } => finding.azure_errors(),
            _ => &self.said,
        }
    }

    /// Returns the details of a refusal such as a 401 or a 403, even if it was a part that got it.
    pub fn refusal(&self) -> Option<(&StatusAnswer, &Access)> {
        use StatusMeaning::{BadToken, Forbidden, UnknownSubscription};
        match &self.fact {
            Fact::Status(answer, Forbidden(access) | BadToken(access) | UnknownSubscription(access)) => {
                Some((answer, access))
            }
            Fact::Part { finding, .. } => finding.refusal(),
            _ => None,
        }
    }

    /// Whether both findings report the same HTTP status from Resource Manager, for the same read.
    pub fn has_same_status(&self, other: &Self) -> bool {
        match (&self.fact, &other.fact) {
            (Fact::Status(own, _), Fact::Status(others, _)) => own.status == others.status,
            (Fact::Part { part, finding, .. }, Fact::Part { part: its_part, finding: its_finding, .. }) => {
                part == its_part && finding.has_same_status(its_finding)
            }
            _ => false,
        }
    }

    /// Whether a skip is routine: the resource is dormant, is stopped with the user's consent, or was removed by Azure.
    pub fn is_a_usual_skip(&self) -> bool {
        self.stopped_kind().is_some() || matches!(self.fact, Fact::Removed(_))
    }

    pub fn awaits_someone_else(&self) -> bool {
        self.stopped_kind() == Some(StoppedKind::Awaiting)
    }

    /// Returns the kind of stopped state that the resource is in, or that the part or element delaying it is in.
    pub fn stopped_kind(&self) -> Option<StoppedKind> {
        match &self.fact {
            Fact::Stopped { kind, .. } => Some(*kind),
            Fact::Part { finding, .. }
            | Fact::List { worst: Some((_, finding)), .. }
            | Fact::AlsoUnmet(_, Some(finding)) => finding.stopped_kind(),
            _ => None,
        }
    }

    /// Whether this finding comes from the part `wanted`, or from a part below it.
    pub fn is_about(&self, wanted: &PartName) -> bool {
        match &self.fact {
            Fact::Part { part, finding, .. } => part == wanted || finding.is_about(wanted),
            Fact::AlsoUnmet(_, Some(finding)) => finding.is_about(wanted),
            _ => false,
        }
    }
}

impl From<Fact> for Finding {
    fn from(fact: Fact) -> Self {
        Self {
            fact,
            said: Vec::new(),
            hint: None,
            probe_detail: None,
            is_tolerated: false,
            grace: None,
            after_deletion: None,
        }
    }
}

impl From<Evidence> for Tested {
    fn from(evidence: Evidence) -> Self {
        Self { evidence, words: None }
    }
}
