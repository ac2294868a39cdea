//! Runs `az` or `azd` so that it cannot prompt, and ends it when we stop waiting.

use std::ffi::OsStr;
use std::io;
use std::process::{Output, Stdio};

use async_trait::async_trait;
use azure_identity::Executor;
use process_wrap::tokio::{ChildWrapper, CommandWrap};
use tokio::io::{AsyncRead, AsyncReadExt};

/// Limits the output that is read. This is ample, as a token is only a few kilobytes.
const MAX_OUTPUT_BYTES: u64 = 1 << 20;

#[derive(Debug)]
pub struct ChildProcess;

/// A process group that is killed when it is dropped. az is a shell script that starts Python, so killing only the
/// child would leave Python running.
struct Group {
    child: Box<dyn ChildWrapper>,
    has_ended: bool,
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.has_ended {
            let _ = self.child.start_kill();
        }
    }
}

#[async_trait]
impl Executor for ChildProcess {
    async fn run(&self, program: &OsStr, arguments: &[&OsStr]) -> io::Result<Output> {
        let mut command = CommandWrap::with_new(program, |command| {
            command.args(arguments.iter().map(|argument| without_quotes(argument)));
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        });
        #[cfg(unix)]
        command.wrap(process_wrap::tokio::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::tokio::JobObject);
        let mut group = Group { child: command.spawn()?, has_ended: false };
        drop(group.child.stdin().take());
        let (stdout, stderr) = (group.child.stdout().take(), group.child.stderr().take());
        let (stdout, stderr) = tokio::try_join!(read_all(stdout), read_all(stderr))?;
        // Waits only for the child itself, since az leaves a process behind that sends its telemetry.
        let status = group.child.inner_mut().wait().await?;
        group.has_ended = true;
        Ok(Output { status, stdout, stderr })
    }
}

/// Removes the quotes that the SDK puts around the subscription in its shell command line. On Windows, Rust would
/// escape them with backslashes, which `cmd` passes on to az. No value in that line has a space, so no quotes are
/// needed.
fn without_quotes(argument: &OsStr) -> String {
    argument.to_string_lossy().replace('"', "")
}

async fn read_all(stream: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        stream.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).await?;
    }
    Ok(bytes)
}

#[cfg(test)]
mod tests {
    use std::sync::{Arc, Mutex};

    use super::*;
    use crate::auth::developer_tools::{Account, ask_az};

    /// Records the line that the shell would get, and starts no process.
    #[derive(Debug, Default)]
    struct Recorder(Mutex<String>);

    #[async_trait]
    impl Executor for Recorder {
        async fn run(&self, _: &OsStr, arguments: &[&OsStr]) -> io::Result<Output> {
            *self.0.lock().unwrap() = without_quotes(arguments[1]);
            Err(io::ErrorKind::NotFound.into())
        }
    }

    async fn line(audience: &str, subscription: &str) -> String {
        let recorder = Arc::new(Recorder::default());
        assert!(ask_az(recorder.clone(), audience, Account::Subscription(subscription)).await.is_err());
        recorder.0.lock().unwrap().split_once(" && az account get-access-token -o json ").unwrap().1.to_owned()
    }

    #[tokio::test]
    async fn az_is_asked_for_its_own_scope_in_each_cloud_and_with_no_quotes() {
        for (audience, scope) in [
            ("https://management.azure.com", "https://management.core.windows.net//.default"),
            ("https://management.usgovcloudapi.net", "https://management.core.usgovcloudapi.net//.default"),
            ("https://management.chinacloudapi.cn", "https://management.core.chinacloudapi.cn//.default"),
            ("https://management.sovcloud-api.fr", "https://management.sovcloud-api.fr//.default"),
            ("https://management.stack.example", "https://management.stack.example/.default"),
        ] {
            assert_eq!(line(audience, "a-1").await, format!("--scope {scope} --subscription a-1"));
        }
    }

    #[tokio::test]
    async fn a_subscription_with_a_space_never_reaches_the_shell() {
        assert_eq!(line("api://a", "a --tenant b").await, "--scope api://a/.default");
    }
}
