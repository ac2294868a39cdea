//! A link: how a rule leads from a resource to a related read.

use std::collections::BTreeMap;
use std::sync::Arc;

use clap::ValueEnum;
use reqwest::header::HeaderMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{BodyTemplate, Circumstance, RoleRow, Rule, Service, Template};
use crate::condition::{Condition, Path};

/// `WrittenLink` in `written/link.rs` is the file format, and documents these fields.
pub struct Link {
    pub called: String,
    pub each: Option<Path>,
    pub when: Vec<Condition>,
    pub only_if: Vec<Circumstance>,
    pub address: Address,
    pub depth: Depth,
    /// If all of these hold, a deep link is followed at the normal depth too.
    pub deep_unless: Vec<Circumstance>,
    /// For a probe: whatever the response, the probe delays the resource only while the resource is new.
    pub only_while_new: bool,
    pub purpose: Purpose,
    pub is_above: bool,
    pub may_be_missing: bool,
    pub is_optional: bool,
    pub only_as: Option<Path>,
    pub tenant: Option<Path>,
    pub with: BTreeMap<String, Template>,
    pub api_version: Option<String>,
    pub rule: Option<Arc<Rule>>,
}

/// What a link reads, and with which kind of request.
pub enum Address {
    Get(Template),
    List(Template),
    Post(Template, Option<BodyTemplate>),
    Probe(Template, Box<Probe>),
    Resolve {
        names: Path,
        to: Path,
    },
    SoftDeleted(Template),
    /// A HEAD request, whose 200 says that the name is taken.
    NameExists(Template),
    Roles(Vec<Arc<RoleRow>>),
    Unchecked(Template),
}

/// The settings of a probe's request.
#[derive(Default)]
pub struct Probe {
    /// The request goes only to this service's domains.
    pub service: Option<Service>,
    pub has_token: bool,
    pub headers: HeaderMap,
    pub body: Option<BodyTemplate>,
}

/// Why a link is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// The resource is ready only when the linked read is ready too.
    Ready,
    Probe,
    /// The linked read only says why the resource is not ready, or not idle.
    Explain {
        is_idle: bool,
    },
    Idle,
    Purged,
}

#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Depth {
    Shallow,
    #[default]
    Normal,
    Deep,
}
