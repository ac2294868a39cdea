//! Reads the ids out of a Terraform state. It holds secrets, so nothing else is kept, and no message quotes it.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::files::Files;
use super::json_file;
use super::terraform_ids::{Translation, in_graph, translate};
use crate::model::check::FoundBy;
use crate::model::listing::Entry;
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::plan::{MAX_ENTRIES, Plan, too_many_checks};
use crate::text::{Problem, file};

const HINT: &str = "pipe in `terraform show -json`, after the apply";

/// The providers whose resources are read, and those that manage more of Azure or of Entra.
const READ: [&str; 3] = ["azurerm_", "azapi_", "azuread_"];
const NEVER_READ: [&str; 2] = ["msgraph_", "azurestack_"];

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
    module: Option<String>,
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
    /// For `count` and `for_each`.
    index_key: Option<Box<RawValue>>,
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

/// An empty state is well formed, so it becomes the plan's error.
pub fn read(path: &str, files: &Files, plan: &mut Plan) -> Result<Vec<Entry>, Problem> {
    let entries =
        files.read(path).and_then(parse).map_err(|problem| problem.within(file::label(path)).or_hint(HINT))?;
    if entries.is_empty() {
        let problem = Problem::new("the state holds no resource of Azure or Entra, so there is nothing to see")
            .hint("run `terraform show -json` after the apply, in the same folder and workspace");
        plan.error = Some(problem.within(file::label(path)));
    }
    Ok(entries)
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
    resources.retain(|resource| resource.is_of(&READ) || resource.is_of(&NEVER_READ));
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
    fn is_of(&self, providers: &[&str]) -> bool {
        providers.iter().any(|provider| self.kind.starts_with(provider))
    }

    fn entries(&self) -> Vec<Entry> {
        match &self.instances {
            _ if self.deposed_key.is_some() => Vec::new(),
            Some(instances) => {
                let current = instances.iter().filter(|each| each.deposed.is_none());
                current.flat_map(|each| self.entries_of(each.attributes.as_ref(), each.index_key.as_deref())).collect()
            }
            None => self.entries_of(self.values.as_ref(), None),
        }
    }

    fn entries_of(&self, values: Option<&Attributes>, index: Option<&RawValue>) -> Vec<Entry> {
        let address = self.address(index);
        // Its id may be a URL with a signature, so its address stands for it.
        let skipped =
            |why| Entry::Skipped(NotSeen::resource(address.as_ref().unwrap_or(&self.kind), why).at(address.clone()));
        let deployed =
            |id, api_version| Entry::Deployed { id, by: FoundBy::Terraform, api_version, address: address.clone() };
        // An action's id is no resource's.
        if self.is_of(&NEVER_READ) || self.kind == "azapi_resource_action" {
            return vec![skipped(WhyNotSeen::OnlyInState)];
        }
        if self.kind.starts_with("azuread_") {
            let id = values.and_then(|values| text(values.id.as_ref()?)).and_then(|id| in_graph(&self.kind, &id));
            return vec![id.map_or_else(|| skipped(WhyNotSeen::OnlyInState), |id| deployed(id, None))];
        }
        let ids =
            values.into_iter().flat_map(|each| [&each.resource_versionless_id, &each.resource_manager_id, &each.id]);
        let translation = ids.filter_map(|id| text(id.as_ref()?)).find_map(|id| translate(&self.kind, &id));
        let Some(Translation { id, is_whole }) = translation else {
            return vec![skipped(WhyNotSeen::NoId)];
        };
        let kind = values.filter(|_| self.kind.starts_with("azapi_")).and_then(|each| text(each.kind.as_ref()?));
        let api_version = kind.and_then(|kind| Some(kind.split_once('@')?.1.to_owned()));
        let read = id.map(|id| deployed(id, api_version));
        read.into_iter().chain((!is_whole).then(|| skipped(WhyNotSeen::OnlyInState))).collect()
    }

    /// A state file has only its parts.
    fn address(&self, index: Option<&RawValue>) -> Option<String> {
        let module = self.module.as_ref().map(|module| format!("{module}.")).unwrap_or_default();
        let index = index.map(|key| format!("[{key}]")).unwrap_or_default();
        self.address.clone().or_else(|| Some(format!("{module}{}.{}{index}", self.kind, self.name.as_ref()?)))
    }
}

fn text(attribute: &RawValue) -> Option<String> {
    serde_json::from_str(attribute.get()).ok()
}
