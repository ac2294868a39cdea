//! Runs one step under OpenTofu, and records what OpenTofu and the simulator saw.

use std::os::unix::process::CommandExt;
use std::process::Child;
use std::time::Duration;

use regex_lite::Regex;
use serde_json::Value;

use super::configuration::{BETWEEN_SCRIPT, DESTROY_PATH, Resource};
use super::steps::{Edit, Failure, Signal, Step};
use crate::support::*;
use crate::tofu::{configure, tofu};
use crate::tool;

/// The resource between the target and the wait creates this file when it is ready for a signal.
const BETWEEN_STARTED: &str = "between-started";

/// One object in the state. Under `create_before_destroy`, an address can have deposed objects beside its current
/// object.
pub struct Object {
    pub address: String,
    pub is_tainted: bool,
    pub is_deposed: bool,
    pub attributes: Value,
}

impl Object {
    /// The path that this object's `destroy_checks` request.
    pub fn destroy_path(&self) -> Option<String> {
        let checks = self.attributes["destroy_checks"].to_string();
        Some(Regex::new(&format!(r"{DESTROY_PATH}\d+")).unwrap().find(&checks)?.as_str().to_owned())
    }
}

pub struct Applied {
    /// The state before the apply, with any `moved` block followed.
    pub before: Vec<Object>,
    /// OpenTofu's `-json` messages, in the order in which things happened.
    messages: Vec<Value>,
    pub requested_paths: Vec<String>,
    pub succeeded: bool,
    /// The flags of each plan that was not empty after a successful apply, with what it planned.
    pub later_changes: Vec<String>,
}

impl Applied {
    /// Whether the plan has one of these actions for the address.
    pub fn plans(&self, address: &str, actions: &[&str]) -> bool {
        let changes = self.messages.iter().map(|message| &message["change"]);
        changes
            .filter(|change| change["resource"]["addr"] == address)
            .any(|change| actions.iter().any(|action| change["action"] == *action))
    }

    /// The indexes of the messages at which this action on the address started.
    pub fn starts(&self, address: &str, action: &str) -> Vec<usize> {
        self.places("apply_start", address, action)
    }

    /// The indexes of the messages at which this action on the address succeeded.
    pub fn completions(&self, address: &str, action: &str) -> Vec<usize> {
        self.places("apply_complete", address, action)
    }

    fn places(&self, kind: &str, address: &str, action: &str) -> Vec<usize> {
        let matches = |message: &Value| {
            let hook = &message["hook"];
            message["type"] == kind && hook["resource"]["addr"] == address && hook["action"] == action
        };
        (0..self.messages.len()).filter(|place| matches(&self.messages[*place])).collect()
    }

    pub fn errors(&self) -> Vec<String> {
        let diagnostics = self.messages.iter().map(|message| &message["diagnostic"]);
        let errors = diagnostics.filter(|diagnostic| diagnostic["severity"] == "error");
        errors.map(|error| format!("{}: {}", error["summary"], error["detail"])).collect()
    }

    /// What was done and what failed, in order.
    pub fn summary(&self) -> String {
        let describe = |message: &Value| {
            let outcome = match message["type"].as_str()? {
                "apply_complete" => "",
                "apply_errored" => "FAILED to ",
                _ => return None,
            };
            let hook = &message["hook"];
            Some(format!("{outcome}{} {}", hook["action"].as_str()?, hook["resource"]["resource_name"].as_str()?))
        };
        self.messages.iter().filter_map(describe).collect::<Vec<_>>().join(", ")
    }
}

pub fn run(world: &World, step: &Step) -> Applied {
    configure(world, &step.configuration.text());
    prepare_failure(world, step.failure);
    let mut flags = vec![format!("-refresh={}", step.refreshes)];
    for edit in &step.edits {
        match *edit {
            Edit::Taint(resource) => taint(world, &step.configuration.address(resource)),
            Edit::Replace(resource) => flags.push(format!("-replace={}", step.configuration.address(resource))),
            Edit::DestroyAll => flags.push("-destroy".to_owned()),
            _ => {}
        }
    }
    let mut before = state(world);
    follow_moves(&mut before, step);
    world.azure().log.clear();

    let (succeeded, messages) = plan_and_apply(world, step, &flags);
    let requested_paths = world.azure().log.iter().map(|request| request.path.clone()).collect();
    let later_changes = if succeeded { plan_again(world, step) } else { Vec::new() };
    Applied { before, messages, requested_paths, succeeded, later_changes }
}

fn prepare_failure(world: &World, failure: Option<Failure>) {
    let (routing_state, script) = match failure {
        None => ("Provisioned", "true".to_owned()),
        Some(Failure::WaitFails) => ("Failed", "true".to_owned()),
        Some(Failure::SignalDuringWait(_)) => ("Provisioning", "true".to_owned()),
        Some(Failure::BetweenFails) => ("Provisioned", "false".to_owned()),
        Some(Failure::SignalDuringBetween(_)) => ("Provisioned", format!(": > {BETWEEN_STARTED}; exec sleep 60")),
    };
    world.serve(&format!("{HUB}*"), [hub(routing_state)]).serve(&format!("{DESTROY_PATH}*"), [text(200, "")]);
    world.file(BETWEEN_SCRIPT, script);
    if between_has_started(world) {
        std::fs::remove_file(world.path(BETWEEN_STARTED)).unwrap();
    }
}

fn between_has_started(world: &World) -> bool {
    std::fs::exists(world.path(BETWEEN_STARTED)).unwrap()
}

/// After a failed apply or a destroy, there may be nothing to taint.
fn taint(world: &World, address: &str) {
    if state(world).iter().any(|object| object.address == address && !object.is_deposed) {
        tofu(world, &["taint", address]).exits(0);
    }
}

fn state(world: &World) -> Vec<Object> {
    let saved = std::fs::read(world.path("terraform.tfstate")).unwrap_or_default();
    if saved.is_empty() {
        return Vec::new();
    }
    let state: Value = serde_json::from_slice(&saved).unwrap();
    let mut objects = Vec::new();
    for resource in state["resources"].as_array().unwrap() {
        for instance in resource["instances"].as_array().unwrap() {
            objects.push(Object {
                address: format!("{}.{}", resource["type"].as_str().unwrap(), resource["name"].as_str().unwrap()),
                is_tainted: instance["status"] == "tainted",
                is_deposed: instance["deposed"].is_string(),
                attributes: instance["attributes"].clone(),
            });
        }
    }
    objects
}

fn follow_moves(objects: &mut [Object], step: &Step) {
    let configuration = &step.configuration;
    for (resource, block) in [(Resource::Target, configuration.target), (Resource::Wait, configuration.wait)] {
        for object in objects.iter_mut() {
            if block.is_moved && object.address == resource.address(block.name - 1) {
                object.address = resource.address(block.name);
            }
        }
    }
}

fn plan_and_apply(world: &World, step: &Step, flags: &[String]) -> (bool, Vec<Value>) {
    let mut messages = Vec::new();
    let mut apply = tool(world, "tofu");
    apply.args(["apply", "-json", "-auto-approve"]);
    if step.saves_plan {
        let plan = Run::of(tool(world, "tofu").args(["plan", "-json", "-out=saved"]).args(flags));
        messages.extend(messages_of(&plan));
        if plan.code != Some(0) {
            return (false, messages);
        }
        apply.arg("saved");
    } else {
        apply.args(flags);
    }
    // In a process group of its own, OpenTofu can be signalled together with the provider, as a terminal or a CI runner
    // does.
    let mut child = apply.process_group(0).spawn().unwrap();
    match step.failure {
        Some(Failure::SignalDuringWait(signal)) => {
            signal_when(world, &mut child, signal, || !world.requests(&step.configuration.id()).is_empty());
        }
        Some(Failure::SignalDuringBetween(signal)) => {
            signal_when(world, &mut child, signal, || between_has_started(world));
        }
        _ => {}
    }
    let applied = Run::from(child.wait_with_output().unwrap());
    messages.extend(messages_of(&applied));
    (applied.code == Some(0), messages)
}

/// Sends no signal if the apply ends first, which happens when it has nothing to wait for.
fn signal_when(world: &World, apply: &mut Child, signal: Signal, is_time: impl Fn() -> bool) {
    while apply.try_wait().unwrap().is_none() {
        if is_time() {
            let name = if signal == Signal::Interrupt { "INT" } else { "TERM" };
            Run::of(tool(world, "bash").args(["-c", &format!("kill -{name} -- -{}", apply.id())])).exits(0);
            return;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

fn plan_again(world: &World, step: &Step) -> Vec<String> {
    let mut changes = Vec::new();
    for refresh in ["-refresh=true", "-refresh=false"] {
        let mut command = tool(world, "tofu");
        command.args(["plan", "-json", "-detailed-exitcode", refresh]);
        if step.has(Edit::DestroyAll) {
            command.arg("-destroy");
        }
        let plan = Run::of(&mut command);
        if plan.code != Some(0) {
            let mut messages = messages_of(&plan);
            messages.retain(|message| message["type"] == "planned_change" || message["type"] == "diagnostic");
            let lines: Vec<String> = messages.iter().map(|message| message["@message"].to_string()).collect();
            changes.push(format!("{refresh}: {}", lines.join(", ")));
        }
    }
    changes
}

fn messages_of(run: &Run) -> Vec<Value> {
    let parse = |line| serde_json::from_str(line).unwrap_or_else(|_| panic!("not JSON lines: {run:?}"));
    run.stdout.lines().map(parse).collect()
}
