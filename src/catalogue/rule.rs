//! The types that a parsed rule is converted into, each for one purpose. The module `written` has the file format.

use std::sync::Arc;
use std::time::Duration;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::written::{self, WrittenRule};
use super::{Circumstance, Link, Template};
use crate::condition::{Condition, Path};

/// The rule for a resource type, with the settings that apply to the type as a whole.
#[derive(Deserialize)]
#[serde(try_from = "WrittenRule")]
pub struct TypeRule {
    /// A resource type, or `*/NAME` for every type that ends in `/NAME`.
    pub resource_type: String,
    /// Further resource types that the same rule applies to.
    pub also: Vec<String>,
    /// What people call the resource, such as "container app".
    pub called: Option<String>,
    pub api_version: Option<String>,
    /// One `name=value` query parameter that the request needs.
    pub query: Option<String>,
    /// The result cannot change once it is known, so it is never rechecked.
    pub is_final: bool,
    /// Azure offers no GET for this type, so a gate (a wait for everything that a deployment, group or file lists)
    /// skips it.
    pub unreadable: Option<SkipReason>,
    /// Azure deletes resources of this type by itself, so a gate skips one that is gone.
    pub removed_by_azure: Option<SkipReason>,
    /// Error codes, or parts of a message, with which a 400 or a 409 says that the resource is gone.
    pub gone_errors: Vec<String>,
    /// Describes what Azure keeps for a while after the resource is deleted, and that no request can show.
    pub after_deletion: Option<String>,
    /// How long a deleted resource can take to appear as soft-deleted.
    pub soft_deleted_within: Option<Duration>,
    pub why: String,
    pub source: String,
    pub rule: Arc<Rule>,
    /// Whether this is a built-in rule that a user's patch has changed.
    pub is_patched: bool,
    /// The whole rule, in the file format.
    pub json: String,
}

impl TypeRule {
    pub fn types(&self) -> impl Iterator<Item = &str> {
        [&self.resource_type].into_iter().chain(&self.also).map(String::as_str)
    }

    /// Returns the type in the rule's own letter case, or None if the rule is not for that type.
    pub fn matching_type(&self, resource_type: &str) -> Option<&str> {
        self.types().find(|own| own.eq_ignore_ascii_case(resource_type))
    }

    /// The rule in the file format, for just one of the types that it serves.
    pub fn json_for(&self, resource_type: &str) -> Value {
        let mut rule: Map<String, Value> = serde_json::from_str(&self.json).unwrap_or_default();
        let spelt = self.matching_type(resource_type);
        // `called` names only the rule's main type, and not the types under `also`.
        if spelt.is_some_and(|spelt| spelt != self.resource_type) {
            rule.remove("called");
        }
        rule.remove("also");
        rule.insert("type".to_owned(), spelt.unwrap_or(resource_type).into());
        rule.into()
    }
}

/// Judges one read: that of a resource, or one that a link leads to.
pub struct Rule {
    pub lines: Lines,
    pub settling: Settling,
    /// For a list: which of its elements count. If this is None, all of them count.
    pub select: Option<Selector>,
}

/// Picks the elements of a related list that belong to the resource.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `whose` and `is`")]
pub struct Selector {
    /// Each template is filled from the element, and one of them must equal `is`. Case is ignored.
    pub whose: Vec<Template>,
    /// Usually a value that the link has passed on through `with`.
    pub is: Template,
}

/// The conditions that decide what one response means. The lines of the base, and of the variant that applies, are
/// added to these.
#[derive(Deserialize)]
#[serde(try_from = "WrittenRule")]
pub struct Lines {
    pub base: Option<Base>,
    pub ready: Vec<Line>,
    pub failed: Vec<Line>,
    /// A failed `provisioningState` is a failure, as with a base, even if a line mentions that state.
    pub fails_on_failed_write: bool,
    /// Failure states from which this type has been seen to recover by itself.
    pub heals: Vec<Line>,
    /// Stopped states (stopped, paused, disabled, or awaiting someone else), which only a person or a later step ends.
    pub stopped: Vec<Line>,
    pub pending: Vec<Line>,
    /// Signs of a write that is under way, beside `provisioningState`.
    pub busy: Vec<Line>,
    /// Signs that something uses the resource, so that it cannot be deleted.
    pub held: Vec<Line>,
    /// Signs that the resource has been deleted, for a type that can still be read then.
    pub gone: Vec<Line>,
    /// Signs that the resource has been deleted, but not purged.
    pub soft_deleted: Vec<Line>,
    /// For a soft-deleted resource: the path to the time at which its purge protection ends.
    pub protected_until: Option<Path>,
    /// Signs that the service answers, but does not know the resource or the role yet.
    pub not_yet: Vec<Line>,
    /// Signs that a firewall blocks this machine.
    pub blocked: Vec<Line>,
    /// Signs of a transient fault of the service, which is retried like a 5xx.
    pub faults: Vec<Line>,
    /// The path to the resource's expiry time. After that time the resource counts as failed.
    pub expires_at: Option<Path>,
    /// The first variant that applies is used.
    pub variants: Vec<Variant>,
    pub links: Vec<Link>,
    pub causes: Vec<CauseSource>,
    /// The paths at which Azure gives the reason for the state.
    pub reason: Vec<Path>,
    /// The first hint that applies is given.
    pub hints: Vec<Hint>,
    /// Replaces the proof that follows from the `ready` lines.
    pub proof: Option<Proof>,
}

impl Lines {
    pub fn with_its_base(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.base.as_ref().map(|base| base.0))
    }

    /// Whether a condition of these lines or of their variants is about this property.
    pub fn mentions(&self, property: &str) -> bool {
        let lines = [&self.ready, &self.failed, &self.heals, &self.stopped, &self.pending, &self.busy];
        lines.into_iter().flatten().any(|line| line.when.tests_property(property))
            || self.variants.iter().any(|variant| variant.mentions(property))
    }
}

/// Lines that many rules share.
pub struct Base(pub &'static Lines);

/// Lines that apply only to some responses. A variant with no conditions applies to every response that no earlier
/// variant matched.
pub struct Variant {
    /// All of these must hold.
    pub when: Vec<Condition>,
    /// If there are any of these, at least one must hold too.
    pub when_any: Vec<Condition>,
    pub only_if: Vec<Circumstance>,
    pub lines: Lines,
}

impl Variant {
    pub fn applies_to_every_answer(&self) -> bool {
        self.when.is_empty() && self.when_any.is_empty() && self.only_if.is_empty()
    }

    fn mentions(&self, property: &str) -> bool {
        self.when.iter().chain(&self.when_any).any(|condition| condition.tests_property(property))
            || self.lines.mentions(property)
    }
}

/// How a resource is treated while it is new, or has just been deleted.
pub struct Settling {
    /// How many consecutive good polls a new resource needs, since each poll may reach a different replica.
    pub consecutive_polls: Option<u32>,
    /// How many consecutive polls must find the resource gone.
    pub consecutive_polls_gone: Option<u32>,
    /// The paths to the time of the resource's last write. `systemData` is used if these give no time.
    pub written_at: Vec<Path>,
    /// If the probe cannot see the resource, the resource is pending while it is new, and is then assumed ready.
    pub by_age: bool,
    /// How long to wait by time alone for a new resource that its probe cannot see.
    pub usually: Option<Duration>,
    /// For a probe: for how long after the resource's timestamp an unreachable endpoint is retried. By default it is
    /// retried for as long as the resource is new.
    pub reachable_within: Option<Duration>,
}

/// A condition, with a message to use where the condition's own text would not read well.
pub struct Line {
    pub when: Condition,
    pub says: Option<Template>,
    pub otherwise: Option<Template>,
    /// For a stopped state: its kind. The default is dormant.
    pub kind: Option<StoppedKind>,
    /// For a stopped state: how it is treated without `--on-stopped`. This overrides the default for its kind.
    pub by_default: Option<OnStopped>,
    /// The condition is about health and not about a write, so `--idle` ignores it.
    pub is_health: bool,
}

/// What a stopped state means to someone who wants to use the resource now. A broken resource does not count as
/// stopped.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum StoppedKind {
    /// Someone has stopped the resource, and someone must start it.
    SwitchedOff,
    /// Another party must act, such as by approving it.
    Awaiting,
    /// The resource is in the state in which a template deploys it, or it wakes on demand.
    #[default]
    Dormant,
}

/// Why a gate skips the resources of this type.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `says`")]
pub struct SkipReason {
    pub says: String,
    /// If any names are given, this applies only to resources of those names.
    #[serde(default)]
    pub names: Vec<String>,
}

impl SkipReason {
    pub fn covers(&self, name: &str) -> bool {
        self.names.is_empty() || self.names.iter().any(|own| own.eq_ignore_ascii_case(name))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum OnStopped {
    Wait,
    Fail,
    Accept,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a hint")]
pub struct Hint {
    #[serde(default, deserialize_with = "written::conditions")]
    #[schemars(with = "written::Conditions")]
    pub when: Vec<Condition>,
    pub then: Template,
}

/// Where a failed answer names what failed, and why.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a source of causes")]
pub struct CauseSource {
    /// If this is set, there is one cause for each value found, and the other paths are about that value.
    pub each: Option<Path>,
    /// The id of what failed. Without it the error is a summary, which serves where nothing more exact is found.
    pub target: Option<Path>,
    pub error: Path,
}

/// How much a ready answer shows, from least to most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Proof {
    #[default]
    Exists,
    /// The resource was waited for by time alone, and was not seen to be ready.
    #[serde(skip_deserializing)]
    Aged,
    Provisioned,
    State,
    /// A probe saw the resource respond from outside.
    Serving,
}

impl Proof {
    /// The proof that follows when all of these conditions hold.
    pub fn by<'a>(conditions: impl Iterator<Item = &'a Condition>) -> Self {
        let proof = |condition: &Condition| {
            if condition.tests_member("provisioningState") { Self::Provisioned } else { Self::State }
        };
        conditions.map(proof).max().unwrap_or(Self::Exists)
    }
}
