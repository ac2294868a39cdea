//! Finds the resource type that someone means by a name such as `key vault`, `aks` or `azurerm_container_app`.

use crate::catalogue::TypeRule;

/// The abbreviations and azurerm names that cannot be derived from a type or from its rule's `called`.
const SHORT_NAMES: &[(&str, &[&str])] = &[
    ("Microsoft.ApiManagement/service", &["apim", "api management"]),
    ("Microsoft.App/containerApps", &["aca"]),
    ("Microsoft.App/managedEnvironments", &["container app environment"]),
    ("Microsoft.AppConfiguration/configurationStores", &["app config", "app configuration"]),
    ("Microsoft.Cache/redis", &["redis cache"]),
    ("Microsoft.Cdn/profiles", &["afd", "cdn frontdoor profile"]),
    ("Microsoft.CognitiveServices/accounts", &["openai", "cognitive account"]),
    ("Microsoft.CognitiveServices/accounts/deployments", &["cognitive deployment"]),
    ("Microsoft.Compute/disks", &["managed disk"]),
    ("Microsoft.Compute/virtualMachines", &["vm"]),
    ("Microsoft.Compute/virtualMachineScaleSets", &["vmss"]),
    ("Microsoft.ContainerInstance/containerGroups", &["aci"]),
    ("Microsoft.ContainerRegistry/registries", &["acr"]),
    ("Microsoft.ContainerService/managedClusters", &["aks", "k8s", "kubernetes cluster"]),
    ("Microsoft.ContainerService/managedClusters/agentPools", &["kubernetes cluster node pool"]),
    ("Microsoft.DBforMySQL/flexibleServers", &["mysql flexible server"]),
    ("Microsoft.DBforPostgreSQL/flexibleServers", &["postgres", "postgresql flexible server"]),
    ("Microsoft.DataFactory/factories", &["adf"]),
    ("Microsoft.DocumentDB/databaseAccounts", &["cosmos", "cosmos db"]),
    ("Microsoft.Insights/components", &["app insights", "application insights"]),
    ("Microsoft.KeyVault/vaults", &["kv"]),
    ("Microsoft.Network/applicationGateways", &["agw", "app gateway"]),
    ("Microsoft.Network/loadBalancers", &["lb"]),
    ("Microsoft.Network/networkInterfaces", &["nic"]),
    ("Microsoft.Network/networkSecurityGroups", &["nsg"]),
    ("Microsoft.Network/publicIPAddresses", &["pip", "public ip"]),
    ("Microsoft.Network/virtualNetworks", &["vnet"]),
    ("Microsoft.Network/virtualHubs", &["vhub"]),
    ("Microsoft.Network/virtualWans", &["vwan"]),
    ("Microsoft.OperationalInsights/workspaces", &["log analytics"]),
    ("Microsoft.Resources/resourceGroups", &["rg"]),
    ("Microsoft.Sql/managedInstances", &["sql mi", "mssql managed instance"]),
    ("Microsoft.Sql/servers", &["mssql server"]),
    ("Microsoft.Sql/servers/databases", &["sql db", "mssql database"]),
    ("Microsoft.Web/serverfarms", &["service plan"]),
    ("Microsoft.Web/sites", &["app service", "web app", "function app"]),
];

/// Words that name a tool, a vendor or an operating system, and so do not tell types apart.
const IGNORED_WORDS: [&str; 9] =
    ["azurerm", "azuread", "azapi", "azure", "az", "native", "microsoft", "linux", "windows"];

/// Names whose final `s` is not a plural ending. Without this list, `vmss` would equal `vm`.
const NOT_PLURALS: [&str; 1] = ["vmss"];

/// One typing mistake is tolerated per this many letters of a name.
const LETTERS_PER_MISTAKE: usize = 6;

pub fn by_short_name(wanted: &str) -> Option<&'static str> {
    let wanted = normalised(without_terraform_label(wanted));
    SHORT_NAMES.iter().find(|(_, names)| names.iter().any(|name| normalised(name) == wanted)).map(|(kind, _)| *kind)
}

/// Returns the types that go by this informal name, with top-level types first. A full resource type matches nothing.
pub fn types_called<'a>(wanted: &str, known: &[(&'a str, &TypeRule)]) -> Vec<&'a str> {
    if wanted.contains('/') && wanted.contains('.') {
        return Vec::new();
    }
    if let Some(kind) = by_short_name(wanted) {
        return vec![kind];
    }
    let name = normalised(without_terraform_label(wanted));
    let matching = known.iter().filter(|(kind, rule)| names_of(kind, rule).contains(&name));
    let mut kinds: Vec<&str> = matching.map(|(kind, _)| *kind).collect();
    if wanted.contains("azuread_") {
        kinds.retain(|kind| kind.starts_with("Microsoft.Graph/"));
    }
    kinds.sort_by_key(|kind| kind.matches('/').count());
    kinds
}

/// Returns the type that is the fewest typing mistakes away. Returns None for an informal name that is far from every
/// type.
pub fn closest_type<'a>(wanted: &str, known: &[(&'a str, &TypeRule)]) -> Option<&'a str> {
    if wanted.contains('/') {
        let wanted = wanted.to_lowercase();
        let kinds = known.iter().map(|(kind, _)| *kind);
        return kinds.min_by_key(|kind| strsim::levenshtein(&kind.to_lowercase(), &wanted));
    }
    let wanted = normalised(without_terraform_label(wanted));
    let candidates = known.iter().filter_map(|(kind, rule)| {
        let mistakes = names_of(kind, rule).iter().map(|name| strsim::osa_distance(name, &wanted)).min()?;
        Some((mistakes, *kind))
    });
    let (mistakes, kind) = candidates.min_by_key(|(mistakes, kind)| (*mistakes, kind.len()))?;
    (mistakes <= wanted.len() / LETTERS_PER_MISTAKE).then_some(kind)
}

/// Returns the informal names of a type. For Microsoft.Sql/servers/databases they are `database`, `server database`,
/// `sql database`, `sql server database`, and its rule's `called`.
fn names_of(kind: &str, rule: &TypeRule) -> Vec<String> {
    let mut segments = kind.split('/');
    let provider = segments.next().unwrap_or_default();
    let path: Vec<String> = segments.map(singular).collect();
    let (whole, last) = (path.join(" "), path.last().cloned().unwrap_or_default());
    let mut names = vec![format!("{provider} {whole}"), format!("{provider} {last}"), whole, last];
    // `called` names only the rule's main type, and not the other types that share the rule.
    if rule.resource_type == kind {
        names.extend(rule.called.clone());
    }
    names.iter().map(|name| normalised(name)).collect()
}

/// The type in a Terraform address, such as `module.app.azurerm_subnet.main`. Other text is returned whole.
fn without_terraform_label(text: &str) -> &str {
    text.split('.').find(|piece| piece.starts_with("azurerm_") || piece.starts_with("azuread_")).unwrap_or(text)
}

/// Normalises a name for comparison, by dropping case, separators, the ignored words and a plural ending.
fn normalised(name: &str) -> String {
    let name = name.to_lowercase();
    let words = name.split(|c: char| !c.is_alphanumeric()).filter(|word| !IGNORED_WORDS.contains(word));
    let joined: String = words.collect();
    if NOT_PLURALS.contains(&joined.as_str()) {
        return joined;
    }
    // Without a final e, `address` equals `addresses`, and `cache` still equals `caches`.
    singular(&joined).trim_end_matches(['e', 's']).to_owned()
}

fn singular(word: &str) -> String {
    match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None => word.strip_suffix('s').unwrap_or(word).to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::Catalogue;

    #[test]
    fn every_short_name_leads_to_its_own_type_which_has_a_rule() {
        let catalogue = Catalogue::built_in();
        for (kind, names) in SHORT_NAMES {
            assert!(catalogue.rule_for(kind).is_some(), "{kind}");
            assert!(names.iter().all(|name| by_short_name(name) == Some(*kind)), "{kind}");
        }
    }
}
