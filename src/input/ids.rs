//! `--ids`, as az has it. What is piped in may hold secrets, so no message quotes it.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::files::Files;
use super::json_file;
use super::options::Options;
use crate::model::plan::MAX_CHECKS;
use crate::model::resource_id::ResourceId;
use crate::text::{Problem, file};

const HINT: &str = "pipe in one id a line, or the JSON of az, `azd env refresh`, `azd show` or `pulumi stack export`";
/// Where the tools put their lists: Resource Manager, Resource Graph, and azd for a deployment and for a service.
const LISTS: [&str; 4] = ["value", "data", "resources", "resourceIds"];
const PULUMIS_PROVIDERS: [&str; 3] = ["azure-native:", "azure:", "azuread:"];

#[derive(Default)]
struct Piped {
    ids: Vec<String>,
    /// The names of what is of Azure, and has no id that can be read.
    without_ids: Vec<String>,
}

#[derive(Deserialize)]
struct PulumiStack {
    #[serde(default)]
    resources: Vec<PulumiResource>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct PulumiResource {
    urn: String,
    #[serde(rename = "type")]
    kind: String,
    id: Option<String>,
    /// The stack only refers to it.
    external: bool,
    /// It has been replaced, and is about to go.
    delete: bool,
}

impl Options {
    /// Moves the ids to `resource_id`, so that nothing after this needs to know of both.
    pub fn gather_ids(&mut self, files: &Files) -> Result<(), Problem> {
        for text in self.ids.take().unwrap_or_default() {
            let ids = match text.trim() {
                "-" | "@-" => {
                    let piped = files.read("-").and_then(Piped::read);
                    let piped = piped.map_err(|problem| problem.within(file::label("-")).or_hint(HINT))?;
                    self.without_ids = Some(piped.without_ids);
                    piped.ids
                }
                // A variable that holds `az ... --output tsv`, in quotes.
                _ if text.contains('\n') => lines(&text).map(|(_, line)| line.to_owned()).collect(),
                _ => vec![text],
            };
            self.resource_id.get_or_insert_default().extend(ids);
        }
        Ok(())
    }
}

/// With their numbers. One more than the limit is enough for the run to be refused.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let numbered = (1..).zip(text.lines().flat_map(|line| line.split('\r')).map(str::trim));
    numbered.filter(|(_, line)| !line.is_empty()).take(MAX_CHECKS + 1)
}

impl Piped {
    fn read(text: String) -> Result<Self, Problem> {
        let mut piped = Self::default();
        if text.trim_start().starts_with(['[', '{']) {
            piped.add_json(&json_file::skim_secret::<Box<RawValue>>(text)?)?;
        } else {
            lines(&text).try_for_each(|(number, line)| piped.add(line, &format!("line {number}")))?;
        }
        if piped.ids.is_empty() {
            return Err(Problem::new("it holds no id, so there is nothing to wait for"));
        }
        Ok(piped)
    }

    fn add(&mut self, id: &str, place: &str) -> Result<(), Problem> {
        ResourceId::read(id).map_err(|why| Problem::new(format!("{place} is not a resource id: {why}")))?;
        if self.ids.len() <= MAX_CHECKS {
            self.ids.push(id.to_owned());
        }
        Ok(())
    }

    /// Each resource's own id. The ids that it refers to lie deeper, where this does not look.
    fn add_json(&mut self, json: &RawValue) -> Result<(), Problem> {
        let place = format!("entry {}", self.ids.len() + 1);
        if let Some(id) = parsed::<String>(json) {
            return self.add(&id, &place);
        }
        if let Some(entries) = parsed::<Vec<&RawValue>>(json) {
            return entries.into_iter().try_for_each(|entry| self.add_json(entry));
        }
        let members = members_of(json);
        if let Some(id) = members.get("id").and_then(|id| parsed::<String>(id)) {
            return self.add(&id, &place);
        }
        if let Some(stack) =
            members.get("deployment").filter(|_| members.contains_key("version")).and_then(|stack| parsed(stack))
        {
            self.add_stack(stack);
            return Ok(());
        }
        if let Some(services) = members.get("services") {
            let targets = members_of(services).into_values().filter_map(|service| members_of(service).remove("target"));
            return targets.into_iter().try_for_each(|target| self.add_json(target));
        }
        // Some of az's commands wrap what they made, as in {"newVNet": {...}}.
        let wrapped = members.values().next().filter(|only| members.len() == 1 && members_of(only).contains_key("id"));
        let list = LISTS.iter().filter_map(|name| members.get(*name)).find(|list| list.get().starts_with('['));
        if members.get("nextLink").is_some_and(|link| link.get() != "null") {
            return Err(
                Problem::new("it is one page of a longer list").hint("give the list's own path in place of its ids")
            );
        }
        self.add_json(list.or(wrapped).ok_or_else(|| Problem::new(format!("{place} has no `id`")))?)
    }

    fn add_stack(&mut self, stack: PulumiStack) {
        for resource in stack.resources.into_iter().filter(|resource| !resource.external && !resource.delete) {
            // The classic provider joins some ids with a bar, as Terraform's does.
            let is_readable = |id: &String| ResourceId::read(id).is_ok() && !id.contains('|');
            match resource.id {
                Some(id) if is_readable(&id) => self.ids.push(id),
                Some(_) if PULUMIS_PROVIDERS.iter().any(|provider| resource.kind.starts_with(provider)) => {
                    self.without_ids.push(resource.urn);
                }
                _ => {}
            }
        }
    }
}

fn parsed<'a, T: Deserialize<'a>>(json: &'a RawValue) -> Option<T> {
    serde_json::from_str(json.get()).ok()
}

fn members_of(json: &RawValue) -> BTreeMap<String, &RawValue> {
    parsed(json).unwrap_or_default()
}
