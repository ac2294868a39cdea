//! A run ends even if one of its streams stalls, and its outputs file, stdout and exit code agree. A failing test here
//! hangs until the time limit in `wait_for_exit`.

use std::io::{self, PipeReader, Write};
use std::process::{Child, Stdio};
use std::time::Duration;

use crate::support::*;

/// Returns a full pipe. Writes to it block for as long as the caller keeps the reader without reading.
fn stalled_pipe() -> (PipeReader, Stdio) {
    let (reader, writer) = io::pipe().unwrap();
    let mut filler = writer.try_clone().unwrap();
    std::thread::spawn(move || while filler.write_all(&[b'x'; 512]).is_ok() {});
    std::thread::sleep(Duration::from_millis(200));
    (reader, writer.into())
}

/// The time limit is far longer than statecheck should need, so that a slow machine does not fail the test.
fn wait_for_exit(mut child: Child) -> Run {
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
fn a_stalled_log_does_not_lose_the_result() {
    let (mut world, (_reader, stderr)) = (World::new(), stalled_pipe());
    world.serve(HUB, [hub("Provisioned")]);
    let run = wait_for_exit(world.command(BINARY).args([HUB, "--output", "json"]).stderr(stderr).spawn().unwrap());
    assert_eq!(run.exits(0).json()["status"], "ready");
    // In a deployment script the log is stdout.
    let (_reader, stdout) = stalled_pipe();
    let mut command = world.in_a_deployment_script().command(BINARY);
    wait_for_exit(command.args([HUB, "--capture", "state=routingState"]).stdout(stdout).spawn().unwrap()).exits(0);
    assert_eq!(world.outputs()["values"]["state"], "Provisioned");
}

#[test]
fn an_unread_result_is_an_error_in_the_outputs_file_too() {
    let (mut world, (_reader, stdout)) = (World::new(), stalled_pipe());
    world.in_a_deployment_script().serve(HUB, [hub("Provisioned")]);
    let child = world.command(BINARY).args([HUB, "--output", "json", "--timeout", "1s"]).stdout(stdout).spawn();
    wait_for_exit(child.unwrap()).exits(3).fails_in_one_line("nothing is reading it");
    assert_eq!(world.outputs()["status"], "error");
}

#[cfg(unix)]
#[test]
fn a_signal_ends_the_wait_for_a_stalled_stdout() {
    for state in ["Provisioning", "Provisioned"] {
        let (world, (_reader, stdout)) = (World::new(), stalled_pipe());
        world.serve(HUB, [hub(state)]);
        let child = world.command(BINARY).args([HUB, "--output", "json"]).stdout(stdout).spawn().unwrap();
        while world.requests(HUB).is_empty() {
            std::thread::sleep(Duration::from_millis(10));
        }
        Run::of(world.command("/bin/sh").args(["-c", &format!("kill -TERM {}", child.id())])).exits(0);
        wait_for_exit(child).exits(3).says("nothing is reading it");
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
        wait_for_exit(child).exits(2).says("standard input: it was still open at the deadline");
    }
}

#[cfg(unix)]
#[test]
fn an_outputs_file_that_is_a_pipe_without_a_reader_is_an_error() {
    let mut world = World::new();
    world.in_a_deployment_script().serve(HUB, [hub("Provisioned")]);
    Run::of(world.command("/usr/bin/mkfifo").arg("outputs.json")).exits(0);
    wait_for_exit(world.command(BINARY).arg(HUB).spawn().unwrap()).exits(3).says("the outputs cannot be written");
}
