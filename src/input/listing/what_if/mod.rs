//! Reads the what-if result of a deployment or of a deployment stack, and drops its noise.

mod deployment;
mod noise;
mod stack;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::format::Format;
use crate::input::files::Files;
use crate::input::options::{Options, is_on};
use crate::input::{json_file, lenient};
use crate::model::check::FoundBy;
use crate::model::event::Warning;
use crate::model::listing::{Change, ChangeKind, Entry};
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::plan::{MAX_ENTRIES, Plan};
use crate::model::service_error::ServiceError;
use crate::text::{Problem, file, first_few, json, one_line, quoted};
use noise::Delta;
pub use noise::Noise;

/// The memory limit for the paths of all changed properties. Each path repeats its parents' names, so the paths can be
/// far larger than the file.
const MAX_PATH_BYTES: usize = 32 << 20;

pub struct WhatIf {
    pub changes: Vec<Change>,
    /// Set when what-if itself did not succeed.
    pub failure: Option<Problem>,
    /// Set when part of the template was not evaluated, so that changes are missing and deletions may be false.
    pub gap: Option<Problem>,
}

/// What a deployment's and a stack's results have in common.
struct Reported {
    status: Option<String>,
    error: Option<Box<RawValue>>,
    changes: Option<Vec<ReportedChange>>,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Default)]
struct ReportedChange {
    id: Option<String>,
    /// Unset where the resource stays as it is.
    kind: Option<ChangeKind>,
    is_potential: bool,
    deltas: Vec<Delta>,
    api_version: Option<String>,
    /// A stack takes the resource over, or changes the resource's deny settings.
    is_managed_differently: bool,
}

#[derive(Deserialize)]
struct Diagnostic {
    #[serde(default, alias = "Level", deserialize_with = "lenient::text")]
    level: Option<String>,
    #[serde(alias = "Code")]
    code: Option<String>,
    #[serde(alias = "Target")]
    target: Option<String>,
}

/// An untrustworthy result is not the user's mistake, so it sets the plan's error and gives no entries.
pub(in crate::input) fn read(
    path: &str,
    options: &Options,
    files: &Files,
    plan: &mut Plan,
) -> Result<Vec<Entry>, Problem> {
    let WhatIf { changes, failure, gap } = WhatIf::read(path, options.ignore.as_deref().unwrap_or_default(), files)?;
    let mut entries = Vec::new();
    match (failure, gap) {
        (Some(failure), _) => plan.error = Some(failure),
        (None, Some(gap)) if !is_on(options.allow_incomplete) => {
            let hint = "use --deployment, which sees all that was deployed; or --allow-incomplete to wait for the rest";
            plan.error = Some(gap.hint(hint));
        }
        (None, gap) => {
            entries = changes.into_iter().filter_map(|change| entry(change, gap.is_some())).collect();
            plan.warnings.extend(gap.map(Warning::IncompleteWhatIf));
        }
    }
    Ok(entries)
}

fn entry(change: Change, is_incomplete: bool) -> Option<Entry> {
    let why = match change.kind {
        // The resource itself stays as it is.
        ChangeKind::Detach | ChangeKind::Manage => return None,
        ChangeKind::Unsupported => WhyNotSeen::NotEvaluated,
        _ if change.is_potential => WhyNotSeen::MayNotChange,
        ChangeKind::Delete if is_incomplete => WhyNotSeen::DoubtfulDeletion,
        ChangeKind::Delete => return Some(Entry::Deleted { id: change.id, api_version: change.api_version }),
        ChangeKind::Create => return Some(Entry::deployed(change.id, FoundBy::WhatIf)),
        ChangeKind::Modify | ChangeKind::Deploy => return Some(Entry::deployed(change.id, FoundBy::Deployment)),
    };
    Some(Entry::Skipped(NotSeen::resource(&change.id, why)))
}

impl WhatIf {
    pub fn read(path: &str, ignored: &[String], files: &Files) -> Result<Self, Problem> {
        let noise = Noise::new(ignored)?;
        files.read(path).and_then(|text| Self::parse(text, &noise)).map_err(|problem| {
            problem.within(file::label(path)).or_hint("save it with `az deployment group what-if --resource-group GROUP --template-file FILE --no-pretty-print`, or in PowerShell with `ConvertTo-Json -Depth 100`")
        })
    }

    pub fn parse(text: String, noise: &Noise) -> Result<Self, Problem> {
        let text = json_file::without_notices(text);
        let reported = match Format::detect(&text) {
            Some(Format::StackWhatIf) => stack::read(text)?,
            None | Some(Format::WhatIf | Format::AzureError) => deployment::read(text)?,
            Some(other) => return Err(other.refusal("a what-if result")),
        };
        let failure = failure(reported.status.as_deref(), reported.error.as_deref());
        if failure.is_none() && reported.changes.is_none() {
            return Err(Problem::new("it is not a what-if result: it has no list of `changes`"));
        }
        let mut room = MAX_PATH_BYTES;
        let real = reported.changes.into_iter().flatten().filter_map(|change| change.without_noise(noise, &mut room));
        let changes: Vec<Change> = real.take(MAX_ENTRIES + 1).collect();
        if room == 0 || changes.len() > MAX_ENTRIES {
            return Err(json_file::too_dense());
        }
        Ok(Self { changes, failure, gap: gap(&reported.diagnostics) })
    }
}

fn failure(status: Option<&str>, error: Option<&RawValue>) -> Option<Problem> {
    let reason = match (error, status) {
        (Some(error), _) => format!(
            "the what-if failed: {}",
            ServiceError::from_json(&json::parse(error.get().as_bytes()).unwrap_or_default())
        ),
        (None, Some(status)) if !status.eq_ignore_ascii_case("Succeeded") => {
            format!("the what-if's status is {}", quoted(status))
        }
        _ => return None,
    };
    Some(Problem::new(reason).hint("run what-if again once that is fixed; this result says nothing about changes"))
}

fn gap(diagnostics: &[Diagnostic]) -> Option<Problem> {
    let is_a_gap = |diagnostic: &&Diagnostic| {
        let code = diagnostic.code.as_deref().unwrap_or_default().to_ascii_lowercase();
        let is_error = diagnostic.level.as_deref().is_some_and(|level| level.eq_ignore_ascii_case("Error"));
        is_error || ["shortcircuit", "skipped"].iter().any(|word| code.contains(word))
    };
    let describe = |Diagnostic { code, target, .. }: &Diagnostic| {
        one_line(&format!("{} {}", code.as_deref().unwrap_or("an error"), target.as_deref().unwrap_or_default()), 400)
    };
    let gaps: Vec<&Diagnostic> = diagnostics.iter().filter(is_a_gap).collect();
    (!gaps.is_empty()).then(|| {
        let gaps = first_few(gaps.into_iter().map(describe), "; ");
        Problem::new(format!(
            "the what-if result is incomplete, as a nested deployment or resource was not evaluated: {gaps}"
        ))
    })
}

impl ReportedChange {
    fn without_noise(self, noise: &Noise, room: &mut usize) -> Option<Change> {
        let mut paths = Vec::new();
        if self.kind.is_some() {
            noise.collect_real(&self.deltas, "", &mut paths, room);
        }
        // A Modify that lists no deltas may still change something, so it does not count as noise.
        let is_only_noise = self.kind == Some(ChangeKind::Modify) && paths.is_empty() && !self.deltas.is_empty();
        let kind =
            self.kind.filter(|_| !is_only_noise).or(self.is_managed_differently.then_some(ChangeKind::Manage))?;
        let id = self.id.unwrap_or_else(|| "(a resource without an id)".to_owned());
        Some(Change { id, kind, is_potential: self.is_potential, paths, api_version: self.api_version })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn real_paths(ignored: &[&str]) -> Option<Vec<String>> {
        let leaf = |path: &str, kind: &str| json!({"path": path, "propertyChangeType": kind});
        let element = json!({"path": "0", "propertyChangeType": "Modify", "children": [leaf("properties.etag", "Modify"), leaf("name", "NoEffect")]});
        let delta = json!([leaf("tags.stamp", "Create"), {"path": "properties.subnets", "propertyChangeType": "Array", "children": [element]}]);
        let text =
            json!({"status": "Succeeded", "changes": [{"resourceId": "x", "changeType": "Modify", "delta": delta}]});
        let noise = Noise::new(&ignored.iter().map(ToString::to_string).collect::<Vec<_>>()).unwrap();
        WhatIf::parse(text.to_string(), &noise).unwrap().changes.pop().map(|change| change.paths)
    }

    #[test]
    fn ignored_paths_reach_into_children_and_arrays() {
        for subnets in [
            "properties.subnets",
            "Properties.subnets[*].properties",
            "properties.subnets.0.properties.etag",
            "properties.subnets.properties.etag",
        ] {
            assert_eq!(real_paths(&[subnets]).unwrap(), ["tags.stamp"], "{subnets}");
            assert_eq!(real_paths(&[subnets, "tags"]), None, "{subnets}");
        }
    }

    #[test]
    fn a_near_miss_ignores_nothing() {
        let all = ["tags.stamp", "properties.subnets[0].properties.etag"];
        assert_eq!(real_paths(&["tag", "subnets", "properties.subnets[1]", "tags.stamp.deeper"]).unwrap(), all);
    }

    #[test]
    fn a_modify_without_deltas_and_an_unknown_kind_are_changes() {
        let text = json!({"changes": [{"resourceId": "a", "changeType": "Modify"}, {"symbolicName": "b", "changeType": "Novel"}]});
        let changes = WhatIf::parse(text.to_string(), &Noise::default()).unwrap().changes;
        assert_eq!(
            changes.iter().map(|change| change.kind).collect::<Vec<_>>(),
            [ChangeKind::Modify, ChangeKind::Unsupported]
        );
    }
}
