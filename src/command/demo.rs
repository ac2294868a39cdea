//! `statecheck demo`, which runs this same binary against the simulator.

use std::ffi::OsString;
use std::process::ExitStatus;
use std::sync::{Arc, Mutex};

use jiff::{SignedDuration, Timestamp};
use tokio::net::TcpListener;
use tokio::process::Command;

use super::{Session, block_on, cannot};
use crate::input::flags::Scene;
use crate::sim::server::listen;
use crate::text::Problem;

const PROVIDERS: &str = "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/demo/providers";

/// The age of the demo's role assignment: a few seconds less than a role on a vault usually needs to take effect.
const ROLE_AGE: SignedDuration = SignedDuration::from_secs(113);

struct Demo {
    story: &'static str,
    scenario: &'static str,
    /// The flag that precedes the id on the command line, if any.
    flag: &'static [&'static str],
    /// The resource id, relative to [`PROVIDERS`].
    id: &'static str,
}

const HUB: Demo = Demo {
    story: "A Virtual WAN hub says Succeeded, but its router is still starting. In Azure that takes about 15 minutes.",
    scenario: include_str!("scenes/hub.json"),
    flag: &[],
    id: "Microsoft.Network/virtualHubs/hub",
};

const ROLE: Demo = Demo {
    story: "A role on a key vault can be read at once. The vault honours it later, and at first only now and then.",
    scenario: include_str!("scenes/role.json"),
    flag: &[],
    id: "Microsoft.KeyVault/vaults/keys/providers/Microsoft.Authorization/roleAssignments/22222222-2222-2222-2222-222222222222",
};

const DEPLOYMENT: Demo = Demo {
    story: "A landing zone's deployment is about to succeed, well before its resources, and its app's role, can be used.",
    scenario: include_str!("scenes/deployment.json"),
    flag: &["--deployment"],
    id: "Microsoft.Resources/deployments/landing-zone",
};

pub fn run(session: &Session, scene: Scene, trace: Option<&str>, called_as: Option<&OsString>) -> Result<u8, Problem> {
    let demo = match scene {
        Scene::Hub => HUB,
        Scene::Role => ROLE,
        Scene::Deployment => DEPLOYMENT,
    };
    session.print(format!("This run is simulated: Resource Manager and the token service are on this machine, and Azure is not contacted.\n{}\n\n", demo.story));
    // The child process writes to the same terminal, so our own text must be written first.
    session.console.catch_up();
    // Without /proc, as in an empty chroot, only the name that we were called by is known.
    let program = std::env::current_exe()
        .map(OsString::from)
        .ok()
        .or(called_as.cloned())
        .ok_or_else(|| Problem::new("cannot find this program's file"))?;
    let id = format!("{PROVIDERS}/{}", demo.id);
    let status = block_on(run_against_simulator(session, &demo, program, &id, trace))??;
    let command = [&["statecheck"], demo.flag, &[&id]].concat().join(" ");
    session.print(format!("\nAgainst Azure, after `az login` and with your own id, the command is:\n  {command}\n"));
    Ok(status.code().and_then(|code| u8::try_from(code).ok()).unwrap_or(130))
}

/// Starts the simulator, and runs the check in a child process. The child's environment is cleared, since
/// azure_identity reads it and must not find a real token service.
async fn run_against_simulator(
    session: &Session,
    demo: &Demo,
    program: OsString,
    id: &str,
    trace: Option<&str>,
) -> Result<ExitStatus, Problem> {
    let listener = TcpListener::bind("127.0.0.1:0").await.map_err(cannot("listen on loopback"))?;
    let address = format!("http://{}", listener.local_addr().map_err(cannot("listen on loopback"))?);
    let created = Timestamp::now().checked_sub(ROLE_AGE).unwrap_or_default().to_string();
    let scenario = demo.scenario.replace("{simulator}", &address).replace("{nearly two minutes ago}", &created);
    let scenario = serde_json::from_str(&scenario).map_err(cannot("read the scene"))?;
    tokio::spawn(listen(listener, Arc::new(Mutex::new(scenario))));
    let kept = ["TERM", "NO_COLOR", "CI", "PATH", "SYSTEMROOT"]
        .into_iter()
        .filter_map(|name| Some((name, session.environment.get(name)?)));
    let mut command = Command::new(program);
    command
        .env_clear()
        .envs(kept)
        .env("STATECHECK_ENDPOINT", &address)
        .env("AZURE_POD_IDENTITY_AUTHORITY_HOST", &address);
    command.env(
        "AZ_SCRIPTS_USER_ASSIGNED_IDENTITY",
        format!("{PROVIDERS}/Microsoft.ManagedIdentity/userAssignedIdentities/statecheck"),
    );
    command.args(demo.flag).args([id, "--interval", "500ms", "--timeout", "1m"]);
    command.args(trace.map(|file| format!("--trace={file}")));
    let mut child = command.spawn().map_err(cannot("start the simulated run"))?;
    child.wait().await.map_err(cannot("follow the simulated run"))
}
