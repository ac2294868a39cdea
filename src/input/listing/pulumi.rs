//! Reads `pulumi stack export`, or the file in which a local backend keeps a stack.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::raw_json::{Object, parsed};
use super::terraform_ids::{Attributes, Managed, TABLES, entry_by_shape, is_only_an_id};
use super::{append, skipped};
use crate::model::check::FoundBy;
use crate::model::listing::Entry;
use crate::model::not_seen::WhyNotSeen;
use crate::text::Problem;

/// The Pulumi packages that are built on a Terraform provider, and so use that provider's ids. Each is paired with the
/// prefix of the provider's types.
const BRIDGED: [(&str, &str); 3] = [("azure", "azurerm"), ("azuread", "azuread"), ("azapi", "azapi")];
const NATIVE: &str = "azure-native";

#[derive(Default, Deserialize)]
struct Stack {
    resources: Option<Vec<Resource>>,
    pending_operations: Option<Vec<Operation>>,
}

#[derive(Deserialize)]
struct Operation {
    #[serde(rename = "type")]
    kind: String,
    resource: Resource,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Resource {
    urn: Option<String>,
    /// `PACKAGE:MODULE:NAME`.
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    outputs: Option<Attributes>,
    /// The stack refers to the resource, but does not manage it.
    external: Option<bool>,
    /// The resource has been replaced, and is about to be deleted.
    delete: Option<bool>,
    /// The resource has been deleted, and its replacement has not been created.
    pending_replacement: Option<bool>,
    /// The resource was created, but with errors. Their text is not kept, since it may hold anything.
    init_errors: Option<Vec<IgnoredAny>>,
}

/// `unfinished` receives the names of the resources that are checked although Pulumi did not finish its last change to
/// them.
pub fn read(json: &RawValue, entries: &mut Vec<Entry>, unfinished: &mut Vec<String>) -> Result<(), Problem> {
    let file = Object::of(json);
    let stack = match file.get("deployment").or_else(|| file.object("checkpoint").get("latest")) {
        Some(stack) => parsed(stack).ok_or_else(|| {
            Problem::new("it looks like a Pulumi stack, but its resources are not as Pulumi writes them")
        })?,
        None => Stack::default(),
    };
    for resource in stack.resources.iter().flatten().filter(|resource| resource.is_current()) {
        append(entries, resource.entries())?;
        if resource.is_azure_resource() && resource.init_errors.as_ref().is_some_and(|errors| !errors.is_empty()) {
            unfinished.push(resource.name().to_owned());
        }
    }
    for Operation { kind, resource } in stack.pending_operations.iter().flatten() {
        match kind.as_str() {
            _ if !resource.is_azure_resource() => {}
            "reading" => {}
            "creating" => append(entries, [skipped(resource.name(), WhyNotSeen::NotDeployed)])?,
            _ => unfinished.push(resource.name().to_owned()),
        }
    }
    Ok(())
}

impl Resource {
    fn name(&self) -> &str {
        self.urn.as_ref().unwrap_or(&self.kind)
    }

    fn package(&self) -> &str {
        self.kind.split(':').next().unwrap_or_default()
    }

    fn is_current(&self) -> bool {
        self.external != Some(true) && self.delete != Some(true)
    }

    fn is_azure_resource(&self) -> bool {
        self.package() == NATIVE || BRIDGED.iter().any(|(package, _)| *package == self.package())
    }

    fn entries(&self) -> Vec<Entry> {
        // A component only groups other resources.
        let Some(id) = &self.id else { return Vec::new() };
        // Another package's id may be a password.
        if !self.is_azure_resource() && !is_only_an_id(id) {
            return Vec::new();
        }
        if self.pending_replacement == Some(true) {
            return vec![skipped(self.name(), WhyNotSeen::NotDeployed)];
        }
        let Some(kind) = self.terraform_type() else {
            return vec![self.native_entry(id).at(self.urn.clone())];
        };
        Managed { kind: &kind, address: self.urn.clone(), id: Some(id.clone()), attributes: self.outputs.as_ref() }
            .entries(FoundBy::Deployment)
    }

    fn native_entry(&self, id: &str) -> Entry {
        // A blob's name may have slashes, so the shape of its id does not show what it is.
        if self.kind.starts_with("azure-native:storage") && self.kind.ends_with(":Blob") {
            return skipped(self.name(), WhyNotSeen::OnlyInState);
        }
        entry_by_shape(id, self.name())
    }

    /// Derives the Terraform type: `azure:storage/share:Share` gives `azurerm_storage_share`. For most types the result
    /// differs slightly from Terraform's name, but has the same ending.
    fn terraform_type(&self) -> Option<String> {
        let (_, provider) = BRIDGED.iter().find(|(package, _)| *package == self.package())?;
        if let Some(renamed) = TABLES.renamed_by_pulumi.get(self.kind.as_str()) {
            return Some((*renamed).to_owned());
        }
        let mut parts = self.kind.split(':').skip(1);
        let module = parts.next()?.split('/').next()?;
        let mut kind = if module == "index" { (*provider).to_owned() } else { format!("{provider}_{module}") };
        for letter in parts.next().unwrap_or_default().chars() {
            if letter.is_ascii_uppercase() {
                kind.push('_');
            }
            kind.push(letter.to_ascii_lowercase());
        }
        Some(kind)
    }
}
