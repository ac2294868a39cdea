//! Reads a deployment stack's what-if result.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::noise::Delta;
use super::{Diagnostic, Reported, ReportedChange};
use crate::input::{json_file, lenient};
use crate::model::listing::ChangeKind;
use crate::text::Problem;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a stack's what-if result")]
struct Written {
    #[serde(alias = "Properties")]
    properties: Option<Box<Written>>,
    #[serde(alias = "ProvisioningState")]
    provisioning_state: Option<String>,
    #[serde(alias = "Error")]
    error: Option<Box<RawValue>>,
    #[serde(alias = "DeploymentStackResourceId")]
    deployment_stack_resource_id: Option<String>,
    #[serde(alias = "Changes")]
    changes: Option<Changes>,
    #[serde(alias = "Diagnostics")]
    diagnostics: Option<Vec<Diagnostic>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a stack's changes")]
struct Changes {
    #[serde(alias = "ResourceChanges")]
    resource_changes: Option<Vec<ResourceChange>>,
    #[serde(alias = "DenySettingsChange")]
    deny_settings_change: Option<Deltas>,
    #[serde(alias = "DeploymentScopeChange")]
    deployment_scope_change: Option<Transition>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a change")]
struct ResourceChange {
    #[serde(alias = "Id")]
    id: Option<String>,
    #[serde(alias = "SymbolicName")]
    symbolic_name: Option<String>,
    #[serde(alias = "ApiVersion")]
    api_version: Option<String>,
    #[serde(alias = "ChangeType", deserialize_with = "lenient::text")]
    change_type: Option<String>,
    #[serde(alias = "ChangeCertainty")]
    change_certainty: Option<String>,
    #[serde(alias = "ResourceConfigurationChanges")]
    resource_configuration_changes: Option<Deltas>,
    #[serde(alias = "ManagementStatusChange")]
    management_status_change: Option<Transition>,
    #[serde(alias = "DenyStatusChange")]
    deny_status_change: Option<Transition>,
}

#[derive(Deserialize)]
struct Deltas {
    #[serde(alias = "Delta")]
    delta: Option<Vec<Delta>>,
}

#[derive(Deserialize)]
struct Transition {
    #[serde(alias = "Before")]
    before: Option<String>,
    #[serde(alias = "After")]
    after: Option<String>,
}

pub(super) fn read(text: String) -> Result<Reported, Problem> {
    let mut outer: Written = json_file::skim(text)?;
    let body = outer.properties.take().map_or(outer, |inner| *inner);
    let stack = body.deployment_stack_resource_id.unwrap_or_else(|| "(the stack)".to_owned());
    Ok(Reported {
        status: body.provisioning_state,
        error: body.error,
        changes: body.changes.and_then(|changes| changes.reported(stack)),
        diagnostics: body.diagnostics.unwrap_or_default(),
    })
}

impl Changes {
    fn reported(self, stack: String) -> Option<Vec<ReportedChange>> {
        let mut changes: Vec<_> = self.resource_changes?.into_iter().map(ResourceChange::reported).collect();
        let deny_settings = self.deny_settings_change.and_then(|change| change.delta).unwrap_or_default();
        let is_managed_differently = !deny_settings.is_empty() || is_a_change(self.deployment_scope_change.as_ref());
        changes.push(ReportedChange { id: Some(stack), is_managed_differently, ..ReportedChange::default() });
        Some(changes)
    }
}

impl ResourceChange {
    fn reported(self) -> ReportedChange {
        let kind = match self.change_type.unwrap_or_default().to_ascii_lowercase().as_str() {
            "nochange" => None,
            "create" => Some(ChangeKind::Create),
            "modify" => Some(ChangeKind::Modify),
            "delete" => Some(ChangeKind::Delete),
            "detach" => Some(ChangeKind::Detach),
            _ => Some(ChangeKind::Unsupported),
        };
        ReportedChange {
            id: self.id.or(self.symbolic_name),
            kind,
            is_potential: self.change_certainty.is_some_and(|certainty| certainty.eq_ignore_ascii_case("potential")),
            deltas: self.resource_configuration_changes.and_then(|changes| changes.delta).unwrap_or_default(),
            api_version: self.api_version,
            is_managed_differently: is_a_change(self.management_status_change.as_ref())
                || is_a_change(self.deny_status_change.as_ref()),
        }
    }
}

fn is_a_change(transition: Option<&Transition>) -> bool {
    transition.is_some_and(|transition| transition.before != transition.after)
}
