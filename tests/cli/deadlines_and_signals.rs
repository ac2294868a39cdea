//! A run ends whatever stalls, and its file, stdout and exit code agree. A test that fails here hangs until its guard.

use std::io::{self, PipeReader, Write};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::support::*;

/// A pipe that is full, and that nobody reads for as long as the reader is kept.
fn stalled() -> (PipeReader, Stdio) {
    let (reader, writer) = io::pipe().unwrap();
    let mut filler = writer.try_clone().unwrap();
    std::thread::spawn(move || while filler.write_all(&[b'x'; 512]).is_ok() {});
    std::thread::sleep(Duration::from_millis(200));
    (reader, writer.into())
}

/// The guard is far longer than the promise, so that a slow machine fails nothing.
fn ended(mut child: Child) -> Run {
    for _ in 0..600 {
        if child.try_wait().unwrap().is_some() {
            return child.wait_with_output().unwrap().into();
        }
        std::thread::sleep(Duration::from_millis(100));
    }
    child.kill().unwrap();
    panic!("it did not end");
}

#[test]
fn a_stalled_log_does_not_cost_the_result() {
    let (mut world, (_reader, stderr)) = (World::new(), stalled());
    world.serve(HUB, [hub("Provisioned")]);
    let run = ended(world.command(BINARY).args([HUB, "--output", "json"]).stderr(stderr).spawn().unwrap());
    assert_eq!(run.exits(0).json()["status"], "ready");
    // In a deployment script the log is stdout.
    let (_reader, stdout) = stalled();
    let mut command = world.in_a_deployment_script().command(BINARY);
    ended(command.args([HUB, "--capture", "state=routingState"]).stdout(stdout).spawn().unwrap()).exits(0);
    assert_eq!(world.outputs()["values"]["state"], "Provisioned");
}

#[test]
fn a_result_that_nobody_takes_is_an_error_in_the_file_too() {
    let (mut world, (_reader, stdout)) = (World::new(), stalled());
    world.in_a_deployment_script().serve(HUB, [hub("Provisioned")]);
    let child = world.command(BINARY).args([HUB, "--output", "json", "--timeout", "1s"]).stdout(stdout).spawn();
    ended(child.unwrap()).exits(3).fails_in_one_line("nothing is reading it");
    assert_eq!(world.outputs()["status"], "error");
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_wait_for_a_stalled_stdout() {
    for state in ["Provisioning", "Provisioned"] {
        let (world, (_reader, stdout)) = (World::new(), stalled());
        world.serve(HUB, [hub(state)]);
        let child = world.command(BINARY).args([HUB, "--output", "json"]).stdout(stdout).spawn().unwrap();
        while world.requests(HUB).is_empty() {
            std::thread::sleep(Duration::from_millis(10));
        }
        Run::of(world.command("/bin/sh").args(["-c", &format!("kill -TERM {}", child.id())])).exits(0);
        ended(child).exits(3).says("nothing is reading it");
    }
}

#[test]
fn the_deadline_covers_input_that_never_ends() {
    let world = World::new();
    let spec = world.file("spec.json", r#"{"timeout": 0, "checks": [{"whatIf": "-"}]}"#);
    let flags = ["--spec", "--what-if", "--terraform-state", "--ids", "--from-file"];
    let mut children: Vec<Child> =
        flags.iter().map(|flag| world.command(BINARY).args([flag, "-", "--timeout", "0"]).spawn().unwrap()).collect();
    children.push(world.command(BINARY).args(["--spec", &spec]).spawn().unwrap());
    for child in children {
        ended(child).exits(2).says("standard input: it had not ended by the deadline");
    }
}

#[cfg(unix)]
#[test]
fn an_outputs_file_that_is_a_pipe_without_a_reader_is_an_error() {
    let mut world = World::new();
    world.in_a_deployment_script().serve(HUB, [hub("Provisioned")]);
    Run::of(world.command("/usr/bin/mkfifo").arg("outputs.json")).exits(0);
    ended(world.command(BINARY).arg(HUB).spawn().unwrap()).exits(3).says("the outputs cannot be written");
}
