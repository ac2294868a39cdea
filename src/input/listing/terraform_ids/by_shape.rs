//! Translates an id of azurerm, azapi or azuread by its shape alone, where its Terraform type is not known.

use super::by_type::{
    diagnostic_setting, has_type_in, nearest_real_resource, role_definition, split_joined, without_trailing_type,
};
use super::tables::TABLES;
use crate::input::listing::skipped;
use crate::model::check::FoundBy;
use crate::model::entra;
use crate::model::listing::Entry;
use crate::model::not_seen::WhyNotSeen;
use crate::model::resource_id::ResourceId;
use crate::text::{Problem, SafeUrl, is_guid, quoted};

const URL_HINT: &str = "to wait for the object itself, use a check with `url` and `audience`";

/// What a Terraform id refers to in Azure.
enum Meaning {
    /// The same resource, under Azure's id.
    Itself(String),
    /// Another Azure resource, which is read in place of the Terraform resource and may outlive it.
    PartOf(String),
    /// The id has nothing specific to Terraform, and is used as written.
    AsWritten,
}

/// Translates a Terraform id to Azure's id. Text that has no Terraform-specific shape is returned unchanged.
///
/// `is_teardown` says that the check waits for the resource to be deleted, purged or deletable.
pub fn azure_id_of(terraform_id: &str, is_teardown: bool) -> Result<String, Problem> {
    let text = terraform_id.trim();
    match meaning_of(text)? {
        Meaning::AsWritten => Ok(terraform_id.to_owned()),
        Meaning::PartOf(other) if is_teardown => {
            Err(refusal(text, "is only a part of another resource in Azure, so its own deletion cannot be seen").hint(
                format!(
                    "to wait for that resource, give its own `id`, which is {}; to wait for the part's removal, give that id with an `until` condition",
                    quoted(&other)
                ),
            ))
        }
        Meaning::Itself(id) | Meaning::PartOf(id) => Ok(id),
    }
}

/// The entry for an id in a tool's list. If the id cannot be read, `name` is shown instead, since the id may be a URL
/// with a signature.
pub fn entry_by_shape(text: &str, name: &str) -> Entry {
    let text = text.trim();
    let (id, is_a_part) = match meaning_of(text) {
        _ if text.contains("://") => return skipped(name, WhyNotSeen::NoId),
        Ok(Meaning::Itself(id)) => (id, false),
        Ok(Meaning::PartOf(id)) => (id, true),
        Ok(Meaning::AsWritten) => match ResourceId::read(text) {
            Ok(id) if !id.ends_in_a_type() => (id.path().to_owned(), false),
            // The id looks like a list, but no tool manages a list. So it is a setting of the parent, such as a static
            // website.
            Ok(id) if id.top_resource().is_some() => (id.parent().unwrap_or(id).path().to_owned(), true),
            _ => return skipped(name, WhyNotSeen::NoId),
        },
        Err(_) => return skipped(name, WhyNotSeen::OnlyInState),
    };
    Entry::Deployed { id, by: FoundBy::Deployment, api_version: None, address: None, is_a_part }
}

/// Whether the text starts like a Resource Manager path, or like the path of an Entra object.
pub fn starts_like_an_id(text: &str) -> bool {
    let mut segments = text.split('/');
    let (Some(""), Some(first), Some(second)) = (segments.next(), segments.next(), segments.next()) else {
        return false;
    };
    first.eq_ignore_ascii_case("subscriptions")
        || (first.eq_ignore_ascii_case("providers") && second.contains('.'))
        || (entra::kind(first).is_some() && is_guid(second))
}

/// Whether the text is one resource's id and nothing more. This is stricter than the id parser, which accepts links and
/// queries: in a value that may be a secret, any text beside the id could be that secret.
pub fn is_only_an_id(text: &str) -> bool {
    let has_more = text.replace(";rev=", "").contains(['?', '#', '&', '=', ':', ';', ',', '|', '"', ' ']);
    let is_a_resource = |id: ResourceId| {
        let has_a_provider = id.segments().step_by(2).any(|segment| segment.eq_ignore_ascii_case("providers"));
        !id.ends_in_a_type() && (id.is_scope() || id.is_in_entra() || has_a_provider)
    };
    starts_like_an_id(text) && !has_more && ResourceId::read(text).is_ok_and(is_a_resource)
}

fn meaning_of(text: &str) -> Result<Meaning, Problem> {
    // This comes first, since a secret or a container may be named like the start of an id.
    if let Some(hint) = data_plane_hint(text) {
        return Err(
            refusal(text, "is a data-plane address, and not a Resource Manager id").hint(format!("{hint}; {URL_HINT}"))
        );
    }
    if text.contains("://") || text.contains('?') {
        return Ok(Meaning::AsWritten);
    }
    if let Some(meaning) = meaning_of_entra_id(text) {
        return meaning;
    }
    let joined = split_joined(text);
    let Ok(first) = ResourceId::read(joined.map_or(text, |(first, _)| first)) else {
        return Ok(Meaning::AsWritten);
    };
    match joined {
        Some((_, rest)) => meaning_of_joined_id(text, first, rest),
        None => meaning_of_single_id(first),
    }
}

fn refusal(text: &str, what: &str) -> Problem {
    Problem::new(format!("{} {what}", SafeUrl::quote(text)))
}

/// Returns a hint if the text is a data-plane address. azurerm writes such an id as a URL, and azapi as a URL without
/// its scheme.
fn data_plane_hint(text: &str) -> Option<&'static str> {
    let address = text.strip_prefix("https://").unwrap_or(text);
    let host = address.split(['/', '?', '#']).next()?.to_ascii_lowercase();
    let plane = TABLES.data_planes.iter().find(|plane| plane.host_pieces.iter().any(|piece| host.contains(piece)))?;
    Some(plane.hint)
}

/// Returns None if the text is not an azuread id.
fn meaning_of_entra_id(text: &str) -> Option<Result<Meaning, Problem>> {
    let segments: Vec<&str> = text.trim_matches('/').split('/').collect();
    let list = segments.first().and_then(|first| entra::kind(first));
    let below_the_list = if list.is_some() { &segments[1..] } else { &segments[..] };
    if let Some(id) = child_in_graph(list, below_the_list) {
        return Some(Ok(Meaning::Itself(id)));
    }
    let problem = match segments[..] {
        [only] if is_guid(only) => refusal(text, "is a bare GUID, which does not say what it is the id of").hint(
            r#"write "/servicePrincipals/${….object_id}", "/applications/${….object_id}" or "/groups/${….object_id}"; for a subscription, "/subscriptions/${….subscription_id}""#,
        ),
        [object, "password" | "certificate" | "tokenSigningCertificate" | "preAuthorizedApplication", _]
            if is_guid(object) =>
        {
            refusal(text, "is only a property of an application or a service principal")
                .hint("give its `application_id` or `service_principal_id`, and say with `until` what that must show")
        }
        ["applications", _, property, ref rest @ ..] if TABLES.application_properties.get(property) == Some(&rest.len()) => {
            refusal(text, "is only a property of an application")
                .hint("give its `application_id`, and say with `until` what that must show")
        }
        ["applicationTemplates", _, "instantiate", ..] => refusal(text, "stands for two objects of Entra")
            .hint("give its `application_id` or its `service_principal_id`"),
        [first, _, ..] if TABLES.other_lists_in_graph.contains(&first) => unsupported_entra_object(text),
        [first, ..] if first.split('_').next().is_some_and(is_guid) => unsupported_entra_object(text),
        _ => return None,
    };
    Some(Err(problem))
}

/// Translates the id of a child object to its Graph path. azuread uses its own segment name for some children, and may
/// omit the list that contains their parent.
fn child_in_graph(given_list: Option<&str>, segments: &[&str]) -> Option<String> {
    let [parent, word, child] = segments else { return None };
    TABLES.in_graph.values().find_map(|known| {
        let (list, (azuread_segment, graph_segment)) = (known.list, known.child?);
        let is_this_one = is_guid(parent) && *word == azuread_segment && given_list.is_none_or(|given| given == list);
        is_this_one.then(|| format!("/{list}/{parent}/{graph_segment}/{child}"))
    })
}

fn unsupported_entra_object(text: &str) -> Problem {
    refusal(text, "is not an Entra application, service principal or group, nor a part of one")
        .hint(format!("give the `id` of one of those; {URL_HINT}"))
}

fn meaning_of_single_id(id: ResourceId) -> Result<Meaning, Problem> {
    // The id names a list or an action. An azapi action's id has the same shape, and cannot be distinguished.
    if id.ends_in_a_type() {
        return Ok(Meaning::AsWritten);
    }
    if has_type_in(&id, &TABLES.not_read) {
        let holder = id.top_resource().map(|holder| format!(", which is {}", quoted(holder.path())));
        return Err(refusal(
            id.path(),
            "is a secret, an action or on a data plane, so Resource Manager cannot read it",
        )
        .hint(format!("give the `id` of the resource that holds it{}", holder.unwrap_or_default())));
    }
    if let Some(respelling) = TABLES.respellings.iter().find(|respelling| has_type_in(&id, &respelling.types)) {
        return Ok(match respelling.apply(id.path()) {
            path if path == id.path() => Meaning::AsWritten,
            path if respelling.is_a_setting => Meaning::PartOf(path),
            path => Meaning::Itself(path),
        });
    }
    Ok(match nearest_real_resource(id.clone()) {
        Some(real) if real.path() != id.path() => Meaning::PartOf(real.path().to_owned()),
        _ => Meaning::AsWritten,
    })
}

fn meaning_of_joined_id(text: &str, first: ResourceId, rest: &str) -> Result<Meaning, Problem> {
    let is_a = |resource_type| !first.ends_in_a_type() && has_type_in(&first, &[resource_type]);
    let is_a_name = !rest.is_empty() && !rest.contains(['/', '|']);
    let is_an_id = !rest.contains('|') && ResourceId::read(rest).is_ok();
    // The names of the built-in saved searches contain `|`.
    if is_a("Microsoft.OperationalInsights/workspaces/savedSearches") && !is_an_id {
        return Ok(Meaning::AsWritten);
    }
    if is_a("Microsoft.Authorization/roleAssignments") && is_a_name {
        return Ok(Meaning::Itself(first.path().to_owned()));
    }
    if is_a("Microsoft.Authorization/roleDefinitions") && is_an_id {
        return Ok(Meaning::Itself(role_definition(&first, rest)));
    }
    if is_a_name && !first.ends_in_a_type() {
        if is_guid(rest) && first.resource_type().to_ascii_lowercase().starts_with("microsoft.synapse/") {
            return Err(refusal(text, "may be a role assignment inside Synapse or a diagnostic setting").hint(
                r#"for a role, give its `synapse_workspace_id`; for a setting, write "${….target_resource_id}/providers/Microsoft.Insights/diagnosticSettings/${….name}""#,
            ));
        }
        return Ok(Meaning::Itself(diagnostic_setting(&first, rest)));
    }
    let is_shown = |id: &ResourceId| TABLES.shown_by_the_first.values().any(|types| has_type_in(id, types));
    match without_trailing_type(first).filter(|id| is_an_id && is_shown(id)) {
        Some(id) => Ok(Meaning::PartOf(id.path().to_owned())),
        // The user joined these ids with `;`, not Terraform. The id parser will say what is wrong.
        None if !text.contains('|') => Ok(Meaning::AsWritten),
        None => Err(refusal(text, "combines several ids, and reading the first would not show this resource").hint(
            "give its `resource_manager_id` if it has one, or else what it belongs to, such as its `scope` or `network_manager_id`",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::super::by_type::{in_graph, translate};
    use super::*;

    const ONE: &str = "11111111-1111-1111-1111-111111111111";
    const TWO: &str = "22222222-2222-2222-2222-222222222222";

    /// `~` stands for the start of an id in a resource group, and ONE and TWO for GUIDs.
    fn full(short: &str) -> String {
        let start = "/subscriptions/s/resourceGroups/fileshares/providers/Microsoft";
        short.replace('~', start).replace("ONE", ONE).replace("TWO", TWO)
    }

    /// The Terraform type, its id, and Azure's id of the same resource.
    const RENAMED: [(&str, &str, &str); 14] = [
        (
            "azurerm_role_definition",
            "/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/ONE|/subscriptions/s",
            "/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/ONE",
        ),
        (
            "azurerm_role_definition",
            "/providers/Microsoft.Authorization/roleDefinitions/ONE|/providers/Microsoft.Management/managementGroups/m",
            "/providers/Microsoft.Management/managementGroups/m/providers/Microsoft.Authorization/roleDefinitions/ONE",
        ),
        ("azurerm_role_assignment", "~.Authorization/roleAssignments/ONE|TWO", "~.Authorization/roleAssignments/ONE"),
        (
            "azurerm_marketplace_role_assignment",
            "/providers/Microsoft.Marketplace/providers/Microsoft.Authorization/roleAssignments/ONE|TWO",
            "/providers/Microsoft.Marketplace/providers/Microsoft.Authorization/roleAssignments/ONE",
        ),
        (
            "azurerm_monitor_diagnostic_setting",
            "~.Network/networkInterfaces/n|logs",
            "~.Network/networkInterfaces/n/providers/Microsoft.Insights/diagnosticSettings/logs",
        ),
        (
            "azurerm_monitor_diagnostic_setting",
            "~.Storage/storageAccounts/a/blobServices/default/|logs",
            "~.Storage/storageAccounts/a/blobServices/default/providers/Microsoft.Insights/diagnosticSettings/logs",
        ),
        (
            "azurerm_monitor_diagnostic_setting",
            "~.Synapse/workspaces/w|logs",
            "~.Synapse/workspaces/w/providers/Microsoft.Insights/diagnosticSettings/logs",
        ),
        (
            "azurerm_monitor_diagnostic_setting",
            "/subscriptions/s|ONE",
            "/subscriptions/s/providers/Microsoft.Insights/diagnosticSettings/ONE",
        ),
        (
            "azurerm_storage_share",
            "~.Storage/storageAccounts/a/fileServices/default/fileshares/f",
            "~.Storage/storageAccounts/a/fileServices/default/shares/f",
        ),
        (
            "azurerm_app_service_slot_virtual_network_swift_connection",
            "~.Web/sites/s/slots/next/config/virtualNetwork",
            "~.Web/sites/s/slots/next/networkConfig/virtualNetwork",
        ),
        ("azuread_group_member", "ONE/member/TWO", "/groups/ONE/members/TWO"),
        ("azuread_group_member", "/groups/ONE/member/TWO", "/groups/ONE/members/TWO"),
        (
            "azuread_app_role_assignment",
            "ONE/appRoleAssignment/a-B_c",
            "/servicePrincipals/ONE/appRoleAssignedTo/a-B_c",
        ),
        (
            "azuread_application_federated_identity_credential",
            "ONE/federatedIdentityCredential/TWO",
            "/applications/ONE/federatedIdentityCredentials/TWO",
        ),
    ];

    /// The Terraform type, its id, and the other resource that is read in its place.
    const PARTS: [(&str, &str, &str); 11] = [
        ("azurerm_key_vault_access_policy", "~.KeyVault/vaults/v/objectId/ONE", "~.KeyVault/vaults/v"),
        (
            "azurerm_key_vault_access_policy",
            "~.KeyVault/vaults/v/objectId/ONE/applicationId/TWO",
            "~.KeyVault/vaults/v",
        ),
        ("azurerm_iothub_route", "~.Devices/iotHubs/h/routes/r", "~.Devices/iotHubs/h"),
        (
            "azurerm_lb_backend_address_pool_address",
            "~.Network/loadBalancers/l/backendAddressPools/p/addresses/a",
            "~.Network/loadBalancers/l/backendAddressPools/p",
        ),
        (
            "azurerm_frontdoor_custom_https_configuration",
            "~.Network/frontDoors/f/customHttpsConfiguration/e",
            "~.Network/frontDoors/f/frontendEndpoints/e",
        ),
        (
            "azurerm_nat_gateway_public_ip_association",
            "~.Network/natGateways/n|~.Network/publicIPAddresses/p",
            "~.Network/natGateways/n",
        ),
        (
            "azurerm_network_interface_nat_rule_association",
            "~.Network/networkInterfaces/n/ipConfigurations/i|~.Network/loadBalancers/l/inboundNatRules/r",
            "~.Network/networkInterfaces/n/ipConfigurations/i",
        ),
        (
            "azurerm_app_service_certificate_binding",
            "~.Web/sites/s/hostNameBindings/example.org|~.Web/certificates/c",
            "~.Web/sites/s/hostNameBindings/example.org",
        ),
        (
            "azurerm_virtual_machine_gallery_application_assignment",
            "~.Compute/virtualMachines/m|~.Compute/galleries/g/applications/a/versions/1",
            "~.Compute/virtualMachines/m",
        ),
        (
            "azurerm_disk_pool_managed_disk_attachment",
            "~.StoragePool/diskPools/p/managedDisks|~.Compute/disks/d",
            "~.StoragePool/diskPools/p",
        ),
        (
            "azurerm_storage_object_replication",
            "~.Storage/storageAccounts/a/objectReplicationPolicies/p;~.Storage/storageAccounts/b/objectReplicationPolicies/p",
            "~.Storage/storageAccounts/a/objectReplicationPolicies/p",
        ),
    ];

    #[test]
    fn the_shape_gives_the_id_that_the_type_gives() {
        for (kind, given, read) in RENAMED.into_iter().chain(PARTS) {
            let (given, read) = (full(given), full(read));
            assert_eq!(azure_id_of(&given, false).unwrap(), read);
            let by_type =
                in_graph(kind, &given).or_else(|| translate(kind, &given).filter(|found| found.shows_resource)?.id);
            assert_eq!(by_type, Some(read), "{kind}");
            let is_a_part = azure_id_of(&given, true).is_err();
            assert_eq!(translate(kind, &given).is_some_and(|found| found.is_a_part), is_a_part, "{kind}");
        }
    }

    #[test]
    fn a_teardown_never_waits_for_another_resource() {
        for (_, given, read) in RENAMED {
            assert_eq!(azure_id_of(&full(given), true).unwrap(), full(read));
        }
        for (kind, given, _) in PARTS {
            let problem = azure_id_of(&full(given), true).unwrap_err();
            assert!(problem.reason.contains("its own deletion cannot be seen"), "{kind}");
        }
    }

    #[test]
    fn what_is_not_terraforms_own_comes_back_unchanged() {
        for given in [
            "~.Network/virtualHubs/h",
            " ~.Network/virtualHubs/h/\n",
            "/subscriptions/ONE",
            "/providers/Microsoft.Management/managementGroups/ONE",
            "~.Network/routeTables/t/routes/r",
            "~.Web/sites/s/config/web",
            "~.FileShares/fileShares/f",
            "~.ApiManagement/service/s/apis/a;rev=1",
            "~.OperationalInsights/workspaces/w/savedSearches/LogManagement(w)_General|StaleComputers",
            "~.Network/virtualHubs/h/bgpConnections",
            "~.Storage/storageAccounts/a/listKeys",
            "~.Devices/iotHubs/h/iotHubKeys/k/listkeys",
            "~.Insights/components/c/analyticsItems/item?id=ONE",
            "/subscriptions/s/resources?$filter=name eq 'a|b'",
            "https://portal.azure.com/#@example.org/resource~.KeyVault/vaults/v/overview",
            "https://ai.azure.com/build/overview?wsid=~.MachineLearningServices/workspaces/w",
            "https://management.azure.com~.KeyVault/vaults/v",
            "https://graph.microsoft.com/beta/groups/ONE",
            "/applications/ONE",
            "/applications/ONE/owners/TWO",
            "/applications/ONE/appRoles",
            "/servicePrincipals(appId='ONE')",
            "/servicePrincipals/ONE/appRoleAssignedTo/a-B_c",
            "/groups/ONE/members",
            "/groups/ONE/members/TWO",
            "~.Network/virtualHubs/a;~.Network/virtualHubs/b",
            "https://example.org/health",
            "hub",
            "a|b",
            "é|",
            "/",
            "",
        ] {
            for is_teardown in [false, true] {
                assert_eq!(azure_id_of(&full(given), is_teardown).unwrap(), full(given));
            }
        }
    }

    #[test]
    fn where_there_is_nothing_to_read_the_hint_says_what_to_give() {
        for (given, advice) in [
            ("ONE", r#""/servicePrincipals/${….object_id}""#),
            ("https://v.vault.azure.net/secrets/s/0a1b", "`resource_versionless_id`"),
            ("https://v.vault.azure.cn/keys/applications", "`resource_versionless_id`"),
            ("https://a.blob.core.windows.net/groups?sig=SECRET", "`resource_manager_id`"),
            ("https://me:SECRET@a.queue.core.windows.net/q", "`resource_manager_id`"),
            ("https://c.azconfig.io/kv/k?label=SECRET", "`url` and `audience`"),
            ("w.dev.azuresynapse.net/linkedservices/l", "`url` and `audience`"),
            ("~.Synapse/workspaces/w/linkedServices/l", "Microsoft.Synapse/workspaces/w\""),
            ("~.Synapse/workspaces/w|ONE", "`synapse_workspace_id`"),
            (
                "~.Automation/automationAccounts/a/schedules/s|~.Automation/automationAccounts/a/runbooks/r",
                "`resource_manager_id`",
            ),
            ("~.Network/networkManagers/m/commit|eastus|Connectivity", "`network_manager_id`"),
            ("/subscriptions/s|/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/ONE|TWO", "`scope`"),
            ("ONE/password/TWO", "`application_id` or `service_principal_id`"),
            ("/applications/ONE/appRoles/TWO", "`application_id`"),
            ("/applications/ONE/knownClients", "`application_id`"),
            ("/applicationTemplates/ONE/instantiate/ONE/TWO", "`service_principal_id`"),
            ("/users/ONE", "`url` and `audience`"),
            ("ONE_member_TWO", "`url` and `audience`"),
        ] {
            let problem = azure_id_of(&full(given), false).unwrap_err();
            assert!(problem.hint.as_ref().unwrap().contains(advice), "{given}: {problem:?}");
            assert!(!format!("{problem:?}").contains("SECRET"), "{problem:?}");
        }
    }
}
