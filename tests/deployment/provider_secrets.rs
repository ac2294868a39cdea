//! Where the Terraform provider sends secrets, and where it must not leave them.

use serde_json::json;

use crate::support::*;
use crate::tofu::*;
use crate::tool;

#[test]
fn a_secret_is_sent_and_is_in_no_file_afterwards() {
    let mut world = with_the_provider();
    let checks = r#"
        checks         = [{ name = "health", url = "SIMULATOR/health", method = "POST", maxIterations = 2 }]
        destroy_checks = [{ name = "drained", url = "SIMULATOR/drained" }]
        secret_headers = { health = { "x-key" = "${var.key}-header" } }
        secret_queries = { health = "code=${var.key}-query" }
        secret_bodies  = { health = jsonencode({ word = "${var.key}-body" }) }"#;
    let provider = r#"
        variable "key" { ephemeral = true }
        provider "statecheck" {
          client_secret  = var.key
          secret_headers = { "127.0.0.1" = { "x-key" = var.key } }
        }"#;
    configure(&world, &(wait_with(checks) + provider));
    world.set("TF_VAR_key", "correct-horse").set("TF_LOG", "TRACE").set("TF_LOG_PATH", "tofu.log");
    world.serve("/health", [text(401, "correct-horse is wrong")]).serve("/drained", [text(200, "")]);
    tofu(&world, &APPLY).exits(1).says("HTTP 401").hides("correct-horse");
    world.serve("/health", [text(200, "")]);
    tofu(&world, &["plan", "-out=saved"]).exits(0).hides("correct-horse");
    Run::of(tool(&world, "tofu").args(["apply", "saved"])).exits(0).hides("correct-horse");
    tofu(&world, &DESTROY).exits(0).hides("correct-horse");

    let sent = world.requests("/health").pop().unwrap();
    let sent = [&sent.headers["x-key"], &sent.query["code"], &sent.body];
    assert_eq!(sent, ["correct-horse-header", "correct-horse-query", r#"{"word":"correct-horse-body"}"#]);
    assert_eq!(world.requests("/drained")[0].headers["x-key"], "correct-horse");
    assert!(world.read("tofu.log").contains("/health: 401"), "each request is in the log");
    Run::of(tool(&world, "python3").args(["-m", "zipfile", "--extract", "saved", "unpacked"])).exits(0);
    let files_with = |word| Run::of(tool(&world, "grep").args(["-rl", "--exclude=terraform-provider-*", word, "."]));
    files_with("/drained").says("unpacked/tfplan").says("terraform.tfstate.backup");
    assert_eq!(files_with("correct-horse").stdout, "");
}

#[test]
fn a_secret_in_an_ordinary_argument_is_refused() {
    let world = with_the_provider();
    world.file("variables.tf", "variable \"key\" {\n default = \"correct-horse\"\n sensitive = true\n }");
    for (check, argument) in [
        (r#"url = "https://a.test", headers = { "x-anything" = var.key }"#, "secret_headers"),
        (r#"url = "https://a.test/?code=${var.key}""#, "secret_queries"),
        (r#"url = "https://a.test/?${var.key}""#, "secret_queries"),
        (r#"url = "https://a.test/items('a')?code=${var.key}""#, "secret_queries"),
        (r#"url = "https://${var.key}@a.test""#, "secret_queries"),
        (r#"url = "https://a.test", method = "POST", body = { password = var.key }"#, "secret_bodies"),
        (r#"url = "https://a.test", method = "POST", body = jsonencode({ apiKeys = [var.key] })"#, "secret_bodies"),
        (r#"url = "https://a.test", method = "POST", body = "a=1&client%5Fsecrets=${var.key}""#, "secret_bodies"),
    ] {
        configure(&world, &wait_with(&format!("checks = [{{ {check} }}]")));
        tofu(&world, &["plan"]).exits(1).says(argument).hides("correct-horse");
    }
    let harmless = r#"url = "https://a.test/?api-version=1", method = "POST", body = { keyName = "a", maxTokens = 1 }"#;
    configure(&world, &wait_with(&format!("checks = [{{ {harmless} }}]")));
    tofu(&world, &["plan"]).exits(0);
    let headers = r#"checks = [{ url = "https://a.test", headers = { Accept = "text/plain" } }]"#;
    configure(&world, &wait_with(&format!("{headers}\n secret_queries = {{ other = var.key }}")));
    tofu(&world, &["plan"]).exits(1).says(r#"none of `checks` has the name "other""#);
}

#[test]
fn a_provider_level_secret_goes_only_to_its_host_and_cannot_be_keyed_by_check_name() {
    let mut world = with_the_provider();
    let port = world.url.rsplit(':').next().unwrap().to_owned();
    let waits = format!(
        r#"resource "statecheck_wait" "ours" {{ checks = [{{ name = "api.health", url = "SIMULATOR/ours" }}] }}
           resource "statecheck_wait" "theirs" {{ checks = [{{ name = "api.health", url = "http://localhost:{port}/theirs" }}] }}"#
    );
    world.serve("/ours", [text(200, "")]).serve("/theirs", [text(200, "")]);
    let apply = |world: &World, key: &str| {
        let secrets = format!(
            "secret_headers = {{ \"{key}\" = {{ x-key = \"a\" }} }}\n secret_queries = {{ \"{key}\" = \"b=c\" }}"
        );
        configure(world, &format!("provider \"statecheck\" {{\n{secrets}\n}}\n{waits}"));
        tofu(world, &APPLY)
    };
    apply(&world, "health").exits(1).says(r#"keyed by host, and "health" is not a host"#);
    apply(&world, "api.health").exits(1).says(r#"keyed by host, and "api.health" is not a host"#);
    world.set("STATECHECK_SECRETS", r#"{"queries": {"health": "b=c"}}"#);
    apply(&world, "127.0.0.1").exits(1).says("STATECHECK_SECRETS: the provider's secrets are keyed by host");
    assert_eq!(world.request_count(), 0);

    world.unset("STATECHECK_SECRETS");
    apply(&world, &format!("127.0.0.1:{port}")).exits(0);
    let sent = |path| {
        let request = world.requests(path).pop().unwrap();
        (request.headers.contains_key("x-key"), request.query.contains_key("b"))
    };
    assert_eq!([sent("/ours"), sent("/theirs")], [(true, true), (false, false)]);
}

#[test]
fn a_captured_secret_is_sensitive_and_no_later_plan_prints_it() {
    let world = with_the_provider();
    let configure_with = |trigger: u32| {
        let wait = wait_with(&format!(
            r#"triggers = {trigger}
               resource_id = "HUB"
               capture = {{ state = "routingState", first = "adminKeys[0]", callback = "callback" }}
               checks = [{{ url = "SIMULATOR/login", method = "POST", capture = {{ word = "body.word" }} }}]"#
        ));
        configure(
            &world,
            &format!(
                "{wait}\noutput \"secret\" {{\n value = statecheck_wait.it.sensitive_values\n sensitive = true\n }}"
            ),
        );
    };
    let callback = "https://a.test/run?sig=correct-horse";
    let mut answer = json!({"provisioningState": "Succeeded", "routingState": "Provisioned"});
    (answer["adminKeys"], answer["callback"]) = (json!(["correct-horse"]), json!(callback));
    world.serve(HUB, [properties(answer)]).serve("/login", [text(200, r#"{"word": "correct-horse"}"#)]);
    configure_with(1);
    tofu(&world, &APPLY).exits(0).hides("correct-horse");
    assert_eq!(output(&world, "it")["values"], json!({"state": "Provisioned"}));
    assert_eq!(
        output(&world, "secret"),
        json!({"first": "correct-horse", "callback": callback, "word": "correct-horse"})
    );
    configure_with(2);
    tofu(&world, &["plan"]).exits(0).says("1 to change").hides("correct-horse");
}

#[test]
fn each_wait_leaves_a_trace_that_replays_and_holds_no_secret() {
    let mut world = with_the_provider();
    let checks = r#"
        checks         = [{ name = "health", url = "SIMULATOR/health" }]
        secret_headers = { health = { "x-key" = "correct-horse" } }
        secret_queries = { health = "code=correct-horse" }"#;
    configure(&world, &wait_with(checks));
    world.set("STATECHECK_TRACE", "traces/today").serve("/health", [text(200, "correct-horse")]);
    tofu(&world, &APPLY).exits(0);
    let files: Vec<_> =
        std::fs::read_dir(world.path("traces/today")).unwrap().map(|entry| entry.unwrap().path()).collect();
    let [file] = &files[..] else { panic!("{files:?}") };
    assert!(!std::fs::read_to_string(file).unwrap().contains("correct-horse"));
    world.run(&["replay", file.to_str().unwrap()]).exits(0).says("health");
}
