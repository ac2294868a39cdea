//! How statecheck handles each kind of response from Resource Manager.

use serde_json::json;

use crate::support::tls::Authority;
use crate::support::*;

const WATCH: [&str; 2] = ["--resource-id", HUB];

fn ready_hub_with_status(status: u16) -> Reply {
    Reply { status: Some(status), ..hub("Provisioned") }
}

#[test]
fn transient_faults_are_retried_and_never_judged() {
    let faults = [
        ready_hub_with_status(500),
        ready_hub_with_status(429),
        ready_hub_with_status(408),
        ready_hub_with_status(403),
        text(200, "<html>"),
        text(200, ""),
        fault(Fault::Reset),
        fault(Fault::Cut),
    ];
    for transient in faults {
        let world = World::new();
        world
            .serve(HUB, [transient, hub("Provisioned")])
            .wait(&[&WATCH[..], &["--max-iterations", "1"]].concat())
            .exits(0);
        assert_eq!(world.requests(HUB).len(), 2);
    }
}

#[test]
fn permanent_errors_end_the_run_at_once_unless_retry_on_lists_them() {
    for (status, code) in [
        (400, "BadRequest"),
        (404, "InvalidResourceType"),
        (409, "Conflict"),
        (401, "InvalidAuthenticationTokenTenant"),
        (307, "Moved"),
    ] {
        let world = World::new();
        let replies = [Reply::error(status, code).header("Location", "/elsewhere"), hub("Provisioned")];
        world.serve(HUB, replies.clone()).wait(&WATCH).exits(3).says(code).says("hint:");
        world.serve(HUB, replies).wait(&["--resource-id", HUB, "--retry-on", &code.to_lowercase()]).exits(0);
        assert_eq!((world.requests(HUB).len(), world.requests("/elsewhere").len()), (3, 0));
    }
}

#[test]
fn a_hung_request_is_abandoned() {
    World::new()
        .serve(HUB, [fault(Fault::Hang), hub("Provisioned")])
        .wait(&["--resource-id", HUB, "--request-timeout", "1s"])
        .exits(0)
        .says("no complete answer");
}

#[test]
fn an_answer_past_the_limit_is_refused() {
    World::new().serve(HUB, [text(200, vec![b' '; (16 << 20) + 1])]).wait(&WATCH).exits(3).says("16 MiB");
}

#[test]
fn only_a_404_that_names_the_resource_shows_a_deletion() {
    for (reply, code) in [
        (Reply::error(404, "ParentResourceNotFound"), 0),
        (Reply::json(404, &json!({"Code": "NotFound"})), 0),
        (Reply::error(404, "NoRegisteredProviderFound"), 124),
        (Reply::error(404, "SubscriptionNotFound"), 3),
        (text(204, ""), 124),
    ] {
        let run = World::new().serve(HUB, [reply]).run(&["--resource-id", HUB, "--deleted", "--once"]).exits(code);
        assert_eq!(run.stderr.contains("never seen"), code == 0);
    }
}

#[test]
fn https_needs_a_trusted_certificate() {
    let (mut world, authority) = (World::new(), Authority::new());
    let address = world.serve(HUB, [hub("Provisioned")]).serve_tls([authority.certify("127.0.0.1")]);
    world
        .set("STATECHECK_ENDPOINT", &format!("https://{address}"))
        .wait(&WATCH)
        .exits(3)
        .says("not trusted")
        .says("SSL_CERT_FILE");
    assert!(world.requests(HUB).is_empty());
    world.trust(&authority).wait(&WATCH).exits(0);
}

#[test]
fn resource_manager_is_reached_through_a_proxy_and_the_token_service_is_not() {
    let mut world = World::new();
    let proxy = format!("http://{}", world.serve_trusted_tls("arm.invalid"));
    world
        .set("HTTPS_PROXY", &proxy)
        .set("STATECHECK_ENDPOINT", "https://arm.invalid")
        .serve(HUB, [hub("Provisioned")])
        .wait(&WATCH)
        .exits(0);
    assert_eq!(world.requests(HUB)[0].headers["host"], "arm.invalid");
    assert_eq!(world.requests(METADATA)[0].query["resource"], "https://arm.invalid");
}

fn unsupported_api_version(supported: &str) -> Reply {
    let message = format!("Nothing for this version. The supported api-versions are '{supported}'.");
    Reply::json(400, &json!({"error": {"code": "NoRegisteredProviderFound", "message": message}}))
}

#[test]
fn a_refused_api_version_is_replaced_unless_the_user_chose_it() {
    let world = World::new();
    let replies = [
        unsupported_api_version("2020-01-01, 2022-02-02, 2030-01-01-preview"),
        hub("Provisioning"),
        hub("Provisioned"),
    ];
    world.serve(HUB, replies.clone()).wait(&WATCH).exits(0);
    let versions: Vec<String> =
        world.requests(HUB).iter().map(|request| request.query["api-version"].clone()).collect();
    assert_eq!(versions, ["2024-05-01", "2022-02-02", "2022-02-02"]);
    world
        .serve(HUB, replies)
        .wait(&["--resource-id", &format!("{HUB}?api-version=2019-09-09")])
        .exits(3)
        .says("--api-version 2022-02-02");
    world.serve(HUB, [unsupported_api_version("2020-01-01, 2022-02-02")]).wait(&WATCH).exits(3);
}

#[test]
fn api_version_discovery_asks_each_namespace_once_and_falls_back_when_denied() {
    let provider = "/subscriptions/s/providers/Contoso.Things";
    let (part, bolt) = (id("Contoso.Things/widgets/w/parts/p"), id("Contoso.Things/widgets/w/bolts/b"));
    let listing = json!({"resourceTypes": [
        {"resourceType": "widgets", "apiVersions": ["2025-05-05"]},
        {"resourceType": "widgets/parts", "apiVersions": ["2021-01-01", "2023-03-03", "2026-01-01-preview"]},
    ]});
    for (answer, expected) in [
        (Reply::json(200, &listing), ["2023-03-03", "2025-05-05"]),
        (Reply::error(403, "AuthorizationFailed"), ["2021-04-01"; 2]),
    ] {
        let world = World::new();
        world
            .serve(provider, [answer])
            .serve(&id("*"), [hub("x")])
            .wait(&["--resource-id", &part, "--resource-id", &bolt])
            .exits(0)
            .says("proves only");
        assert_eq!([&part, &bolt].map(|path| world.requests(path)[0].query["api-version"].clone()), expected);
        assert_eq!(world.requests(provider).len(), 1);
    }
}

#[test]
fn a_collection_is_judged_on_all_of_its_pages() {
    let (world, hubs) = (World::new(), id("Microsoft.Network/virtualHubs"));
    let element =
        |state| json!({"name": "west", "properties": {"provisioningState": "Succeeded", "routingState": state}});
    let page = |state, next: &str| Reply::json(200, &json!({"value": [element(state)], "nextLink": next}));
    let second = format!("{}/page2", world.url);
    world.serve(&hubs, [Reply::json(200, &json!({"value": []})), page("Provisioned", &second)]);
    world.serve("/page2", [Reply::error(404, "NotFound"), page("Provisioning", ""), page("Provisioned", "")]);
    world.wait(&["--resource-id", &hubs]).exits(0).says("list is empty").says("1 of 2 elements ready; west");
    world.wait(&["--resource-id", &hubs, "--until", "count(value) == 2"]).exits(0);
    world.serve("/page2", [page("Provisioned", &second)]).wait(&["--resource-id", &hubs]).exits(3).says("repeat");
    world
        .serve(&hubs, [page("Provisioned", "http://127.0.0.1:9/page2")])
        .wait(&["--resource-id", &hubs])
        .exits(3)
        .says("another host");
}

#[test]
fn a_name_and_a_query_reach_azure_unchanged() {
    let (world, machine) = (World::new(), id("Microsoft.Compute/virtualMachines/vm é#1'"));
    world
        .serve(&machine, [hub("x")])
        .run(&["--resource-id", &machine, "--exists", "--method", "post", "--once"])
        .exits(0);
    world
        .run(&[
            "--resource-id",
            &format!("{machine}?$expand=userData&key=s3cret"),
            "--exists",
            "-v",
            "--output",
            "json",
        ])
        .exits(0)
        .hides("s3cret");
    let [posted, read] = &world.requests(&machine)[..] else { panic!("two requests were expected") };
    assert_eq!((posted.method.as_str(), posted.headers["content-length"].as_str()), ("POST", "0"));
    assert_eq!(
        [&posted.query["$expand"], &read.query["$expand"], &read.query["key"]],
        ["instanceView", "userData", "s3cret"]
    );
}

#[test]
fn the_hint_for_an_unregistered_provider_names_the_resources_subscription() {
    let world = World::new();
    world.serve(HUB, [Reply::error(409, "MissingSubscriptionRegistration")]);
    let run = world.run(&["--resource-id", HUB, "--once"]);
    run.exits(3).says("`az provider register --namespace Microsoft.Network --subscription s`");
}
