//! A row of the table that says how a role is probed.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Line, Probe, Rule, Template};
use crate::condition::Path;

/// `WrittenRow` in `written/role.rs` is the file format, and documents these fields.
pub struct RoleRow {
    pub roles: BTreeMap<String, String>,
    pub on: String,
    pub needs: Vec<Line>,
    pub endpoint: Path,
    pub probe: Template,
    pub item: Option<Item>,
    pub request: Probe,
    pub rule: Arc<Rule>,
}

/// What a role can be given on inside a resource, such as one secret of a vault.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Item {
    /// Its type, below the resource's, such as `blobServices/containers`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The URL to probe, with the item's name as `{@item}`.
    pub probe: Template,
    /// The path that lists the items, below the resource's id. A role on the whole resource is then probed on the first
    /// item.
    pub list: Option<String>,
}
