//! What `--depth deep` adds, and where a token may go.

use serde_json::json;

use crate::support::*;

pub const CALLER: &str = "11111111-1111-1111-1111-111111111111";
pub const SECRETS_USER: &str = "4633458b-17de-408a-b874-0445c86b69e6";
const BLOB_READER: &str = "2a2b9908-6ea1-4ae2-8e65-a410df84e7d1";

/// Returns a token for [`CALLER`] that the simulator accepts.
fn callers_token() -> String {
    let claims = azure_core::base64::encode_url_safe(json!({"oid": CALLER}).to_string());
    format!("x.{claims}.{TOKEN_PREFIX}")
}

/// Serves a role assignment, signs in as [`CALLER`], and returns the assignment's id.
pub fn grant(world: &World, role: &str, principal: &str, scope: &str) -> String {
    let assignment = format!("{scope}/providers/Microsoft.Authorization/roleAssignments/a");
    let role = format!("/subscriptions/s/providers/Microsoft.Authorization/roleDefinitions/{role}");
    world.serve(METADATA, [Reply::json(200, &json!({"access_token": callers_token(), "expires_in": 3600}))]);
    world.serve(&assignment, [properties(json!({"roleDefinitionId": role, "principalId": principal, "scope": scope}))]);
    assignment
}

pub fn not_honoured() -> Reply {
    Reply::json(403, &json!({"error": {"code": "Forbidden", "innererror": {"code": "ForbiddenByRbac"}}}))
}

fn deep(world: &World, target: &str) -> Run {
    world.wait(&["--resource-id", target, "--depth", "deep", "--output", "json"])
}

fn audiences(world: &World) -> Vec<String> {
    world.requests(METADATA).iter().map(|request| request.query["resource"].clone()).collect()
}

#[test]
fn a_vault_role_is_ready_when_the_vault_honours_it() {
    let (world, vault) = (World::new(), id("Microsoft.KeyVault/vaults/keys"));
    let assignment = grant(&world, SECRETS_USER, CALLER, &vault);
    world.serve(&vault, [properties(json!({"enableRbacAuthorization": true, "vaultUri": format!("{}/", world.url)}))]);
    world.serve(
        "/secrets/*",
        [
            not_honoured(),
            Reply::error(403, "Forbidden"),
            text(404, "a proxy's page"),
            Reply::error(404, "SecretNotFound"),
        ],
    );
    let result = deep(&world, &assignment).exits(0).json();
    assert_eq!((column(&result, "proof"), column(&result, "looks")), (json!(["serving"]), json!([13])));
    assert!(audiences(&world).contains(&"https://vault.azure.net".to_owned()));
}

#[test]
fn a_storage_role_is_probed_on_blobs_and_never_on_the_list_of_containers() {
    let (world, account) = (World::new(), id("Microsoft.Storage/storageAccounts/files"));
    let assignment = grant(&world, BLOB_READER, CALLER, &account);
    world
        .serve(&account, [properties(json!({"primaryEndpoints": {"blob": format!("{}/", world.url)}}))])
        .serve(
            &format!("{account}/blobServices/default/containers"),
            [Reply::json(200, &json!({"value": [{"name": "$web"}]}))],
        )
        .serve("/$web", [text(403, "<Error><Code>AuthorizationPermissionMismatch</Code></Error>"), text(200, "")]);
    deep(&world, &assignment).exits(0).says("AuthorizationPermissionMismatch");
    let probe = &world.requests("/$web")[1];
    assert!(
        probe.query["restype"] == "container"
            && probe.headers.contains_key("x-ms-version")
            && world.requests("/").is_empty()
    );
}

#[test]
fn no_token_goes_to_an_unknown_host_or_probes_another_principals_role() {
    let vault = id("Microsoft.KeyVault/vaults/keys");
    for (principal, uri, is_token_given, why) in [
        (CALLER, "https://keys.vault.azure.net.example.invalid/", false, "not the service's own address"),
        (CALLER, "https://keysvault.azure.net.invalid/", false, "not the service's own address"),
        ("22222222-2222-2222-2222-222222222222", "http://127.0.0.1:9/", false, "only its own principal"),
        (CALLER, "http://127.0.0.1:9/", true, "only its own principal"),
    ] {
        let mut world = World::new();
        if is_token_given {
            world.set("STATECHECK_ACCESS_TOKEN", &callers_token());
        }
        let assignment = grant(&world, SECRETS_USER, principal, &vault);
        world.serve(&vault, [properties(json!({"enableRbacAuthorization": true, "vaultUri": uri}))]);
        assert_eq!(column(&deep(&world, &assignment).exits(0).says(why).json(), "proof"), json!(["exists"]));
        assert!(audiences(&world).iter().all(|audience| !audience.contains("vault")));
    }
}

#[test]
fn a_site_is_probed_on_its_health_path_without_the_users_headers() {
    let (mut world, site) = (World::new(), id("Microsoft.Web/sites/shop"));
    let host = world.serve_trusted_tls("127.0.0.1");
    world
        .serve(&site, [properties(json!({"state": "Running", "defaultHostName": host}))])
        .serve(&format!("{site}/config/web"), [properties(json!({"healthCheckPath": "api/health"}))])
        .serve(
            &format!("{site}/config/configreferences/appsettings"),
            [Reply::error(409, "Conflict"), Reply::json(200, &json!({"value": []}))],
        )
        .serve("/api/health", [text(404, ""), text(200, "")])
        .serve("/other", [text(200, "")]);
    let other = format!("{}/other", world.url);
    let run =
        world.wait(&["--resource-id", &site, "--depth", "deep", "--url", &other, "--header", "x-key: k", "--strict"]);
    run.exits(0).says("2 seen serving");
    let sent = world.requests("/api/health");
    assert!(
        sent.len() == 2
            && sent
                .iter()
                .all(|probe| !probe.headers.contains_key("x-key") && !probe.headers.contains_key("authorization"))
    );
}

#[test]
fn a_refused_action_is_a_denial_that_names_the_permission() {
    let (world, gateway) = (World::new(), id("Microsoft.Network/applicationGateways/front"));
    world
        .serve(&gateway, [properties(json!({"provisioningState": "Succeeded", "operationalState": "Running"}))])
        .serve(&format!("{gateway}/backendhealth"), [Reply::error(403, "AuthorizationFailed")]);
    let run = world.wait(&["--resource-id", &gateway, "--depth", "deep", "--access-grace", "1s"]);
    run.exits(3).says("Microsoft.Network/applicationGateways/backendhealth/action");
}

#[test]
fn an_endpoints_names_must_resolve_to_its_own_addresses() {
    let (world, endpoint, interface) =
        (World::new(), id("Microsoft.Network/privateEndpoints/p"), id("Microsoft.Network/networkInterfaces/n"));
    let approved = json!([{"properties": {"privateLinkServiceConnectionState": {"status": "Approved"}}}]);
    let configuration =
        json!({"privateIPAddress": "10.0.0.4", "privateLinkConnectionProperties": {"fqdns": ["db.example.org"]}});
    world
        .serve(&endpoint, [properties(json!({"provisioningState": "Succeeded", "privateLinkServiceConnections": approved, "networkInterfaces": [{"id": interface}]}))])
        .serve(&interface, [properties(json!({"ipConfigurations": [{"properties": configuration}]}))]);
    let resolver = world.serve_dns(&[&["db.example.org. 10.9.9.9"], &["db.example.org. 10.0.0.4"]]);
    let run = world.wait(&["--resource-id", &endpoint, "--depth", "deep", "--resolver", &resolver]);
    run.exits(0).says("does not resolve to 10.0.0.4 (10.9.9.9)").says("seen serving");
}

#[test]
fn one_closing_line_says_that_deep_would_check_more_of_a_new_named_resource() {
    let vault = id("Microsoft.KeyVault/vaults/keys");
    for (written, lines) in [(jiff::Timestamp::now().to_string(), 1), ("2020-01-01T00:00:00Z".to_owned(), 0)] {
        let world = World::new();
        let properties = json!({"provisioningState": "Succeeded", "vaultUri": world.url});
        let answer = json!({"systemData": {"createdAt": written}, "properties": properties});
        world.serve(&vault, [Reply::json(200, &answer)]);
        let run = world.run(&[&vault]);
        assert_eq!(run.stderr.matches("--depth deep would check more").count(), lines, "{}", run.stderr);
        run.exits(0);
    }
}
