//! A rule, as a type for each of its jobs. `written` has the file format.

use std::borrow::Cow;
use std::sync::Arc;
use std::time::Duration;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::written::{self, WrittenRule};
use super::{Circumstance, Link, Template};
use crate::condition::{Condition, Path};

/// What the catalogue knows of a resource type.
#[derive(Deserialize)]
#[serde(try_from = "WrittenRule")]
pub struct TypeRule {
    /// A resource type, or `*/NAME` for every type that ends so.
    pub resource_type: String,
    /// Further types that are alike.
    pub also: Vec<String>,
    /// What people call it, such as "container app".
    pub called: Option<String>,
    pub api_version: Option<String>,
    /// One `name=value` that the request needs.
    pub query: Option<String>,
    /// What has been found cannot change, so it is never rechecked.
    pub is_final: bool,
    /// Azure offers no GET for the type, so a gate skips it unread.
    pub unreadable: Option<Excuse>,
    /// Azure deletes it by itself, so a gate skips one that is gone.
    pub removed_by_azure: Option<Excuse>,
    /// Codes, or pieces of a message, with which a 400 or a 409 says that it is gone.
    pub gone_errors: Vec<String>,
    /// Words for what Azure keeps for a while after its deletion, and no read shows.
    pub after_deletion: Option<String>,
    /// How long after it has gone it can take to be shown as soft-deleted.
    pub soft_deleted_within: Option<Duration>,
    pub why: String,
    pub source: String,
    pub rule: Arc<Rule>,
    /// It is a built-in rule that a user's patch has changed.
    pub is_patched: bool,
    /// The whole rule, in the file format.
    pub json: Cow<'static, str>,
}

impl TypeRule {
    pub fn types(&self) -> impl Iterator<Item = &str> {
        [&self.resource_type].into_iter().chain(&self.also).map(String::as_str)
    }

    /// The type, as the rule spells it.
    pub fn type_like(&self, resource_type: &str) -> Option<&str> {
        self.types().find(|own| own.eq_ignore_ascii_case(resource_type))
    }

    /// The rule in the file format, for just one of the types that it serves.
    pub fn json_for(&self, resource_type: &str) -> Value {
        let mut rule: Map<String, Value> = serde_json::from_str(&self.json).unwrap_or_default();
        let spelt = self.type_like(resource_type);
        // The types under `also` go by their own names.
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
    /// For a list: which of its elements count. Without it, all do.
    pub select: Option<Selector>,
}

/// Picks the elements of a related list that belong to the resource.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `whose` and `is`")]
pub struct Selector {
    /// Each is filled from the element, and one of them must equal `is`. Case is ignored.
    pub whose: Vec<Template>,
    /// Usually a value that the link has handed on through `with`.
    pub is: Template,
}

/// What one answer means. The lines of a base, and of the variant that applies, are added to these.
#[derive(Deserialize)]
#[serde(try_from = "WrittenRule")]
pub struct Lines {
    pub base: Option<Base>,
    pub ready: Vec<Line>,
    pub failed: Vec<Line>,
    /// A failed `provisioningState` is a failure, as with a base, even if a line mentions that state.
    pub fails_on_failed_write: bool,
    /// Failure states that the type has been seen to leave unaided.
    pub heals: Vec<Line>,
    /// States of rest, which only a person or a later step ends.
    pub stopped: Vec<Line>,
    pub pending: Vec<Line>,
    /// Signs of a write that is under way, beside `provisioningState`.
    pub busy: Vec<Line>,
    /// Signs that something uses the resource, so that it cannot be deleted.
    pub held: Vec<Line>,
    /// Signs that it has been deleted, for a type that can still be read then.
    pub gone: Vec<Line>,
    /// Signs that it has been deleted, but not purged.
    pub soft_deleted: Vec<Line>,
    /// For what is soft-deleted: where the answer says until when purge protection keeps it.
    pub protected_until: Option<Path>,
    /// The service answers, but does not know the resource or the role yet.
    pub not_yet: Vec<Line>,
    /// A firewall blocks this machine.
    pub shut_out: Vec<Line>,
    /// The answer is a passing fault of the service, and is retried like a 5xx.
    pub faults: Vec<Line>,
    /// Where the answer says when the resource expires. From then on it has failed.
    pub expires_at: Option<Path>,
    /// The first that applies is used.
    pub variants: Vec<Variant>,
    pub links: Vec<Link>,
    pub causes: Vec<CauseSource>,
    /// Where Azure says why.
    pub reason: Vec<Path>,
    /// The first that applies is given.
    pub hints: Vec<Hint>,
    /// Replaces the proof that follows from the `ready` lines.
    pub proof: Option<Proof>,
}

impl Lines {
    pub fn with_its_base(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.base.as_ref().map(|base| base.0))
    }

    /// Whether a condition of its own or of a variant is about this property.
    pub fn mentions(&self, property: &str) -> bool {
        let lines = [&self.ready, &self.failed, &self.heals, &self.stopped, &self.pending, &self.busy];
        lines.into_iter().flatten().any(|line| line.when.is_on_property(property))
            || self.variants.iter().any(|variant| variant.mentions(property))
    }
}

/// Lines that many rules share.
pub struct Base(pub &'static Lines);

/// Lines for only some answers. With no conditions, it applies to every answer that no earlier variant took.
pub struct Variant {
    /// All of these must hold.
    pub when: Vec<Condition>,
    /// One of these must hold too, if there are any.
    pub when_any: Vec<Condition>,
    pub only_if: Vec<Circumstance>,
    pub lines: Lines,
}

impl Variant {
    pub fn applies_to_every_answer(&self) -> bool {
        self.when.is_empty() && self.when_any.is_empty() && self.only_if.is_empty()
    }

    fn mentions(&self, property: &str) -> bool {
        self.when.iter().chain(&self.when_any).any(|condition| condition.is_on_property(property))
            || self.lines.mentions(property)
    }
}

/// How a resource is treated while it is new, or has just been deleted.
pub struct Settling {
    /// How many consecutive good polls a new resource needs, since its replicas answer in turn.
    pub consecutive_polls: Option<u32>,
    /// How many consecutive polls must find it gone.
    pub consecutive_polls_gone: Option<u32>,
    /// Where the answer says when it was last written. `systemData` serves where these give no time.
    pub written_at: Vec<Path>,
    /// Where its probe cannot see it, it is pending while it is new, and then ready.
    pub by_age: bool,
    /// How long a new resource is waited out where its probe cannot see it.
    pub usually: Option<Duration>,
    /// For a probe: for how long after the resource's timestamp an unreachable endpoint is retried. Without it, for as
    /// long as the resource is new.
    pub reachable_within: Option<Duration>,
}

/// A condition, with the words for it where the condition's own would not read well.
pub struct Line {
    pub when: Condition,
    pub says: Option<Template>,
    pub otherwise: Option<Template>,
    /// For a state of rest. Without it, the state is dormant.
    pub kind: Option<Rest>,
    /// For a state of rest: what it means without `--on-stopped`, in place of what its kind says.
    pub by_default: Option<OnStopped>,
    /// It is about health and not about a write, so `--idle` passes over it.
    pub is_health: bool,
}

/// What a state of rest means to someone who wants to use the resource now. A broken resource is not at rest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Rest {
    /// Someone has stopped it, and someone must start it.
    SwitchedOff,
    /// Another party must act, such as by approving it.
    Awaiting,
    /// It is as a template deploys it, or it wakes on demand.
    #[default]
    Dormant,
}

/// Why a gate cannot see a resource, where that is true of its type.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `says`")]
pub struct Excuse {
    pub says: String,
    /// It holds only for resources of these names, if there are any.
    #[serde(default)]
    pub names: Vec<String>,
}

impl Excuse {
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
    /// With this, there is one cause for each value found, and the other paths are about that value.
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
    /// It was waited out, and not seen.
    #[serde(skip_deserializing)]
    Aged,
    Provisioned,
    State,
    /// Seen from outside.
    Serving,
}

impl Proof {
    /// What it shows that all of these conditions hold.
    pub fn by<'a>(conditions: impl Iterator<Item = &'a Condition>) -> Self {
        let proof =
            |condition: &Condition| if condition.is_on("provisioningState") { Self::Provisioned } else { Self::State };
        conditions.map(proof).max().unwrap_or(Self::Exists)
    }
}
