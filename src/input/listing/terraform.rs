//! Reads a Terraform state, or several consecutive states as Terragrunt prints them.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::append;
use super::format::Format;
use super::raw_json::parsed;
use super::terraform_ids::{Attributes, Managed};
use crate::input::files::Files;
use crate::input::json_file;
use crate::model::check::FoundBy;
use crate::model::listing::Entry;
use crate::model::plan::Plan;
use crate::text::{Problem, file};

const HINT: &str = "pipe in `terraform show -json`, after the apply";
const WANTED: &str = "a Terraform state";

/// The providers that manage Azure or Entra. The resources of the last two providers are never read, but are reported
/// as skipped.
const PROVIDERS: [&str; 5] = ["azurerm_", "azapi_", "azuread_", "msgraph_", "azurestack_"];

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
    /// Set for an instance that has been replaced, and is about to be destroyed.
    deposed: Option<IgnoredAny>,
}

/// An empty state is well formed, so it is reported as the plan's error and not as bad input.
pub fn read(path: &str, files: &Files, plan: &mut Plan) -> Result<Vec<Entry>, Problem> {
    let entries =
        files.read(path).and_then(parse).map_err(|problem| problem.within(file::label(path)).or_hint(HINT))?;
    if entries.is_empty() {
        let problem = Problem::new("the state holds no resource of Azure or Entra, so there is nothing to wait for")
            .hint("run `terraform show -json` after the apply, in the same folder and workspace");
        plan.error = Some(problem.within(file::label(path)));
    }
    Ok(entries)
}

pub fn parse(text: String) -> Result<Vec<Entry>, Problem> {
    let text = json_file::without_notices(json_file::without_terragrunt_log(text)?);
    let (mut entries, mut count) = (Vec::new(), 0);
    let mut add = |state: State| {
        count += 1;
        let added = state.add_to(&mut entries);
        added.map_err(|problem| if count > 1 { problem.within(format!("state {count}")) } else { problem })
    };
    // jq and PowerShell collect several states in a list.
    let read = match text.trim_start().starts_with('[') {
        false => json_file::skim_secret_documents(&text, add),
        true => json_file::skim_secret_documents(&text, |list: Vec<Box<RawValue>>| {
            let not_a_state = || Problem::new(format!("it lists something that is not {WANTED}"));
            list.iter().try_for_each(|state| add(parsed(state).ok_or_else(not_a_state)?))
        }),
    };
    // The format is only needed for the message, and finding it costs a second pass.
    read.map(|()| entries).map_err(|problem| match Format::detect(&text) {
        None | Some(Format::TerraformState | Format::TerraformPlan) => problem,
        Some(other) => other.refusal(WANTED),
    })
}

impl State {
    fn add_to(&self, entries: &mut Vec<Entry>) -> Result<(), Problem> {
        if self.planned_values.is_some() {
            return Err(Problem::new("it is a plan, which has no id for what it creates"));
        }
        let mut resources = match (&self.format_version, &self.resources) {
            (Some(version), _) if !version.starts_with("0.") && !version.starts_with("1.") => {
                return Err(
                    Problem::new("its format is newer than this statecheck reads").hint("use a newer statecheck")
                );
            }
            (Some(_), _) => Vec::new(),
            (None, Some(resources)) if self.terraform_version.is_some() => resources.iter().collect(),
            (None, _) => return Err(Problem::new(format!("it is not {WANTED}"))),
        };
        if let Some(root) = self.values.as_ref().and_then(|values| values.root_module.as_ref()) {
            root.collect(&mut resources);
        }
        resources.retain(|resource| !matches!(resource.mode.as_str(), "data" | "ephemeral"));
        resources.retain(|resource| PROVIDERS.iter().any(|provider| resource.kind.starts_with(provider)));
        append(entries, resources.into_iter().flat_map(Resource::entries))
    }
}

impl Module {
    fn collect<'a>(&'a self, all: &mut Vec<&'a Resource>) {
        all.extend(self.resources.iter().flatten());
        self.child_modules.iter().flatten().for_each(|module| module.collect(all));
    }
}

impl Resource {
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

    fn entries_of(&self, attributes: Option<&Attributes>, index: Option<&RawValue>) -> Vec<Entry> {
        Managed { kind: &self.kind, address: self.address(index), id: None, attributes }.entries(FoundBy::Terraform)
    }

    /// Builds the resource's address if needed, since a raw state file has only the address's components.
    fn address(&self, index: Option<&RawValue>) -> Option<String> {
        let module = self.module.as_ref().map(|module| format!("{module}.")).unwrap_or_default();
        let index = index.map(|key| format!("[{key}]")).unwrap_or_default();
        self.address.clone().or_else(|| Some(format!("{module}{}.{}{index}", self.kind, self.name.as_ref()?)))
    }
}
