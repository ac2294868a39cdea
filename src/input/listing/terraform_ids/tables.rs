//! The data in `tables.json`. It comes from the import ids of azurerm 3.117 and 4.81, compared with Azure's published
//! types, and from Pulumi's providers.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub static TABLES: LazyLock<Tables<'static>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("tables.json")).expect("the tests parse the tables of Terraform's ids")
});

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct Tables<'a> {
    /// The types that are only a property of the parent, which is read in their place.
    pub properties: Vec<&'a str>,
    /// The types that lie on a data plane, are a secret or are an action, and so are not read at all.
    pub not_read: Vec<&'a str>,
    pub respellings: Vec<Respelling<'a>>,
    /// The joined ids that can be checked by reading their first part, which is the resource itself or the resource
    /// that it is a property of. Maps a suffix of the Terraform type to the resource types of that first part.
    pub shown_by_the_first: BTreeMap<&'a str, Vec<&'a str>>,
    /// The Terraform types whose ids end in `|TENANT` where the scope lies in another tenant.
    pub role_assignments: Vec<&'a str>,
    /// The azuread types that can be read from Graph.
    pub in_graph: BTreeMap<&'a str, InGraph<'a>>,
    /// The segments that azuread writes below an application, although Graph has them only as properties of the
    /// application. Maps each segment to the number of segments that follow it.
    pub application_properties: BTreeMap<&'a str, usize>,
    /// The first segments of azuread's other ids.
    pub other_lists_in_graph: Vec<&'a str>,
    pub data_planes: Vec<DataPlane<'a>>,
    /// The Terraform types that matter here and that cannot be derived from Pulumi's names for them.
    pub renamed_by_pulumi: BTreeMap<&'a str, &'a str>,
}

/// A substring of an id that azurerm writes differently from Azure.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct Respelling<'a> {
    pub terraform_type_ends: &'a str,
    /// The resource types that an id appears to have in azurerm's form.
    pub types: Vec<&'a str>,
    in_azurerm: &'a str,
    in_azure: &'a str,
    /// Whether Azure's resource outlives the Terraform resource, which is only a setting of it.
    pub is_a_setting: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct InGraph<'a> {
    /// The Graph collection that contains the object, or its parent.
    pub list: &'a str,
    /// For a child object: azuread's segment name for it, and the name of its collection in Graph.
    pub child: Option<(&'a str, &'a str)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields, bound(deserialize = "'de: 'a"))]
pub struct DataPlane<'a> {
    pub host_pieces: Vec<&'a str>,
    /// Says which attribute to use in place of an id on this data plane.
    pub hint: &'a str,
}

impl Respelling<'_> {
    /// Replaces only the last occurrence, since a resource group may have the same name as the substring.
    pub fn apply(&self, text: &str) -> String {
        match text.rsplit_once(self.in_azurerm) {
            Some((before, after)) => format!("{before}{}{after}", self.in_azure),
            None => text.to_owned(),
        }
    }
}
