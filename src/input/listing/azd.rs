//! Reads the JSON of `azd env refresh` and `azd show`.

use serde_json::value::RawValue;

use super::raw_json::{Object, parsed};
use super::terraform_ids::entry_by_shape;
use super::{append, skipped};
use crate::model::listing::Entry;
use crate::model::not_seen::WhyNotSeen;
use crate::text::Problem;

/// azd also provisions with Terraform, and then lists the ids as azurerm writes them.
pub fn read_resources(json: &RawValue, entries: &mut Vec<Entry>) -> Result<(), Problem> {
    let resources = Object::of(json).list("resources").unwrap_or_default();
    let entry = |(number, resource)| {
        entry_by_shape(&Object::of(resource).text("id").unwrap_or_default(), &format!("azd's resource {number}"))
    };
    append(entries, (1_usize..).zip(resources).map(entry))
}

pub fn read_services(json: &RawValue, entries: &mut Vec<Entry>) -> Result<(), Problem> {
    for (name, service) in Object::of(json).object("services").members() {
        let name = format!("service {name}");
        let ids = Object::of(service).object("target").list("resourceIds").unwrap_or_default();
        if ids.is_empty() {
            append(entries, [skipped(&name, WhyNotSeen::NotDeployed)])?;
        }
        append(entries, ids.into_iter().map(|id| entry_by_shape(&parsed::<String>(id).unwrap_or_default(), &name)))?;
    }
    Ok(())
}
