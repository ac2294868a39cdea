//! A row of the table that says how a role is tried.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::link::header_map;
use super::{Line, Probe, Rule, Service, Template};
use crate::condition::Path;

#[derive(Deserialize, JsonSchema)]
#[serde(try_from = "Written")]
#[schemars(with = "Written")]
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
    /// The URL to try, with the item's name as `{@item}`.
    pub probe: Template,
    /// The path of their list, below the resource's id. A role on the whole is then tried on the first of them.
    pub list: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a row of roles")]
#[schemars(rename = "RoleRow")]
struct Written {
    /// Each role's name and id.
    roles: BTreeMap<String, String>,
    /// The type of the resource that has the endpoint.
    on: String,
    /// It can be tried only if all of these hold. Their `else` says why not.
    #[serde(default)]
    needs: Vec<Line>,
    /// Where the resource names its endpoint, which the URLs have as `{@endpoint}`.
    endpoint: Path,
    /// The URL to try for a role on the whole resource, or on more.
    probe: Template,
    item: Option<Item>,
    token: Service,
    #[serde(default)]
    headers: BTreeMap<String, String>,
    /// Judges the answer, as for any try.
    rule: Rule,
}

impl TryFrom<Written> for RoleRow {
    type Error = &'static str;

    fn try_from(written: Written) -> Result<Self, Self::Error> {
        let Written { roles, on, needs, endpoint, probe, item, token, headers, rule } = written;
        let request = Probe { service: Some(token), has_token: true, headers: header_map(headers)?, body: None };
        Ok(Self { roles, on, needs, endpoint, probe, item, request, rule: Arc::new(rule) })
    }
}
