//! Simulates a Mac laptop. It has the usual shell tools, but no Rust, readelf or container engine.

use serde_json::Value;

use crate::support::*;
use crate::{offer, static_binary};

const TOOLS: [&str; 24] = [
    "bash",
    "cat",
    "chmod",
    "cp",
    "cut",
    "date",
    "dirname",
    "find",
    "grep",
    "gzip",
    "head",
    "mkdir",
    "mktemp",
    "mv",
    "od",
    "rm",
    "sed",
    "sha256sum",
    "sort",
    "tail",
    "tee",
    "tr",
    "wc",
    "python3",
];

pub fn laptop() -> World {
    let world = World::new();
    offer(&world, &TOOLS);
    world.script("uname", "echo Darwin arm64");
    world.script("sleep", r#"echo "$1" >>"$HOME/sleep.log""#);
    world
}

/// The laptop with the stand-in for az, whose settings are described in `stand_ins/az.py`.
pub fn laptop_with_az() -> World {
    let mut world = laptop();
    world.script("az", &format!(r#"exec python3 '{}' "$@""#, in_project("tests/deployment/stand_ins/az.py").display()));
    world.set("STAND_IN_TOOLS", &std::env::var("PATH").unwrap()).set("STAND_IN_BINARY", &static_binary());
    world
}

/// Runs one of the project's scripts on the laptop.
pub fn run_script(world: &World, script: &str, arguments: &[&str]) -> Run {
    Run::of(world.command(in_project("scripts").join(script)).args(arguments))
}

/// Each call of az so far, as one line.
pub fn calls_of_az(world: &World) -> Vec<String> {
    std::fs::read_to_string(world.path("az.log")).unwrap_or_default().lines().map(str::to_owned).collect()
}

/// What the stand-in's subscription holds.
pub fn subscription(world: &World) -> Value {
    serde_json::from_str(&world.read("subscription.json")).unwrap()
}
