//! The resources that Pulumi and azd manage are treated as a Terraform state's are.

use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "correct-horse";
const GUID: &str = "11111111-1111-1111-1111-111111111111";

fn resource(kind: &str, name: &str, id: &str) -> Value {
    json!({"urn": format!("urn::{name}"), "type": kind, "id": id, "outputs": {"password": SECRET}})
}

fn stack(resources: &[Value]) -> Value {
    json!({"version": 3, "deployment": {"resources": resources}})
}

fn pipe(world: &World, input: &Value, flags: &[&str]) -> Run {
    world.pipe(input.to_string().as_bytes(), &[&["--ids", "-"], flags].concat()).hides(SECRET)
}

#[test]
fn every_tool_maps_the_same_ids_to_the_same_resources() {
    let (vault, card) = (id("Microsoft.KeyVault/vaults/keys"), id("Microsoft.Network/networkInterfaces/card"));
    let (shares, role) = (
        id("Microsoft.Storage/storageAccounts/a/fileServices/default"),
        id("Microsoft.Authorization/roleAssignments/r"),
    );
    // Each row has the type in Terraform, the type in Pulumi, the provider's id, and Azure's id.
    let table = [
        (
            "azurerm_key_vault_access_policy",
            "azure:keyvault/accessPolicy:AccessPolicy",
            format!("{vault}/objectId/{GUID}"),
            vault,
        ),
        (
            "azurerm_storage_share",
            "azure:storage/share:Share",
            format!("{shares}/fileshares/s"),
            format!("{shares}/shares/s"),
        ),
        ("azurerm_role_assignment", "azure:authorization/assignment:Assignment", format!("{role}|{GUID}"), role),
        (
            "azurerm_monitor_diagnostic_setting",
            "azure:monitoring/diagnosticSetting:DiagnosticSetting",
            format!("{HUB}|logs"),
            format!("{HUB}/providers/Microsoft.Insights/diagnosticSettings/logs"),
        ),
        (
            "azurerm_network_interface_security_group_association",
            "azure:network/networkInterfaceSecurityGroupAssociation:NetworkInterfaceSecurityGroupAssociation",
            format!("{card}|{HUB}"),
            card,
        ),
        (
            "azuread_group_member",
            "azuread:index/groupMember:GroupMember",
            format!("{GUID}/member/{GUID}"),
            format!("/groups/{GUID}/members/{GUID}"),
        ),
    ];
    let world = World::new();
    for (in_terraform, in_pulumi, given, read) in table {
        let managed = json!({"mode": "managed", "type": in_terraform, "values": {"id": given}});
        let state = json!({"format_version": "1.0", "values": {"root_module": {"resources": [managed]}}});
        for run in [
            world.pipe(state.to_string().as_bytes(), &["--terraform-state", "-", "--dry-run"]),
            pipe(&world, &stack(&[resource(in_pulumi, "one", &given)]), &["--dry-run"]),
            pipe(&world, &json!({"outputs": {}, "resources": [{"id": given}]}), &["--dry-run"]),
        ] {
            let spec = run.exits(0).hides("warning").json();
            assert_eq!((column(&spec, "resourceId"), column(&spec, "found")), (json!([read]), json!([true])));
        }
    }
}

#[test]
fn pulumis_own_ids_are_translated_or_skipped() {
    let (vault, account) = (id("Microsoft.KeyVault/vaults/keys"), id("Microsoft.Storage/storageAccounts/a"));
    let mut secret = resource("azure:keyvault/secret:Secret", "secret", "https://keys.vault.example/secrets/s/1");
    secret["outputs"]["resourceVersionlessId"] = format!("{vault}/secrets/s").into();
    let resources = [
        resource("azure-native:keyvault:AccessPolicy", "policy", &format!("{vault}/accessPolicy/{GUID}")),
        resource("azure-native:storage:StorageAccountStaticWebsite", "site", &format!("{account}/staticWebsite")),
        resource(
            "azure-native:storage:Blob",
            "blob",
            &format!("{account}/blobServices/default/containers/c/blobs/a/b"),
        ),
        secret,
    ];
    let in_a_local_backend = json!({"version": 3, "checkpoint": {"latest": {"resources": resources}}});
    for file in [stack(&resources), in_a_local_backend] {
        let spec = pipe(&World::new(), &file, &["--dry-run"]).exits(0).json();
        assert_eq!(column(&spec, "resourceId"), json!([vault, account, format!("{vault}/secrets/s")]));
        assert_eq!(spec["skipped"], json!(["urn::blob"]));
    }
}

#[test]
fn a_resource_deployed_as_disabled_passes_unless_a_condition_says_otherwise() {
    let (world, workflow) = (World::new(), id("Microsoft.Logic/workflows/off"));
    world.serve(&workflow, [properties(json!({"provisioningState": "Succeeded", "state": "Disabled"}))]);
    let file = stack(&[resource("azure-native:logic:Workflow", "off", &workflow)]);
    pipe(&world, &file, &["--once"]).exits(0);
    pipe(&world, &file, &["--once", "--until", "state == Enabled"]).exits(124).says("Disabled");
}

#[test]
fn exclude_applies_to_a_tools_list_with_or_without_conditions() {
    let (world, wan) = (World::new(), id("Microsoft.Network/virtualWans/wan"));
    world.serve(HUB, [hub("Provisioned")]);
    let file = stack(&[
        resource("azure-native:network:VirtualHub", "hub", HUB),
        resource("azure-native:network:VirtualWan", "mesh", &wan),
    ]);
    for flags in [&["--exclude", "*::mesh"][..], &["--exclude", "*/virtualWans", "--exists"]] {
        let result = pipe(&world, &file, &[flags, &["--once", "--strict", "-o", "json"]].concat()).exits(0).json();
        assert_eq!((column(&result, "target"), &result["skipped"]), (json!([HUB]), &json!([wan])));
    }
    pipe(&world, &json!([HUB]), &["--exclude", "hub"]).exits(2).says("has no meaning here");
}

#[test]
fn a_teardown_does_not_wait_for_the_vault_of_an_access_policy() {
    let (world, vault) = (World::new(), id("Microsoft.KeyVault/vaults/shared"));
    let policy = resource("azure:keyvault/accessPolicy:AccessPolicy", "policy", &format!("{vault}/objectId/{GUID}"));
    let file = stack(&[resource("azure-native:network:VirtualHub", "hub", HUB), policy]);
    let spec = pipe(&world, &file, &["--deleted", "--dry-run"]).exits(0).says("its own deletion cannot be seen").json();
    assert_eq!((column(&spec, "resourceId"), column(&spec, "deleted")), (json!([HUB]), json!([true])));
}

#[test]
fn what_a_tool_left_unfinished_is_a_warning() {
    let world = World::new();
    world.serve(HUB, [hub("Provisioned")]);
    let the_hub = resource("azure-native:network:VirtualHub", "hub", HUB);
    let with_pending = |kind: &str, resource: &Value| json!({"version": 3, "deployment": {"resources": [the_hub], "pending_operations": [{"type": kind, "resource": resource}]}});
    let creating = with_pending("creating", &json!({"urn": "urn::web", "type": "azure-native:web:WebApp"}));
    let (mut with_errors, mut deleted) =
        (the_hub.clone(), resource("azure-native:web:WebApp", "web", &id("Microsoft.Web/sites/web")));
    with_errors["initErrors"] = json!([SECRET]);
    deleted["pendingReplacement"] = true.into();
    let azd_services =
        json!({"services": {"api": {"target": {"resourceIds": [HUB]}}, "web": {"project": {"language": "node"}}}});
    for (file, words) in [
        (&creating, "warning: skipped urn::web: the tool that lists it has not finished creating it"),
        (&stack(&[the_hub.clone(), deleted]), "warning: skipped urn::web"),
        (&with_pending("updating", &the_hub), r#"warning: Pulumi did not finish its last change to "urn::hub""#),
        (&stack(&[with_errors]), "warning: Pulumi did not finish"),
        (&azd_services, "warning: skipped service web"),
    ] {
        pipe(&world, file, &["--once"]).exits(0).says(words);
    }
    pipe(&world, &creating, &["--once", "--strict"]).exits(3);
    pipe(&world, &json!({"services": {"web": {"project": {"language": "node"}}}}), &[])
        .exits(2)
        .says("has been deployed");
}
