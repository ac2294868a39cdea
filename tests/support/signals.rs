//! Lets tests send signals, however the test run was started.
//!
//! `nohup` ignores SIGHUP, and a shell's background job ignores SIGINT. Child processes inherit an ignored signal, but
//! not a handler. So for each signal that this process ignores, it installs a handler that does nothing. The signal
//! still has no effect on this process, and its children start with the signal's default action.

use std::os::unix::process::CommandExt;
use std::process::Command;
use std::sync::LazyLock;

use tokio::signal::unix::{SignalKind, signal};

/// The signals that tests rely on. These numbers are the same on Linux and macOS.
const SIGNALS: [(&str, i32); 4] = [("HUP", 1), ("INT", 2), ("TERM", 15), ("XFSZ", 25)];

static WERE_IGNORED: LazyLock<Vec<&str>> = LazyLock::new(handle_ignored_signals);

pub fn start_with_defaults(command: &mut Command) {
    if WERE_IGNORED.contains(&"HUP") {
        // A closing terminal sends SIGHUP to the whole process group. `nohup` no longer protects the child from that,
        // so the child gets a group of its own.
        command.process_group(0);
    }
}

fn handle_ignored_signals() -> Vec<&'static str> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
    let _inside = runtime.enter();
    let mut ignored = Vec::new();
    for (name, number) in SIGNALS {
        if child_survives(name) {
            // tokio keeps a handler for the life of the process.
            drop(signal(SignalKind::from_raw(number)).unwrap());
            ignored.push(name);
        }
    }
    ignored
}

fn child_survives(signal: &str) -> bool {
    let script = format!("ulimit -c 0; kill -{signal} $$");
    Command::new("/bin/sh").env_clear().args(["-c", &script]).status().unwrap().success()
}
