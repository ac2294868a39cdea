//! Reads a deployment's what-if result, in the shape of the CLI, the REST API or PowerShell.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::noise::Delta;
use super::{Diagnostic, Reported, ReportedChange};
use crate::input::{json_file, lenient};
use crate::model::listing::ChangeKind;
use crate::text::Problem;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a what-if result")]
struct Written {
    #[serde(alias = "Status")]
    status: Option<String>,
    #[serde(alias = "Error")]
    error: Option<Box<RawValue>>,
    properties: Option<Box<Written>>,
    #[serde(alias = "Changes")]
    changes: Option<Vec<WrittenChange>>,
    #[serde(alias = "PotentialChanges")]
    potential_changes: Option<Vec<WrittenChange>>,
    #[serde(alias = "Diagnostics")]
    diagnostics: Option<Vec<Diagnostic>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a change")]
struct WrittenChange {
    #[serde(alias = "FullyQualifiedResourceId")]
    resource_id: Option<String>,
    #[serde(alias = "SymbolicName")]
    symbolic_name: Option<String>,
    #[serde(alias = "ChangeType", deserialize_with = "lenient::text")]
    change_type: Option<String>,
    /// PowerShell puts the api-version here, and its `Before` is of no use.
    #[serde(rename = "ApiVersion")]
    api_version: Option<String>,
    before: Option<Snapshot>,
    #[serde(alias = "Delta")]
    delta: Option<Vec<Delta>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a resource")]
struct Snapshot {
    api_version: Option<String>,
}

pub(super) fn read(text: String) -> Result<Reported, Problem> {
    let mut outer: Written = json_file::skim(text)?;
    let (status, error) = (outer.status.take(), outer.error.take());
    let body = match outer.properties.take() {
        Some(inner) if outer.changes.is_none() => *inner,
        _ => outer,
    };
    let has_changes = body.changes.is_some();
    let certain = body.changes.into_iter().flatten().map(|change| change.reported(false));
    let potential = body.potential_changes.into_iter().flatten().map(|change| change.reported(true));
    Ok(Reported {
        status,
        error: error.or(body.error),
        changes: has_changes.then(|| certain.chain(potential).collect()),
        diagnostics: body.diagnostics.unwrap_or_default(),
    })
}

impl WrittenChange {
    fn reported(self, is_potential: bool) -> ReportedChange {
        // The numbers are those of the .NET enums, which ConvertTo-Json writes by default.
        let kind = match self.change_type.unwrap_or_default().to_ascii_lowercase().as_str() {
            "nochange" | "4" | "ignore" | "2" => None,
            "create" | "0" => Some(ChangeKind::Create),
            "modify" | "5" => Some(ChangeKind::Modify),
            "deploy" | "3" => Some(ChangeKind::Deploy),
            "delete" | "1" => Some(ChangeKind::Delete),
            _ => Some(ChangeKind::Unsupported),
        };
        ReportedChange {
            id: self.resource_id.or(self.symbolic_name),
            kind,
            is_potential,
            deltas: self.delta.unwrap_or_default(),
            api_version: self.before.and_then(|before| before.api_version).or(self.api_version),
            is_managed_differently: false,
        }
    }
}
