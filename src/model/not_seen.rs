//! What a run did not check, and why: a resource that it skipped, or a part of one that it left unchecked.

use std::rc::Rc;

use super::check::{Check, Naming};
use super::finding::{Finding, Phrase, StateField};
use super::related::PartName;
use super::verdict::ProbeResult;

#[derive(Clone, Debug, PartialEq)]
pub struct NotSeen {
    /// For a skipped resource, `what.target` is its id, and `what.name` is its address in a Terraform state.
    pub what: PartName,
    pub why: WhyNotSeen,
    /// Whether the unchecked part is a probe. This machine may be unable to reach a probe's target, so `--strict`
    /// requires a probe only with `--depth deep`.
    pub concerns_a_probe: bool,
    pub is_a_warning: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum WhyNotSeen {
    /// The spec lists the resource under `skipped`.
    LeftOut,
    Excluded,
    /// An incomplete what-if result, which the user accepted, predicts this deletion and may be wrong.
    DoubtfulDeletion,

    /// The list gives no id for the resource.
    NoId,
    /// The resource's id is an unevaluated template expression.
    Expression,
    /// What-if could not evaluate the resource.
    NotEvaluated,
    /// What-if could not tell whether the resource changes.
    MayNotChange,
    /// The resource exists only in the Terraform state, and Resource Manager has no read that shows it.
    OnlyInState,
    /// The tool that lists the resource has not created it, or was stopped while creating it.
    NotDeployed,
    /// The entry is only a part of another resource, which may remain after the part is deleted.
    PartInATeardown,
    /// The rule says that Azure offers no read of the resource. Holds the rule's text.
    Unreadable(String),
    /// The resource was read, and this answer shows that it is stopped or cannot be checked.
    Answered(Rc<Finding>),

    /// The parent's answer came from a file.
    Offline,
    /// The deployment's response came from a file, so its resources were not checked.
    SavedDeployment,
    /// The parent is a list's element that has no id.
    ParentWithoutId,
    /// The parent's response does not give the part's address.
    NoAddress,
    /// The parent's answer gives this address, which could redirect the request.
    UnsafeAddress(String),
    /// The request would have to go to this host, which is not the service's.
    StrangeHost(String),
    /// The rule gives the reason in its own words.
    Said(Option<Phrase>),
    /// Only a principal other than the caller could send the probe.
    OtherCaller,
    /// A role's condition may rule out any request that could be sent.
    RoleWithCondition,
    CustomRole,
    /// The role is for a service's data, and no harmless request is known.
    RoleWithoutProbe,
    /// Resource Manager lists permissions only on a group or a resource.
    RoleOnWideScope,
    /// The role's scope holds no resource of this type.
    NothingToProbe(String),
    /// The longest wait for the role is over, and Azure's access check still says NotAllowed.
    RoleNotAllowed,
    /// The longest wait for the role is over, and the caller's permissions still do not include it.
    RoleNotListed,
    /// A data role on a management group can take hours to work.
    RoleOnManagementGroup,
    /// The deny assignment of this name covers the role.
    RoleDenied(String),
    /// The role's registry uses attribute-based access, and so ignores the role.
    RoleIgnoredByRegistry,
    Probe(ProbeResult, Rc<Finding>),
    NotOffered(Rc<Finding>),
    /// `--purged` needs this read at every `--depth`. Holds the reason why the read gave no result.
    ForAPurge(Box<WhyNotSeen>),
    /// `--deletable` needs the list of locks, and Azure does not offer it.
    LocksNotOffered(Rc<Finding>),
    /// This field's value suggests a problem, and no rule says what it means.
    NoRule(StateField),
    /// The check was seen ready, but its recheck got only this finding. None means that no time was left for the
    /// recheck.
    NotRechecked(Option<Rc<Finding>>),
}

impl NotSeen {
    pub fn part(what: PartName, why: WhyNotSeen) -> Self {
        Self { what, concerns_a_probe: false, is_a_warning: why.needs_a_warning(), why }
    }

    pub fn resource(id: &str, why: WhyNotSeen) -> Self {
        Self::part(PartName { called: String::new(), ..PartName::unread(id) }, why)
    }

    pub fn check(check: &Check, why: WhyNotSeen) -> Self {
        Self::resource(&check.read.target(), why).at((check.naming == Naming::Address).then(|| check.name.clone()))
    }

    /// Sets the resource's address in a Terraform state.
    pub fn at(mut self, address: Option<String>) -> Self {
        self.what.name = address;
        self
    }

    pub fn target(&self) -> &str {
        &self.what.target
    }
}

impl WhyNotSeen {
    /// False if the user chose the skip, or it is normal for such a resource. Then it needs no warning, and `--strict`
    /// accepts it.
    fn needs_a_warning(&self) -> bool {
        match self {
            Self::Answered(finding) => !finding.is_a_usual_skip(),
            other => !matches!(other, Self::LeftOut | Self::Excluded | Self::DoubtfulDeletion | Self::Unreadable(_)),
        }
    }
}
