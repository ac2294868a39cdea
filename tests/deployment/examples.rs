//! Evaluates the examples with Resource Manager's engine, checks their deployment order, and runs their checks against
//! the simulator.

use serde_json::{Value, json};

use crate::azure::*;
use crate::bicep::TEMPLATES;
use crate::support::*;

fn example(name: &str, parameters: Value) -> Deployed {
    let deployed = evaluate(&format!("examples/{name}.bicep"), parameters);
    deployed.outputs();
    deployed
}

/// Runs a wait's spec with each `stableFor` shortened, and returns how many polls each check took.
fn count_polls(world: &mut World, mut spec: Value, flags: &[&str]) -> Vec<u64> {
    for hold in spec["checks"].as_array_mut().unwrap().iter_mut().filter_map(|check| check.get_mut("stableFor")) {
        *hold = "30ms".into();
    }
    world.set("STATECHECK_SPEC", &spec.to_string());
    let result = world.wait(&[flags, &["--output", "json"]].concat()).exits(0).json();
    serde_json::from_value(column(&result, "looks")).unwrap()
}

fn states<const N: usize>(states: [&str; N]) -> [Reply; N] {
    states.map(|state| properties(json!({"provisioningState": state})))
}

/// statecheck requires consecutive polls only of a resource that is new.
fn just_created(resource: &Resource) -> Reply {
    let system_data = json!({"createdAt": jiff::Timestamp::now().to_string()});
    Reply::json(200, &json!({"properties": resource.properties(), "systemData": system_data}))
}

/// Ensures that a new example is covered before it has a test of its own.
#[test]
fn every_example_deploys_and_gives_a_spec_that_is_accepted() {
    let files: Vec<&String> = TEMPLATES.keys().filter(|file| file.starts_with("examples/")).collect();
    assert_eq!(files.len(), std::fs::read_dir(in_project("bicep/examples")).unwrap().count());
    for file in files {
        let required = match file.split('/').nth(1).unwrap() {
            "trial" => json!({"trial": "trial", "runner": "task", "dependentName": "later"}),
            "subscription" => json!({"principalId": CLIENT}),
            "management-group" => json!({"subscriptionId": SUBSCRIPTION, "groupName": "waits"}),
            _ => json!({}),
        };
        let deployed = evaluate(file, required);
        deployed.outputs();
        let waits: Vec<_> = deployed.all(SCRIPT).into_iter().chain(deployed.all(TASK_RUN)).collect();
        assert!(!waits.is_empty(), "{file}");
        for wait in waits {
            World::new().set("STATECHECK_SPEC", &wait.spec().to_string()).run(&["--dry-run"]).exits(0);
        }
    }
}

#[test]
fn the_wan_connects_its_spokes_one_by_one_after_the_router_is_up() {
    let deployed = example("vwan/orchestration", json!({}));
    let (script, connections) = (deployed.one(SCRIPT), deployed.all("/hubVirtualNetworkConnections/"));
    let the_hub = deployed.all("/virtualHubs/")[0];
    assert!(the_hub.is_after(deployed.one("/virtualWans/")) && script.is_after(the_hub));
    assert!(connections[0].is_after(script) && connections[1].is_after(connections[0]));
    assert!(deployed.all("/virtualNetworks/").iter().all(|spoke| connections[0].is_after(spoke)));
    let mut world = World::new();
    world.serve(&the_hub.id, [hub("Provisioning"), hub("Provisioned")]);
    assert!(script.spec()["timeout"] == "45m" && count_polls(&mut world, script.spec(), &[]) == [2]);
}

#[test]
fn the_firewall_closes_after_the_host_runs_and_never_reopens() {
    let firewall = |account: &&Resource| account.properties()["networkAcls"]["defaultAction"].clone();
    // This must also work in an empty group, where the app's key cannot be read until the account is deployed.
    let again = example("function-app-firewall/main", json!({}));
    assert_eq!(again.all("/storageAccounts/").iter().map(firewall).collect::<Value>(), json!(["Deny", "Deny"]));

    let first = example("function-app-firewall/main", json!({"firstDeployment": true, "planSku": "P0v3"}));
    let (accounts, waits, site) = (first.all("/storageAccounts/"), first.all(SCRIPT), first.one("/sites/"));
    assert_eq!(accounts.iter().map(firewall).collect::<Value>(), json!(["Allow", "Deny"]));
    assert!(site.is_after(accounts[0]) && waits[0].is_after(site) && accounts[1].is_after(waits[0]));
    // Both deployments of the account have the same id, so only the template shows which one the last wait depends on.
    let last = &TEMPLATES["examples/function-app-firewall/main.bicep"]["resources"]["hostStillRuns"];
    assert_eq!(last["dependsOn"], json!(["app", "storageClosed"]));
    assert_eq!(first.one("/serverfarms/").body["sku"]["name"], "P0v3");

    for wait in waits {
        let mut world = World::new();
        let (host, status) =
            (world.serve_trusted_tls("127.0.0.1"), format!("{}/host/default/properties/status", site.id));
        let running = json!({"kind": site.body["kind"], "properties": {"state": "Running", "defaultHostName": host}});
        let [starting, started] = ["Initialized", "Running"].map(|state| properties(json!({"state": state})));
        world
            .serve(&site.id, [Reply::json(200, &running)])
            .serve(&format!("{}/config/web", site.id), [properties(json!({}))])
            .serve(&format!("{}/config/configreferences/*", site.id), [list(&[])])
            .serve("/", [text(200, "")])
            .serve(&status, [Reply::error(400, "BadRequest"), starting, started]);
        count_polls(&mut world, wait.spec(), &[]);
        assert!(world.requests(&status).len() >= 3);
    }
}

#[test]
fn the_vault_is_probed_as_the_grantee() {
    let deployed = example("key-vault-role/main", json!({}));
    let (script, workload, vault) = (deployed.one(SCRIPT), deployed.one("/workload"), deployed.all("/vaults/")[0]);
    assert!(deployed.all("/roleAssignments/").iter().all(|role| script.is_after(role)));
    assert_eq!(script.body["identity"]["userAssignedIdentities"], json!({&workload.id: {}}));
    assert!(vault.body["apiVersion"].as_str().unwrap() >= "2026-02-01", "earlier versions retire on 2027-02-27");

    let (mut world, assignment) = (World::new(), deployed.all("/vaults/")[1]);
    let mut granted = assignment.properties().clone();
    granted["scope"] = vault.id.as_str().into();
    let sign_in_as = |world: &World, principal: &str| {
        let claims = azure_core::base64::encode_url_safe(json!({"oid": principal}).to_string());
        let token = json!({"access_token": format!("x.{claims}.{TOKEN_PREFIX}"), "expires_in": 3600});
        world.serve(METADATA, [Reply::json(200, &token)]);
    };
    let refused = Reply::json(403, &json!({"error": {"code": "Forbidden", "innererror": {"code": "ForbiddenByRbac"}}}));
    let accepted = Reply::error(404, "SecretNotFound");
    world
        .serve(&assignment.id, [properties(granted)])
        .serve(&vault.id, [properties(json!({"enableRbacAuthorization": true, "vaultUri": format!("{}/", world.url)}))])
        .serve("/secrets/*", [refused.clone(), accepted.clone(), refused, accepted]);
    sign_in_as(&world, PRINCIPAL);
    count_polls(&mut world, script.spec(), &[]);
    assert!(world.requests("/secrets/statecheck-probe").len() >= 4);

    sign_in_as(&world, CLIENT);
    world.wait(&[]).exits(0).says("only its own principal");
}

#[test]
fn the_endpoint_is_probed_from_inside_the_network() {
    let deployed = example("private-endpoint-dns/main", json!({}));
    let (script, endpoint) = (deployed.one(SCRIPT), deployed.all("/privateEndpoints/")[0]);
    assert!(script.is_after(deployed.one("/privateDnsZoneGroups/")));
    let subnet = id("Microsoft.Network/virtualNetworks/private/subnets/scripts");
    assert_eq!(script.properties()["containerSettings"]["subnetIds"], json!([{"id": subnet}]));
    let without_a_record = example("private-endpoint-dns/main", json!({"createDnsRecord": false}));
    assert!(without_a_record.one(SCRIPT).is_after(without_a_record.one("/privateEndpoints/")));

    let (mut world, spec) = (World::new(), script.spec());
    let name = spec["checks"][1]["dns"].as_str().unwrap();
    let resolver = world
        .serve(&endpoint.id, ["Pending", "Approved"].map(|status| properties(application::endpoint(status))))
        .serve_dns(&[&[&format!("{name}. 20.60.1.1")], &[&format!("{name}. 10.20.0.4")]]);
    assert_eq!(count_polls(&mut world, spec, &["--resolver", &resolver]), [2, 2]);
}

#[test]
fn the_minimal_and_app_service_examples_wait() {
    let (mut world, minimal) = (World::new(), example("minimal/main", json!({})));
    world.serve(&minimal.one("/storageAccounts/").id, states(["ResolvingDNS", "Succeeded"]));
    assert_eq!(count_polls(&mut world, minimal.one(SCRIPT).spec(), &[]), [2]);

    let site = example("app-service/main", json!({"planSku": "P0v3"}));
    assert_eq!(site.one("/serverfarms/").body["sku"]["name"], "P0v3");
    let proxy = world.serve_trusted_tls("site.test");
    world.set("HTTPS_PROXY", &format!("http://{proxy}"));
    world.serve(&site.one("/sites/").id, [properties(json!({"state": "Running"}))]);
    world.serve("/", [text(503, ""), text(200, "")]);
    assert!(count_polls(&mut world, site.one(SCRIPT).spec(), &[])[1] >= 3);
}

#[test]
fn two_waits_share_one_identity_and_run_side_by_side() {
    let deployed = example("shared-identity/main", json!({}));
    let (waits, identity) = (deployed.all(SCRIPT), deployed.one("/userAssignedIdentities/"));
    assert!(waits.len() == 2 && !waits[0].is_after(waits[1]) && !waits[1].is_after(waits[0]));
    for wait in waits {
        assert_eq!(wait.body["identity"]["userAssignedIdentities"], json!({&identity.id: {}}));
        assert!(deployed.all("/roleAssignments/").iter().all(|role| wait.is_after(role)));
    }
}

#[test]
fn the_example_without_shared_keys_has_no_script() {
    let (deployed, mut world) = (example("no-shared-keys/main", json!({})), World::new());
    let account = deployed.all("/storageAccounts/")[0];
    assert!(deployed.all(SCRIPT).is_empty() && account.properties()["allowSharedKeyAccess"] == false);
    world.serve(&account.id, states(["Creating", "Succeeded"]));
    assert_eq!(count_polls(&mut world, deployed.one(TASK_RUN).spec(), &[]), [2]);
}

#[test]
fn the_subscription_example_assigns_its_definitions_after_consecutive_polls() {
    let deployed = example("subscription/main", json!({"principalId": CLIENT}));
    let (script, policy, role) =
        (deployed.one(SCRIPT), deployed.one("/policyDefinitions/"), deployed.one("/roleDefinitions/"));
    assert!(script.is_after(policy) && script.is_after(role) && deployed.one("/policyAssignments/").is_after(script));
    let on_the_subscription =
        deployed.all(&format!("/subscriptions/{SUBSCRIPTION}/providers/Microsoft.Authorization/roleAssignments/"));
    let given_to = |principal| on_the_subscription.iter().find(|it| it.properties()["principalId"] == principal);
    assert!(script.is_after(given_to(PRINCIPAL).unwrap()) && given_to(CLIENT).unwrap().is_after(script));

    let mut world = World::new();
    for definition in [policy, role] {
        let found = just_created(definition);
        world.serve(&definition.id, [found.clone(), Reply::error(404, "NotFound"), found]);
    }
    let polls = count_polls(&mut world, script.spec(), &[]);
    assert!(polls[0] >= 12 && polls[1] >= 14, "{polls:?}");
}

#[test]
fn the_management_group_example_waits_for_its_child_and_never_deploys_at_the_tenant() {
    let deployed = example("management-group/main", json!({"subscriptionId": SUBSCRIPTION, "groupName": "waits"}));
    let (script, policy) = (deployed.one(SCRIPT), deployed.one("/policyDefinitions/"));
    let [child, assignment] = deployed.all("/managementGroups/statecheck-example")[..] else {
        panic!("{:#?}", deployed.ids())
    };
    assert_eq!(child.properties()["details"]["parent"]["id"], MANAGEMENT_GROUP);
    assert_eq!(assignment.properties()["policyDefinitionId"], policy.id);
    let reader = deployed.one(&format!("{MANAGEMENT_GROUP}/providers/Microsoft.Authorization/roleAssignments/"));
    assert!([child, policy, reader].iter().all(|earlier| script.is_after(earlier)) && assignment.is_after(script));
    let identity = deployed.one("/userAssignedIdentities/");
    assert_eq!(script.body["identity"]["userAssignedIdentities"], json!({&identity.id: {}}));
    assert!(deployed.resources.iter().all(|resource| !resource.through.contains(&String::new())));

    let mut world = World::new();
    world.serve(&policy.id, [just_created(policy)]).serve(
        &child.id,
        [Reply::error(404, "NotFound"), Reply::error(403, "AuthorizationFailed"), just_created(child)],
    );
    let polls = count_polls(&mut world, script.spec(), &[]);
    assert!(world.requests(&child.id).len() >= 7 && polls[1] >= 10, "{polls:?}");
}
