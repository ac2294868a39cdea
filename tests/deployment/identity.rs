//! The identity and its role assignments, which both runners share.

use serde_json::{Value, json};

use crate::azure::*;
use crate::bicep::{TEMPLATES, compile, nested, resources};
use crate::support::*;

const READER: &str = "acdd72a7-3385-48ef-bd42-f606fba81ae7";
const OTHER_GROUP: &str = "/subscriptions/s/resourceGroups/other";
const ACCOUNT: &str = "/subscriptions/s/resourceGroups/net/providers/Microsoft.Storage/storageAccounts/st";

/// Returns the scope and the role of each assignment.
fn assignments(deployed: &Deployed) -> Vec<(&str, &str)> {
    let mut all: Vec<_> = (deployed.all("/roleAssignments/").into_iter())
        .map(|assignment| {
            assert_eq!(assignment.properties()["principalId"], PRINCIPAL);
            let scope = assignment.id.split_once("/providers/Microsoft.Authorization").unwrap().0;
            (scope, assignment.properties()["roleDefinitionId"].as_str().unwrap().rsplit('/').next().unwrap())
        })
        .collect();
    all.sort_unstable();
    all
}

fn public_image() -> Value {
    json!({"kind": "image", "reference": IMAGE})
}

/// Azure refuses an assignment that exists under another name, so these names may never change.
#[test]
fn a_deployment_of_release_0_1_keeps_its_names() {
    let registry = "/subscriptions/s2/resourceGroups/tools/providers/Microsoft.ContainerRegistry/registries/r";
    let deployed = evaluate(
        "main.bicep",
        json!({
            "name": "hub", "resourceId": HUB, "source": {"kind": "image", "reference": IMAGE, "registryId": registry},
            "grants": [{"resourceGroupId": OTHER_GROUP}], "network": {"subnetIds": ["/subnet"], "storageAccountId": ACCOUNT},
        }),
    );
    let script = deployed.one(SCRIPT);
    assert!(deployed.resources.iter().all(|resource| resource.id == script.id || script.is_after(resource)));
    let mut names: Vec<&str> = deployed.ids().iter().map(|id| id.rsplit('/').next().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(
        names,
        [
            "069894f7-59e1-5759-8f33-88553bbff027",
            "0d1ef501-1c6e-5a05-b7c0-9944120133d3",
            "a9c61656-fcf8-57fd-aa6c-ac9abf3112f2",
            "c0288633-5b6b-50f0-b005-f82afc5d1a87",
            "ed72dcec-ad78-5662-aed0-7a4e9dcc07f1",
            "statecheck-hub-a7xnkpw535liq",
            "statecheck-hub-a7xnkpw535liq",
        ]
    );
    assert_eq!(
        assignments(&deployed),
        [
            (GROUP, READER),
            (ACCOUNT, "69566ab7-960f-475b-8e7c-b3118f30c6bd"),
            (OTHER_GROUP, READER),
            (registry, "7f951dda-4ed3-4680-a7ca-43fe172d538d"),
            (registry, "b93aa761-3e63-49ed-ac28-beffa264f7ac"),
        ]
    );
    assert_eq!(script.properties()["storageAccountSettings"], json!({"storageAccountName": "st"}));
}

#[test]
fn each_role_and_scope_is_granted_once_and_never_wider_than_asked() {
    let subscription = format!("/subscriptions/{SUBSCRIPTION}");
    let grants = json!([
        {},
        {"role": format!("/providers/x/{}", READER.to_uppercase()), "resourceGroupId": GROUP.to_uppercase()},
        {"subscriptionId": SUBSCRIPTION},
        {"subscriptionId": subscription.to_uppercase()},
        {"role": "narrow", "subscriptionId": SUBSCRIPTION, "resourceGroupId": OTHER_GROUP},
    ]);
    let deployed = evaluate("identity.bicep", json!({"name": "waits", "source": public_image(), "grants": grants}));
    assert_eq!(assignments(&deployed), [(subscription.as_str(), READER), (GROUP, READER), (OTHER_GROUP, "narrow")]);
    let identity = id("Microsoft.ManagedIdentity/userAssignedIdentities/waits");
    assert_eq!(deployed.outputs(), &json!({"id": identity, "principalId": PRINCIPAL}));

    let mistaken = json!([{"subscriptionId": format!("{subscription}/resourceGroups/g")}]);
    let deployed = evaluate("identity.bicep", json!({"name": "waits", "grants": mistaken}));
    assert!(deployed.fails_with("subscriptionId").resources.is_empty());
}

/// Azure does not allow a deployment at a management group directly inside a resource group's.
#[test]
fn a_management_group_is_granted_once_and_through_the_tenant() {
    let grants = json!([
        {"managementGroupId": "Parent"},
        {"managementGroupId": MANAGEMENT_GROUP, "subscriptionId": null},
        {"managementGroupId": "parent", "role": "other"},
    ]);
    for (file, kind) in [("main.bicep", SCRIPT), ("task.bicep", TASK_RUN)] {
        let deployed = evaluate(file, json!({"name": "hub", "resourceId": HUB, "grants": grants}));
        deployed.outputs();
        let on_the_group = |(scope, role)| (scope == MANAGEMENT_GROUP).then_some(role);
        assert_eq!(assignments(&deployed).into_iter().filter_map(on_the_group).collect::<Vec<_>>(), [READER, "other"]);
        for assignment in deployed.all(MANAGEMENT_GROUP) {
            assert_eq!(assignment.through, [GROUP, GROUP, "", MANAGEMENT_GROUP]);
            assert!(deployed.one(kind).is_after(assignment));
        }
    }
}

#[test]
fn an_invalid_management_group_grant_fails_before_anything_is_created() {
    let (two_scopes, malformed) = ("Write a separate grant for each scope", "must be the name of a management group");
    for (grant, words) in [
        (json!({"managementGroupId": "parent", "subscriptionId": SUBSCRIPTION}), two_scopes),
        (json!({"managementGroupId": "parent", "resourceGroupId": OTHER_GROUP}), two_scopes),
        (json!({"managementGroupId": OTHER_GROUP}), malformed),
        (json!({"managementGroupId": "/providers/Microsoft.Management/managementGroups/"}), malformed),
    ] {
        let deployed = evaluate("main.bicep", json!({"name": "hub", "resourceId": HUB, "grants": [{}, grant]}));
        assert!(deployed.fails_with(words).resources.is_empty());
    }
}

#[test]
fn the_manuals_snippets_deploy_above_a_resource_group() {
    let (world, mut one_file) = (World::new(), TEMPLATES["main.bicep"].clone());
    one_file["parameters"]["source"]["defaultValue"] = public_image();
    world.file("statecheck.json", one_file.to_string());
    let snippets = |page| -> Vec<String> {
        let text = std::fs::read_to_string(in_project(page)).unwrap();
        text.split("```bicep\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect()
    };
    let declarations =
        format!("var hub = {{ id: '{HUB}' }}\nvar policy = hub\noutput ids array = [hub.id, policy.id]\n");
    // As it is printed, the README's snippet is for a resource group.
    compile(world.file("user.bicep", snippets("README.md").remove(0) + &declarations)).unwrap();
    let with_its_scope = snippets("README.md")[0].replace("// scope:", "scope:");
    let mut templates = vec![format!("targetScope = 'subscription'\n{with_its_scope}")];
    templates.extend(snippets("docs/bicep.md").into_iter().filter(|snippet| snippet.starts_with("targetScope")));
    assert_eq!(templates.len(), 3);
    let with_a_grant = "grants: [{ managementGroupId: managementGroup().name }]";
    templates.push(templates[2].replace("param identityId string", "").replace("identityId: identityId", with_a_grant));
    for text in templates {
        let template = compile(world.file("user.bicep", text + &declarations)).unwrap();
        let parameters: Value = [("subscriptionId", SUBSCRIPTION), ("identityId", IDENTITY)]
            .into_iter()
            .filter(|(name, _)| template["parameters"].get(name).is_some())
            .collect();
        let deployed = Azure::new(&world, Waits::EndAs("Succeeded")).deploy(&template, parameters);
        assert!(deployed.one(SCRIPT).id.starts_with(&format!("/subscriptions/{SUBSCRIPTION}/resourceGroups/")));
    }
}

#[test]
fn an_existing_identity_means_that_nothing_but_the_wait_is_created() {
    let parameters =
        json!({"name": "hub", "resourceId": HUB, "identityId": IDENTITY, "grants": [{"subscriptionId": SUBSCRIPTION}]});
    for file in ["main.bicep", "task.bicep"] {
        let deployed = evaluate(file, parameters.clone());
        assert_eq!(deployed.one("/").body["identity"]["userAssignedIdentities"], json!({IDENTITY: {}}));
        assert_eq!(deployed.outputs()["identityId"], IDENTITY);
    }
}

#[test]
fn assignments_that_outlive_the_identity_are_named_from_its_principal() {
    for part in ["groupRoles", "subscriptionRoles", "registryRoles", "storageRole"] {
        let assignment = resources(nested("identity.bicep", part))[0];
        assert!(assignment["name"].as_str().unwrap().contains("parameters('principalId')"), "{part}");
    }
    let on_a_management_group = resources(nested("identity.bicep", "managementGroupRoles"))[0];
    let assignment = resources(&on_a_management_group["properties"]["template"])[0];
    assert!(assignment["name"].as_str().unwrap().contains("parameters('principalId')"));
}

#[test]
fn any_name_gives_a_valid_and_distinct_resource_name() {
    let valid = regex_lite::Regex::new("^statecheck-[a-z0-9-]{14,79}$").unwrap();
    let mut names = std::collections::BTreeSet::new();
    for name in ["hub", "Hub", "h.u b", "(é)", &"x".repeat(90)] {
        let deployed = evaluate("main.bicep", json!({"name": name, "resourceId": HUB}));
        let name = deployed.one("/userAssignedIdentities/").body["name"].as_str().unwrap().to_owned();
        assert!(valid.is_match(&name) && names.insert(name));
    }
}
