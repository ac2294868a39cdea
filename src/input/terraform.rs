//! Reads the ids out of a Terraform state. It holds secrets, so nothing else is kept, and no message quotes it.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::files::Files;
use super::json_file;
use crate::model::check::FoundBy;
use crate::model::listing::{Entry, SkipReason, Skipped};
use crate::model::plan::{MAX_ENTRIES, too_many_checks};
use crate::model::resource_id::ResourceId;
use crate::text::{Problem, file};

const HINT: &str = "pipe in `terraform show -json`, after the apply";

/// azurerm invents ids of these types for what is only a property of the parent.
const INVENTED: [&str; 6] = [
    "Microsoft.KeyVault/vaults/objectId",
    "Microsoft.KeyVault/vaults/objectId/applicationId",
    "Microsoft.App/containerApps/customDomainName",
    "Microsoft.Cdn/profiles/associations",
    "Microsoft.Network/virtualNetworks/dnsServers",
    "Microsoft.Network/virtualHubs/hubRouteTables/routes",
];

/// `terraform show -json` has `values`; the state file itself, as `terraform state pull` prints it, has `resources`.
#[derive(Deserialize)]
struct State {
    format_version: Option<String>,
    values: Option<Values>,
    planned_values: Option<IgnoredAny>,
    terraform_version: Option<IgnoredAny>,
    resources: Option<Vec<Resource>>,
}

#[derive(Deserialize)]
struct Values {
    root_module: Option<Module>,
}

#[derive(Deserialize)]
struct Module {
    resources: Option<Vec<Resource>>,
    child_modules: Option<Vec<Module>>,
}

#[derive(Deserialize)]
struct Resource {
    address: Option<String>,
    name: Option<String>,
    mode: String,
    #[serde(rename = "type")]
    kind: String,
    values: Option<Attributes>,
    deposed_key: Option<IgnoredAny>,
    instances: Option<Vec<Instance>>,
}

#[derive(Deserialize)]
struct Instance {
    attributes: Option<Attributes>,
    /// Set for one that has been replaced, and is about to be destroyed.
    deposed: Option<IgnoredAny>,
}

/// Other providers have attributes of these names too, in any shape.
#[derive(Deserialize)]
struct Attributes {
    id: Option<Box<RawValue>>,
    /// Where `id` is a data-plane URL, one of these has Resource Manager's.
    resource_versionless_id: Option<Box<RawValue>>,
    resource_manager_id: Option<Box<RawValue>>,
    /// azapi's `TYPE@VERSION`.
    #[serde(rename = "type")]
    kind: Option<Box<RawValue>>,
}

pub fn read(path: &str, files: &Files) -> Result<Vec<Entry>, Problem> {
    files.read(path).and_then(parse).map_err(|problem| problem.within(&file::label(path)).or_hint(HINT))
}

pub fn parse(text: String) -> Result<Vec<Entry>, Problem> {
    let state: State = json_file::skim_secret(json_file::without_notices(text))?;
    if state.planned_values.is_some() {
        return Err(Problem::new("it is a plan, which has no id for what it creates"));
    }
    let mut resources = match (&state.format_version, &state.resources) {
        (Some(version), _) if !version.starts_with("0.") && !version.starts_with("1.") => {
            return Err(Problem::new("its format is newer than this statecheck reads").hint("use a newer statecheck"));
        }
        (Some(_), _) => Vec::new(),
        (None, Some(resources)) if state.terraform_version.is_some() => resources.iter().collect(),
        (None, _) => return Err(Problem::new("it is not a Terraform state")),
    };
    if let Some(root) = state.values.as_ref().and_then(|values| values.root_module.as_ref()) {
        root.collect(&mut resources);
    }
    resources.retain(|resource| !matches!(resource.mode.as_str(), "data" | "ephemeral"));
    resources.retain(|resource| resource.kind.starts_with("azurerm_") || resource.kind.starts_with("azapi_"));
    let entries: Vec<Entry> = resources.into_iter().flat_map(Resource::entries).take(MAX_ENTRIES + 1).collect();
    if entries.len() > MAX_ENTRIES { Err(too_many_checks()) } else { Ok(entries) }
}

impl Module {
    fn collect<'a>(&'a self, all: &mut Vec<&'a Resource>) {
        all.extend(self.resources.iter().flatten());
        self.child_modules.iter().flatten().for_each(|module| module.collect(all));
    }
}

impl Resource {
    fn entries(&self) -> impl Iterator<Item = Entry> {
        let current: Vec<&Option<Attributes>> = match &self.instances {
            // An action's id is no resource's, and it has run by now.
            _ if self.kind == "azapi_resource_action" || self.deposed_key.is_some() => Vec::new(),
            Some(instances) => {
                instances.iter().filter(|each| each.deposed.is_none()).map(|each| &each.attributes).collect()
            }
            None => vec![&self.values],
        };
        current.into_iter().map(|values| self.entry(values.as_ref()))
    }

    /// Most joined ids start with the resource that they change. A diagnostic setting has its own name after the bar.
    fn unjoined(&self, id: &str) -> String {
        match self.kind.as_str() {
            "azurerm_monitor_diagnostic_setting" => {
                id.replacen('|', "/providers/Microsoft.Insights/diagnosticSettings/", 1)
            }
            _ => id.to_owned(),
        }
    }

    fn entry(&self, values: Option<&Attributes>) -> Entry {
        let ids =
            values.into_iter().flat_map(|each| [&each.resource_versionless_id, &each.resource_manager_id, &each.id]);
        let Some(id) = ids.filter_map(|id| text(id.as_ref()?)).find_map(|id| azure_id(&self.unjoined(&id))) else {
            // Its id may be a URL with a signature, so its address stands for it.
            let in_a_state_file = || format!("{}.{}", self.kind, self.name.as_deref().unwrap_or_default());
            return Entry::Skipped(Skipped {
                id: self.address.clone().unwrap_or_else(in_a_state_file),
                why: SkipReason::NoId,
            });
        };
        let kind = values.filter(|_| self.kind.starts_with("azapi_")).and_then(|each| text(each.kind.as_ref()?));
        Entry::Deployed {
            id,
            by: FoundBy::Terraform,
            api_version: kind.and_then(|kind| Some(kind.split_once('@')?.1.to_owned())),
        }
    }
}

fn text(attribute: &RawValue) -> Option<String> {
    serde_json::from_str(attribute.get()).ok()
}

/// The id that Azure knows, for one that Terraform may have joined with `|` or invented.
fn azure_id(text: &str) -> Option<String> {
    let first = text.split('|').next().unwrap_or_default();
    let first = ResourceId::parse(first).ok().filter(|_| text.starts_with('/'))?;
    let is_invented = |id: &ResourceId| INVENTED.iter().any(|kind| kind.eq_ignore_ascii_case(&id.resource_type()));
    let id = std::iter::successors(Some(first), ResourceId::parent).find(|id| !is_invented(id))?;
    Some(id.path().to_owned())
}
