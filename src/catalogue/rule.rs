//! The format of a rule. docs/your-own-rules.md describes it for those who write one.

use std::collections::BTreeMap;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::forms::{self, Base};
use super::{Link, Template, schema};
use crate::condition::{Condition, Path};

/// A variant and a base are rules too, but have no type: their lines are added to those of the rule that has them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a rule")]
pub struct Rule {
    /// A resource type, or `*/NAME` for every type that ends so.
    #[serde(rename = "type")]
    pub resource_type: String,
    /// Further types that are alike.
    pub also: Vec<String>,
    /// What people call it, such as "container app".
    pub called: Option<String>,
    pub api_version: Option<String>,
    /// One `name=value` that the request needs.
    pub query: Option<String>,
    /// For a variant: it applies when all of these hold.
    #[serde(deserialize_with = "forms::conditions")]
    #[schemars(with = "schema::Conditions")]
    pub when: Vec<Condition>,
    /// For a variant: one of these must hold too.
    pub when_any: Vec<Condition>,
    pub base: Option<Base>,
    pub ready: Vec<Line>,
    pub failed: Vec<Line>,
    /// Failure states that this type has been seen to leave unaided.
    pub heals: Vec<Line>,
    /// States of rest, which only a person or a later step ends. Each has a `kind`.
    pub stopped: Vec<Line>,
    /// It is not ready while any of these holds.
    pub pending: Vec<Line>,
    /// Signs of a write that is under way, beside `provisioningState`. It is neither ready nor idle while any holds.
    pub busy: Vec<Line>,
    /// While any of these holds, something uses it, and it cannot be deleted.
    pub held: Vec<Line>,
    /// For a try: the service answers, and does not know the resource or the role yet.
    pub not_yet: Vec<Line>,
    /// For a try: a firewall turns this machine away.
    pub shut_out: Vec<Line>,
    /// How many good looks in a row a fresh one needs, since its replicas answer in turn.
    pub in_a_row: Option<u32>,
    /// How many looks in a row must find it gone.
    pub gone_in_a_row: Option<u32>,
    /// Where its answer says when it was last written. `systemData` serves where these give no time.
    pub written_at: Vec<Path>,
    /// Where its answer says when it expires. From then on it has failed.
    pub expires_at: Option<Path>,
    /// For each field without which it is never ready: why it is right to wait where Azure leaves that out.
    pub waits_without: BTreeMap<String, String>,
    /// Where it cannot be tried, it is pending while it is fresh, and then ready.
    pub by_age: bool,
    /// The first that applies is used.
    pub variants: Vec<Rule>,
    pub links: Vec<Link>,
    pub causes: Vec<CauseSource>,
    /// Where Azure says why.
    pub reason: Vec<Path>,
    /// The first that applies is given.
    pub hints: Vec<Hint>,
    /// Replaces the proof that follows from the `ready` lines.
    pub proof: Option<Proof>,
    /// What it has found cannot change, so it is never rechecked.
    #[serde(rename = "final")]
    pub is_final: bool,
    /// Azure offers no GET for it, so a gate skips it unread.
    pub unreadable: Option<Excuse>,
    /// Azure deletes it by itself, so a gate skips one that is gone.
    pub removed_by_azure: Option<Excuse>,
    pub why: String,
    pub source: String,
    /// Saved files of format 1 may have these keys, which mean nothing.
    #[serde(rename = "mustBeReadable")]
    #[schemars(skip)]
    _must_be_readable: IgnoredAny,
    #[serde(rename = "recorded")]
    #[schemars(skip)]
    _recorded: IgnoredAny,
}

impl Rule {
    pub fn types(&self) -> impl Iterator<Item = &str> {
        [&self.resource_type].into_iter().chain(&self.also).map(String::as_str)
    }

    pub fn with_its_base(&self) -> impl Iterator<Item = &Self> {
        [self].into_iter().chain(self.base.as_ref().map(|base| base.0))
    }

    /// Whether a condition of its own or of a variant is about this property.
    pub fn mentions(&self, property: &str) -> bool {
        let lines = [&self.ready, &self.failed, &self.heals, &self.stopped, &self.pending, &self.busy];
        let mut conditions = lines.into_iter().flatten().map(|line| &line.when).chain(&self.when).chain(&self.when_any);
        conditions.any(|condition| condition.is_on_property(property))
            || self.variants.iter().any(|variant| variant.mentions(property))
    }

    /// The type, as the rule spells it.
    pub fn type_like(&self, resource_type: &str) -> Option<&str> {
        self.types().find(|own| own.eq_ignore_ascii_case(resource_type))
    }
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
    #[serde(default, deserialize_with = "forms::conditions")]
    #[schemars(with = "schema::Conditions")]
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
