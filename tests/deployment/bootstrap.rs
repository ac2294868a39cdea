//! bicep/run.sh against mocks, with only the Azure CLI image's tools.

use std::io::{BufRead, BufReader};
use std::process::Command;

use serde_json::json;

use crate::support::*;
use crate::{offer, static_binary, tool};

/// The image has no tar, awk, wget or jq. The tests offer only a subset of the image's tools.
const IMAGE_TOOLS: [&str; 4] = ["bash", "mktemp", "rm", "python3"];
const PROGRAM: &str = "#!/bin/sh\necho it ran\nexit 7\n";

pub fn bootstrap(world: &World, script: &str) -> Command {
    offer(world, &IMAGE_TOOLS);
    let mut command = world.command(world.path("bash"));
    command.arg(script);
    command
}

fn from_the_checkout(world: &World) -> Command {
    bootstrap(world, in_project("bicep/run.sh").to_str().unwrap())
}

fn run(world: &World) -> Run {
    Run::of(&mut from_the_checkout(world)).hides("s3cret")
}

fn digest(world: &World, bytes: &[u8]) -> String {
    format!("sha256:{}", &Run::of(tool(world, "sha256sum").arg(world.file("hashed", bytes))).stdout[..64])
}

/// Serves an index, a manifest and a layer. Returns the image's digest, and the index's path and content.
fn serve_image(world: &World) -> (String, String, Reply) {
    world.file("statecheck", PROGRAM);
    Run::of(tool(world, "tar").args(["czf", "layer", "./statecheck"])).exits(0);
    let serve = |kind: &str, bytes: Vec<u8>| {
        let digest = digest(world, &bytes);
        let (path, reply) = (format!("/v2/tools/statecheck/{kind}/{digest}"), text(200, bytes));
        world.serve(&path, [reply.clone()]);
        (digest, path, reply)
    };
    let (layer, path, content) = serve("blobs", std::fs::read(world.path("layer")).unwrap());
    world.serve(
        &path,
        [text(307, "").header("Location", &format!("{}/blob?sig=s3cret", world.url.replace("127.0.0.1", "localhost")))],
    );
    world.serve("/blob", [text(503, ""), content]);
    let manifest = serve("manifests", json!({"layers": [{"digest": layer}]}).to_string().into()).0;
    let variant = |digest: &str, architecture| json!({"digest": digest, "platform": {"os": "linux", "architecture": architecture}});
    serve(
        "manifests",
        json!({"manifests": [variant(&manifest, "amd64"), variant("sha256:0", "arm64")]}).to_string().into(),
    )
}

fn challenge(realm: &str) -> Reply {
    text(401, "").header("WWW-Authenticate", &format!(r#"Bearer realm="{realm}",service="registry""#))
}

/// Serves a private registry at `host`, through a loopback proxy that leads only to the simulator.
fn private_registry(host: &str, refusals: usize) -> World {
    let mut world = World::new();
    let (proxy, (image, path, index)) = (world.serve_trusted_tls(host), serve_image(&world));
    world
        .set("HTTPS_PROXY", &format!("http://{proxy}"))
        .set("STATECHECK_IMAGE", &format!("{host}/tools/statecheck@{image}"));
    world.serve(&path, std::iter::repeat_n(challenge(&format!("https://{host}/anonymous")), refusals).chain([index]));
    world.serve("/oauth2/exchange", [Reply::json(200, &json!({"refresh_token": "s3cret-refresh"}))]);
    world.serve("/oauth2/token", [Reply::json(200, &json!({"access_token": "s3cret-pull"}))]);
    world
}

#[test]
fn an_azure_registry_gets_the_identitys_token_and_time_for_its_role() {
    let world = private_registry("simulated.azurecr.io", 3);
    assert_eq!(run(&world).exits(7).says("waiting for the pull role").says("it ran").stderr, "");
    let (asked, exchanged) = (&world.requests(METADATA)[0], world.requests("/oauth2/exchange"));
    assert_eq!(
        [&asked.query["msi_res_id"], &asked.query["resource"]],
        [IDENTITY, "https://containerregistry.azure.net"]
    );
    assert!(
        exchanged.len() == 2
            && exchanged[1].body.ends_with(&format!("service=simulated.azurecr.io&access_token={TOKEN_PREFIX}1"))
    );
    assert!(
        world.requests("/oauth2/token")[0]
            .body
            .contains("refresh_token=s3cret-refresh&scope=repository%3Atools%2Fstatecheck%3Apull")
    );
    let log = world.azure().log.clone();
    assert!(log.iter().any(|request| request.path.contains("/blobs/") && request.headers["authorization"] == "Bearer s3cret-pull"));
    assert!(log.iter().all(|request| request.path != "/blob" || !request.headers.contains_key("authorization")));
}

#[test]
fn a_pull_role_that_never_takes_effect_is_named() {
    run(private_registry("simulated.azurecr.io", 99).set("STATECHECK_ROLE_WAIT_SECONDS", "1"))
        .fails_in_one_line("AcrPull");
}

#[test]
fn no_other_registry_gets_the_identitys_token() {
    let world = private_registry("azurecr.io.example.test", 99);
    run(&world).fails_in_one_line("make the image public");
    assert!(world.requests(METADATA).is_empty());
}

#[test]
fn a_public_registrys_challenge_is_answered_and_a_tag_is_refused() {
    let mut world = World::new();
    let ((image, path, index), repository) =
        (serve_image(&world), format!("{}/tools/statecheck", world.url.trim_start_matches("http://")));
    world
        .serve(&path, [challenge(&format!("{}/grant", world.url)), index])
        .serve("/grant", [Reply::json(200, &json!({"token": "s3cret"}))]);
    run(world.set("STATECHECK_IMAGE", &format!("{repository}:1.0@{image}"))).exits(7);
    assert_eq!(world.requests(&path)[1].headers["authorization"], "Bearer s3cret");
    world.serve(&path, [text(200, "{}")]);
    run(&world).fails_in_one_line("manifest has the digest").hides("it ran");
    run(world.set("STATECHECK_IMAGE", &format!("{repository}:1.0"))).fails_in_one_line("a tag alone");
}

#[test]
fn a_url_is_verified_and_its_signature_never_shown() {
    let mut world = World::new();
    let (url, checksum) = (format!("{}/binary?sig=s3cret", world.url), digest(&world, PROGRAM.as_bytes()));
    world.set("STATECHECK_BINARY_URL", &url).set("STATECHECK_BINARY_SHA256", &checksum[7..].to_uppercase());
    run(world.serve("/binary", [Reply { fault: Some(Fault::Cut), ..text(200, PROGRAM) }, text(200, PROGRAM)])).exits(7);
    let insecure = text(302, "").header("Location", "http://example.test/?sig=s3cret");
    for (reply, words) in [
        (text(200, format!("{PROGRAM} ")), "nothing was run"),
        (text(403, ""), "SAS"),
        (text(404, ""), "HTTP 404"),
        (insecure, "over https"),
    ] {
        run(world.serve("/binary", [reply])).fails_in_one_line(words).hides("it ran");
    }
    run(world.set("STATECHECK_BINARY_URL", &format!("{url} x"))).fails_in_one_line("has a space");
}

fn run_download(world: &mut World, content: &[u8]) -> Run {
    let (url, checksum) = (format!("{}/binary?sig=s3cret", world.url), digest(world, content));
    world.set("STATECHECK_BINARY_URL", &url).set("STATECHECK_BINARY_SHA256", &checksum);
    run(world.serve("/binary", [text(200, content)]))
}

#[test]
fn a_file_that_is_not_a_program_is_refused_though_its_checksum_is_right() {
    let (mut world, real) = (World::new(), std::fs::read(static_binary()).unwrap());
    let for_another_processor = [&real[..18], &[0xff], &real[19..]].concat();
    for content in [&b""[..], b"\n", b"exit 0\n", b"<html>Sign in</html>", &real[..4096], &for_another_processor] {
        run_download(&mut world, content).exits(3).fails_in_one_line("is not a program that runs here");
    }
    assert!(world.requests("/binary").iter().all(|request| request.headers["user-agent"].contains("statecheck")));
}

#[test]
fn a_layer_that_python_cannot_read_is_named() {
    let mut world = World::new();
    let layer = b"\x28\xb5\x2f\xfd and no more".to_vec();
    let manifest = json!({"layers": [{"digest": digest(&world, &layer)}]}).to_string();
    let image = format!("{}/x@{}", world.url.trim_start_matches("http://"), digest(&world, manifest.as_bytes()));
    world.serve("/v2/x/manifests/*", [text(200, manifest)]).serve("/v2/x/blobs/*", [text(200, layer)]);
    run(world.set("STATECHECK_IMAGE", &image)).exits(3).fails_in_one_line("zstd");
}

#[test]
fn no_servers_text_gets_a_logging_command_or_a_secret_into_the_log() {
    let harmless = |run: Run| run.exits(3).hides("::").hides("##");
    let mut world = private_registry("simulated.azurecr.io", 99);
    let said = "\n::error::a ###vso[task.complete]b ####[error]c s3cret-header";
    let (endpoint, refusal) = (format!("{}/identity", world.url), json!({"message": said, "access_token": "s3cret"}));
    world.set("IDENTITY_ENDPOINT", &endpoint).set("IDENTITY_HEADER", "s3cret-header");
    harmless(run(world.serve("/identity", [Reply::json(400, &refusal)]))).fails_in_one_line("task.complete");

    let mut world = World::new();
    let url = format!("{}/binary?sig=s3cret", world.url);
    world.set("STATECHECK_BINARY_URL", &url).set("STATECHECK_BINARY_SHA256", &"0".repeat(64));
    for location in ["http://::error::s3cret/", "http://[::1%25::error::x]:9/ a", "http://s3cret.test/"] {
        harmless(run(world.serve("/binary", [text(302, "").header("Location", location)])));
    }
}

#[test]
fn a_signal_reaches_the_binary_that_came_from_a_published_url() {
    let mut world = World::new();
    let url = format!("{}/statecheck.gz", world.url);
    Run::of(tool(&world, in_project("scripts/publish.sh")).args([
        "--url",
        &url,
        "--binary",
        &static_binary(),
        "--out",
        "dist",
    ]))
    .exits(0);
    let pinned =
        crate::bicep::compile(world.path("dist/bicep/main.bicep")).unwrap()["parameters"]["source"]["defaultValue"]
            .clone();
    world
        .serve("/statecheck.gz", [text(200, std::fs::read(world.path("dist/statecheck.gz")).unwrap())])
        .serve(HUB, [hub("Provisioning")]);
    world
        .set("STATECHECK_BINARY_URL", pinned["url"].as_str().unwrap())
        .set("STATECHECK_BINARY_SHA256", pinned["sha256"].as_str().unwrap());
    world.in_a_deployment_script().set("STATECHECK_SPEC", &json!({"resourceId": HUB, "timeout": 60}).to_string());
    for (signal, code) in [("TERM", 143), ("HUP", 129)] {
        let mut child = from_the_checkout(&world).spawn().unwrap();
        assert!(
            BufReader::new(child.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap().contains("Provisioning"))
        );
        Run::of(world.command("/bin/sh").args(["-c", &format!("kill -{signal} {}", child.id())])).exits(0);
        Run::from(child.wait_with_output().unwrap()).exits(code).fails_in_one_line("interrupted");
        assert_eq!(world.outputs()["status"], "interrupted");
    }
}
