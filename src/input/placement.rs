//! Which checks each option applies to. An option that no check would use is refused, rather than ignored.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Serialize;
use serde_json::Value;

use super::options::{Options, is_on};
use crate::catalogue::Depth;
use crate::model::resource_id::ResourceId;
use crate::text::{Message, Problem, camel_case, message};
use Kind::{Deep, Deployment, Dns, FromFile, InGroup, Resource, Scope, Tcp, TerraformState, ToolsList, Url, WhatIf};

pub const RESOURCES: &[Kind] = &[Resource, FromFile];
pub const JUDGED: &[Kind] = &[Resource, FromFile, Url, Dns, Tcp];
pub const GATES: &[Kind] = &[Deployment, WhatIf, Scope, TerraformState, ToolsList];
pub const BY_NAME: &[Kind] = &[Deployment, InGroup];
pub const LISTS: &[Kind] = &[Scope, InGroup];
pub const ARM: &[Kind] = &[Resource, FromFile, Deployment, WhatIf, Scope, TerraformState];

/// The checks that each option applies to, by the option's key in a spec.
static PLACES: LazyLock<HashMap<String, Place>> =
    LazyLock::new(|| Options::default().placed().iter().map(|option| (option.key(), option.place)).collect());

/// The kind of target that a check reads.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Kind {
    Resource,
    FromFile,
    Url,
    Dns,
    Tcp,
    Deployment,
    Scope,
    WhatIf,
    TerraformState,
    /// Another tool's list, given to `--ids`: outputs, or the resources of azd or Pulumi.
    ToolsList,
    /// A resource group with no other target.
    InGroup,
    /// The probes that `--depth deep` adds.
    Deep,
}

/// What an option applies to.
#[derive(Clone, Copy, PartialEq)]
pub enum Place {
    WholeRun,
    /// The option names something to wait for.
    Target(Kind),
    AnyCheck,
    /// The option applies to checks of one of these kinds.
    Only(&'static [Kind]),
}

/// One option, with what it applies to and whether the user set it.
pub struct Placed {
    field: &'static str,
    place: Place,
    is_set: bool,
    /// Whether the option is set to something other than false or an empty list.
    is_used: bool,
}

impl Kind {
    fn flag(self) -> &'static str {
        match self {
            Resource => "--resource-id",
            FromFile => "--from-file",
            Url => "--url",
            Dns => "--dns",
            Tcp => "--tcp",
            Deployment => "--deployment",
            Scope => "--scope",
            WhatIf => "--what-if",
            TerraformState => "--terraform-state",
            ToolsList => "a tool's list on --ids",
            InGroup => "--resource-group alone",
            Deep => "--depth deep",
        }
    }
}

impl Placed {
    pub fn new(field: &'static str, value: &Option<impl Serialize>, place: Place) -> Self {
        let is_used = value.as_ref().is_some_and(|value| match serde_json::to_value(value) {
            Ok(Value::Bool(is_on)) => is_on,
            Ok(Value::Array(items)) => !items.is_empty(),
            _ => true,
        });
        Self { field, place, is_set: value.is_some(), is_used }
    }

    fn key(&self) -> String {
        if self.field == "schema" { "$schema".to_owned() } else { camel_case(self.field) }
    }

    fn mention(&self) -> Message {
        if self.field == "headers" { "--header".into() } else { Message::option(&self.field.replace('_', "-")) }
    }
}

impl Options {
    pub fn has_target(&self) -> bool {
        self.placed().iter().any(|option| option.is_set && matches!(option.place, Place::Target(_)))
    }

    pub fn target_kinds(&self) -> Vec<Kind> {
        let kind = |option: Placed| match option.place {
            Place::Target(kind) if option.is_used => Some(kind),
            _ => None,
        };
        self.placed().into_iter().filter_map(kind).collect()
    }

    /// Returns the kinds of this check's targets, plus the kinds that they imply. For example, a resource id may be
    /// that of a deployment.
    pub fn implied_kinds(&self, shared: &Self) -> Vec<Kind> {
        let mut kinds = self.target_kinds();
        if is_on(self.in_group) {
            kinds.push(if self.name.is_some() { Resource } else { Scope });
        }
        if self.piped.is_some() {
            kinds.push(Resource);
        }
        let mut ids = self.resource_id.iter().flatten();
        if ids.any(|id| ResourceId::parse(id).is_ok_and(|id| id.is_deployment())) {
            kinds.push(Deployment);
        }
        if self.depth.or(shared.depth) == Some(Depth::Deep) && kinds.iter().any(|kind| ARM.contains(kind)) {
            kinds.push(Deep);
        }
        kinds
    }

    /// Refuses an option that no check of these kinds would use.
    pub fn refuse_unused(&self, kinds: &[Kind]) -> Result<(), Problem> {
        for option in self.placed().iter().filter(|option| option.is_used) {
            if let Place::Only(suitable) = option.place
                && !suitable.iter().any(|kind| kinds.contains(kind))
            {
                let suitable = Message::join(suitable.iter().map(|kind| kind.flag().into()), ", ");
                let key = Message::beside_flags(format!(" (`{}`)", option.key()));
                return Err(Problem::new(message!("{}{} has no meaning here", option.mention(), key))
                    .hint(message!("it goes with {}", suitable)));
            }
        }
        Ok(())
    }

    /// Refuses an option that a single check of a spec may not have.
    pub fn refuse_misplaced(&self, shared: &Self) -> Result<(), Problem> {
        // Even `keepGoing: false` is refused in a check, because the run would ignore it if the top level of the spec
        // says `keepGoing: true`.
        let is_significant = |option: &Placed| option.is_used || (option.is_set && option.field == "keep_going");
        if let Some(option) =
            self.placed().iter().find(|option| option.place == Place::WholeRun && is_significant(option))
        {
            return Err(Problem::new(format!("`{}` belongs to the whole run, not to one check", option.key()))
                .hint("move it out of the check, to the level of `checks`"));
        }
        let kinds = self.implied_kinds(shared);
        if kinds.is_empty() {
            return Err(Problem::new("it has no target")
                .hint("give it a resourceId, url, dns, tcp, deployment, scope or whatIf"));
        }
        self.refuse_unused(&kinds)
    }
}

pub fn applies_to_whole_run(key: &str) -> bool {
    PLACES.get(key) == Some(&Place::WholeRun)
}

/// Whether the option names a file to wait for, or applies only to such a file.
pub fn needs_a_file(key: &str) -> bool {
    let is_a_file = |kind: &Kind| matches!(kind, FromFile | WhatIf | TerraformState);
    match PLACES.get(key) {
        Some(Place::Target(kind)) => is_a_file(kind),
        Some(Place::Only(kinds)) => kinds.iter().all(is_a_file),
        Some(Place::WholeRun | Place::AnyCheck) | None => false,
    }
}

pub fn is_a_target(key: &str) -> bool {
    matches!(PLACES.get(key), Some(Place::Target(_)))
}

/// Whether a check of this kind may have the option.
pub fn applies(key: &str, kind: Kind) -> bool {
    match PLACES.get(key) {
        Some(Place::Only(suitable)) => suitable.contains(&kind),
        Some(Place::Target(_) | Place::AnyCheck) => true,
        Some(Place::WholeRun) | None => false,
    }
}
