//! `--resource-id`, `--deployment` and `--what-if`, as reads.

use super::files::Files;
use super::options::{Options, is_on};
use super::what_if::WhatIf;
use crate::catalogue::{Catalogue, is_version};
use crate::model::check::FoundBy;
use crate::model::event::Warning;
use crate::model::listing::{Change, ChangeKind, Entry};
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::plan::Plan;
use crate::model::read::{ArmRead, Version};
use crate::model::resource_id::ResourceId;
use crate::text::{Problem, quoted};

pub fn resource(text: &str, options: &Options, catalogue: &Catalogue) -> Result<ArmRead, Problem> {
    let id = ResourceId::parse(text)?;
    // Azure would answer 404, which --deleted takes for gone. Only a saved search has that character in a real name.
    if id.path().contains('|') && !id.resource_type().to_ascii_lowercase().ends_with("/savedsearches") {
        return Err(Problem::new(format!("{} is joined with `|`, as only Terraform's ids are", quoted(id.path())))
            .hint("give Azure's own id, which is often the part before the bar; --terraform-state translates these"));
    }
    let mut read = with_given_version(ArmRead::new(id, catalogue), options)?;
    if read.id.is_in_entra() {
        // Graph has two versions, and one that is given to all checks is meant for Resource Manager.
        let is_beta = text.to_lowercase().contains("/beta/") || options.api_version.as_deref() == Some("beta");
        read.version = if is_beta { Version::Given("beta".to_owned()) } else { Version::Unknown { of_a_parent: None } };
    }
    Ok(ArmRead { method: options.method.unwrap_or_default(), ..read })
}

pub fn deployment(text: &str, options: &Options, catalogue: &Catalogue) -> Result<ArmRead, Problem> {
    let id = ResourceId::parse(text)?;
    if !id.is_deployment() {
        return Err(Problem::new(format!("{} is not a deployment or a deployment stack", quoted(id.path())))
            .hint("for one resource, use --resource-id"));
    }
    with_given_version(ArmRead::new(id, catalogue), options)
}

fn with_given_version(read: ArmRead, options: &Options) -> Result<ArmRead, Problem> {
    Ok(match given_version(Some(&read.id), options)? {
        Some(version) => ArmRead { version: Version::Given(version), ..read },
        None => read,
    })
}

pub fn given_version(id: Option<&ResourceId>, options: &Options) -> Result<Option<String>, Problem> {
    match options.api_version.as_deref().or_else(|| id?.parameter("api-version")).map(str::trim) {
        Some(version) if !is_version(version) => {
            Err(Problem::new(format!("{} is not an api-version", quoted(version)))
                .hint("write it like 2024-05-01, or leave it out"))
        }
        version => Ok(version.map(str::to_owned)),
    }
}

/// A result that cannot be trusted is no mistake of the user's, so it becomes the plan's error and lists nothing.
pub fn what_if(path: &str, options: &Options, files: &Files, plan: &mut Plan) -> Result<Vec<Entry>, Problem> {
    let WhatIf { changes, failure, gap } = WhatIf::read(path, options.ignore.as_deref().unwrap_or_default(), files)?;
    let mut entries = Vec::new();
    match (failure, gap) {
        (Some(failure), _) => plan.error = Some(failure),
        (None, Some(gap)) if !is_on(options.allow_incomplete) => {
            let hint = "use --deployment, which sees all that was deployed; or --allow-incomplete to wait for the rest";
            plan.error = Some(gap.hint(hint));
        }
        (None, gap) => {
            entries = changes.into_iter().map(|change| entry(change, gap.is_some())).collect();
            plan.warnings.extend(gap.map(Warning::IncompleteWhatIf));
        }
    }
    Ok(entries)
}

fn entry(change: Change, is_incomplete: bool) -> Entry {
    let why = match change.kind {
        ChangeKind::Unsupported => WhyNotSeen::NotEvaluated,
        _ if change.is_potential => WhyNotSeen::MayNotChange,
        ChangeKind::Delete if is_incomplete => WhyNotSeen::DoubtfulDeletion,
        ChangeKind::Delete => return Entry::Deleted { id: change.id, api_version: change.api_version },
        ChangeKind::Create => return Entry::deployed(change.id, FoundBy::WhatIf),
        ChangeKind::Modify | ChangeKind::Deploy => return Entry::deployed(change.id, FoundBy::Deployment),
    };
    Entry::Skipped(NotSeen::resource(&change.id, why))
}
