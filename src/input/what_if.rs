//! Reads a what-if result, in the shape of the CLI, the REST API or PowerShell, and drops its noise.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::files::Files;
use super::{json_file, lenient};
use crate::model::listing::{Change, ChangeKind};
use crate::model::plan::MAX_ENTRIES;
use crate::model::service_error::ServiceError;
use crate::text::{Problem, eq_ignoring_case, file, first_few, json, message, one_line, quoted};

/// For the paths of all changed properties. Each repeats its parents, so they can far outgrow the file.
const ROOM_FOR_PATHS: usize = 32 << 20;

pub struct WhatIf {
    pub changes: Vec<Change>,
    /// Set when what-if itself did not succeed.
    pub failure: Option<Problem>,
    /// Set when part of the template was not evaluated, so that changes are missing and deletions may be false.
    pub gap: Option<Problem>,
}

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
    /// PowerShell has it here, and its `Before` is of no use.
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a property's change")]
struct Delta {
    #[serde(alias = "Path", deserialize_with = "lenient::text")]
    path: Option<String>,
    #[serde(default, alias = "PropertyChangeType", deserialize_with = "lenient::text")]
    property_change_type: Option<String>,
    #[serde(alias = "Children")]
    children: Option<Vec<Delta>>,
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

impl WhatIf {
    pub fn read(path: &str, ignored: &[String], files: &Files) -> Result<Self, Problem> {
        let noise = Noise::new(ignored)?;
        files.read(path).and_then(|text| Self::parse(text, &noise)).map_err(|problem| {
            problem.within(file::label(path)).or_hint("save it with `az deployment group what-if --resource-group GROUP --template-file FILE --no-pretty-print`, or in PowerShell with `ConvertTo-Json -Depth 100`")
        })
    }

    pub fn parse(text: String, noise: &Noise) -> Result<Self, Problem> {
        let mut outer: Written = json_file::skim(json_file::without_notices(text))?;
        let (status, error) = (outer.status.take(), outer.error.take());
        let body = match outer.properties.take() {
            Some(inner) if outer.changes.is_none() => *inner,
            _ => outer,
        };
        let failure = failure(status.as_deref(), error.or(body.error).as_deref());
        if failure.is_none() && body.changes.is_none() {
            return Err(Problem::new("it is not a what-if result: it has no list of `changes`"));
        }
        let certain = body.changes.into_iter().flatten().map(|change| (change, false));
        let potential = body.potential_changes.into_iter().flatten().map(|change| (change, true));
        let mut room = ROOM_FOR_PATHS;
        let real = |(change, is_potential): (WrittenChange, bool)| change.without(noise, is_potential, &mut room);
        let changes: Vec<Change> = certain.chain(potential).filter_map(real).take(MAX_ENTRIES + 1).collect();
        if room == 0 || changes.len() > MAX_ENTRIES {
            return Err(json_file::too_dense());
        }
        Ok(Self { changes, failure, gap: gap(&body.diagnostics.unwrap_or_default()) })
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
    Some(Problem::new(reason).hint("run what-if again once that is mended; this result says nothing about changes"))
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

impl WrittenChange {
    fn without(self, noise: &Noise, is_potential: bool, room: &mut usize) -> Option<Change> {
        // The numbers are those of the .NET enums, which ConvertTo-Json writes by default.
        let kind = match self.change_type.unwrap_or_default().to_ascii_lowercase().as_str() {
            "nochange" | "4" | "ignore" | "2" => return None,
            "create" | "0" => ChangeKind::Create,
            "modify" | "5" => ChangeKind::Modify,
            "deploy" | "3" => ChangeKind::Deploy,
            "delete" | "1" => ChangeKind::Delete,
            _ => ChangeKind::Unsupported,
        };
        let deltas = self.delta.unwrap_or_default();
        let mut paths = Vec::new();
        noise.collect_real(&deltas, "", &mut paths, room);
        // A Modify that lists no deltas does not show that nothing changes.
        if kind == ChangeKind::Modify && paths.is_empty() && !deltas.is_empty() {
            return None;
        }
        let id = self.resource_id.or(self.symbolic_name).unwrap_or_else(|| "(a resource without an id)".to_owned());
        Some(Change {
            id,
            kind,
            is_potential,
            paths,
            api_version: self.before.and_then(|before| before.api_version).or(self.api_version),
        })
    }
}

/// The ignored property paths, split into names and indexes.
pub struct Noise(Vec<Vec<String>>);

impl Noise {
    pub fn new(paths: &[String]) -> Result<Self, Problem> {
        let split = |path: &String| {
            let steps: Vec<String> = steps(path.trim().trim_start_matches("$.")).map(str::to_owned).collect();
            if steps.is_empty() {
                Err(Problem::new(message!("--ignore {} names no property", quoted(path))))
            } else {
                Ok(steps)
            }
        };
        paths.iter().map(split).collect::<Result<_, _>>().map(Self)
    }

    fn collect_real(&self, deltas: &[Delta], parent: &str, real: &mut Vec<String>, room: &mut usize) {
        for delta in deltas {
            let step = delta.path.as_deref().unwrap_or_default();
            let path = match (parent, is_index(step)) {
                ("", _) => step.to_owned(),
                (_, true) => format!("{parent}[{step}]"),
                (_, false) => format!("{parent}.{step}"),
            };
            let has_no_effect = delta
                .property_change_type
                .as_deref()
                .is_some_and(|kind| kind.eq_ignore_ascii_case("NoEffect") || kind == "4");
            // Past any real path's length, going deeper would only copy a huge prefix for each child.
            let children = delta.children.as_deref().filter(|children| !children.is_empty() && path.len() < 1024);
            match children {
                _ if has_no_effect || self.0.iter().any(|ignored| covers(ignored, &path)) => {}
                Some(children) => self.collect_real(children, &path, real, room),
                None if *room == 0 => return,
                None => {
                    *room = room.saturating_sub(path.len() + size_of::<String>());
                    real.push(path);
                }
            }
        }
    }
}

fn steps(path: &str) -> impl Iterator<Item = &str> {
    path.split(['.', '[', ']']).filter(|step| !step.is_empty())
}

fn is_index(step: &str) -> bool {
    !step.is_empty() && step.bytes().all(|byte| byte.is_ascii_digit())
}

/// `*` stands for one step, and an index that is left out for every element.
fn covers(ignored: &[String], path: &str) -> bool {
    let mut path = steps(path);
    ignored.iter().all(|wanted| {
        let step = path.find(|step| wanted == "*" || is_index(wanted) || !is_index(step));
        step.is_some_and(|step| wanted == "*" || eq_ignoring_case(step, wanted))
    })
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
        let changes = WhatIf::parse(text.to_string(), &Noise(vec![])).unwrap().changes;
        assert_eq!(
            changes.iter().map(|change| change.kind).collect::<Vec<_>>(),
            [ChangeKind::Modify, ChangeKind::Unsupported]
        );
    }
}
