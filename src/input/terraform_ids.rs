//! What the ids of azurerm and azuread stand for. Many look like Resource Manager's, and would answer 404 there.
//!
//! The tables come from the import ids of azurerm 3.117 and 4.81, compared with Azure's published types.

use crate::model::resource_id::ResourceId;
use crate::text::is_guid;

/// For what is only a property of the parent, which is read in its place.
const PROPERTIES: [&str; 27] = [
    "Microsoft.AAD/domainServices/initialReplicaSetId",
    "Microsoft.AAD/domainServices/replicaSets",
    "Microsoft.AAD/domainServices/trusts",
    "Microsoft.ApiManagement/service/customDomains",
    "Microsoft.App/containerApps/customDomainName",
    "Microsoft.Cdn/profiles/afdEndpoints/routes/disableLinkToDefaultDomain",
    "Microsoft.Cdn/profiles/associations",
    "Microsoft.Compute/virtualMachines/dataDisks",
    "Microsoft.ContainerRegistry/registries/tokens/passwords",
    "Microsoft.DesktopVirtualization/hostPools/registrationInfo",
    "Microsoft.Devices/iotHubs/endpoints",
    "Microsoft.Devices/iotHubs/enrichments",
    "Microsoft.Devices/iotHubs/fallbackRoute",
    "Microsoft.Devices/iotHubs/routes",
    "Microsoft.KeyVault/vaults/objectId",
    "Microsoft.KeyVault/vaults/objectId/applicationId",
    "Microsoft.Logic/workflows/actions",
    "Microsoft.Network/azureFirewalls/applicationRuleCollections",
    "Microsoft.Network/azureFirewalls/natRuleCollections",
    "Microsoft.Network/azureFirewalls/networkRuleCollections",
    "Microsoft.Network/ipGroups/cidrs",
    "Microsoft.Network/loadBalancers/backendAddressPools/addresses",
    "Microsoft.Network/loadBalancers/inboundNatPools",
    "Microsoft.Network/virtualHubs/hubRouteTables/routes",
    "Microsoft.Network/virtualNetworks/dnsServers",
    "Microsoft.StorageCache/caches/cacheAccessPolicies",
    "Microsoft.StreamAnalytics/streamingJobs/schedule",
];

/// For what lies on a data plane, is a secret or is an action, and so is not read at all.
const ELSEWHERE: [&str; 11] = [
    "Microsoft.Batch/batchAccounts/pools/jobs",
    "Microsoft.ContainerRegistry/registries/tasks/schedule",
    "Microsoft.Devices/iotHubs/iotHubKeys",
    "Microsoft.Devices/provisioningServices/keys",
    "Microsoft.Insights/components/analyticsItems",
    "Microsoft.Insights/components/myAnalyticsItems",
    "Microsoft.IoTCentral/iotApps/organizations",
    "Microsoft.KeyVault/vaults/certificates",
    "Microsoft.KeyVault/vaults/certificates/versions",
    "Microsoft.Synapse/workspaces/linkedServices",
    "Microsoft.Synapse/workspaces/managedVirtualNetworks/managedPrivateEndpoints",
];

/// The end of a Terraform type, a piece of its id, and what Azure has there.
const RESPELT: [(&str, &str, &str); 4] = [
    ("_frontdoor_custom_https_configuration", "/customHttpsConfiguration/", "/frontendEndpoints/"),
    ("_monitor_diagnostic_setting", "|", "/providers/Microsoft.Insights/diagnosticSettings/"),
    ("_storage_share", "/fileshares/", "/shares/"),
    ("_virtual_network_swift_connection", "/config/virtualNetwork", "/networkConfig/virtualNetwork"),
];

/// The ends of the Terraform types whose joined id starts with the thing itself, or with what it is a property of.
const SHOWN_BY_THE_FIRST: [&str; 10] = [
    "_association",
    "_certificate_binding",
    "_gallery_application_assignment",
    "_iscsi_target_lun",
    "_managed_disk_attachment",
    "_marketplace_role_assignment",
    "_object_replication",
    "_virtual_endpoint",
    "azurerm_role_assignment",
    "azurerm_role_definition",
];

/// Each of azuread's types that Graph has a read of: the list that it lies in, and for a child the list below that.
const IN_GRAPH: [(&str, &str, Option<&str>); 8] = [
    ("azuread_application", "applications", None),
    ("azuread_application_registration", "applications", None),
    ("azuread_application_federated_identity_credential", "applications", Some("federatedIdentityCredentials")),
    ("azuread_service_principal", "servicePrincipals", None),
    ("azuread_app_role_assignment", "servicePrincipals", Some("appRoleAssignedTo")),
    ("azuread_group", "groups", None),
    ("azuread_group_without_members", "groups", None),
    ("azuread_group_member", "groups", Some("members")),
];

/// azuread writes `ID` or `/LIST/ID`, and after that a word of its own and the id of a child.
pub fn in_graph(kind: &str, text: &str) -> Option<String> {
    let (_, list, children) = IN_GRAPH.iter().find(|(known, ..)| *known == kind)?;
    let segments: Vec<&str> = text.split('/').skip_while(|segment| !is_guid(segment)).collect();
    match (&segments[..], children) {
        ([id], None) => Some(format!("/{list}/{id}")),
        ([id, _, child], Some(children)) => Some(format!("/{list}/{id}/{children}/{child}")),
        _ => None,
    }
}

pub struct Translation {
    /// The id that Azure knows, if there is one to read.
    pub id: Option<String>,
    /// Whether reading that shows the Terraform resource.
    pub is_whole: bool,
}

/// Nothing where the text is no path of Resource Manager. `kind` is the Terraform type.
pub fn translate(kind: &str, text: &str) -> Option<Translation> {
    let respelt = RESPELT.iter().find(|(end, ..)| kind.ends_with(end));
    let text = respelt.map_or(text.to_owned(), |(_, azurerms, azures)| text.replacen(azurerms, azures, 1));
    // A lone `;` is part of real names, such as that of an API's revision.
    let joined = text.split_once('|').or_else(|| text.split_once(";/subscriptions/"));
    let first = ResourceId::parse(joined.map_or(&text, |(first, _)| first)).ok().filter(|_| text.starts_with('/'))?;
    if let ("azurerm_role_definition", Some((_, scope))) = (kind, joined) {
        // One that belongs to a management group is found only there.
        let at_its_scope = format!("{scope}/providers/Microsoft.Authorization/roleDefinitions/{}", first.name());
        let id = ResourceId::parse(&at_its_scope).unwrap_or(first);
        return Some(Translation { id: Some(id.path().to_owned()), is_whole: true });
    }
    let is_among = |id: &ResourceId, types: &[&str]| {
        kind.starts_with("azurerm_") && types.iter().any(|known| known.eq_ignore_ascii_case(&id.resource_type()))
    };
    if is_among(&first, &ELSEWHERE) {
        return Some(Translation { id: None, is_whole: false });
    }
    let is_real = |id: &ResourceId| !id.ends_in_a_type() && !is_among(id, &PROPERTIES);
    let id = std::iter::successors(Some(first), ResourceId::parent).find(is_real)?;
    let is_whole = joined.is_none() || SHOWN_BY_THE_FIRST.iter().any(|end| kind.ends_with(end));
    Some(Translation { id: Some(id.path().to_owned()), is_whole })
}
