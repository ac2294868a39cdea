//! The credentials that pipelines have, behind a stand-in `az` or without one.

use std::collections::HashMap;

use serde_json::json;

use crate::sign_in::{ENTRA, WATCH, with_entra};
use crate::support::*;

type Variables = &'static [(&'static str, &'static str)];

const EXPIRED_AZ: &str = "echo 'ERROR: AADSTS700024: out of its time range' >&2; exit 1";
const TERRAFORM: [(&str, &str); 2] = [("ARM_CLIENT_ID", "of-terraform"), ("ARM_TENANT_ID", "tenant")];
const GITHUB: [(&str, &str); 2] =
    [("ACTIONS_ID_TOKEN_REQUEST_URL", "{}/issuer?job=1"), ("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "job-s3cret")];
const AZURE_PIPELINES: [(&str, &str); 5] = [
    ("AZURESUBSCRIPTION_SERVICE_CONNECTION_ID", "a&b"),
    ("AZURESUBSCRIPTION_CLIENT_ID", "of-the-connection"),
    ("AZURESUBSCRIPTION_TENANT_ID", "tenant"),
    ("SYSTEM_OIDCREQUESTURI", "{}/issuer"),
    ("SYSTEM_ACCESSTOKEN", "job-s3cret"),
];

/// `{}` in a value stands for the simulator's address.
fn world_with(variables: &[&[(&str, &str)]]) -> World {
    let mut world = with_entra();
    for (name, value) in variables.concat() {
        world.set(name, &value.replace("{}", &world.url));
    }
    world.serve("/issuer", [Reply::json(200, &json!({"value": "github-s3cret", "oidcToken": "pipelines-s3cret"}))]);
    world
}

fn working_az() -> String {
    let claims = azure_core::base64::encode_url_safe(json!({"upn": "operator@example.org"}).to_string());
    let token = format!("{TOKEN_PREFIX}.{claims}.x");
    format!("echo '{}'", json!({"accessToken": token, "expires_on": 4_000_000_000_u64, "tokenType": "Bearer"}))
}

/// Returns the client id and its assertion or secret, from the last request to Microsoft Entra.
fn signed_in_as(world: &World) -> String {
    let request = world.requests(ENTRA).pop().unwrap();
    let form: HashMap<_, _> = url::form_urlencoded::parse(request.body.as_bytes()).collect();
    format!("{} {}", form["client_id"], form.get("client_assertion").or(form.get("client_secret")).unwrap())
}

#[test]
fn the_first_complete_credential_is_used_in_terraforms_own_order() {
    const OIDC: Variables = &[("ARM_USE_OIDC", "TRUE")];
    const CONNECTION: Variables = &[("ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID", "c")];
    let cases: [(&[Variables], &str); 11] = [
        (&[&GITHUB], "client github-s3cret"),
        (&[&GITHUB, &AZURE_PIPELINES], "of-the-connection pipelines-s3cret"),
        (&[&GITHUB, &AZURE_PIPELINES, &[("AZURESUBSCRIPTION_CLIENT_ID", "")]], "client github-s3cret"),
        (&[&GITHUB, &TERRAFORM], "client github-s3cret"),
        (&[&GITHUB, &TERRAFORM, OIDC], "of-terraform github-s3cret"),
        (&[&GITHUB, &TERRAFORM, OIDC, &[("ARM_CLIENT_SECRET", "own-s3cret")]], "of-terraform own-s3cret"),
        (&[&TERRAFORM, &[("ARM_CLIENT_SECRET_FILE_PATH", "proof")]], "of-terraform file-s3cret"),
        (&[&GITHUB, &TERRAFORM, OIDC, &[("ARM_OIDC_TOKEN", "given-s3cret")]], "of-terraform given-s3cret"),
        (&[&GITHUB, &TERRAFORM, OIDC, &[("ARM_OIDC_TOKEN_FILE_PATH", "proof")]], "of-terraform file-s3cret"),
        (&[&AZURE_PIPELINES, &TERRAFORM, OIDC, CONNECTION], "of-terraform pipelines-s3cret"),
        (&[&AZURE_PIPELINES, &TERRAFORM, OIDC], "of-terraform pipelines-s3cret"),
    ];
    for (variables, expected) in cases {
        let world = world_with(variables);
        world.file("proof", "\u{feff}file-s3cret\r\n");
        world.wait(&["--resource-id", HUB, "--verbose"]).exits(0).hides("s3cret");
        assert_eq!(signed_in_as(&world), expected, "{variables:?}");
    }
}

#[test]
fn each_issuer_is_asked_in_its_own_way() {
    let ask = |variables: &[(&str, &str)], more: &[&str]| {
        let world = world_with(&[variables]);
        world.wait(&[&WATCH, more, &["--endpoint", &world.url]].concat()).exits(0);
        let request = world.requests("/issuer").remove(0);
        assert_eq!(request.headers["authorization"], "Bearer job-s3cret");
        json!([request.method, request.query])
    };
    assert_eq!(ask(&GITHUB, &[]), json!(["GET", {"job": "1", "audience": "api://AzureADTokenExchange"}]));
    assert_eq!(ask(&GITHUB, &["--cloud", "AzureChinaCloud"])[1]["audience"], "api://AzureADTokenExchangeChina");
    assert_eq!(ask(&AZURE_PIPELINES, &[]), json!(["POST", {"api-version": "7.1", "serviceConnectionId": "a&b"}]));
}

#[test]
fn terraforms_managed_identity_uses_its_own_client_id_and_endpoint() {
    let world = world_with(&[&TERRAFORM, &[("ARM_USE_MSI", "1"), ("ARM_MSI_ENDPOINT", "{}/own/token")]]);
    world.wait(&WATCH).exits(0);
    assert_eq!(world.requests("/own/token")[0].query["client_id"], "of-terraform");
}

#[test]
fn az_is_used_first_and_the_pipelines_credential_takes_over_when_az_expires() {
    let world = world_with(&[&GITHUB]);
    world.script(
        "az",
        &format!("if [ -e \"$HOME/asked\" ]; then {EXPIRED_AZ}; fi; : >\"$HOME/asked\"; {}", working_az()),
    );
    world.serve(HUB, [hub("Provisioning"), Reply::error(401, "ExpiredAuthenticationToken"), hub("Provisioned")]);
    world.wait(&WATCH).exits(0);
    let has_az_token = |request: &Received| request.headers["authorization"].ends_with(".x");
    assert_eq!(world.requests(HUB).iter().map(has_az_token).collect::<Vec<_>>(), [true, true, false]);
    world.wait(&["--resource-id", HUB, "--auth", "cli"]).exits(3).says("AADSTS700024").says("--auth oidc");
}

#[test]
fn a_host_without_an_identity_falls_back_to_the_jobs_own_sign_in() {
    let host = [("IDENTITY_ENDPOINT", "{}/host/token"), ("IDENTITY_HEADER", "host-s3cret")];
    let refusal = Reply::json(400, &json!({"statusCode": 400, "message": "No identity is assigned."}));
    let world = world_with(&[&host, &AZURE_PIPELINES]);
    world.serve("/host/token", [Reply::error(500, "Down"), Reply::default()]).wait(&WATCH).exits(0);
    assert!(world.requests(ENTRA).is_empty(), "a hiccup changed the identity");
    world.serve("/host/token", [refusal.clone()]).wait(&[HUB, "--verbose"]).exits(0).hides("s3cret");
    assert_eq!(signed_in_as(&world), "of-the-connection pipelines-s3cret");
    for chosen in [["--auth", "managed-identity"], ["--identity", "mine"]] {
        world.wait(&[&[HUB], &chosen[..]].concat()).exits(3).says("No identity is assigned");
    }
    let world = world_with(&[&host]);
    world.serve("/host/token", [refusal]).wait(&[HUB]).exits(3).says("No identity is assigned").says("az login");
    world.script("az", &working_az());
    world.wait(&[HUB]).exits(0);
}

#[test]
fn a_transient_az_failure_does_not_change_the_identity() {
    let world = world_with(&[&GITHUB]);
    let hiccup = ": >\"$HOME/asked\"; echo 'Connection aborted' >&2; exit 1";
    world.script("az", &format!("if [ ! -e \"$HOME/asked\" ]; then {hiccup}; fi; {}", working_az()));
    world.wait(&WATCH).exits(0);
    assert!(world.requests(ENTRA).is_empty());
}

#[test]
fn an_incomplete_credential_is_named_with_what_it_lacks() {
    let cases: [(&[Variables], &str, &str); 7] = [
        (&[&GITHUB, &[("AZURE_TENANT_ID", " ")]], "oidc", "GitHub's OIDC needs AZURE_TENANT_ID"),
        (&[&[("GITHUB_ACTIONS", "true")]], "oidc", "id-token: write"),
        (&[&AZURE_PIPELINES, &[("SYSTEM_ACCESSTOKEN", "")]], "oidc", "needs SYSTEM_ACCESSTOKEN"),
        (&[&TERRAFORM], "terraform", "needs ARM_CLIENT_SECRET, ARM_USE_OIDC or ARM_USE_MSI"),
        (&[&[("ARM_CLIENT_SECRET", "s3cret")]], "terraform", "needs ARM_CLIENT_ID and ARM_TENANT_ID"),
        (&[&TERRAFORM, &[("ARM_CLIENT_CERTIFICATE", "s3cret"), ("ARM_USE_MSI", "true")]], "terraform", "certificate"),
        (&[&GITHUB, &[("ACTIONS_ID_TOKEN_REQUEST_URL", "http://a.example/?s3cret")]], "oidc", "plain http"),
    ];
    for (variables, auth, words) in cases {
        let world = world_with(variables);
        world.wait(&WATCH).exits(3).says("not signed in").says(words).hides("s3cret");
        world.wait(&["--resource-id", HUB, "--auth", auth]).exits(2).says(words).hides("s3cret");
        assert_eq!(world.request_count(), 0);
    }
}

#[test]
fn terraforms_secret_goes_only_to_its_own_cloud() {
    let world = world_with(&[&TERRAFORM, &[("ARM_CLIENT_SECRET", "s3cret"), ("ARM_ENVIRONMENT", "china")]]);
    world.wait(&WATCH).exits(3).says("are for AzureChinaCloud").says("--auth terraform");
    assert_eq!(world.request_count(), 0);
    world.wait(&["--resource-id", HUB, "--auth", "terraform"]).exits(0);
}

#[test]
fn an_issuers_fault_is_retried_and_its_refusal_explained() {
    let world = world_with(&[&GITHUB]);
    world.serve("/issuer", [text(503, ""), Reply::json(200, &json!({"value": "a"}))]).wait(&WATCH).exits(0);
    world.serve("/issuer", [Reply::json(403, &json!({"message": "job-s3cret may not ask"}))]);
    world.wait(&WATCH).exits(3).says("gave no assertion: HTTP 403").says("id-token: write").hides("s3cret");
}

#[test]
fn a_denial_names_the_identity_the_sign_in_method_and_the_alternatives() {
    let mut world = world_with(&[&TERRAFORM, &[("ARM_CLIENT_SECRET", "s3cret")]]);
    world.script("az", &working_az());
    world.serve(HUB, [Reply::error(403, "AuthorizationFailed")]);
    let once = ["--resource-id", HUB, "--once"];
    world.run(&once).exits(3).says("signed in with az as operator@example.org").says("add --auth terraform");
    world.script("az", EXPIRED_AZ);
    world.run(&once).exits(3).says("signed in with Terraform's variables").hides("--auth");

    world.set("AZURE_CLIENT_SECRET", "stale").serve(ENTRA, [Reply::error(401, "invalid_client")]);
    world.run(&once).exits(3).says("a client secret as \"client\" failed").says("add --auth cli or --auth terraform");
}

#[test]
fn few_az_processes_run_at_once() {
    let world = world_with(&[]);
    let log = |mark: &str| format!("echo {mark} >>\"$HOME/log\"");
    world.script("az", &format!("{}; /bin/sleep 0.05; {}; {}", log("start"), log("end"), working_az()));
    let ids: Vec<String> = (0..20).map(|number| HUB.replace("/s/", &format!("/s{number}/"))).collect();
    world
        .serve("/subscriptions/*", [hub("Provisioned")])
        .wait(&ids.iter().map(String::as_str).collect::<Vec<_>>())
        .exits(0);
    let mut running = 0;
    for mark in std::fs::read_to_string(world.path("log")).unwrap().lines() {
        running += if mark == "start" { 1 } else { -1 };
        assert!(running <= 4);
    }
}

/// The stand-in's child process holds a pipe open for ten minutes, so the pipe closes only if that child is killed.
#[test]
fn nothing_that_az_started_outlives_the_run() {
    let world = world_with(&[]);
    world.script("az", "/bin/sleep 600 >\"$HOME/pipe\"; exit 1");
    let watch = r#"/usr/bin/mkfifo pipe; /bin/cat pipe & "$0" "$1" --once --request-timeout 1s; wait; echo ended"#;
    Run::of(world.command("/bin/sh").args(["-c", watch, BINARY, HUB])).says("signing in got no answer").says("ended");
}

#[test]
fn requests_ca_bundle_adds_roots_and_a_broken_bundle_is_only_a_warning() {
    let mut world = World::new();
    let url = format!("https://{}/up", world.serve_trusted_tls("127.0.0.1"));
    world.unset("SSL_CERT_FILE").serve("/up", [text(200, "")]).run(&["--url", &url, "--once"]).exits(124);
    world.set("REQUESTS_CA_BUNDLE", "ca.pem").run(&["--url", &url, "--once"]).exits(0);
    let plain = format!("{}/up", world.url);
    world.set("REQUESTS_CA_BUNDLE", "absent.pem").run(&["--url", &plain]).exits(0).says("warning: REQUESTS_CA_BUNDLE");
}
