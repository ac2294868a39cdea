//! The built-in rules, through the binary. Each rule's own cases are in `tests/rules`.

use serde_json::json;

use crate::support::*;

#[test]
fn the_page_and_the_readme_count_only_types_whose_rule_goes_beyond_provisioning_state() {
    let world = World::new();
    let page = world.run(&["rules", "--markdown"]).exits(0).stdout;
    let figures =
        regex_lite::Regex::new(r"(?s)(\d+) types\*\*.*?(\d+) more.*?(\d+) are only").unwrap().captures(&page).unwrap();
    let [known, provisioned, existing] = [1, 2, 3].map(|group| figures[group].parse::<usize>().unwrap());
    assert_eq!(world.run(&["rules"]).exits(0).stdout.lines().count(), known + provisioned + existing);
    assert_eq!(page.lines().filter(|line| line.starts_with("| ") && !line.starts_with("| Type |")).count(), known);
    assert!(page.contains("| virtualHubs |") && !page.contains("| virtualWans |"));
    assert!(crate::docs::page("README.md").contains(&format!("{known} types")));
}

/// Each case has three exit codes: when the user names the resource, when a gate finds it, and when a gate finds it
/// under `--strict`. The text must be in the first run's output.
#[test]
fn a_type_without_a_rule_is_judged_by_its_state_properties() {
    let beside = |more: serde_json::Value| json!({"provisioningState": "Succeeded", "health": more});
    for (answer, codes, words) in [
        (json!({"provisioningState": "MoveFailed"}), [1, 1, 1], "MoveFailed"),
        (json!({"provisioningState": "Completed"}), [0, 0, 0], "only seen provisioned"),
        (beside(json!("Green")), [0, 0, 0], "only seen provisioned"),
        (beside(json!({"state": "UpgradeInProgress"})), [0, 0, 3], "health.state"),
        (json!({"provisioningState": "Succeeded", "nodes": [{"status": "Stopped"}]}), [0, 0, 3], "nodes[*].status"),
        (json!({"colour": "red", "firewallState": "Disabled", "settings": {"status": "Failed"}}), [0, 0, 0], "exist"),
        (json!({"phase": "Warm"}), [3, 0, 0], "--until 'phase == VALUE'"),
        (json!({"state": "Disabled"}), [3, 0, 3], "which is Disabled"),
    ] {
        let (world, widget, main) =
            (World::new(), id("Contoso.Things/widgets/w"), id("Microsoft.Resources/deployments/d"));
        world.serve(&widget, [properties(answer.clone())]).serve(&main, [deployed(&[&widget])]);
        let named = world.run(&[&widget, "--once"]).says(words);
        let seen = [named, world.run(&[&main, "--once"]), world.run(&[&main, "--once", "--strict"])];
        assert_eq!(seen.map(|run| run.code), codes.map(Some), "{answer}");
    }
}

#[test]
fn a_body_that_is_no_resource_does_not_count_as_a_poll() {
    for (kind, flags) in
        [("Contoso.Things/widgets/w", &[][..]), ("Microsoft.Authorization/locks/l", &[]), ("A.B/c/d", &["--exists"])]
    {
        for body in ["null", r#"{"error": {"code": "Busy"}}"#] {
            let (world, id) = (World::new(), id(kind));
            world.serve(&id, [text(200, body), text(200, body), properties(json!({}))]);
            world.run(&[&[&id, "--once"], flags].concat()).exits(3).says("holds no resource");
            let result = world.wait(&[&[&id, "-o", "json"], flags].concat()).exits(0).json();
            assert_eq!(column(&result, "looks"), json!([1]));
        }
    }
}

#[test]
fn a_family_rule_applies_to_any_provider() {
    let (world, connection) = (World::new(), id("Contoso.Things/widgets/w/privateEndpointConnections/c"));
    for (status, code) in [("Approved", 0), ("Pending", 124), ("Rejected", 1)] {
        let answer = json!({"provisioningState": "Succeeded", "privateLinkServiceConnectionState": {"status": status}});
        world.serve(&connection, [properties(answer)]).run(&["--resource-id", &connection, "--once"]).exits(code);
    }
}

#[test]
fn a_rule_is_found_by_type_part_or_id() {
    let world = World::new();
    for wanted in ["microsoft.network/virtualhubs@2023-01-01", HUB] {
        world.run(&["rules", wanted]).exits(0).says("routingState == Failed");
    }
    world
        .run(&["rules", "Microsoft.App/containerApps"])
        .exits(0)
        .says("follows")
        .says("/revisions/{latestRevisionName}");
    let listing = world.run(&["rules", "redis"]).exits(0).stdout;
    assert!(
        listing.lines().count() > 2 && listing.lines().all(|line| line.to_lowercase().contains("redis")),
        "{listing}"
    );
    world.run(&["rules", "virtualHups"]).exits(2).says("closest is Microsoft.Network/virtualHubs");
    world.run(&["rules", "Microsoft.Network/virtualHups"]).exits(2).says("closest is Microsoft.Network/virtualHubs");
}

#[test]
fn an_everyday_name_suggests_its_type() {
    let world = World::new();
    for (name, kind) in [
        ("key vault", "Microsoft.KeyVault/vaults"),
        ("Azure Key Vaults", "Microsoft.KeyVault/vaults"),
        ("container registries", "Microsoft.ContainerRegistry/registries"),
        ("storage account", "Microsoft.Storage/storageAccounts"),
        ("azurerm_container_app", "Microsoft.App/containerApps"),
        ("azurerm_kubernetes_cluster", "Microsoft.ContainerService/managedClusters"),
        ("azurerm_linux_web_app", "Microsoft.Web/sites"),
        ("module.hub.azurerm_virtual_hub.main", "Microsoft.Network/virtualHubs"),
        ("azure-native:app:ContainerApp", "Microsoft.App/containerApps"),
        ("azuread_group", "Microsoft.Graph/groups"),
        ("vm", "Microsoft.Compute/virtualMachines"),
        ("vmss", "Microsoft.Compute/virtualMachineScaleSets"),
        ("nic", "Microsoft.Network/networkInterfaces"),
    ] {
        let suggestion = format!("did you mean `statecheck rules {kind}`?");
        world.run(&["rules", name]).exits(2).says(&suggestion).hides("provisioningState");
    }
    world.run(&["rules", "model deployment"]).exits(2).says("one of these").says("CognitiveServices");
    world.run(&["rules", "key valut"]).exits(2).says("closest is Microsoft.KeyVault/vaults");
    for unknown in ["azurerm_key_ring", "azapi_resource_action"] {
        world.run(&["rules", unknown]).exits(2).says("give a resource id").hides("closest");
    }
}
