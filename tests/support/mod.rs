//! Shared test helpers. Tests start every process through [`World`], which points it at loopback servers only.

#![allow(dead_code, reason = "each test binary uses its own part")]

pub mod application;
pub mod dns;
#[cfg(unix)]
mod signals;
#[path = "../../src/sim/mod.rs"]
pub mod sim;
pub mod tls;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::MutexGuard;

use regex_lite::Regex;
use serde_json::{Value, json};
pub use sim::scenario::{Fault, Received, Reply, Scenario, TOKEN_PREFIX};
use sim::server::{Shared, listen};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

pub const BINARY: &str = env!("CARGO_BIN_EXE_statecheck");
pub const GROUP: &str = "/subscriptions/s/resourceGroups/g";
pub const HUB: &str = "/subscriptions/s/resourceGroups/g/providers/Microsoft.Network/virtualHubs/hub";
pub const IDENTITY: &str =
    "/subscriptions/s/resourceGroups/g/providers/Microsoft.ManagedIdentity/userAssignedIdentities/me";
pub const METADATA: &str = "/metadata/identity/oauth2/token";

/// The id of a resource in [`GROUP`].
pub fn id(type_and_name: &str) -> String {
    format!("{GROUP}/providers/{type_and_name}")
}

pub fn properties(properties: Value) -> Reply {
    Reply::json(200, &json!({"properties": properties}))
}

/// A virtual hub with this `routingState`.
pub fn hub(state: &str) -> Reply {
    properties(json!({"provisioningState": "Succeeded", "routingState": state}))
}

/// A deployment that succeeded and created these resources.
pub fn deployed(ids: &[&str]) -> Reply {
    properties(
        json!({"provisioningState": "Succeeded", "outputResources": ids.iter().map(|id| json!({"id": id})).collect::<Vec<_>>()}),
    )
}

pub fn list(elements: &[Value]) -> Reply {
    Reply::json(200, &json!({"value": elements}))
}

/// A scope's list of resources.
pub fn listing(ids: &[&str]) -> Reply {
    list(&ids.iter().map(|id| json!({"id": id})).collect::<Vec<_>>())
}

pub fn text(status: u16, body: impl Into<Vec<u8>>) -> Reply {
    Reply { status: Some(status), body: body.into(), ..Reply::default() }
}

pub fn fault(fault: Fault) -> Reply {
    Reply { fault: Some(fault), ..hub("Provisioned") }
}

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// One test's isolated environment: an Azure simulator, a temporary folder, and the variables that its processes get.
pub struct World {
    pub runtime: Runtime,
    pub scenario: Shared,
    pub url: String,
    pub folder: TempDir,
    pub environment: BTreeMap<String, String>,
}

impl World {
    /// Processes sign in with a managed identity, as a deployment script does. Every endpoint is on loopback, and so is
    /// the proxy that catches all other requests.
    pub fn new() -> Self {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let (scenario, listener) = (Shared::default(), runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap());
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime.spawn(listen(listener, scenario.clone()));
        let mut world =
            Self { runtime, scenario, url: url.clone(), folder: TempDir::new().unwrap(), environment: BTreeMap::new() };
        let folder = world.path("");
        world
            .set("STATECHECK_ENDPOINT", &url)
            .set("STATECHECK_GRAPH_ENDPOINT", &url)
            .set("AZURE_POD_IDENTITY_AUTHORITY_HOST", &url)
            .set("AZURE_AUTHORITY_HOST", "https://127.0.0.1:9");
        world
            .set("ALL_PROXY", "http://127.0.0.1:9")
            .set("AZ_SCRIPTS_USER_ASSIGNED_IDENTITY", IDENTITY)
            .set("PATH", &folder)
            .set("HOME", &folder);
        // Windows cannot open a socket without this variable.
        if let Ok(root) = std::env::var("SYSTEMROOT") {
            world.set("SYSTEMROOT", &root);
        }
        world
    }

    pub fn set(&mut self, name: &str, value: &str) -> &mut Self {
        self.environment.insert(name.to_owned(), value.to_owned());
        self
    }

    pub fn unset(&mut self, name: &str) -> &mut Self {
        assert!(!name.contains("AUTHORITY") && name != "STATECHECK_ENDPOINT", "{name} keeps tests away from Azure");
        self.environment.remove(name);
        self
    }

    pub fn in_a_deployment_script(&mut self) -> &mut Self {
        self.set("AZ_SCRIPTS_OUTPUT_PATH", &self.path("outputs.json"))
    }

    pub fn outputs(&self) -> Value {
        serde_json::from_slice(&std::fs::read(self.path("outputs.json")).unwrap()).unwrap()
    }

    /// Locks the simulator's state: its routes, its settings and its log of requests.
    pub fn azure(&self) -> MutexGuard<'_, Scenario> {
        self.scenario.lock().unwrap()
    }

    /// Sets the replies for a path. Each request takes the next reply, and the last reply repeats.
    pub fn serve(&self, path: &str, replies: impl IntoIterator<Item = Reply>) -> &Self {
        self.azure().routes.insert(path.to_lowercase(), replies.into_iter().collect());
        self
    }

    pub fn request_count(&self) -> usize {
        self.azure().log.len()
    }

    pub fn requests(&self, path: &str) -> Vec<Received> {
        self.azure().log.iter().filter(|request| request.path.eq_ignore_ascii_case(path)).cloned().collect()
    }

    pub fn path(&self, name: &str) -> String {
        self.folder.path().join(name).to_str().unwrap().to_owned()
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    /// Writes a file in the temporary folder, and returns its path.
    pub fn file(&self, name: &str, content: impl AsRef<[u8]>) -> String {
        std::fs::write(self.path(name), content).unwrap();
        self.path(name)
    }

    /// Writes an executable shell script. A child process writes it, because running a file that this process has had
    /// open for writing can fail with "text file busy".
    pub fn script(&self, name: &str, body: &str) {
        let write = r#"printf '#!/bin/sh\n%s\n' "$2" > "$1" && chmod +x "$1""#;
        Run::of(self.command("/bin/sh").env("PATH", "/usr/bin:/bin").args(["-c", write, "sh", name, body])).exits(0);
    }

    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.environment).current_dir(self.folder.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        #[cfg(unix)]
        signals::start_with_defaults(&mut command);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(BINARY).args(arguments))
    }

    /// Runs statecheck with a short poll interval. The timeout only keeps a broken test from hanging.
    pub fn wait(&self, arguments: &[&str]) -> Run {
        self.run(&[arguments, &["--interval", "10ms", "--timeout", "60s"]].concat())
    }

    pub fn pipe(&self, input: &[u8], arguments: &[&str]) -> Run {
        let mut child = self.command(BINARY).args(arguments).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        Run::from(child.wait_with_output().unwrap())
    }
}

/// The exit code and output of a finished process, with assertions that can be chained.
#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Run {
    /// Also asserts that the output contains no token and no panic, so every test checks this.
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Self { code: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
            .hides(TOKEN_PREFIX)
            .hides("panicked")
    }
}

impl Run {
    pub fn of(command: &mut Command) -> Self {
        command.output().unwrap_or_else(|error| panic!("cannot start {:?}: {error}", command.get_program())).into()
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that stdout or stderr contains the text.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(
            self.stdout.contains(words) || self.stderr.contains(words),
            "{words:?} is not in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    /// Asserts that neither stdout nor stderr contains the text.
    #[track_caller]
    pub fn hides(self, words: &str) -> Self {
        assert!(
            !self.stdout.contains(words) && !self.stderr.contains(words),
            "{words:?} is in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    #[track_caller]
    pub fn fails_in_one_line(self, words: &str) -> Self {
        assert!(self.code != Some(0) && self.stderr.lines().count() == 1 && self.stderr.contains(words), "{self:?}");
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }
}

/// Returns the value of `key` for each check in a result.
pub fn column(result: &Value, key: &str) -> Value {
    result["checks"].as_array().unwrap().iter().map(|check| check[key].clone()).collect()
}

/// Returns a run's exit code and output, with its times masked.
pub fn transcript(run: &Run) -> String {
    without_times(format!("exit {}\n--- stderr\n{}--- stdout\n{}", run.code.unwrap(), run.stderr, run.stdout))
}

pub fn without_times(text: String) -> String {
    let masks = [
        (r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", "TIME"),
        (r"\d\d:\d\d:\d\d UTC", "TIME"),
        (r#"(time=")[\d.]+"#, "${1}T"),
        (r"\[ *[\d.]+s\]", "[T]"),
        (r"(after|  ) *[\d.]+s\b", "$1 T"),
        (r#"(elapsedSeconds": )[\d.]+"#, "${1}T"),
        (r" +T  ", " T  "),
    ];
    masks.iter().fold(text, |text, (pattern, mask)| Regex::new(pattern).unwrap().replace_all(&text, *mask).into_owned())
}
