//! The signals that end a run.

use futures_util::FutureExt;

use crate::model::outcome::Signal;

/// Returns a future for the first signal. Its clones can be awaited too, even after the signal has arrived.
pub fn first() -> std::io::Result<impl Future<Output = Signal> + Clone> {
    Ok(listen()?.shared())
}

#[cfg(unix)]
fn listen() -> std::io::Result<impl Future<Output = Signal>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut interrupt, mut terminate) = (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let mut hang_up = if is_hang_up_ignored() { None } else { Some(signal(SignalKind::hangup())?) };
    Ok(async move {
        tokio::select! {
            _ = interrupt.recv() => Signal::Interrupt,
            _ = terminate.recv() => Signal::Terminate,
            Some(()) = async { hang_up.as_mut()?.recv().await } => Signal::HangUp,
        }
    })
}

/// Whether SIGHUP is ignored, as it is under `nohup`. Installing a handler would undo that. The answer comes from
/// /proc, since the system call that reports it needs unsafe code.
#[cfg(target_os = "linux")]
fn is_hang_up_ignored() -> bool {
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| u128::from_str_radix(line.strip_prefix("SigIgn:")?.trim(), 16).ok());
    // Without /proc we cannot tell, and leave the signal as it is.
    mask.is_none_or(|ignored| ignored & 1 == 1)
}

/// A child process inherits ignored signals, so it survives its own SIGHUP only if this process ignores SIGHUP.
#[cfg(all(unix, not(target_os = "linux")))]
fn is_hang_up_ignored() -> bool {
    std::process::Command::new("/bin/sh").args(["-c", "kill -HUP $$"]).status().map_or(true, |status| status.success())
}

#[cfg(windows)]
fn listen() -> std::io::Result<impl Future<Output = Signal>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
        Signal::Interrupt
    })
}
