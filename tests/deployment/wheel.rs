//! `scripts/wheels.sh`, and its Linux wheel with the real pip, uvx and pipx.

use std::collections::BTreeSet;
use std::process::Command;

use regex_lite::Regex;

use crate::support::*;
use crate::{offer, static_binary, tool};

const VERSION: &str = env!("CARGO_PKG_VERSION");
const LINUX: &str = "statecheck-linux-x86_64";

fn pack(world: &World, binaries: &[&str]) -> Run {
    Run::of(tool(world, in_project("scripts/wheels.sh")).arg("wheels").args(binaries))
}

fn wheels(world: &World) -> BTreeSet<String> {
    let entries = std::fs::read_dir(world.path("wheels")).unwrap();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

/// Writes a stand-in for every binary that the workflow releases. Each contains its own name, so that a wheel with the
/// wrong binary is detected.
fn stand_in_binaries(world: &World) -> Vec<String> {
    let workflow = std::fs::read_to_string(in_project(".github/workflows/ci.yml")).unwrap();
    let names = Regex::new(r"name: (statecheck-[\w.-]+)").unwrap();
    names.captures_iter(&workflow).map(|found| world.file(&found[1], &found[1])).collect()
}

fn pack_all(world: &World, binaries: &[String]) {
    pack(world, &binaries.iter().map(String::as_str).collect::<Vec<_>>()).exits(0);
}

/// A folder with a release's wheels stands in for the package index. The binary is not executable, as after a download.
fn with_wheels() -> World {
    let mut world = World::new();
    let binaries = stand_in_binaries(&world);
    world.file(LINUX, std::fs::read(static_binary()).unwrap());
    pack_all(&world, &binaries);
    offer(&world, &["python3"]);
    let (folder, python) = (world.path("wheels"), world.path("python3"));
    world.set("PIP_NO_INDEX", "1").set("PIP_FIND_LINKS", &folder).set("PIPX_DEFAULT_PYTHON", &python);
    world.file("uv.toml", format!("no-index = true\noffline = true\nfind-links = [{folder:?}]"));
    world.set("UV_CONFIG_FILE", &world.path("uv.toml")).set("UV_PYTHON", &python);
    world
}

fn shell(world: &World, line: &str) -> Command {
    let mut command = tool(world, "sh");
    command.args(["-c", line]);
    command
}

#[test]
fn pip_installs_the_released_binary_into_a_fresh_environment_and_the_demo_runs() {
    let world = with_wheels();
    Run::of(world.command(world.path("python3")).args(["-m", "venv", "--without-pip", "fresh"])).exits(0);
    let pip = in_project(".tools/wheel/bin/pip");
    Run::of(tool(&world, pip).args(["--python", "fresh", "install", "statecheck"])).exits(0);
    let installed = world.path("fresh/bin/statecheck");
    assert!(std::fs::read(&installed).unwrap() == std::fs::read(static_binary()).unwrap());
    Run::of(world.command(installed).arg("demo")).exits(0).says(r#"ready: virtual hub "hub""#);
}

#[test]
fn uvx_and_pipx_pass_on_the_arguments_and_the_exit_code() {
    let world = with_wheels();
    world.serve(HUB, [hub("Provisioning")]);
    for installer in ["uvx", "pipx run"] {
        let line = format!("{installer} statecheck {HUB} --once");
        Run::of(&mut shell(&world, &line)).exits(124).says("routingState is Provisioning");
    }
}

#[test]
fn the_manuals_lines_for_uvx_and_pipx_run() {
    let mut world = with_wheels();
    let linux = wheels(&world).into_iter().find(|name| name.contains("linux_2_17_x86_64")).unwrap();
    world.set("WHEEL", &world.path(&format!("wheels/{linux}")));
    world.set("AZURE_RESOURCE_GROUP", "g").set("AZURE_SUBSCRIPTION_ID", "s");
    world.serve(&format!("{GROUP}/resources"), [listing(&[HUB])]);
    world.serve(&id("Microsoft.Resources/deployments/main"), [deployed(&[HUB])]);
    let lines = Regex::new(r"(?m)^ *(?:run: )?((?:uvx|pipx run) [^#\n]*)").unwrap();
    for page in ["docs/installing.md", "docs/pipelines.md"] {
        let text = std::fs::read_to_string(in_project(page)).unwrap();
        assert!(lines.captures_iter(&text).count() >= 2, "{page}");
        for line in lines.captures_iter(&text) {
            let extra = if line[1].contains("--version") { "" } else { "--dry-run" };
            Run::of(&mut shell(&world, &format!("{} {extra}", &line[1]))).exits(0);
        }
    }
}

#[test]
fn each_platform_gets_its_own_binary() {
    let world = World::new();
    pack_all(&world, &stand_in_binaries(&world));
    offer(&world, &["python3"]);
    let platforms = [
        ("x86_64-unknown-linux-gnu", LINUX, "statecheck"),
        ("x86_64-unknown-linux-musl", LINUX, "statecheck"),
        ("aarch64-unknown-linux-gnu", "statecheck-linux-arm64", "statecheck"),
        ("aarch64-unknown-linux-musl", "statecheck-linux-arm64", "statecheck"),
        ("aarch64-apple-darwin", "statecheck-macos-arm64", "statecheck"),
        ("x86_64-pc-windows-msvc", "statecheck-windows-x86_64.exe", "statecheck.exe"),
    ];
    let install_for = |platform: &str| {
        let mut uv = tool(&world, "uv");
        uv.args(["pip", "install", "--offline", "--no-index", "--find-links", "wheels"]);
        uv.args(["--python", &world.path("python3"), "--python-platform", platform, "--target", platform]);
        Run::of(uv.arg(format!("statecheck=={VERSION}")))
    };
    for (platform, binary, command) in platforms {
        install_for(platform).exits(0);
        assert_eq!(world.read(&format!("{platform}/bin/{command}")), binary);
    }
    install_for("x86_64-apple-darwin").exits(1).says("no wheels with a matching platform");
    assert_eq!(wheels(&world).len(), 4);
}

#[test]
fn bad_input_leaves_no_wheel() {
    let world = World::new();
    world.file(LINUX, "binary");
    world.file("statecheck", "binary");
    world.file("statecheck-macos-arm64", "");
    pack(&world, &[]).exits(2).says("usage:");
    pack(&world, &[LINUX, "statecheck"]).exits(2).fails_in_one_line("not named as a released binary");
    for binary in ["statecheck-linux-arm64", "statecheck-macos-arm64"] {
        pack(&world, &[LINUX, binary]).exits(2).fails_in_one_line("missing or empty");
    }
    assert!(!std::fs::exists(world.path("wheels")).unwrap());
}

#[test]
fn a_pre_release_version_is_converted_to_pythons_format() {
    let world = World::new();
    std::fs::create_dir(world.path("scripts")).unwrap();
    for file in ["scripts/wheels.sh", "LICENSE"] {
        world.file(file, std::fs::read(in_project(file)).unwrap());
    }
    world.file("statecheck-macos-arm64", "binary");
    let manifest = std::fs::read_to_string(in_project("Cargo.toml")).unwrap();
    let pack_as = |version: &str| {
        world.file("Cargo.toml", manifest.replacen(VERSION, version, 1));
        Run::of(tool(&world, "bash").args(["scripts/wheels.sh", "wheels", "statecheck-macos-arm64"]))
    };
    pack_as("1.2.3-nightly").exits(2).fails_in_one_line("-rc.N");
    pack_as("1.2.3-rc.1").exits(0);
    assert_eq!(wheels(&world), ["statecheck-1.2.3rc1-py3-none-macosx_11_0_arm64.whl".to_owned()].into());
}
