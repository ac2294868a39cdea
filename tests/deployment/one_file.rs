//! statecheck.json and azResourceStateCheck.json, from publishing to a gated deployment.

use std::sync::LazyLock;

use serde_json::{Value, json};

use crate::azure::*;
use crate::bicep::*;
use crate::laptop::*;
use crate::support::tls::Authority;
use crate::support::*;
use crate::{static_binary, tool};

const FILES: [&str; 2] = ["statecheck.json", "azResourceStateCheck.json"];
const RELEASE_HOST: &str = "github.test";
const ASSET: &str = "/owner/name/releases/download/v9.9.9/statecheck-linux-x86_64";
const STORAGE_HOST: &str = "release-assets.test";
const BLOB_HOST: &str = "tools7.blob.core.windows.net";
const BLOB: &str = "/statecheck/v9/statecheck.gz";

/// The two files as a release makes them, in the order of `FILES`.
static RELEASED: LazyLock<[String; 2]> = LazyLock::new(|| {
    let (world, url) = (World::new(), format!("https://{RELEASE_HOST}{ASSET}"));
    let arguments = ["--release-url", &url, "--binary", &static_binary(), "--out", "dist"];
    let run = Run::of(tool(&world, in_project("scripts/publish.sh")).args(arguments)).exits(0).hides("Upload");
    assert_eq!(run.stderr, "");
    FILES.map(|file| world.read(&format!("dist/{file}")))
});

/// A user who has downloaded that file and nothing else. As on GitHub, the binary is behind a redirect to a signed
/// address on another host.
fn user_with(file: &str) -> World {
    let mut world = World::new();
    world.file(file, &RELEASED[FILES.iter().position(|name| *name == file).unwrap()]);
    serve_as(&mut world, &[RELEASE_HOST, STORAGE_HOST]);
    world.serve(ASSET, [text(302, "").header("Location", &format!("https://{STORAGE_HOST}/stored?sig=s3cret"))]);
    world.serve("/stored", [text(200, std::fs::read(static_binary()).unwrap())]);
    world
}

/// Has the simulator answer for these hosts, through a proxy.
fn serve_as(world: &mut World, hosts: &[&str]) {
    let authority = Authority::new();
    let proxy = world.serve_tls([authority.certify_all(hosts)]);
    world.trust(&authority).set("HTTPS_PROXY", &format!("http://{proxy}"));
}

/// Returns the first Bicep module declaration in a page or in a script's output.
fn module_in(text: &str) -> String {
    let lines: Vec<&str> = text.lines().map(str::trim).skip_while(|line| !line.starts_with("module ")).collect();
    lines[..=lines.iter().position(|line| *line == "}").unwrap()].join("\n")
}

/// Puts the module `ready` between a hub and something that needs the hub. A warning is an error.
fn users_template(world: &World, module: &str) -> Result<Value, String> {
    let source = format!(
        "resource hub 'Microsoft.Network/virtualHubs@2023-11-01' = {{ name: 'hub', location: resourceGroup().location }}\n\
         {module}\n\
         resource later 'Microsoft.Network/virtualWans@2023-11-01' = {{ name: 'later', location: resourceGroup().location, dependsOn: [ready] }}\n"
    );
    compile_in(world, world.file("users.bicep", source))
}

fn ready_with(file: &str, parameters: &str) -> String {
    format!("module ready '{file}' = {{ name: 'ready', params: {{ {parameters} }} }}")
}

#[test]
fn the_readmes_module_gates_a_deployment_with_a_releases_binary() {
    let world = user_with("statecheck.json");
    let readme = std::fs::read_to_string(in_project("README.md")).unwrap();
    let template = users_template(&world, &module_in(&readme)).unwrap();
    let azure = Azure::new(&world, Waits::Run(None));

    world.serve(HUB, [hub("Provisioning"), hub("Provisioned")]);
    let mut ready = azure.deploy(&template, json!({}));
    ready.outputs();
    assert!(ready.one("/later").is_after(ready.one(SCRIPT)) && ready.one(SCRIPT).is_after(ready.one("/virtualHubs/")));
    assert!(ready.one("/roleAssignments/").id.starts_with(GROUP), "only Reader is needed, and no pull role");
    ready.logs.remove(0).says("routingState is Provisioned").hides("s3cret");
    assert_eq!([world.requests(ASSET).len(), world.requests("/stored").len()], [1, 1]);

    world.serve(HUB, [hub("Failed")]);
    assert!(azure.deploy(&template, json!({})).fails_with("routingState is Failed").all("/later").is_empty());

    // The changed binary would still run, so only the checksum can detect the change.
    let replaced = [std::fs::read(static_binary()).unwrap(), vec![0]].concat();
    let polls = world.serve("/stored", [text(200, replaced)]).requests(HUB).len();
    assert!(azure.deploy(&template, json!({})).fails_with("so nothing was run").all("/later").is_empty());
    assert_eq!(world.requests(HUB).len(), polls);
}

#[test]
fn the_compiled_module_takes_also_beside_the_rule_and_exports_its_types() {
    let world = user_with("statecheck.json");
    let module = "import { checkType } from 'statecheck.json'\nparam more checkType[] = []\n".to_owned()
        + &ready_with("statecheck.json", "name: 'ready', resourceId: hub.id, also: ['sku == Standard'], checks: more");
    let template = users_template(&world, &module).unwrap();
    let answer = |state, sku| properties(json!({"provisioningState": "Succeeded", "routingState": state, "sku": sku}));
    let answers = [("Provisioned", "Basic"), ("Provisioning", "Standard"), ("Provisioned", "Standard")];
    world.serve(HUB, answers.map(|(state, sku)| answer(state, sku)));
    Azure::new(&world, Waits::Run(None)).deploy(&template, json!({})).outputs();
    assert_eq!(world.requests(HUB).len(), 3);
}

#[test]
fn mistakes_in_the_compiled_modules_parameters_do_not_compile() {
    let mistakes = "name: 'ready', depth: 'deeper', also: [1], checks: [{ resourceId: hub.id, failsOn: [] }]";
    let said = users_template(&user_with("statecheck.json"), &ready_with("statecheck.json", mistakes)).unwrap_err();
    for words in ["'deeper'", "an item of type \"string\"", "\"failsOn\" is not allowed"] {
        assert!(said.lines().any(|line| line.contains("Error") && line.contains(words)), "{words} in {said}");
    }
}

#[test]
fn the_drop_in_needs_only_the_originals_parameters() {
    let world = user_with("azResourceStateCheck.json");
    let parameters = "parAzResourceId: hub.id, parAzResourceApiVersion: '2023-11-01', \
                      parAzResourcePropertyToCheck: 'routingState', parAzResourceDesiredState: 'Provisioned', \
                      parWaitInSecondsBetweenIterations: 0, parMaxIterations: 1";
    let module = ready_with("azResourceStateCheck.json", parameters)
        + "\noutput state string = ready.outputs.azResourcePropertyState";
    let (template, azure) = (users_template(&world, &module).unwrap(), Azure::new(&world, Waits::Run(None)));
    world.serve(HUB, [hub("Provisioning"), hub("Provisioned")]);
    assert_eq!(azure.deploy(&template, json!({})).outputs()["state"], "Provisioned");
    world.serve(HUB, [hub("Provisioning")]);
    assert!(azure.deploy(&template, json!({})).fails_with("routingState is Provisioning").all("/later").is_empty());
}

#[test]
fn with_no_release_the_printed_commands_upload_one_blob() {
    let (mut world, url) = (laptop_with_az(), format!("https://{BLOB_HOST}{BLOB}"));
    world.set("STAND_IN_QUIRKS", "real-bicep").set("GROUP", "tools");
    let arguments = ["--url", &url, "--binary", &static_binary(), "--out", "my $(files)"];
    let published = run_script(&world, "publish.sh", &arguments).exits(0);
    assert_eq!(published.stderr, "", "Bicep must not warn of the blob's host");

    let upload = published.stdout.split_once("Upload ").unwrap().1;
    let commands: Vec<&str> = upload.lines().filter(|line| line.starts_with("  ")).collect();
    Run::of(world.command("bash").args(["-euc", &commands.join("\n")])).exits(0).hides("s3cret");
    assert!(!world.read("az.log").contains("s3cret"), "the key must stay off the command line");

    serve_as(&mut world, &[BLOB_HOST]);
    world.serve(BLOB, [text(200, std::fs::read(world.path(&format!("public/tools7{BLOB}"))).unwrap())]);
    world.file("statecheck.json", world.read("my $(files)/statecheck.json"));
    let template = users_template(&world, &module_in(&published.stdout).replace("YOUR_RESOURCE", "hub")).unwrap();
    world.serve(HUB, [hub("Provisioned")]);
    let ready = Azure::new(&world, Waits::Run(None)).deploy(&template, json!({}));
    assert!(ready.ending.is_ok() && ready.one("/later").is_after(ready.one(SCRIPT)), "{:?}", ready.ending);
    assert_eq!(world.requests(BLOB).len(), 1);
}

#[test]
fn the_folder_that_is_pinned_to_a_blob_builds_with_no_warning() {
    let (world, url) = (laptop(), format!("https://{BLOB_HOST}{BLOB}"));
    run_script(&world, "publish.sh", &["--url", &url, "--binary", &static_binary(), "--out", "dist"]).exits(0);
    let example = compile(world.path("dist/bicep/examples/minimal/main.bicep")).unwrap();
    assert_eq!(example["parameters"]["source"]["defaultValue"]["url"], url);
}

#[test]
fn without_bicep_a_release_fails_and_no_older_file_is_left() {
    let (world, binary) = (laptop_with_az(), static_binary());
    let publish = |way| run_script(&world, "publish.sh", &[way, "https://a.test/x", "--binary", &binary, "--out", "."]);
    let files_there = || FILES.map(|file| std::fs::exists(world.path(file)).unwrap());
    publish("--url").exits(0).says("Upload ./statecheck.gz").hides("az storage");
    assert_eq!(files_there(), [true, true]);

    std::fs::remove_file(world.path("az")).unwrap();
    publish("--url").exits(0).says("warning: statecheck.json").hides("module ready");
    assert_eq!(files_there(), [false, false]);
    publish("--release-url").exits(1).fails_in_one_line("Install Bicep");
}

#[test]
fn a_users_own_file_of_that_name_is_kept() {
    let world = laptop_with_az();
    world.file("statecheck.json", r#"{"checks": []}"#);
    run_script(&world, "publish.sh", &["--url", "https://a.test/x", "--binary", &static_binary(), "--out", "."])
        .exits(2)
        .fails_in_one_line("was not written by this script");
    assert_eq!(world.read("statecheck.json"), r#"{"checks": []}"#);
}
