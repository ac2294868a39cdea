//! Each way of signing in, against a loopback service or a stand-in `az`.

use serde_json::json;

use crate::support::*;

pub const WATCH: [&str; 2] = ["--resource-id", HUB];
pub const ENTRA: &str = "/tenant/oauth2/v2.0/token";

fn ready() -> World {
    let world = World::new();
    world.serve(HUB, [hub("Provisioned")]);
    world
}

fn outside_azure() -> World {
    let mut world = ready();
    world.unset("AZ_SCRIPTS_USER_ASSIGNED_IDENTITY");
    world
}

pub fn with_entra() -> World {
    let mut world = outside_azure();
    let authority = format!("https://{}", world.serve_trusted_tls("127.0.0.1"));
    world.set("AZURE_AUTHORITY_HOST", &authority).set("AZURE_TENANT_ID", "tenant").set("AZURE_CLIENT_ID", "client");
    world
}

fn selectors(request: &Received) -> [Option<&str>; 3] {
    ["client_id", "msi_res_id", "mi_res_id"].map(|name| request.query.get(name).map(String::as_str))
}

#[test]
fn the_metadata_service_is_asked_for_the_chosen_identity() {
    let mut world = ready();
    world.wait(&WATCH).exits(0);
    world.set("AZURE_CLIENT_ID", "from-variable").wait(&WATCH).exits(0);
    world.wait(&["--resource-id", HUB, "--identity", "from-flag"]).exits(0);
    world
        .unset("AZURE_CLIENT_ID")
        .unset("AZ_SCRIPTS_USER_ASSIGNED_IDENTITY")
        .wait(&["--resource-id", HUB, "--auth", "managed-identity"])
        .exits(0);
    let asked = world.requests(METADATA);
    let expected =
        [[None, Some(IDENTITY), None], [Some("from-variable"), None, None], [Some("from-flag"), None, None], [None; 3]];
    assert_eq!(asked.iter().map(selectors).collect::<Vec<_>>(), expected);
    assert_eq!(
        [&asked[0].query["api-version"], &asked[0].query["resource"], &asked[0].headers["metadata"]],
        ["2018-02-01", &world.url, "true"]
    );
}

#[test]
fn app_service_takes_a_resource_id_too() {
    let mut world = ready();
    let endpoint = format!("{}/msi/token", world.url);
    world
        .set("IDENTITY_ENDPOINT", &endpoint)
        .set("IDENTITY_HEADER", "s3cret")
        .wait(&["--resource-id", HUB, "-v"])
        .exits(0)
        .hides("s3cret");
    let asked = &world.requests("/msi/token")[0];
    assert_eq!(
        (selectors(asked), asked.headers["x-identity-header"].as_str()),
        ([None, None, Some(IDENTITY)], "s3cret")
    );
}

#[test]
fn the_token_services_faults_are_retried_and_its_refusals_are_reported() {
    let world = ready();
    world.serve(METADATA, [text(410, ""), text(200, "<html>"), Reply::default()]).wait(&WATCH).exits(0);
    let refusal = Reply::json(400, &json!({"error": "invalid_request", "error_description": "Identity not found"}));
    world.serve(METADATA, [refusal, Reply::default()]).wait(&WATCH).exits(3).says("Identity not found");
    world.serve(METADATA, [text(500, "")]).run(&["--resource-id", HUB, "--once"]).exits(3);
    assert_eq!(world.requests(METADATA).len(), 5, "the SDK made retries of its own");
}

#[test]
fn an_unreachable_metadata_service_is_explained_at_the_deadline() {
    let mut world = ready();
    world.set("AZURE_POD_IDENTITY_AUTHORITY_HOST", "http://127.0.0.1:9");
    world.run(&["--resource-id", HUB, "--timeout", "900ms"]).exits(3).says("cannot connect").says("--auth cli");
}

#[test]
fn a_given_token_is_for_resource_manager_only() {
    let mut world = ready();
    world.set("STATECHECK_ACCESS_TOKEN", &format!("{TOKEN_PREFIX}given\r\n")).wait(&WATCH).exits(0);
    world.wait(&["--url", &world.url, "--audience", "api://other"]).exits(2).says("Resource Manager only");
    assert_eq!(world.request_count(), 1);
}

#[test]
fn a_denial_names_the_principal_and_hides_an_echoed_token() {
    let mut world = World::new();
    let principal = "11111111-2222-3333-4444-555555555555";
    let token =
        format!("{TOKEN_PREFIX}.{}.x", azure_core::base64::encode_url_safe(json!({"oid": principal}).to_string()));
    world
        .set("STATECHECK_ACCESS_TOKEN", &token)
        .serve(HUB, [Reply::json(403, &json!({"error": {"message": format!("Not {token}")}}))]);
    world
        .wait(&["--resource-id", HUB, "--access-grace", "0"])
        .exits(3)
        .says(&format!("--assignee {principal} --role Reader --scope {GROUP}"));
}

#[test]
fn a_workload_identity_reads_its_assertion_again_and_explains_its_expiry() {
    let mut world = with_entra();
    world
        .set("AZURE_FEDERATED_TOKEN_FILE", &world.file("assertion", "s3cret"))
        .set("AZURE_CLIENT_SECRET", "unused")
        .wait(&WATCH)
        .exits(0);
    assert!(world.requests(ENTRA)[0].body.contains("client_assertion=s3cret"));
    let expired = Reply::json(
        401,
        &json!({"error": "invalid_client", "error_description": "AADSTS700024: s3cret is out of its time range.\r\nTrace ID: 1"}),
    );
    world.serve(ENTRA, [Reply::default(), expired]).serve(HUB, [Reply::error(401, "ExpiredAuthenticationToken")]);
    world.wait(&WATCH).exits(3).says("AADSTS700024").says("OIDC assertion has expired").hides("s3cret");
    world.set("AZURE_FEDERATED_TOKEN_FILE", "absent-file").wait(&WATCH).exits(3).says("absent-file");
}

#[test]
fn a_client_secret_goes_to_the_authority() {
    let mut world = with_entra();
    world.set("AZURE_CLIENT_SECRET", "s3cret&x").wait(&["--resource-id", HUB, "-v"]).exits(0).hides("s3cret");
    assert!(world.requests(ENTRA)[0].body.contains("client_id=client&client_secret=s3cret%26x"));
    world.unset("AZURE_TENANT_ID").wait(&WATCH).exits(2).says("AZURE_TENANT_ID");
}

#[test]
fn az_is_asked_once_for_each_subscription() {
    let (world, elsewhere) = (outside_azure(), HUB.replace("/s/", "/other/"));
    let token =
        json!({"accessToken": format!("{TOKEN_PREFIX}az"), "expires_on": 4_000_000_000_u64, "tokenType": "Bearer"});
    world.script("az", &format!("echo \"$@\" >> \"$HOME/asked\"; echo '{token}'"));
    world
        .serve(&elsewhere, [hub("Provisioning"), hub("Provisioned")])
        .wait(&["--resource-id", HUB, "--resource-id", HUB, "--resource-id", &elsewhere])
        .exits(0);
    let asked = std::fs::read_to_string(world.path("asked")).unwrap();
    let mut subscriptions: Vec<&str> = asked
        .lines()
        .filter_map(|line| Some(line.split_once(&format!("--scope {}/.default --subscription ", world.url))?.1))
        .collect();
    subscriptions.sort_unstable();
    assert_eq!(subscriptions, ["other", "s"]);
}

#[test]
fn azd_is_the_fallback_for_az_and_without_either_the_fix_is_named() {
    let world = outside_azure();
    world.wait(&WATCH).exits(3).says("az not found").says("run `az login`");
    world.script("az", &format!("echo '\"{TOKEN_PREFIX}misshapen\"'"));
    world.wait(&WATCH).exits(3).says("is not a token");
    world.script("az", "echo 'ERROR: Please sign in.' >&2; exit 1");
    world.wait(&WATCH).exits(3).says("Please sign in.");
    assert_eq!(world.request_count(), 0);
    world.script("azd", &format!(r#"echo '{{"token": "{TOKEN_PREFIX}azd", "expiresOn": "2099-01-01T00:00:00Z"}}'"#));
    world.wait(&WATCH).exits(0);
}
