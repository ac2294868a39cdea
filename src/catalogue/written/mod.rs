//! The file format of a rule, and its conversion into the types that `judge` uses. docs/your-own-rules.md describes the
//! format.
//!
//! The format has one shape for a type's rule, a variant, a base and a link's rule. Only this module sees that shape.

mod forms;
mod link;
mod role;
mod schema;
mod unused;
mod validate;

use std::mem::take;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::rule::{CauseSource, Hint};
use super::{Base, Circumstance, Line, Lines, Link, Proof, Rule, Selector, Settling, SkipReason, TypeRule, Variant};
use crate::condition::{Condition, Path};
use forms::WrittenDuration;
pub(super) use forms::conditions;
use link::WrittenLink;
pub(super) use schema::Conditions;
pub use unused::UnusedKey;
pub use validate::is_version;

/// Why a rule that parses cannot be converted.
type Refusal = &'static str;

/// A type's rule. A variant and a link's rule are written the same way, without a type.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase", expecting = "a rule")]
#[schemars(rename = "Rule")]
pub struct WrittenRule {
    /// A resource type, or `*/NAME` for every type that ends in `/NAME`.
    #[serde(rename = "type")]
    resource_type: String,
    /// Further resource types that the same rule applies to.
    also: Vec<String>,
    /// If `true`, this is a patch: the built-in rule for the type stays, and gains the lines given here.
    extends: Option<bool>,
    /// For a patch: the conditions to take out of the built-in rule.
    #[serde(deserialize_with = "forms::conditions")]
    #[schemars(with = "schema::Conditions")]
    without: Vec<Condition>,
    /// What people call the resource, such as "container app".
    called: Option<String>,
    api_version: Option<String>,
    /// One `name=value` query parameter that the request needs.
    query: Option<String>,
    /// For a variant: it applies when all of these hold.
    #[serde(deserialize_with = "forms::conditions")]
    #[schemars(with = "schema::Conditions")]
    when: Vec<Condition>,
    /// For a variant: one of these must hold too.
    when_any: Vec<Condition>,
    /// For a variant: all of these must hold too.
    only_if: Vec<Circumstance>,
    /// For the rule of a `list`: which of its elements count.
    select: Option<Selector>,
    base: Option<Base>,
    ready: Vec<Line>,
    failed: Vec<Line>,
    /// A failed `provisioningState` is a failure, as with a base, even if a line mentions that state.
    fails_on_failed_write: bool,
    /// Failure states from which this type has been seen to recover by itself.
    heals: Vec<Line>,
    /// Stopped states (stopped, paused, disabled, or awaiting someone else), which only a person or a later step ends.
    /// Each has a `kind`.
    stopped: Vec<Line>,
    /// The resource is not ready while any of these holds.
    pending: Vec<Line>,
    /// Signs of a write that is under way, beside `provisioningState`. The resource is neither ready nor idle while any
    /// holds.
    busy: Vec<Line>,
    /// While any of these holds, something uses the resource, and it cannot be deleted.
    held: Vec<Line>,
    /// Any of these means that the resource has been deleted, though it can still be read.
    gone: Vec<Line>,
    /// Any of these means that the resource has been deleted, but not purged.
    soft_deleted: Vec<Line>,
    /// Error codes, or parts of a message, with which a 400 or a 409 says that the resource is gone.
    gone_errors: Vec<String>,
    /// Describes what Azure keeps for a while after the resource is deleted, and that no request can show.
    after_deletion: Option<String>,
    /// How long a deleted resource can take to appear as soft-deleted.
    soft_deleted_within: Option<WrittenDuration>,
    /// For a soft-deleted resource: the path to the time at which its purge protection ends.
    protected_until: Option<Path>,
    /// Signs that the service answers, but does not know the resource or the role yet.
    not_yet: Vec<Line>,
    /// Signs that a firewall blocks this machine.
    #[serde(rename = "shutOut")]
    blocked: Vec<Line>,
    /// Signs of a transient fault of the service, which is retried like a 5xx.
    faults: Vec<Line>,
    /// How many consecutive good polls a new resource needs, since its replicas answer in turn.
    in_a_row: Option<u32>,
    /// How many consecutive polls must find the resource gone.
    gone_in_a_row: Option<u32>,
    /// The paths to the time of the resource's last write. `systemData` is used if these give no time.
    written_at: Vec<Path>,
    /// The path to the resource's expiry time. After that time the resource counts as failed.
    expires_at: Option<Path>,
    /// If the probe cannot see the resource, the resource is pending while it is new, and is then assumed ready.
    by_age: bool,
    /// How long to wait by time alone for a new resource that its probe cannot see.
    usually: Option<WrittenDuration>,
    /// For a probe's rule: for how long after the resource's timestamp an unreachable endpoint is retried.
    reachable_within: Option<WrittenDuration>,
    /// The first variant that applies is used.
    variants: Vec<WrittenRule>,
    links: Vec<WrittenLink>,
    causes: Vec<CauseSource>,
    /// The paths at which Azure gives the reason for the state.
    reason: Vec<Path>,
    /// The first hint that applies is given.
    hints: Vec<Hint>,
    /// Replaces the proof that follows from the `ready` lines.
    proof: Option<Proof>,
    /// The result cannot change once it is known, so it is never rechecked.
    #[serde(rename = "final")]
    is_final: bool,
    /// Azure offers no GET for this type, so a gate (a wait for everything that a deployment, group or file lists)
    /// skips it.
    unreadable: Option<SkipReason>,
    /// Azure deletes resources of this type by itself, so a gate skips one that is gone.
    removed_by_azure: Option<SkipReason>,
    why: String,
    source: String,
    /// Saved files may have these keys, which are ignored.
    #[schemars(skip)]
    must_be_readable: Option<IgnoredAny>,
    #[schemars(skip)]
    recorded: Option<IgnoredAny>,
    #[schemars(skip)]
    waits_without: Option<IgnoredAny>,
}

impl WrittenRule {
    /// Whether this variant has no conditions, and so applies to every response.
    fn applies_to_every_answer(&self) -> bool {
        self.when.is_empty() && self.when_any.is_empty() && self.only_if.is_empty()
    }

    pub fn is_a_patch(&self) -> bool {
        self.extends == Some(true)
    }

    pub fn without(&self) -> &[Condition] {
        &self.without
    }

    pub fn types(&self) -> impl Iterator<Item = &str> {
        [&self.resource_type].into_iter().chain(&self.also).map(String::as_str)
    }

    pub(super) fn keys_of_lines() -> [&'static str; 12] {
        Self::default().lists_of_lines().map(|(key, _)| key)
    }

    /// Each list of lines, with its key.
    fn lists_of_lines(&self) -> [(&'static str, &[Line]); 12] {
        [
            ("ready", &self.ready),
            ("failed", &self.failed),
            ("heals", &self.heals),
            ("stopped", &self.stopped),
            ("pending", &self.pending),
            ("busy", &self.busy),
            ("held", &self.held),
            ("gone", &self.gone),
            ("softDeleted", &self.soft_deleted),
            ("notYet", &self.not_yet),
            ("shutOut", &self.blocked),
            ("faults", &self.faults),
        ]
    }
}

impl TryFrom<WrittenRule> for TypeRule {
    type Error = Refusal;

    fn try_from(mut written: WrittenRule) -> Result<Self, Refusal> {
        Ok(Self {
            resource_type: take(&mut written.resource_type),
            also: take(&mut written.also),
            called: written.called.take(),
            api_version: written.api_version.take(),
            query: written.query.take(),
            is_final: written.is_final,
            unreadable: written.unreadable.take(),
            removed_by_azure: written.removed_by_azure.take(),
            gone_errors: take(&mut written.gone_errors),
            after_deletion: written.after_deletion.take(),
            soft_deleted_within: written.soft_deleted_within.map(|duration| duration.0),
            why: take(&mut written.why),
            source: take(&mut written.source),
            rule: Arc::new(written.try_into()?),
            is_patched: false,
            json: String::new(),
        })
    }
}

impl TryFrom<WrittenRule> for Rule {
    type Error = Refusal;

    fn try_from(mut written: WrittenRule) -> Result<Self, Refusal> {
        let settling = Settling {
            consecutive_polls: written.in_a_row,
            consecutive_polls_gone: written.gone_in_a_row,
            written_at: take(&mut written.written_at),
            by_age: written.by_age,
            usually: written.usually.map(|duration| duration.0),
            reachable_within: written.reachable_within.map(|duration| duration.0),
        };
        Ok(Self { select: written.select.take(), lines: written.try_into()?, settling })
    }
}

impl TryFrom<WrittenRule> for Variant {
    type Error = Refusal;

    fn try_from(mut written: WrittenRule) -> Result<Self, Refusal> {
        Ok(Self {
            when: take(&mut written.when),
            when_any: take(&mut written.when_any),
            only_if: take(&mut written.only_if),
            lines: written.try_into()?,
        })
    }
}

impl TryFrom<WrittenRule> for Lines {
    type Error = Refusal;

    fn try_from(written: WrittenRule) -> Result<Self, Refusal> {
        Ok(Self {
            base: written.base,
            ready: written.ready,
            failed: written.failed,
            fails_on_failed_write: written.fails_on_failed_write,
            heals: written.heals,
            stopped: written.stopped,
            pending: written.pending,
            busy: written.busy,
            held: written.held,
            gone: written.gone,
            soft_deleted: written.soft_deleted,
            protected_until: written.protected_until,
            not_yet: written.not_yet,
            blocked: written.blocked,
            faults: written.faults,
            expires_at: written.expires_at,
            variants: written.variants.into_iter().map(Variant::try_from).collect::<Result<_, _>>()?,
            links: written.links.into_iter().map(Link::try_from).collect::<Result<_, _>>()?,
            causes: written.causes,
            reason: written.reason,
            hints: written.hints,
            proof: written.proof,
        })
    }
}
