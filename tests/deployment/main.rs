//! Bicep, the bootstrap, the image and Terraform, with the real tools. `scripts/check.sh` runs this.

mod azure;
mod azurerm;
mod azurite;
mod bicep;
mod bootstrap;
mod connecting;
mod examples;
mod identity;
mod installing;
mod laptop;
mod one_file;
mod provider;
mod provider_account;
mod provider_edits;
mod provider_in_a_team;
mod provider_install;
mod provider_plans;
mod provider_secrets;
mod publishing;
mod registry;
mod rehearsal;
mod runners;
#[path = "../support/mod.rs"]
mod support;
mod task;
mod task_engine;
mod templates;
mod terraform;
mod tofu;
mod trial;
mod trial_of_roles;
mod wheel;

use std::process::Command;

use support::{Run, World};

fn static_binary() -> String {
    std::env::var("STATIC_BINARY").expect("run these tests through scripts/check.sh")
}

/// Returns a command for a real tool on this machine's PATH. These tools know Azure's addresses, so this asserts that
/// there is no network route.
fn tool(world: &World, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let routes = std::fs::read_to_string("/proc/self/net/route").unwrap();
    assert!(routes.lines().count() <= 1, "run these tests through scripts/check.sh, which leaves only loopback");
    let mut command = world.command(program);
    command.env("PATH", std::env::var_os("PATH").unwrap());
    // Bicep and the template engine end too soon to gain from .NET's second, optimising compiler.
    command.env("DOTNET_TC_CallCounting", "0");
    command
}

/// Puts these tools from this machine on the world's own PATH.
fn offer(world: &World, tools: &[&str]) {
    let locate = "import shutil, sys\n\
                  for name in sys.argv[1:]: print(sys.executable if name == 'python3' else shutil.which(name))";
    let missing: Vec<&str> = tools.iter().copied().filter(|name| !std::fs::exists(world.path(name)).unwrap()).collect();
    // A version manager's shim needs the user's own home.
    let home = std::env::var_os("HOME").unwrap();
    let found = Run::of(tool(world, "python3").env("HOME", home).args(["-c", locate]).args(&missing)).exits(0);
    for (name, path) in missing.iter().zip(found.stdout.lines()) {
        assert_ne!(path, "None", "{name} is not installed");
        std::os::unix::fs::symlink(path, world.path(name)).unwrap();
    }
}
