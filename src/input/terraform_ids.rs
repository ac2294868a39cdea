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
pub const ELSEWHERE: [&str; 11] = [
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

/// A piece of an id that azurerm spells in its own way.
pub struct Respelling {
    /// The end of the Terraform type.
    kind: &'static str,
    /// The resource types that azurerm's spelling amounts to.
    pub types: &'static [&'static str],
    azurerms: &'static str,
    azures: &'static str,
    /// Whether Azure's resource outlives the Terraform resource, which is only a setting of it.
    pub is_a_setting: bool,
}

pub const RESPELT: [Respelling; 3] = [
    Respelling {
        kind: "_frontdoor_custom_https_configuration",
        types: &["Microsoft.Network/frontDoors/customHttpsConfiguration"],
        azurerms: "/customHttpsConfiguration/",
        azures: "/frontendEndpoints/",
        is_a_setting: true,
    },
    Respelling {
        kind: "_storage_share",
        types: &["Microsoft.Storage/storageAccounts/fileServices/fileshares"],
        azurerms: "/fileshares/",
        azures: "/shares/",
        is_a_setting: false,
    },
    Respelling {
        kind: "_virtual_network_swift_connection",
        types: &["Microsoft.Web/sites/config", "Microsoft.Web/sites/slots/config"],
        azurerms: "/config/virtualNetwork",
        azures: "/networkConfig/virtualNetwork",
        is_a_setting: false,
    },
];

/// The joined ids that start with the thing itself, or with what it is a property of: the end of the Terraform type,
/// and the resource types of the first part.
pub const SHOWN_BY_THE_FIRST: [(&str, &[&str]); 7] = [
    (
        "_association",
        &[
            "Microsoft.Communication/communicationServices",
            "Microsoft.DesktopVirtualization/scalingPlans",
            "Microsoft.DesktopVirtualization/workspaces",
            "Microsoft.Network/natGateways",
            "Microsoft.Network/networkInterfaces",
            "Microsoft.Network/networkInterfaces/ipConfigurations",
            "Microsoft.Network/privateEndpoints",
        ],
    ),
    ("_certificate_binding", &["Microsoft.Web/sites/hostNameBindings", "Microsoft.Web/sites/slots/hostNameBindings"]),
    ("_gallery_application_assignment", &["Microsoft.Compute/virtualMachines"]),
    ("_iscsi_target_lun", &["Microsoft.StoragePool/diskPools/iscsiTargets"]),
    ("_managed_disk_attachment", &["Microsoft.StoragePool/diskPools"]),
    ("_object_replication", &["Microsoft.Storage/storageAccounts/objectReplicationPolicies"]),
    ("_virtual_endpoint", &["Microsoft.DBforPostgreSQL/flexibleServers/virtualEndpoints"]),
];

/// Their ids end in `|TENANT` where the scope lies in another tenant.
const ROLE_ASSIGNMENTS: [&str; 2] = ["azurerm_role_assignment", "azurerm_marketplace_role_assignment"];

/// A child in Graph: azuread's word for it, and Graph's list.
type Child = (&'static str, &'static str);

/// Each of azuread's types that Graph has a read of, with the list that it, or its parent, lies in.
pub const IN_GRAPH: [(&str, &str, Option<Child>); 8] = [
    ("azuread_application", "applications", None),
    ("azuread_application_registration", "applications", None),
    (
        "azuread_application_federated_identity_credential",
        "applications",
        Some(("federatedIdentityCredential", "federatedIdentityCredentials")),
    ),
    ("azuread_service_principal", "servicePrincipals", None),
    ("azuread_app_role_assignment", "servicePrincipals", Some(("appRoleAssignment", "appRoleAssignedTo"))),
    ("azuread_group", "groups", None),
    ("azuread_group_without_members", "groups", None),
    ("azuread_group_member", "groups", Some(("member", "members"))),
];

/// azuread writes `ID` or `/LIST/ID`, and after that a word of its own and the id of a child.
pub fn in_graph(kind: &str, text: &str) -> Option<String> {
    let (_, list, children) = IN_GRAPH.iter().find(|(known, ..)| *known == kind)?;
    let segments: Vec<&str> = text.split('/').skip_while(|segment| !is_guid(segment)).collect();
    match (&segments[..], children) {
        ([id], None) => Some(format!("/{list}/{id}")),
        ([id, _, child], Some((_, children))) => Some(format!("/{list}/{id}/{children}/{child}")),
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
    let respelling = RESPELT.iter().find(|respelling| kind.ends_with(respelling.kind));
    let text = respelling.map_or(text.to_owned(), |respelling| respelling.apply(text));
    let joined = split_joined(&text);
    let first = ResourceId::parse(joined.map_or(&text, |(first, _)| first)).ok().filter(|_| text.starts_with('/'))?;
    let whole = |id| Some(Translation { id: Some(id), is_whole: true });
    match (kind, joined) {
        ("azurerm_role_definition", Some((_, scope))) => return whole(role_definition(&first, scope)),
        ("azurerm_monitor_diagnostic_setting", Some((_, name))) => return whole(diagnostic_setting(&first, name)),
        _ => {}
    }
    let is_of_azurerm = kind.starts_with("azurerm_");
    if is_of_azurerm && is_among(&first, &ELSEWHERE) {
        return Some(Translation { id: None, is_whole: false });
    }
    let id = if is_of_azurerm { nearest_real(first)? } else { without_a_last_type(first)? };
    let is_shown = ROLE_ASSIGNMENTS.contains(&kind) || SHOWN_BY_THE_FIRST.iter().any(|(end, _)| kind.ends_with(end));
    Some(Translation { id: Some(id.path().to_owned()), is_whole: joined.is_none() || is_shown })
}

impl Respelling {
    /// The piece is sought from the end, since a resource group may have the same name.
    pub fn apply(&self, text: &str) -> String {
        match text.rsplit_once(self.azurerms) {
            Some((before, after)) => format!("{before}{}{after}", self.azures),
            None => text.to_owned(),
        }
    }
}

/// The first part of a joined id, and the rest.
pub fn split_joined(text: &str) -> Option<(&str, &str)> {
    // A lone `;` is part of real names, such as that of an API's revision.
    let at = text.find('|').or_else(|| text.find(";/subscriptions/"))?;
    Some((&text[..at], &text[at + 1..]))
}

pub fn is_among(id: &ResourceId, types: &[&str]) -> bool {
    let resource_type = id.resource_type();
    types.iter().any(|known| known.eq_ignore_ascii_case(&resource_type))
}

/// The resource itself, or the one that it is only a property of.
pub fn nearest_real(id: ResourceId) -> Option<ResourceId> {
    std::iter::successors(Some(id), ResourceId::parent).find(|id| !id.ends_in_a_type() && !is_among(id, &PROPERTIES))
}

pub fn without_a_last_type(id: ResourceId) -> Option<ResourceId> {
    if id.ends_in_a_type() { id.parent() } else { Some(id) }
}

/// A definition that belongs to a management group is found only there.
pub fn role_definition(definition: &ResourceId, scope: &str) -> String {
    let at_its_scope = format!("{scope}/providers/Microsoft.Authorization/roleDefinitions/{}", definition.name());
    ResourceId::parse(&at_its_scope).as_ref().unwrap_or(definition).path().to_owned()
}

pub fn diagnostic_setting(resource: &ResourceId, name: &str) -> String {
    format!("{}/providers/Microsoft.Insights/diagnosticSettings/{name}", resource.path())
}
