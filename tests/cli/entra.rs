//! Entra's objects as targets and in a Terraform state, and a sign-in that Entra refuses at first.

use serde_json::json;

use crate::support::*;

const OBJECT: &str = "33333333-3333-3333-3333-333333333333";

fn object() -> Reply {
    Reply::json(200, &json!({"id": OBJECT}))
}

#[test]
fn each_way_of_writing_an_object_is_read_from_graph_in_five_consecutive_polls() {
    for (target, path) in [
        (format!("/applications/{OBJECT}"), format!("/v1.0/applications/{OBJECT}")),
        (format!("https://graph.microsoft.com/beta/groups/{OBJECT}"), format!("/beta/groups/{OBJECT}")),
        (format!("/servicePrincipals(appId='{OBJECT}')"), format!("/v1.0/servicePrincipals(appId='{OBJECT}')")),
        (format!("/groups/{OBJECT}/members/{OBJECT}"), format!("/beta/groups/{OBJECT}/members/{OBJECT}")),
    ] {
        let world = World::new();
        world.serve(&path, [object(), Reply::error(404, "Request_ResourceNotFound"), object()]);
        world.wait(&[&target]).exits(0).says("5 consecutive polls");
        assert_eq!(world.requests(&path).len(), 7, "{target}");
    }
}

#[test]
fn a_service_principal_is_seen_in_a_group_though_graph_v1_omits_it() {
    let world = World::new();
    world.serve("/v1.0/*", [Reply::error(404, "Request_ResourceNotFound")]).serve("/beta/*", [object()]);
    for list in ["members", "owners"] {
        let path = format!("/groups/{OBJECT}/{list}/{OBJECT}");
        world.run(&[&path, "--once"]).exits(0);
        world.run(&[&path, "--deleted", "--once"]).exits(124);
    }
    let member = json!({"mode": "managed", "type": "azuread_group_member", "values": {"id": format!("{OBJECT}/member/{OBJECT}")}});
    let state = json!({"format_version": "1.0", "values": {"root_module": {"resources": [member]}}});
    world.run(&["--terraform-state", &world.file("state.json", state.to_string()), "--once"]).exits(0).says("1 ready");
}

#[test]
fn graphs_pages_are_followed() {
    let (world, members) = (World::new(), format!("/groups/{OBJECT}/members"));
    let next = format!("{}/beta/second-page", world.url);
    world.serve(&format!("/beta{members}"), [Reply::json(200, &json!({"value": [], "@odata.nextLink": next}))]);
    world.serve("/beta/second-page", [list(&[json!({"id": OBJECT})])]);
    world.wait(&[&members, "--until", &format!("any value[*].id == {OBJECT}")]).exits(0);
}

#[test]
fn a_refusal_names_graphs_permission_and_no_role() {
    let world = World::new();
    world.serve("/v1.0/*", [Reply::error(403, "Authorization_RequestDenied")]);
    let run = world.run(&[&format!("/applications/{OBJECT}"), "--once"]).exits(3);
    run.says("Application.Read.All").hides("az role assignment");
}

#[test]
fn an_object_in_a_state_is_required_unless_graph_refuses_the_caller() {
    let resource =
        json!({"mode": "managed", "type": "azuread_application", "values": {"id": format!("/applications/{OBJECT}")}});
    let state = json!({"format_version": "1.0", "values": {"root_module": {"resources": [resource]}}});
    for (reply, code, words) in [
        (object(), 0, "1 ready"),
        (Reply::error(404, "Request_ResourceNotFound"), 124, "Request_ResourceNotFound"),
        (Reply::error(403, "Authorization_RequestDenied"), 0, "Authorization_RequestDenied"),
    ] {
        let world = World::new();
        world.serve("/v1.0/*", [reply]);
        world
            .run(&["--terraform-state", &world.file("state.json", state.to_string()), "--once"])
            .exits(code)
            .says(words);
    }
}

#[test]
fn a_sign_in_error_that_may_be_a_propagation_delay_can_be_retried() {
    let mut world = World::new();
    let authority = format!("https://{}", world.serve_trusted_tls("127.0.0.1"));
    let assertion = world.file("assertion", "made-up");
    world.unset("AZ_SCRIPTS_USER_ASSIGNED_IDENTITY").set("AZURE_AUTHORITY_HOST", &authority);
    world.set("AZURE_CLIENT_ID", OBJECT).set("AZURE_TENANT_ID", OBJECT).set("AZURE_FEDERATED_TOKEN_FILE", &assertion);
    let unknown = Reply::json(400, &json!({"error": "invalid_request", "error_description": "AADSTS70021: no match."}));
    let grant =
        json!({"access_token": TOKEN_PREFIX, "token_type": "Bearer", "expires_in": 3600, "ext_expires_in": 3600});
    world.serve(&format!("/{OBJECT}/oauth2/v2.0/token"), [unknown.clone(), unknown, Reply::json(200, &grant)]);
    world.serve(HUB, [hub("Provisioned")]);
    world.wait(&[HUB]).exits(3).says("--retry-on AADSTS70021");
    world.wait(&[HUB, "--retry-on", "AADSTS70021"]).exits(0);
}

#[test]
fn a_missing_object_gets_a_hint_about_its_tenant() {
    let world = World::new();
    world.serve("/v1.0/*", [Reply::error(404, "Request_ResourceNotFound")]);
    let object =
        json!({"mode": "managed", "type": "azuread_application", "values": {"id": format!("/applications/{OBJECT}")}});
    let state = json!({"format_version": "1.0", "values": {"root_module": {"resources": [object]}}});
    let run = world.run(&["--terraform-state", &world.file("state.json", state.to_string()), "--once"]).exits(124);
    run.says("the object's tenant").hides("the deployment that creates it");
}

#[test]
fn a_new_identity_is_not_waited_for_if_its_principal_id_is_not_a_guid() {
    let (world, identity) = (World::new(), id("Microsoft.ManagedIdentity/userAssignedIdentities/app"));
    world.serve(&identity, [Reply::error(404, "NotFound"), properties(json!({"principalId": "p"}))]);
    world.wait(&[&identity, "--max-iterations", "3"]).exits(0).says("only seen to exist");
}
