//! Translates an id of azurerm, azapi or azuread whose Terraform type is known.

use serde::Deserialize;
use serde_json::value::RawValue;

use super::tables::TABLES;
use crate::input::listing::raw_json::parsed;
use crate::model::check::FoundBy;
use crate::model::listing::Entry;
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::resource_id::ResourceId;
use crate::text::is_guid;

/// The attributes that help to identify a resource. They stay raw JSON, since other providers use the same names for
/// values of any type. The aliases are Pulumi's names.
#[derive(Deserialize)]
pub struct Attributes {
    id: Option<Box<RawValue>>,
    /// Where `id` is a data-plane URL, one of these attributes has the Resource Manager id.
    #[serde(alias = "resourceVersionlessId")]
    resource_versionless_id: Option<Box<RawValue>>,
    #[serde(alias = "resourceManagerId")]
    resource_manager_id: Option<Box<RawValue>>,
    /// azapi's `TYPE@VERSION`.
    #[serde(rename = "type")]
    kind: Option<Box<RawValue>>,
}

/// One resource of a Terraform provider, in a Terraform state or a Pulumi stack.
pub struct Managed<'a> {
    /// The Terraform type.
    pub kind: &'a str,
    pub address: Option<String>,
    /// Pulumi keeps the id apart from the attributes.
    pub id: Option<String>,
    pub attributes: Option<&'a Attributes>,
}

impl Managed<'_> {
    pub fn entries(&self, by: FoundBy) -> Vec<Entry> {
        let Self { kind, address, .. } = self;
        // The id may be a URL with a signature, so the resource's address is shown instead.
        let skipped =
            |why| Entry::Skipped(NotSeen::resource(address.as_deref().unwrap_or(kind), why).at(address.clone()));
        let own_id = self.id.clone().or_else(|| self.attribute(|all| &all.id));
        if kind.starts_with("azuread_") {
            let id = own_id.and_then(|id| in_graph(kind, &id));
            return vec![
                id.map_or_else(|| skipped(WhyNotSeen::OnlyInState), |id| Entry::deployed(id, by).at(address.clone())),
            ];
        }
        // An action's id does not name a resource.
        if *kind == "azapi_resource_action" || !(kind.starts_with("azurerm_") || kind.starts_with("azapi_")) {
            return vec![skipped(WhyNotSeen::OnlyInState)];
        }
        let ids = [
            self.attribute(|all| &all.resource_versionless_id),
            self.attribute(|all| &all.resource_manager_id),
            own_id,
        ];
        let Some(Translation { id, shows_resource, is_a_part }) =
            ids.iter().flatten().find_map(|id| translate(kind, id))
        else {
            return vec![skipped(WhyNotSeen::NoId)];
        };
        let azapi_type = self.attribute(|all| &all.kind).filter(|_| kind.starts_with("azapi_"));
        let api_version = azapi_type.and_then(|written| Some(written.split_once('@')?.1.to_owned()));
        let read = id.map(|id| Entry::Deployed { id, by, api_version, address: address.clone(), is_a_part });
        read.into_iter().chain((!shows_resource).then(|| skipped(WhyNotSeen::OnlyInState))).collect()
    }

    fn attribute(&self, pick: fn(&Attributes) -> &Option<Box<RawValue>>) -> Option<String> {
        parsed(pick(self.attributes?).as_ref()?)
    }
}

/// Translates an azuread id to its Graph path. azuread writes `ID` or `/LIST/ID`. For a child, it appends its own
/// segment name and the child's id.
pub fn in_graph(kind: &str, text: &str) -> Option<String> {
    let known = TABLES.in_graph.get(kind)?;
    let segments: Vec<&str> = text.split('/').skip_while(|segment| !is_guid(segment)).collect();
    match (&segments[..], known.child) {
        ([id], None) => Some(format!("/{}/{id}", known.list)),
        ([id, _, child], Some((_, children))) => Some(format!("/{}/{id}/{children}/{child}", known.list)),
        _ => None,
    }
}

pub struct Translation {
    /// The id that Azure knows, if there is one to read.
    pub id: Option<String>,
    /// Whether reading that id shows the Terraform resource.
    pub shows_resource: bool,
    /// Whether the id names another resource, which may outlive the Terraform resource.
    pub is_a_part: bool,
}

/// Returns None if the text is not a Resource Manager path. `kind` is the Terraform type.
pub fn translate(kind: &str, text: &str) -> Option<Translation> {
    let respelling = TABLES.respellings.iter().find(|respelling| kind.ends_with(respelling.terraform_type_ends));
    let text = respelling.map_or(text.to_owned(), |respelling| respelling.apply(text));
    let joined = split_joined(&text);
    let first = ResourceId::parse(joined.map_or(&text, |(first, _)| first)).ok().filter(|_| text.starts_with('/'))?;
    let itself = |id| Some(Translation { id: Some(id), shows_resource: true, is_a_part: false });
    match (kind, joined) {
        ("azurerm_role_definition", Some((_, scope))) => return itself(role_definition(&first, scope)),
        ("azurerm_monitor_diagnostic_setting", Some((_, name))) => return itself(diagnostic_setting(&first, name)),
        _ if TABLES.role_assignments.contains(&kind) => return itself(first.path().to_owned()),
        _ => {}
    }
    let is_azurerm = kind.starts_with("azurerm_");
    if is_azurerm && has_type_in(&first, &TABLES.not_read) {
        return Some(Translation { id: None, shows_resource: false, is_a_part: false });
    }
    let id = if is_azurerm { nearest_real_resource(first.clone())? } else { without_trailing_type(first.clone())? };
    let is_shown = TABLES.shown_by_the_first.keys().any(|end| kind.ends_with(end));
    // A subnet's association with a route table has the subnet's own id.
    let reuses_subnet_id =
        is_shown && id.resource_type().eq_ignore_ascii_case("Microsoft.Network/virtualNetworks/subnets");
    let is_a_setting = respelling.is_some_and(|respelling| respelling.is_a_setting);
    Some(Translation {
        id: Some(id.path().to_owned()),
        shows_resource: joined.is_none() || is_shown,
        is_a_part: joined.is_some() || id.path() != first.path() || reuses_subnet_id || is_a_setting,
    })
}

/// Splits an id that Terraform joined from several parts into the first part and the remainder.
pub fn split_joined(text: &str) -> Option<(&str, &str)> {
    // A lone `;` is part of real names, such as the name of an API's revision.
    let at = text.find('|').or_else(|| text.find(";/subscriptions/"))?;
    Some((&text[..at], &text[at + 1..]))
}

pub fn has_type_in(id: &ResourceId, types: &[&str]) -> bool {
    let resource_type = id.resource_type();
    types.iter().any(|known| known.eq_ignore_ascii_case(&resource_type))
}

/// Returns the resource itself, or the nearest ancestor that exists in Azure if the id names only a property.
pub fn nearest_real_resource(id: ResourceId) -> Option<ResourceId> {
    std::iter::successors(Some(id), ResourceId::parent)
        .find(|id| !id.ends_in_a_type() && !has_type_in(id, &TABLES.properties))
}

pub fn without_trailing_type(id: ResourceId) -> Option<ResourceId> {
    if id.ends_in_a_type() { id.parent() } else { Some(id) }
}

/// Builds the definition's id at its own scope, since a definition that belongs to a management group is found only
/// there.
pub fn role_definition(definition: &ResourceId, scope: &str) -> String {
    let at_its_scope = format!("{scope}/providers/Microsoft.Authorization/roleDefinitions/{}", definition.name());
    ResourceId::parse(&at_its_scope).as_ref().unwrap_or(definition).path().to_owned()
}

pub fn diagnostic_setting(resource: &ResourceId, name: &str) -> String {
    format!("{}/providers/Microsoft.Insights/diagnosticSettings/{name}", resource.path())
}
