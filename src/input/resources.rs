//! Converts `--resource-id` and `--deployment` into reads.

use super::options::Options;
use crate::catalogue::{Catalogue, is_version};
use crate::model::read::{ArmRead, Version};
use crate::model::resource_id::ResourceId;
use crate::text::{Problem, quoted};

pub fn resource(text: &str, options: &Options, catalogue: &Catalogue) -> Result<ArmRead, Problem> {
    let id = ResourceId::parse(text)?;
    // Azure would answer 404, which --deleted would take as proof of deletion. Only a saved search has `|` in a real
    // name.
    if id.path().contains('|') && !id.resource_type().to_ascii_lowercase().ends_with("/savedsearches") {
        return Err(Problem::new(format!("{} is joined with `|`, as only Terraform's ids are", quoted(id.path())))
            .hint("give Azure's own id, which is often the part before the bar; --terraform-state translates these"));
    }
    let mut read = with_given_version(ArmRead::new(id, catalogue), options)?;
    if read.id.is_in_entra() {
        // Graph has two versions, and an api-version that is given to all checks is meant for Resource Manager.
        let is_beta = text.to_lowercase().contains("/beta/") || options.api_version.as_deref() == Some("beta");
        read.version =
            if is_beta { Version::Given("beta".to_owned()) } else { Version::Unknown { parent_version: None } };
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
