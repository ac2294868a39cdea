//! Simulates Azure Container Registry's task engine, following its source code: Azure/acr-builder at 90b22f3.

use serde_json::Value;

use crate::azure::{Azure, CLIENT};
use crate::bicep::parse_yaml;
use crate::registry::Registry;
use crate::runners::decode;
use crate::support::*;
use crate::{static_binary, tool};

const DEFAULT_STEP_SECONDS: u64 = 600;
const DEFAULT_RETRY_DELAY_SECONDS: u64 = 5;
/// Our guess at how long docker takes to be refused.
const SECONDS_PER_ATTEMPT: u64 = 3;

/// The task's YAML.
pub fn task_of(run: &Value) -> String {
    decode(run["properties"]["runRequest"]["encodedTaskContent"].as_str().unwrap())
}

pub fn steps_of(run: &Value) -> Vec<Value> {
    let text = task_of(run);
    assert!(!text.contains("{{"), "the engine would expand this as a Go template: {text}");
    let task = parse_yaml(&text);
    assert_eq!(task["version"], "v1.0.0", "later versions also expand $name");
    let steps = task["steps"].as_array().unwrap().clone();
    // The engine ignores a key that it does not know, so a misspelt one would pass unseen.
    let known = "id cmd env timeout retries retryDelay pull cmdDownloadRetries cmdDownloadRetryDelay";
    for key in steps.iter().flat_map(|step| step.as_object().unwrap().keys()) {
        assert!(known.split(' ').any(|name| name == key), "this stand-in does not play the key {key}");
    }
    steps
}

/// Runs the steps in order until one fails. Returns the last step's exit code, with the output of all the steps.
pub fn run_task(azure: &Azure, run: &Value, registry: Option<&Registry>) -> Run {
    let mut agent = Agent { azure, run, registry, seconds: 0 };
    let mut whole = Run { code: Some(0), stdout: String::new(), stderr: String::new() };
    for step in steps_of(run) {
        let ended = agent.run_step(&step);
        whole = Run { code: ended.code, stdout: whole.stdout + &ended.stdout, stderr: whole.stderr + &ended.stderr };
        if whole.code != Some(0) {
            break;
        }
    }
    whole
}

struct Agent<'a> {
    azure: &'a Azure<'a>,
    run: &'a Value,
    registry: Option<&'a Registry>,
    /// The seconds since the run began. Pauses are only counted, so that no test sleeps.
    seconds: u64,
}

impl Agent<'_> {
    fn run_step(&mut self, step: &Value) -> Run {
        let image = step["cmd"].as_str().unwrap().split(' ').next().unwrap();
        let host = image.split('/').next().unwrap();
        // In builder.go, pullImageBeforeRun uses a container that lacks the volume with the registry credentials.
        if step["pull"] == true && is_private(host) {
            return failure("explicit pull: unauthorized: authentication required");
        }
        // In builder.go, runStep sets one timeout before the first attempt, and retries any failure.
        let deadline = self.seconds + step["timeout"].as_u64().unwrap_or(DEFAULT_STEP_SECONDS);
        let mut retries_left = step["retries"].as_u64().unwrap_or(0);
        loop {
            let attempt = match self.may_pull_from(host) {
                true => self.run_container(step),
                false => failure("unauthorized: authentication required"),
            };
            self.seconds += SECONDS_PER_ATTEMPT;
            if self.seconds > deadline {
                return failure("context deadline exceeded");
            }
            if attempt.code == Some(0) || retries_left == 0 {
                return attempt;
            }
            retries_left -= 1;
            self.seconds += step["retryDelay"].as_u64().unwrap_or(DEFAULT_RETRY_DELAY_SECONDS);
        }
    }

    /// Whether `docker run` may pull from this host. The pull uses the credentials in the run's request.
    fn may_pull_from(&self, host: &str) -> bool {
        let credentials = &self.run["properties"]["runRequest"]["credentials"];
        let own_registry = self.run["name"].as_str().unwrap().split('/').next();
        let is_own = host.split(['.', '-']).next() == own_registry;
        let sign_in = if is_own { &credentials["sourceRegistry"] } else { &credentials["customRegistries"][host] };
        let is_signed_in_by_the_registry =
            sign_in["loginMode"] == "Default" && self.azure.registry_mode == "LegacyRegistryPermissions";
        let has_its_role = sign_in["identity"] == CLIENT && self.seconds >= self.azure.seconds_until_the_pull_role;
        !is_private(host) || is_signed_in_by_the_registry || has_its_role
    }

    /// The container is a chroot that holds the image's files and nothing else.
    fn run_container(&self, step: &Value) -> Run {
        let world = self.azure.world;
        let mut container = tool(world, "chroot");
        container.env_remove("AZ_SCRIPTS_USER_ASSIGNED_IDENTITY").env_remove("SSL_CERT_FILE");
        // The step must set its own endpoint, because nothing listens on this default.
        container.env("STATECHECK_ENDPOINT", "http://127.0.0.1:9");
        let mut arguments = arguments_for_docker(world, step).into_iter().peekable();
        while arguments.next_if_eq("--env").is_some() {
            let variable = arguments.next().unwrap();
            let (name, value) = variable.split_once('=').unwrap();
            container.env(name, value);
        }
        let (image, root) = (arguments.next().unwrap(), world.path("container"));
        if let Some(registry) = self.registry {
            registry.unpack(world, &image, &root);
        } else {
            Run::of(tool(world, "install").args(["-D", &static_binary(), "container/statecheck"])).exits(0);
        }
        Run::of(container.args([&root, "/statecheck"]).args(arguments))
    }
}

/// In these tests every Azure registry is private, and every other is public.
fn is_private(host: &str) -> bool {
    host.ends_with(".azurecr.io")
}

fn failure(reason: &str) -> Run {
    Run { code: Some(1), stdout: String::new(), stderr: reason.to_owned() }
}

/// The engine joins a step into one line with no quotes, and gives that to a shell. Returns what docker then gets.
fn arguments_for_docker(world: &World, step: &Value) -> Vec<String> {
    let variables = step["env"].as_array().into_iter().flatten();
    let options: Vec<_> = variables.map(|variable| format!("--env {}", variable.as_str().unwrap())).collect();
    let line = format!("docker run {} {}", options.join(" "), step["cmd"].as_str().unwrap());
    let docker = r#"docker() { shift; printf '%s\0' "$@"; }"#;
    let run = Run::of(tool(world, "sh").args(["-c", &format!("{docker}\n{line}")])).exits(0);
    run.stdout.split_terminator('\0').map(str::to_owned).collect()
}
