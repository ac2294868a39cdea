//! The outputs file, the streams and signals, also when they misbehave.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use serde_json::json;

use crate::support::*;

const WATCH: [&str; 6] = ["--resource-id", HUB, "--interval", "10ms", "--timeout", "60s"];

/// Starts a run, and returns once it has logged its first poll.
fn start_and_await_first_poll(world: &World) -> Child {
    let mut child = world.serve(HUB, [hub("Provisioning")]).command(BINARY).args(WATCH).spawn().unwrap();
    assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap().contains("Provisioning")));
    child
}

#[test]
fn in_a_script_stderr_is_empty_or_one_line() {
    let mut world = World::new();
    world.in_a_deployment_script().serve(HUB, [Reply::error(403, "AuthorizationFailed"), hub("Provisioned")]);
    let run = world.wait(&["--resource-id", HUB, "-v"]).exits(0);
    assert!(run.stderr.is_empty() && run.stdout.contains("AuthorizationFailed"));
    let run = world.wait(&["--resource-id", HUB, "--output", "json", "-v"]).exits(0);
    assert_eq!((run.json(), run.stderr), (world.outputs(), String::new()));
    world.serve(&format!("{HUB}*"), [hub("two\nlines")]);
    world
        .run(&["--resource-id", &format!("{HUB}1"), "--resource-id", &format!("{HUB}2"), "--once"])
        .fails_in_one_line("1 more check");
    world.run(&["--resource-id", "x", "--timeout", "soon"]).fails_in_one_line("soon");
    world.run(&["--bogus"]).fails_in_one_line("--bogus");
}

#[test]
fn quiet_prints_only_failures() {
    let world = World::new();
    assert_eq!(world.serve(HUB, [hub("Provisioned")]).run(&["--resource-id", HUB, "-q"]).exits(0).stderr, "");
    assert!(world.serve(HUB, [hub("Failed")]).run(&["--resource-id", HUB, "-q"]).exits(1).stderr.starts_with("error:"));
}

#[test]
fn azures_text_cannot_inject_terminal_or_pipeline_commands() {
    let (world, hostile) = (World::new(), "\u{1b}[2J\u{9b}\n::error::x ##vso[task.complete]");
    world.serve(HUB, [hub(hostile)]);
    for format in ["text", "json"] {
        let run = world.run(&[
            "--resource-id",
            HUB,
            "--until",
            "routingState != x",
            "--capture",
            "v=routingState",
            "--output",
            format,
        ]);
        let run = run.exits(0).hides("\u{1b}").hides("\u{9b}").hides("\n::").hides("##vso[");
        assert!(format == "text" || run.json()["values"]["v"] == hostile);
    }
}

#[test]
fn a_signal_still_writes_the_outputs() {
    for (signal, code) in [("-TERM", 143), ("-INT", 130), ("-HUP", 129)] {
        let mut world = World::new();
        let child = start_and_await_first_poll(world.in_a_deployment_script());
        Run::of(world.command("/bin/sh").args(["-c", &format!("kill {signal} {}", child.id())])).exits(0);
        Run::from(child.wait_with_output().unwrap()).exits(code).fails_in_one_line("Provisioning");
        assert_eq!(
            (&world.outputs()["status"], column(&world.outputs(), "status")),
            (&json!("interrupted"), json!(["pending"]))
        );
    }
}

/// Runs two tests of this file again, as `nohup` or a shell's background job would start them.
#[test]
fn the_tests_of_signals_pass_where_signals_are_ignored() {
    let world = World::new();
    let mut command = world.command("/bin/sh");
    command.args(["-c", r#"trap '' HUP INT TERM XFSZ; exec "$@""#, "sh"]).arg(std::env::current_exe().unwrap());
    Run::of(command.args(["a_signal_still_writes_the_outputs", "a_write_that_is_cut_short"])).exits(0).says("2 passed");
}

#[test]
fn under_nohup_a_hang_up_changes_nothing() {
    let mut world = World::new();
    world.in_a_deployment_script().serve(HUB, [hub("Provisioning")]);
    let mut child = world.command("/usr/bin/nohup").arg(BINARY).args(WATCH).spawn().unwrap();
    assert!(BufReader::new(child.stdout.as_mut().unwrap()).lines().any(|line| line.unwrap().contains("Provisioning")));
    Run::of(world.command("/bin/sh").args(["-c", &format!("kill -HUP {}", child.id())])).exits(0);
    world.serve(HUB, [hub("None"), hub("Provisioned")]);
    Run::from(child.wait_with_output().unwrap()).exits(0);
}

#[test]
fn a_closed_stdout_loses_nothing() {
    let mut world = World::new();
    let mut child = start_and_await_first_poll(world.in_a_deployment_script());
    drop(child.stdout.take());
    world.serve(HUB, [hub("None"), hub("Provisioned")]);
    Run::from(child.wait_with_output().unwrap()).exits(0);
    assert_eq!(world.outputs()["status"], "ready");
}

fn serve_a_large_value(world: &World) -> [&'static str; 5] {
    world.serve(HUB, [hub(&"x".repeat(1 << 20))]);
    ["--resource-id", HUB, "--exists", "--capture", "large=routingState"]
}

#[test]
fn an_unread_stdout_does_not_block_the_exit() {
    let world = World::new();
    let mut child = world
        .command(BINARY)
        .args(serve_a_large_value(&world))
        .args(["--output", "json", "--timeout", "1s"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(3));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let mut world = World::new();
    let full = std::fs::File::options().write(true).open("/dev/full").unwrap();
    Run::of(world.serve(HUB, [hub("Provisioned")]).command(BINARY).args(WATCH).args(["--output", "json"]).stdout(full))
        .exits(3)
        .says("No space left");
    let run = world
        .set("AZ_SCRIPTS_OUTPUT_PATH", "/dev/full")
        .wait(&["--resource-id", HUB, "--output", "json"])
        .exits(3)
        .fails_in_one_line("No space left");
    assert_eq!(run.json()["status"], "error");
}

/// A limit on file size stops the write part-way: by killing the process, or with an error if that signal is ignored.
#[test]
fn a_write_that_is_cut_short_leaves_whole_outputs_that_are_not_the_earlier_runs() {
    for (trap, code) in [(":", None), ("trap '' XFSZ", Some(3))] {
        let mut world = World::new();
        let (flags, script) = (
            serve_a_large_value(world.in_a_deployment_script()),
            format!(r#"{trap}; ulimit -c 0; ulimit -f 64; exec "$@""#),
        );
        let cut_short = || Run::of(world.command("/bin/sh").args(["-c", &script, "sh", BINARY]).args(flags)).code;
        world.run(&flags).exits(0);
        assert_eq!((cut_short(), &world.outputs()["status"]), (code, &json!("error")));
    }
}
