//! The file format of one row under a link's `roles`, which says how some roles are probed.

use std::collections::BTreeMap;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::link::header_map;
use super::{Refusal, WrittenRule};
use crate::catalogue::role::Item;
use crate::catalogue::{Line, Probe, RoleRow, Service, Template};
use crate::condition::Path;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a row of roles")]
#[schemars(rename = "RoleRow")]
pub struct WrittenRow {
    /// Each role's name and id.
    pub roles: BTreeMap<String, String>,
    /// The type of the resource that has the endpoint.
    pub on: String,
    /// The role can be probed only if all of these hold. Their `else` says why not.
    #[serde(default)]
    pub needs: Vec<Line>,
    /// Where the resource names its endpoint, which the URLs have as `{@endpoint}`.
    pub endpoint: Path,
    /// The URL to probe for a role on the whole resource, or on a wider scope.
    pub probe: Template,
    pub item: Option<Item>,
    pub token: Service,
    #[serde(default)]
    pub headers: BTreeMap<String, String>,
    /// Judges the answer, as for any probe.
    pub rule: WrittenRule,
}

impl TryFrom<WrittenRow> for RoleRow {
    type Error = Refusal;

    fn try_from(written: WrittenRow) -> Result<Self, Self::Error> {
        let WrittenRow { roles, on, needs, endpoint, probe, item, token, headers, rule } = written;
        let request = Probe { service: Some(token), has_token: true, headers: header_map(headers)?, body: None };
        Ok(Self { roles, on, needs, endpoint, probe, item, request, rule: Arc::new(rule.try_into()?) })
    }
}
