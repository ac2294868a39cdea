//! From a checkout to a module's outputs: publish to a real registry, then do what Azure would do.

use serde_json::{Value, json};

use crate::azure::*;
use crate::bicep::*;
use crate::laptop::*;
use crate::registry::{AZURE_HOST, Registry};
use crate::support::*;
use crate::task::AWKWARD;
use crate::{static_binary, tool};

#[test]
fn from_publishing_to_the_modules_outputs() {
    let mut world = World::new();
    let registry = Registry::start(&mut world);
    let repository = format!("{}/tools/statecheck", registry.address);
    let arguments = [&repository, "--registry-id", REGISTRY_ID, "--binary", &static_binary(), "--out", "dist"];
    Run::of(tool(&world, in_project("scripts/publish.sh")).args(arguments)).exits(0);

    // Gives the files the line endings of a Windows checkout.
    for file in ["dist/bicep/run.sh", "dist/bicep/fetch.py"] {
        world.file(file, world.read(file).replace('\n', "\r\n"));
    }
    let main = compile(world.path("dist/bicep/main.bicep")).unwrap();
    let drop_in = compile(world.path("dist/bicep/azResourceStateCheck.bicep")).unwrap();
    let source = &main["parameters"]["source"]["defaultValue"];
    assert_eq!(
        (source, &source["registryId"]),
        (&drop_in["parameters"]["source"]["defaultValue"], &json!(REGISTRY_ID))
    );
    let reference = source["reference"].as_str().unwrap();
    let image = registry.settings_of(reference);
    assert_eq!((&image["Entrypoint"], &image["User"]), (&json!(["/statecheck"]), &json!("65532:65532")));
    assert_eq!(image["Labels"]["org.opencontainers.image.version"], env!("CARGO_PKG_VERSION"));

    let azure = Azure::new(&world, Waits::Run(Some(&registry)));
    let more = json!([{"name": "second", "resourceId": HUB, "exists": true, "capture": {"state": "routingState"}}]);
    let parameters =
        json!({"name": "hub", "resourceId": HUB, "property": "routingState", "desired": AWKWARD, "checks": more});
    world.serve(HUB, [Reply::error(403, "AuthorizationFailed"), hub(AWKWARD)]);
    let ready = azure.deploy(&main, parameters.clone());
    let outputs = ready.outputs();
    assert_eq!(
        (&outputs["state"], &outputs["values"], &outputs["checks"][1]["name"]),
        (&json!(AWKWARD), &json!({"state": AWKWARD}), &json!("second"))
    );
    assert_eq!(outputs["identityId"], world.requests(METADATA)[0].query["msi_res_id"]);
    assert!(ready.logs[0].stderr.is_empty() && !std::fs::exists(world.path("pwned")).unwrap());

    world.serve(HUB, [hub("Provisioning")]);
    let two_polls = json!({
        "parAzResourceId": HUB, "parAzResourceApiVersion": "2023-11-01", "parAzResourcePropertyToCheck": "routingState",
        "parAzResourceDesiredState": "Provisioned", "parWaitInSecondsBetweenIterations": 0, "parMaxIterations": 1,
    });
    let mut late = azure.deploy(&drop_in, two_polls);
    late.fails_with("routingState is Provisioning");
    late.logs.remove(0).exits(124).fails_in_one_line("routingState is Provisioning");
    assert_eq!(world.outputs()["status"], "timedOut");

    let layer = registry.blob_path(registry.json(reference)["layers"][0]["digest"].as_str().unwrap());
    let (mut bytes, requests) = (std::fs::read(&layer).unwrap(), world.request_count());
    // The gzip header's time stamp: the layer still unpacks, so only its digest can tell.
    bytes[4] ^= 1;
    std::fs::write(layer, bytes).unwrap();
    azure.deploy(&main, parameters).fails_with("a layer of the image has the digest");
    assert_eq!(world.request_count(), requests);
}

/// A user's template around the lines that publish.sh printed.
fn users_template(world: &World, pasted: &str) -> Value {
    let source = format!(
        "resource YOUR_RESOURCE 'Microsoft.Network/virtualHubs@2023-11-01' = {{ name: 'hub', location: resourceGroup().location }}\n\
         {pasted}\n\
         resource later 'Microsoft.Network/virtualWans@2023-11-01' = {{ name: 'later', location: resourceGroup().location, dependsOn: [ready] }}\n"
    );
    compile_in(world, world.file("users.bicep", source)).unwrap()
}

/// The manual's way with a registry: with only az, publish, paste what is printed, and deploy. Then change the path.
#[test]
fn from_a_laptop_to_a_gated_deployment_by_either_runner() {
    let mut world = laptop_with_az();
    let registry = Registry::start(&mut world);
    registry.pose_as_azure(&mut world);
    let manual = std::fs::read_to_string(in_project("docs/bicep.md")).unwrap();
    let line = manual.lines().find(|line| line.contains("scripts/publish.sh \"$REGISTRY")).unwrap();
    world.set("REGISTRY", "simulated").set("GROUP", "tools").set("PROJECT", in_project("").to_str().unwrap());
    let line = format!("\"$PROJECT\"/{} --out dist", line.trim());
    let printed = Run::of(world.command("bash").args(["-c", &line])).exits(0).stdout;
    let one_file: Value = serde_json::from_str(&world.read("dist/statecheck.json")).unwrap();
    assert_eq!(one_file["parameters"]["source"]["defaultValue"]["registryId"], REGISTRY_ID);
    let pasted = &printed[printed.find("module ready").unwrap()..printed.find("Where storage").unwrap()];
    assert!(printed.contains(&format!("br:{AZURE_HOST}/statecheck/task:{}", env!("CARGO_PKG_VERSION"))), "{printed}");

    let azure = Azure::new(&world, Waits::Run(Some(&registry)));
    for (module, runner) in [("/main:", SCRIPT), ("/task:", TASK_RUN)] {
        let template = users_template(&world, &pasted.replace("/main:", module));
        world.serve(HUB, [hub("Provisioning"), hub("Provisioned")]);
        let ready = azure.deploy(&template, json!({}));
        assert!(
            ready.one("/later").is_after(ready.one(runner)) && ready.one(runner).is_after(ready.one("/virtualHubs/"))
        );
        assert!(format!("{:?}", ready.logs).contains("routingState is Provisioned"));

        world.serve(HUB, [hub("Failed")]);
        let failed = azure.deploy(&template, json!({}));
        assert!(failed.fails_with("Failed").all("/later").is_empty() && failed.logs[0].code == Some(1));
    }
}

#[test]
fn the_static_binary_is_within_its_budget_and_runs_in_an_empty_chroot() {
    let world = World::new();
    Run::of(tool(&world, "install").args(["-D", &static_binary(), "root/statecheck"])).exits(0);
    Run::of(tool(&world, "chroot").args(["root", "/statecheck", "demo"])).exits(0).says("routingState is Provisioned");
    let gzipped = tool(&world, "gzip").args(["-9c", &static_binary()]).output().unwrap().stdout.len();
    let size = std::fs::metadata(static_binary()).unwrap().len();
    assert!(size <= 8_000_000 && (1..=3_800_000).contains(&gzipped), "{size} bytes, and {gzipped} gzipped");
}

/// Most of the binary's unwind tables are left out, and a backtrace must get by on the rest.
#[test]
fn the_static_binary_reports_errors_though_backtraces_are_asked_for() {
    let mut world = World::new();
    world.set("RUST_BACKTRACE", "1").serve(METADATA, [Reply::error(400, "invalid_request")]);
    let run = |arguments: &[&str]| Run::of(world.command(static_binary()).args(arguments));
    run(&[HUB, "--once"]).exits(3).says("invalid_request");
    run(&[HUB, "--until", "$[", "--timeout", "soon"]).exits(2).says("is not a duration");
    run(&["--url", "https://127.0.0.1:9", "--dns", "a.test", "--resolver", "127.0.0.1:9", "--once", "--timeout", "1"])
        .exits(124);
}
