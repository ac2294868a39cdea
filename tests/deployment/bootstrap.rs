//! bicep/run.sh against mocks, with only the Azure CLI image's tools.

use std::io::{BufRead, BufReader};
use std::process::Command;

use serde_json::json;

use crate::support::*;
use crate::{static_binary, tool};

/// The image has no tar, awk, wget or jq. Fewer than it has are offered here.
const IMAGE_TOOLS: [&str; 4] = ["bash", "mktemp", "rm", "python3"];
const PROGRAM: &str = "#!/bin/sh\necho it ran\nexit 7\n";

pub fn bootstrap(world: &World, script: &str) -> Command {
    let locate = "import shutil, sys; print(sys.executable if sys.argv[1] == 'python3' else shutil.which(sys.argv[1]))";
    for name in IMAGE_TOOLS.into_iter().filter(|name| !std::fs::exists(world.path(name)).unwrap()) {
        // A version manager's shim needs the user's own home.
        let found =
            Run::of(tool(world, "python3").env("HOME", std::env::var_os("HOME").unwrap()).args(["-c", locate, name]))
                .exits(0);
        std::os::unix::fs::symlink(found.stdout.trim(), world.path(name)).unwrap();
    }
    let mut command = world.command(world.path("bash"));
    command.arg(world.file("userscript.sh", script));
    command
}

fn from_the_checkout(world: &World) -> Command {
    bootstrap(world, &std::fs::read_to_string(in_project("bicep/run.sh")).unwrap())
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

/// A registry of this name, reached through a loopback proxy that leads only to the simulator.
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
fn a_role_that_never_comes_is_named() {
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
    let pinned = crate::bicep::compile(world.path("dist/bicep/main.bicep").as_ref()).unwrap()["parameters"]["source"]["defaultValue"].clone();
    world
        .serve("/statecheck.gz", [text(200, std::fs::read(world.path("dist/statecheck.gz")).unwrap())])
        .serve(HUB, [hub("Provisioning")]);
    world
        .set("STATECHECK_BINARY_URL", pinned["url"].as_str().unwrap())
        .set("STATECHECK_BINARY_SHA256", pinned["sha256"].as_str().unwrap());
    world.in_a_deployment_script().set("STATECHECK_SPEC", &json!({"resourceId": HUB, "timeout": 60}).to_string());
    let mut child = from_the_checkout(&world).spawn().unwrap();
    assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap().contains("Provisioning")));
    Run::of(world.command("/bin/sh").args(["-c", &format!("kill {}", child.id())])).exits(0);
    Run::from(child.wait_with_output().unwrap()).exits(143).fails_in_one_line("interrupted");
    assert_eq!(world.outputs()["status"], "interrupted");
}
