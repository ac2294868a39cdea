//! Waiting for the resources in a Terraform state, with `--terraform-state`.

use serde_json::{Value, json};

use crate::support::*;

const SECRET: &str = "correct-horse";

fn managed(kind: &str, id: &str) -> Value {
    json!({"address": format!("{kind}.main"), "mode": "managed", "type": kind, "values": {"id": id, "password": SECRET}})
}

fn state(resources: &[Value]) -> Value {
    json!({"format_version": "1.0", "values": {"root_module": {"child_modules": [{"resources": resources}]}}})
}

fn gate(world: &World, state: &str) -> Run {
    world.pipe(state.as_bytes(), &["--terraform-state", "-", "--once", "--verbose", "-o", "json"]).hides(SECRET)
}

#[test]
fn composite_and_terraform_only_ids_map_to_the_resource_that_they_change() {
    let (world, vault) = (World::new(), id("Microsoft.KeyVault/vaults/keys"));
    let (card, secret) = (id("Microsoft.Network/networkInterfaces/card"), format!("{vault}/secrets/s"));
    let mut vault_secret = managed("azurerm_key_vault_secret", "https://keys.vault.example/secrets/s/1");
    vault_secret["values"]["resource_versionless_id"] = secret.clone().into();
    let mut only_read = managed("azurerm_virtual_hub", HUB);
    only_read["mode"] = "data".into();
    let resources = [
        managed("azurerm_network_interface_security_group_association", &format!("{card}|{GROUP}/other")),
        managed("azurerm_key_vault_access_policy", &format!("{vault}/objectId/me")),
        managed("azurerm_key_vault", &vault),
        vault_secret,
        managed("azurerm_storage_blob", &format!("https://files.example/a?sig={SECRET}")),
        managed("azapi_resource_action", &format!("{vault}/restart")),
        managed("random_password", SECRET),
        only_read,
    ];
    let result = gate(world.serve(&id("*"), [hub("Provisioned")]), &state(&resources).to_string()).exits(0).json();
    assert_eq!(column(&result, "target"), json!([card, vault, secret]));
    assert_eq!(result["skipped"], json!(["azurerm_storage_blob.main", "azapi_resource_action.main"]));
}

#[test]
fn unreadable_resources_are_listed_as_skipped_and_no_terraform_only_id_is_requested() {
    let (world, account) = (World::new(), id("Microsoft.Storage/storageAccounts/files"));
    let (policy, synapse) = (format!("{account}/objectReplicationPolicies/p"), id("Microsoft.Synapse/workspaces/w"));
    let (role, api) =
        ("providers/Microsoft.Authorization/roleDefinitions/r", id("Microsoft.ApiManagement/service/s/apis/a;rev=2"));
    let resources = [
        managed("azurerm_storage_share", &format!("{account}/fileServices/default/fileshares/s")),
        managed("azurerm_storage_object_replication", &format!("{policy};{policy}")),
        managed("azurerm_api_management_api", &api),
        managed("azurerm_role_definition", &format!("/{role}|{GROUP}")),
        managed("azurerm_virtual_machine_data_disk_attachment", &id("Microsoft.Compute/virtualMachines/v/dataDisks/d")),
        managed("azurerm_synapse_role_assignment", &format!("{synapse}|1")),
        managed("azurerm_synapse_linked_service", &format!("{synapse}/linkedServices/l")),
        managed("azuread_application", "/applications/1"),
    ];
    let run = world.pipe(state(&resources).to_string().as_bytes(), &["--terraform-state", "-", "--dry-run"]).exits(0);
    let read = [
        format!("{account}/fileServices/default/shares/s"),
        policy,
        api,
        format!("{GROUP}/{role}"),
        id("Microsoft.Compute/virtualMachines/v"),
        synapse,
    ];
    let skipped =
        ["azurerm_synapse_role_assignment.main", "azurerm_synapse_linked_service.main", "azuread_application.main"];
    assert_eq!((column(&run.json(), "resourceId"), &run.json()["skipped"]), (json!(read), &json!(skipped)));
}

#[test]
fn azapis_api_version_is_used_and_a_raw_state_file_is_accepted() {
    let (world, widget) = (World::new(), id("Example.Things/widgets/one"));
    let instance = json!({"attributes": {"id": widget, "type": "Example.Things/widgets@2031-01-01", "body": SECRET}});
    let resource = json!({"mode": "managed", "type": "azapi_resource", "name": "one", "instances": [instance]});
    let file = json!({"version": 4, "terraform_version": "1.9.0", "resources": [resource]});
    gate(world.serve(&widget, [properties(json!({"provisioningState": "Failed"}))]), &file.to_string()).exits(1);
    assert_eq!(world.requests(&widget)[0].query["api-version"], "2031-01-01");
}

#[test]
fn input_that_is_not_a_state_is_refused_without_being_quoted() {
    let (world, whole) = (World::new(), state(&[managed("azurerm_virtual_hub", HUB)]).to_string());
    for (text, words) in [
        (json!({"format_version": "1.2", "planned_values": {}}).to_string(), "it is a plan"),
        (json!({"format_version": "2.0"}).to_string(), "newer"),
        (json!({"password": SECRET}).to_string(), "not a Terraform state"),
        (json!({"format_version": "1.0", "values": SECRET}).to_string(), "line 1"),
        (whole[..whole.len() - 10].to_owned(), "line 1"),
    ] {
        gate(&world, &text).exits(2).says(words);
    }
    for empty in [json!({"format_version": "1.0"}), state(&[managed("random_pet", "otter")])] {
        gate(&world, &empty.to_string()).exits(3).says("holds no resource of Azure");
    }
    assert_eq!(world.request_count(), 0);
}

#[test]
fn several_concatenated_states_are_all_read() {
    let (world, wan) = (World::new(), id("Microsoft.Network/virtualWans/wan"));
    let (first, second) =
        (state(&[managed("azurerm_virtual_hub", HUB)]), state(&[managed("azurerm_virtual_wan", &wan)]));
    let empty = json!({"format_version": "1.0"});
    for printed in [
        format!("{first}\n{empty}\n{second}\n"),
        format!("{first:#}{second:#}"),
        format!("[{first},{second}]"),
        format!("\u{feff}{first}\r\n\u{feff}{second}\r\n"),
        format!("10:00:00.000 INFO   - Unit a\n{first}\n10:00:01.000 WARN   [b] Slow\n{second}\n"),
    ] {
        let spec = world.pipe(printed.as_bytes(), &["--terraform-state", "-", "--dry-run"]).exits(0).json();
        assert_eq!(column(&spec, "resourceId"), json!([HUB, wan]), "{printed}");
    }
    let plan = json!({"format_version": "1.2", "planned_values": {}});
    for (printed, words) in [
        (format!("{first}\n{plan}\n"), "state 2: it is a plan"),
        (format!("{first}\n{}", &second.to_string()[..40]), "line 2"),
        (format!("10:00:00.000 ERROR  [b] {SECRET}\n{first}\n"), "a unit may be missing"),
    ] {
        gate(&world, &printed).exits(2).says(words);
    }
}
