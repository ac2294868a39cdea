//! Where `statecheck terraform install` puts the provider, and that the real OpenTofu finds it there.

use std::fs;

use crate::static_binary;
use crate::support::*;
use crate::tofu::tofu;

const PACKAGES: &str = "localhost/statecheck/statecheck";

fn install(world: &World) -> Run {
    let run = Run::of(world.command(static_binary()).args(["terraform", "install"])).exits(0);
    world.file("providers.tf", &run.stdout);
    run
}

fn init_afresh(world: &World) -> Run {
    if fs::exists(world.path(".terraform")).unwrap() {
        fs::remove_dir_all(world.path(".terraform")).unwrap();
    }
    tofu(world, &["init"])
}

#[test]
fn opentofu_still_reads_its_own_configuration_folder() {
    let mut world = World::new();
    fs::create_dir_all(world.path("config/opentofu")).unwrap();
    // OpenTofu names a file that it cannot parse, which shows that it read the folder.
    world.file("config/opentofu/broken.tfrc", "credentials {{");
    // Install before the variable is set, as a user might do from another shell.
    install(&world);
    let config = world.path("config");
    world.set("XDG_CONFIG_HOME", &config);
    tofu(&world, &["init"]).exits(0).says("broken.tfrc");

    fs::create_dir(world.path(".terraform.d")).unwrap();
    init_afresh(&world).exits(0).hides("broken.tfrc");
}

#[test]
fn the_provider_is_found_in_shells_with_and_without_xdg_data_home() {
    for data in ["HOME/data", "HOME/.local/share/", "relative"] {
        let mut world = World::new();
        let folder = data.replace("HOME/", &world.path(""));
        let copies = install(world.set("XDG_DATA_HOME", &folder)).stderr.matches("Installed").count();
        assert_eq!(copies, if data == "HOME/data" { 2 } else { 1 }, "{data}");
        assert!(!fs::exists(world.path(".terraform.d")).unwrap());
        init_afresh(&world).exits(0);
        init_afresh(world.unset("XDG_DATA_HOME")).exits(0);
    }
}

#[test]
fn failing_to_write_the_second_copy_in_home_is_not_an_error() {
    let mut world = World::new();
    world.file(".local", "a file, where a folder is needed");
    world.run(&["terraform", "install"]).says("cannot write").hides("required_providers");
    let data = world.path("data");
    install(world.set("XDG_DATA_HOME", &data)).says("No copy for other shells");
    init_afresh(&world).exits(0);
}

#[test]
fn an_existing_terraform_d_is_used() {
    let world = World::new();
    fs::create_dir(world.path(".terraform.d")).unwrap();
    install(&world).says(".terraform.d/plugins");
    assert!(!fs::exists(world.path(".local")).unwrap());
    init_afresh(&world).exits(0);
}

#[test]
fn the_printed_block_takes_the_next_patch_release_and_not_the_next_minor_one() {
    let world = World::new();
    install(&world);
    let number = |text: &str| text.parse::<u32>().unwrap();
    let (major, minor) = (env!("CARGO_PKG_VERSION_MAJOR"), number(env!("CARGO_PKG_VERSION_MINOR")));
    let next_patch = format!("{major}.{minor}.{}", number(env!("CARGO_PKG_VERSION_PATCH")) + 1);
    let folder = |version: &str| world.path(&format!(".local/share/terraform/plugins/{PACKAGES}/{version}"));

    fs::rename(folder(env!("CARGO_PKG_VERSION")), folder(&next_patch)).unwrap();
    tofu(&world, &["init"]).exits(0).says(&format!("Installed {PACKAGES} v{next_patch}"));
    fs::rename(folder(&next_patch), folder(&format!("{major}.{}.0", minor + 1))).unwrap();
    tofu(&world, &["init", "-upgrade"]).exits(1).says("no available releases match");
}
