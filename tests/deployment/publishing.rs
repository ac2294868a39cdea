//! scripts/publish.sh on a laptop: with only az, with docker, and with nothing.

use serde_json::json;

use crate::azure::{REGISTRY_ID, SCRIPT, SUBSCRIPTION, evaluate};
use crate::laptop::*;
use crate::registry::{AZURE_HOST, Registry};
use crate::static_binary;
use crate::support::*;

/// The repository as a user would guess it from the registry's name, without the login server's suffix.
const REPOSITORY: &str = "simulated.azurecr.io/statecheck";
const ONLY_AZ: &str = "scripts/publish.sh NAME.azurecr.io/statecheck --build-in-azure";
const VERSION: &str = env!("CARGO_PKG_VERSION");

fn publish(world: &World, arguments: &[&str]) -> Run {
    run_script(world, "publish.sh", &[arguments, &["--out", "dist"]].concat())
}

fn pinned_image(world: &World) -> String {
    world.read("dist/bicep/PINNED").split('\'').nth(3).unwrap().to_owned()
}

fn call_of_az(world: &World, command: &str) -> String {
    calls_of_az(world).into_iter().find(|call| call.starts_with(command)).unwrap()
}

#[test]
fn with_no_engine_the_registry_builds_and_a_release_is_imported() {
    let mut world = laptop_with_az();
    let registry = Registry::start(&mut world);
    registry.pose_as_azure(&mut world);
    // podman is installed, but its virtual machine is not running.
    world.script("podman", "exit 125");

    publish(&world, &[REPOSITORY, "--binary", &static_binary()]).exits(0);
    let image = pinned_image(&world);
    assert!(
        image.starts_with(&format!("{AZURE_HOST}/statecheck@sha256:"))
            && world.read("dist/bicep/PINNED").contains(REGISTRY_ID)
    );
    let settings = registry.settings_of(&image);
    assert_eq!([&settings["User"], &settings["Labels"]["org.opencontainers.image.version"]], ["65532:65532", VERSION]);
    assert!(call_of_az(&world, "acr build").ends_with(&format!("--subscription {SUBSCRIPTION}")));

    let released = format!("{}/statecheck:{VERSION}", registry.address);
    publish(&world, &["simulated.azurecr.io/copy", "--import", &released]).exits(0);
    let copy = pinned_image(&world);
    assert!(copy.starts_with(&format!("{AZURE_HOST}/copy@")));
    assert_eq!(registry.settings_of(&copy)["Entrypoint"], json!(["/statecheck"]));
    assert_eq!(calls_of_az(&world).iter().filter(|call| call.starts_with("acr build")).count(), 1);
}

#[test]
fn an_import_by_digest_pins_that_digest_without_reading_the_registry() {
    let (world, digest) = (laptop_with_az(), format!("sha256:{}", "a".repeat(64)));
    publish(&world, &[REPOSITORY, "--import", &format!("releases.test/statecheck@{digest}")]).exits(0);
    assert_eq!(pinned_image(&world), format!("{AZURE_HOST}/statecheck@{digest}"));
    assert!(calls_of_az(&world).iter().all(|call| !call.starts_with("acr repository")));
}

#[test]
fn an_attribute_based_registry_builds_as_the_caller() {
    let mut world = laptop_with_az();
    publish(
        world.set("STAND_IN_QUIRKS", "abac repository-writer"),
        &[REPOSITORY, "--builder", "mirror.test/rust:1.95"],
    )
    .exits(0);
    let build = call_of_az(&world, "acr build");
    assert!(
        build.contains("--source-acr-auth-id [caller]") && build.contains("BUILDER=mirror.test/rust:1.95"),
        "{build}"
    );
}

#[test]
fn an_owner_who_cannot_push_is_told_the_role() {
    let mut world = laptop_with_az();
    world.set("STAND_IN_QUIRKS", "abac");
    let by_digest = format!("releases.test/statecheck@sha256:{}", "a".repeat(64));
    let ways = [&[][..], &["--import", "releases.test/statecheck:1"], &["--import", &by_digest, "--modules"]];
    for way in ways {
        publish(&world, &[&[REPOSITORY], way].concat()).exits(1).says("Container Registry Repository Writer");
    }
    world.script("docker", r#"[ "$1" != push ]"#);
    publish(&world, &[REPOSITORY]).exits(1).says("Container Registry Repository Writer");
}

#[test]
fn the_login_server_is_pinned_however_the_registry_is_named() {
    for more in [&[][..], &["--public"], &["--registry-id", REGISTRY_ID], &["--resource-group", "tools"]] {
        let world = laptop_with_az();
        publish(&world, &[&[REPOSITORY, "--modules"], more].concat()).exits(0).says(&format!("br:{AZURE_HOST}/"));
        assert!(pinned_image(&world).starts_with(AZURE_HOST));
        assert_eq!(world.read("dist/bicep/PINNED").contains(REGISTRY_ID), more != ["--public"]);
    }
    let mut world = laptop_with_az();
    publish(world.set("STAND_IN_QUIRKS", "plain-host"), &[REPOSITORY]).exits(0).hides("login server");
    assert!(pinned_image(&world).starts_with(REPOSITORY));
}

#[test]
fn if_az_cannot_find_the_registry_only_a_local_engine_can_publish() {
    let (mut world, repository) = (laptop_with_az(), format!("{AZURE_HOST}/statecheck"));
    world.set("STAND_IN_REFUSES", "acr show");
    publish(&world, &[&repository, "--public"]).exits(1).says("az cannot see the registry");
    world.script("docker", &format!("echo digest: sha256:{}", "b".repeat(64)));
    publish(&world, &[&repository, "--public"]).exits(0);
    assert!(pinned_image(&world).starts_with(&repository) && !std::fs::exists(world.path("sleep.log")).unwrap());
}

#[test]
fn a_registry_missing_from_the_subscriptions_list_is_retried_for_a_minute() {
    let mut world = laptop_with_az();
    publish(world.set("STAND_IN_LIST_LAG", "2"), &[REPOSITORY]).exits(0);
    assert_eq!(world.read("sleep.log"), "10\n10\n");

    let mut world = laptop_with_az();
    publish(world.set("STAND_IN_LIST_LAG", "99"), &[REPOSITORY]).exits(1).says("give --resource-group");
    assert_eq!(world.read("sleep.log"), "10\n".repeat(6));
}

#[test]
fn with_its_group_a_registry_is_found_whatever_the_list_and_the_default_group() {
    for place in [["--registry-id", REGISTRY_ID], ["--resource-group", "tools"]] {
        let mut world = laptop_with_az();
        world.set("STAND_IN_LIST_LAG", "99").set("AZURE_DEFAULTS_GROUP", "another");
        for way in [&["--build-in-azure"][..], &["--import", "releases.test/statecheck:1"]] {
            publish(&world, &[&[REPOSITORY], way, &place].concat()).exits(0);
        }
        assert!(!std::fs::exists(world.path("sleep.log")).unwrap());
    }
}

#[test]
fn the_script_says_that_the_pull_roles_outlive_a_waits_group() {
    let world = laptop_with_az();
    publish(&world, &[REPOSITORY]).exits(0).says("stay there when the wait's group is deleted").says("identity.bicep");
    publish(&world, &[REPOSITORY, "--public"]).exits(0).hides("stay there");

    let on_the_registry = format!("{REGISTRY_ID}/providers/Microsoft.Authorization/roleAssignments/");
    let two_waits = evaluate("examples/shared-identity/main.bicep", json!({}));
    assert_eq!((two_waits.all(SCRIPT).len(), two_waits.all(&on_the_registry).len()), (2, 2));
}

#[test]
fn the_manual_registers_both_providers_and_makes_a_registry_that_an_owner_can_push_to() {
    let page = |path| std::fs::read_to_string(in_project(path)).unwrap();
    for provider in ["Microsoft.ContainerInstance", "Microsoft.Storage"] {
        let command = format!("az provider register --namespace {provider} --wait");
        assert!(page("README.md").contains(&command) && page("docs/bicep.md").contains(&command), "{provider}");
    }
    let (mut world, manual) = (laptop_with_az(), page("docs/bicep.md"));
    let create = manual.lines().find(|line| line.contains("az acr create")).unwrap();
    Run::of(world.set("GROUP", "new").set("REGISTRY", "fresh").command("bash").args(["-c", create])).exits(0);
    publish(&world, &["fresh.azurecr.io/statecheck", "--resource-group", "new", "--modules"]).exits(0);
}

#[test]
fn a_running_docker_is_used_unless_azure_is_asked_for() {
    let (world, digest) = (laptop_with_az(), format!("sha256:{}", "b".repeat(64)));
    world.script("docker", &format!(r#"[ "$1" != push ] || echo "{VERSION}: digest: {digest} size: 527""#));
    publish(&world, &[REPOSITORY]).exits(0);
    assert_eq!(pinned_image(&world), format!("{AZURE_HOST}/statecheck@{digest}"));

    world.script("docker", r#"[ "$1" != push ]"#);
    let sign_in = format!("az acr login --name simulated --resource-group tools --subscription {SUBSCRIPTION}");
    publish(&world, &[REPOSITORY]).exits(1).says(&sign_in).says("--build-in-azure");
    publish(&world, &["registry.test/statecheck"]).exits(1).says("docker login registry.test");
    publish(&world, &[REPOSITORY, "--build-in-azure"]).exits(0);
    assert!(call_of_az(&world, "acr build").contains(in_project("").to_str().unwrap().trim_end_matches('/')));
}

#[test]
fn a_binary_that_cannot_run_in_azure_is_refused_on_every_path() {
    let (world, real) = (laptop_with_az(), std::fs::read(static_binary()).unwrap());
    let changed = |offset: usize, byte: u8| [&real[..offset], &[byte], &real[offset + 1..]].concat();
    for (content, words) in [
        (vec![], "is not a Linux program"),
        (b"#!/bin/sh\n".to_vec(), "is not a Linux program"),
        ([b"\xcf\xfa\xed\xfe", &real[4..]].concat(), "is not a Linux program"), // macOS
        (changed(7, 9), "is not a Linux program"),                              // FreeBSD
        (changed(18, 183), "another processor"),                                // arm64
        (changed(4, 1), "another processor"),                                   // 32 bits
        (real[..100].to_vec(), "is cut short"),
        (real[..real.len() / 2].to_vec(), "is cut short"),
        (std::fs::read(BINARY).unwrap(), "is not static"),
    ] {
        let file = world.file("candidate", content);
        publish(&world, &[REPOSITORY, "--binary", &file]).exits(2).fails_in_one_line(words).says("leave out --binary");
        publish(&world, &["--url", "https://a.test/x", "--binary", &file]).exits(2).says(words).says(ONLY_AZ);
    }
    assert!(calls_of_az(&world).is_empty() && !std::fs::exists(world.path("dist")).unwrap());
}

#[test]
fn a_machine_that_cannot_build_is_advised_to_use_az() {
    let world = laptop();
    publish(&world, &["registry.test/statecheck"]).exits(1).fails_in_one_line(ONLY_AZ);
    publish(&world, &["--url", "https://a.test/x"]).exits(1).fails_in_one_line(ONLY_AZ);
    publish(&world, &[REPOSITORY]).exits(1).fails_in_one_line("install the Azure CLI");
    publish(&world, &[REPOSITORY, "--registry-id", REGISTRY_ID]).exits(1).fails_in_one_line("Install the Azure CLI");

    // This machine's Rust would compile for the wrong processor.
    world.script("uname", "echo Linux aarch64");
    world.script("cargo", "exit 1");
    publish(&world, &["--url", "https://a.test/x"]).exits(1).fails_in_one_line("this machine cannot compile");
}

#[test]
fn each_refusal_by_azure_has_a_next_step() {
    for (command, more, words) in [
        (
            "acr show",
            &[][..],
            "az acr create --resource-group GROUP --name simulated --sku Basic --role-assignment-mode rbac",
        ),
        ("acr build", &[], "on free credits. Give --import"),
        ("acr repository show", &[], "Get pull permission"),
        ("acr import", &["--import", "releases.test/statecheck:1"], "Data Importer"),
        ("bicep publish", &["--modules"], "Or copy dist/bicep into your project"),
    ] {
        let mut world = laptop_with_az();
        publish(world.set("STAND_IN_REFUSES", command), &[&[REPOSITORY], more].concat())
            .exits(1)
            .says(words)
            .hides("br:");
        assert_eq!(std::fs::exists(world.path("dist/bicep")).unwrap(), command == "bicep publish", "{command}");
    }
}

#[test]
fn invalid_arguments_are_refused_before_az_is_called() {
    let world = laptop_with_az();
    for (arguments, words) in [
        (&["statecheck", "--public"][..], "REGISTRY/REPOSITORY"),
        (&["--url", "https://a.test/x?sig=1"], "sasUrl"),
        (&[REPOSITORY, "--binary=x"], "unknown option"),
        (&[REPOSITORY, "--binary", "absent"], "is not a file"),
        (&[REPOSITORY, "--registry-id", "simulated"], "not a container registry's resource id"),
        (&[REPOSITORY, "--import", "releases.test/statecheck"], "REPOSITORY:TAG"),
        (&[REPOSITORY, "--builder", "mirror.test/rust:$(id)"], "REPOSITORY:TAG"),
        (&[REPOSITORY, "--import", "releases.test/statecheck:1", "--build-in-azure"], "builds nothing"),
        (&[REPOSITORY, "--resource-group", GROUP], "not its id"),
        (&[REPOSITORY, "--resource-group", "tools", "--registry-id", REGISTRY_ID], "names the group already"),
        (&["--release-url", "https://a.test/x"], "needs --binary"),
        (&["--release-url", "https://a.test/x", "--url", "https://a.test/y"], "give one"),
        (&["--release-url", "https://a.test/'x"], "a plain URL"),
        (&["registry.test/statecheck", "--modules"], "for an Azure registry"),
        (&["--url", "https://a.test/x", "--modules"], "for an Azure registry"),
    ] {
        publish(&world, arguments).exits(2).fails_in_one_line(words);
    }
    assert!(calls_of_az(&world).is_empty());
}
