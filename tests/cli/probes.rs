//! HTTP, DNS and TCP, over real sockets.

use serde_json::json;

use crate::support::tls::Authority;
use crate::support::*;

#[test]
fn a_certificate_is_pending_until_it_is_fixed() {
    let (mut world, authority) = (World::new(), Authority::new());
    let certificates = [
        Authority::new().certify("127.0.0.1"),
        authority.certify("other.test"),
        authority.certify_for("127.0.0.1", -1),
        authority.certify("127.0.0.1"),
    ];
    let url = format!("https://{}/", world.trust(&authority).serve("/", [text(200, "")]).serve_tls(certificates));
    let run = world
        .wait(&["--url", &url, "--output", "json"])
        .exits(0)
        .says("not trusted")
        .says("for another name")
        .says("has expired");
    assert_eq!(column(&run.json(), "looks"), json!([4]));
}

#[test]
fn connection_reuse_does_not_hide_a_changed_certificate() {
    let (mut world, authority) = (World::new(), Authority::new());
    let url = format!(
        "https://{}/",
        world.trust(&authority).serve_tls([authority.certify("127.0.0.1"), authority.certify_for("127.0.0.1", -1)])
    );
    world
        .serve("/", [text(503, ""), text(200, "")])
        .wait(&["--url", &url, "--max-iterations", "3"])
        .exits(124)
        .says("has expired");
}

#[test]
fn storage_gets_its_version_header_and_its_error_code_is_read() {
    let world = World::new();
    let refusal = text(
        403,
        "<?xml version=\"1.0\"?><Error><Code>AuthorizationPermissionMismatch</Code><Message>s3cret</Message></Error>",
    );
    let flags = ["--url", &format!("{}/blob", world.url), "--audience", "https://storage.azure.com/"];
    world
        .serve("/blob", [refusal, text(401, ""), text(200, "")])
        .wait(&flags)
        .exits(0)
        .says("HTTP 403 (AuthorizationPermissionMismatch)")
        .hides("s3cret");
    world.wait(&[&flags[..], &["--header", "X-MS-Version: 2020-02-10"]].concat()).exits(0);
    let header = |index: usize, name: &str| world.requests("/blob")[index].headers[name].clone();
    assert_eq!([header(0, "x-ms-version"), header(3, "x-ms-version")], ["2023-11-03", "2020-02-10"]);
    assert!(
        header(0, "authorization") == header(1, "authorization")
            && header(1, "authorization") != header(2, "authorization")
    );
}

#[test]
fn no_header_query_or_body_is_shown_at_the_highest_verbosity() {
    let mut world = World::new();
    world.set(
        "STATECHECK_SECRETS",
        r#"{"headers": {"page": {"x-other": "s3cret-2"}}, "queries": {"page": "?sig=s3cret-3"}}"#,
    );
    let url = format!("{}/page?code=s3cret#s3cret", world.url.replace("://", "://user:s3cret@"));
    let echo = Reply::json(500, &json!({"error": {"code": "has s3cret", "message": "s3cret"}}));
    for condition in ["body == other", "$.* == other", "body.absent == x", "body != other"] {
        world.serve(
            "/page",
            [
                fault(Fault::Reset),
                fault(Fault::Cut),
                echo.clone(),
                text(302, "").header("Location", "/s3cret"),
                text(200, "s3cret"),
                text(200, "[\"s3cret\"]"),
            ],
        );
        world
            .wait(&[
                "--url",
                &url,
                "--header",
                "x-key: s3cret",
                "--until",
                condition,
                "--max-iterations",
                "6",
                "-vv",
                "--output",
                "json",
            ])
            .says("HTTP 302")
            .hides("s3cret");
    }
    world.run(&["--url", &url, "--dry-run"]).exits(0).hides("s3cret-");
    let sent = &world.requests("/page")[0];
    assert_eq!(
        [&sent.headers["x-key"], &sent.headers["x-other"], &sent.query["code"], &sent.query["sig"]],
        ["s3cret", "s3cret-2", "s3cret", "s3cret-3"]
    );
    assert!(world.requests(METADATA).is_empty() && world.requests("/s3cret").is_empty());
    world.run(&["--url", &world.url]).exits(2).says("\"page\", which is not a URL check");
}

#[test]
fn custom_conditions_still_need_a_2xx_unless_one_tests_the_status() {
    let world = World::new();
    world.serve("/", [Reply::json(503, &json!({"status": "Failed"})).header("X-Build", "12")]);
    for (flag, condition, code) in [
        ("--until", "headers.x-build > 9", 124),
        ("--until", "body.status == ok", 124),
        ("--until", "$.status >= 500", 0),
        ("--fail-on", "status == 503", 1),
    ] {
        world.run(&["--url", &world.url, flag, condition, "--once"]).exits(code).says("503");
    }
}

#[test]
fn a_chain_of_aliases_is_followed_and_nothing_is_cached() {
    let world = World::new();
    let chain = |address| ["st.corp.local. st.privatelink.test.", "st.privatelink.test. end.corp.local.", address];
    let resolver = world.serve_dns(&[&[], &chain("end.corp.local. 20.60.1.1"), &chain("end.corp.local. 10.1.0.4")]);
    let run = world.wait(&[
        "--dns",
        "st.corp.local",
        "--resolver",
        &resolver,
        "--until",
        "private == true",
        "--capture",
        "all=records",
    ]);
    assert_eq!(run.exits(0).says("does not exist").says("20.60.1.1").stdout, "all = [\"10.1.0.4\"]\n");
}

#[test]
fn each_record_type_is_plain_text() {
    let world = World::new();
    for (record, answer, expected) in [
        ("AAAA", &["a.test. fd00::4"][..], json!({"records": ["fd00::4"], "private": true})),
        (
            "AAAA",
            &["a.test. fd00::4", "a.test. 2001:db8::1"],
            json!({"records": ["2001:db8::1", "fd00::4"], "private": false}),
        ),
        ("CNAME", &["a.test. b.test."], json!({"records": ["b.test"], "private": null})),
        ("TXT", &["a.test. 10.0|.0.1"], json!({"records": ["10.0.0.1"], "private": null})),
    ] {
        let flags = [
            "--dns",
            "a.test",
            "--record",
            record,
            "--resolver",
            &world.serve_dns(&[answer]),
            "--capture",
            "all=$",
            "--once",
            "--output",
            "json",
        ];
        assert_eq!(world.run(&flags).exits(0).json()["values"]["all"], expected);
    }
}

#[test]
fn a_silent_name_server_is_no_evidence_of_absence() {
    let silent = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    let resolver = silent.local_addr().unwrap().to_string();
    let flags = [
        "--dns",
        "a.test",
        "--resolver",
        &resolver,
        "--until",
        "count(records) == 0",
        "--request-timeout",
        "200ms",
        "--once",
    ];
    World::new().run(&flags).exits(124).says("lookup failed");
}

#[test]
fn probes_and_resources_share_one_run() {
    let world = World::new();
    world.serve(HUB, [hub("Provisioned")]).serve("/", [text(204, "")]);
    let flags = [
        "--resource-id",
        HUB,
        "--url",
        &world.url,
        "--tcp",
        world.url.trim_start_matches("http://"),
        "--tcp",
        "127.0.0.1:9",
        "--once",
        "--output",
        "json",
    ];
    let result = world.run(&flags).exits(124).says("connection refused").json();
    assert_eq!(column(&result, "status"), json!(["ready", "ready", "ready", "timedOut"]));
    assert_eq!(column(&result, "rule"), json!(["Microsoft.Network/virtualHubs", "custom", "custom", "custom"]));
}
