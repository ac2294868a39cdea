//! Why a verdict is what it is, as values. The report makes the sentences.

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
use crate::catalogue::Rest;
use crate::condition::evidence::Evidence;

#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    pub fact: Fact,
    /// Azure's own words for it.
    pub said: Vec<ServiceError>,
    /// The rule's advice.
    pub hint: Option<Phrase>,
    pub probe_detail: Option<ProbeDetail>,
    /// It is a failure, which the user chose to wait through.
    pub is_tolerated: bool,
    /// Set where the state may last only for so long.
    pub grace: Option<Grace>,
    /// Set for a resource that is gone, where there is more to say.
    pub after_deletion: Option<Box<AfterDeletion>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct AfterDeletion {
    /// Set under `--purged`.
    pub purge: Option<PurgeChecks>,
    /// The rule's words for what Azure still keeps, and no read shows.
    pub kept: Option<String>,
}

/// What `--purged` has seen, beyond that the resource is gone.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PurgeChecks {
    pub is_not_soft_deleted: bool,
    pub is_name_free: bool,
    /// The rule has a further read, which showed nothing.
    pub is_incomplete: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fact {
    Exists,
    /// With its state, if it has one.
    StillExists(Option<Tested>),
    /// It was being deleted, and is now in this state.
    DeletionFailed(Tested),
    /// Its rule says that this answer means gone.
    GoneByItsRule(Tested),
    /// Its own answer says that it is soft-deleted.
    SoftDeleted(Tested),
    /// A soft-deleted resource keeps its name.
    NameIsKept,
    /// The names of the soft-deleted resources that were in a group.
    LeftByItsGroup(Vec<String>),
    /// Purge protection keeps what is soft-deleted until after the deadline. The finding says what that is.
    Protected(Timestamp, Rc<Finding>),
    /// It has only just gone, and can take this long to be shown as soft-deleted.
    NotYetSoftDeleted(Duration),
    /// Its type keeps its name for days, and this is why that cannot be read.
    PurgeUnseen(Box<NotSeen>),
    Name {
        is_free: bool,
    },
    /// A parent was read only to see that its child's 404 came from Azure.
    ReadToConfirm,
    /// The names of the deny assignments that forbid its deletion.
    DeletionDenied(Vec<String>),
    /// The same, told of a resource that only had to be gone. With the rule's advice.
    GoneButSoftDeleted(Option<Phrase>),
    /// Something uses it, so that it cannot be deleted.
    Held(Tested),
    /// The names of the locks that hold it.
    Locked(Vec<String>),
    Deletable,
    /// Whether Resource Manager lists a role's permissions for the caller.
    Permitted(bool),
    WaitedOut(Box<WaitedOut>),
    /// A role can never work, for this reason.
    UselessRole(Box<WhyNotSeen>),
    /// The conditions for ready hold.
    Met(Vec<Tested>),
    /// The generic rule holds.
    OnlyProvisioned(Tested),
    /// These of a rule's conditions stand in the way.
    Unmet(Vec<Tested>),
    /// These of the user's own do not, and may be mistyped.
    OwnUnmet(Vec<Evidence>),
    Failure(Tested),
    AtRest {
        reading: Tested,
        kind: Rest,
    },
    /// These conditions of `--also` do not hold. The finding is the rule's, unless that is met.
    AlsoUnmet(Vec<Evidence>, Option<Rc<Finding>>),
    Idle,
    Busy(Tested),
    /// It is gone, and its rule says in these words that Azure removes it by itself.
    Removed(String),
    /// There is no rule, and no `provisioningState`.
    NoState(Option<StateField>),
    /// There is no rule either, and this one state says that it has failed or is working.
    OnlyState(StateField),
    Expired(jiff::Timestamp),
    /// The body is `null`, only an error, or the like.
    NoResource,
    TooCostly,
    TooMuchCaptured,
    EmptyList,
    /// A related list has no element that belongs to the resource.
    NoneSelected,
    /// With the name and the finding of the worst element, unless all are ready.
    List {
        ready: usize,
        total: usize,
        worst: Option<(Option<String>, Rc<Finding>)>,
    },
    /// A deployment has succeeded, and lists this many resources.
    Lists(usize),
    /// A scope holds this many of the resources meant.
    Holds {
        count: usize,
        at_least: usize,
        is_narrowed: bool,
    },
    GroupDeleting,
    /// A group waits for its deployments of these names.
    GroupDeploying(Vec<String>),
    /// What a name has turned out to stand for.
    Named(String),
    /// Nothing has the name, with the one that is most like it.
    NoSuchName {
        is_subscription: bool,
        closest: Option<String>,
    },
    /// The types of the resources that share a name, or the ids of the subscriptions that do.
    SharedName {
        is_subscription: bool,
        by: Vec<String>,
    },
    NoMemberList,
    /// A deployment ended before `--since`.
    TooOld {
        ended: Timestamp,
        since: Timestamp,
    },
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
    /// A part is worse off than the resource itself.
    Part {
        part: PartName,
        state: State,
        finding: Rc<Finding>,
    },
    /// The answer does not name what a link, called so, leads to.
    PartUnnamed(String),
    /// The answer names a part with text that cannot go into a path.
    PartMisnamed {
        called: String,
        value: String,
    },
    /// A step on the way to a probe found that none can be sent.
    NoProbe(Box<NotSeen>),
    TooManyLinks,
    TooManyParts,
    /// Under `--strict`.
    Unchecked(Box<NotSeen>),
    MayNotBeSkipped(Rc<Finding>),
}

/// It passes by its age, or will.
#[derive(Clone, Debug, PartialEq)]
pub struct WaitedOut {
    /// The age at which it should pass.
    pub age: Duration,
    pub is_over: bool,
    /// Why its probe showed nothing. Unset where that is good, and shows only a part of a role.
    pub probe: Option<WhyNotSeen>,
    /// For a new role: the last word of the access check, and the age at which the role passes without it.
    pub access: Option<(role::Access, Duration)>,
}

/// One condition as it was tried, with the rule's own words for it if it has any.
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
    /// The word that a rule's sentence starts with where the resource is its subject.
    It,
    Text(String),
    /// One or more values, which come from Azure or a user.
    Values(Vec<String>),
    /// A value that is a URL's whole path.
    Path(String),
}

#[derive(Clone, Debug, PartialEq)]
pub enum StatusMeaning {
    /// `--retry-on` names it.
    Retried,
    WrongVersion,
    OtherTenant,
    UnknownType,
    UnknownSubscription(Access),
    BadToken(Access),
    Forbidden(Access),
    NoStateYet,
    /// Azure offers no such read.
    NotOffered,
    /// A scope lists it, and it is not there.
    OnlyListed,
    Gone,
    GoneUnseen,
    /// A 404 that does not say that the resource is gone.
    UnclearAbsence,
    /// The same answer for its parent, so neither may come from Resource Manager.
    UnclearParent,
    Vanished,
    NotFound,
    /// The same, for a deployment that was looked for outside any group.
    NotInTheSubscription,
    /// The same, for an object of Entra.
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

/// The right that a refused read needs.
#[derive(Clone, Debug, PartialEq)]
pub struct Access {
    pub scope: String,
    /// Set where Reader does not suffice.
    pub action: Option<String>,
    /// No role in Azure gives it.
    pub is_in_entra: bool,
}

/// A field that looks like a state, in the answer of a type that has no rule.
#[derive(Clone, Debug, PartialEq)]
pub struct StateField {
    pub path: String,
    /// Its value, if that may be shown.
    pub word: Option<String>,
}

impl Phrase {
    /// The rest of it, if the resource is its subject.
    pub fn predicate(&self) -> Option<Self> {
        (self.0.first() == Some(&Fragment::It)).then(|| Self(self.0[1..].to_vec()))
    }

    /// As it is, for a request. A message takes more care.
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
    /// Azure's words, which for a list are those of its worst element.
    pub fn azures_words(&self) -> &[ServiceError] {
        match &self.fact {
            Fact::List { worst: Some((_, finding)), .. } => finding.azures_words(),
            _ => &self.said,
        }
    }

    /// Of a 401 or a 403, also if it was a part that got it.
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

    /// Whether both are the same status of Resource Manager, for the same read.
    pub fn is_of_the_same_status(&self, other: &Self) -> bool {
        match (&self.fact, &other.fact) {
            (Fact::Status(own, _), Fact::Status(others, _)) => own.status == others.status,
            (Fact::Part { part, finding, .. }, Fact::Part { part: its_part, finding: its_finding, .. }) => {
                part == its_part && finding.is_of_the_same_status(its_finding)
            }
            _ => false,
        }
    }

    /// For what was skipped: whether it is dormant, rests with the user's consent, or was removed by Azure.
    pub fn is_a_usual_skip(&self) -> bool {
        self.rest().is_some() || matches!(self.fact, Fact::Removed(_))
    }

    pub fn awaits_someone_else(&self) -> bool {
        self.rest() == Some(Rest::Awaiting)
    }

    /// How it is at rest, or the part or the element that holds it up.
    pub fn rest(&self) -> Option<Rest> {
        match &self.fact {
            Fact::AtRest { kind, .. } => Some(*kind),
            Fact::Part { finding, .. }
            | Fact::List { worst: Some((_, finding)), .. }
            | Fact::AlsoUnmet(_, Some(finding)) => finding.rest(),
            _ => None,
        }
    }

    /// Whether this is the finding of that part, or of one that it leads to.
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
