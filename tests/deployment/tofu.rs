//! Runs the real OpenTofu.

use std::process::Child;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::support::*;
use crate::{static_binary, tool};

pub const AZURERM: &str = "registry.terraform.io/hashicorp/azurerm";
pub const APPLY: [&str; 2] = ["apply", "-auto-approve"];
pub const DESTROY: [&str; 2] = ["destroy", "-auto-approve"];

pub fn tofu(world: &World, arguments: &[&str]) -> Run {
    unwrapped(Run::of(tool(world, "tofu").args(arguments).arg("-no-color")))
}

/// Starts OpenTofu in a process group of its own, which a test can signal as a terminal would.
pub fn start(world: &World, arguments: &[&str]) -> Child {
    use std::os::unix::process::CommandExt;
    tool(world, "tofu").args(arguments).arg("-no-color").process_group(0).spawn().unwrap()
}

pub fn finish(child: Child) -> Run {
    unwrapped(child.wait_with_output().unwrap().into())
}

/// OpenTofu breaks a diagnostic's lines at a fixed width, so this joins them again.
fn unwrapped(run: Run) -> Run {
    let on_one_line = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    Run { stdout: on_one_line(&run.stdout), stderr: on_one_line(&run.stderr), ..run }
}

/// Installs the provider as the manual describes. The provider signs in to the simulator as a managed identity.
pub fn with_the_provider() -> World {
    let mut world = World::new();
    let installed = Run::of(world.command(static_binary()).args(["terraform", "install"])).exits(0);
    world.file("providers.tf", installed.stdout);
    let endpoint = format!("{}{METADATA}", world.url);
    world.set("ARM_USE_MSI", "true").set("ARM_MSI_ENDPOINT", &endpoint);
    tofu(&world, &["init"]).exits(0);
    world
}

/// In the configuration, `HUB` stands for that id and `SIMULATOR` for the simulator's address.
pub fn configure(world: &World, configuration: &str) {
    world.file("main.tf", configuration.replace("HUB", HUB).replace("SIMULATOR", &world.url));
}

pub fn output(world: &World, name: &str) -> Value {
    tofu(world, &["output", "-json", name]).exits(0).json()
}

/// The limit only keeps a broken test from hanging.
#[track_caller]
pub fn wait_until(condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(180), "it never came to that");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// A wait with these arguments, and something that depends on it.
pub fn wait_with(arguments: &str) -> String {
    format!(
        r#"resource "statecheck_wait" "it" {{
             interval = "10ms"
             {arguments}
           }}
           resource "terraform_data" "dependant" {{ triggers_replace = statecheck_wait.it.ready_id }}
           output "it" {{ value = {{ for key in ["ready_id", "values", "proof", "skipped"] : key => statecheck_wait.it[key] }} }}"#
    )
}
