//! Whoever is signed in to `az`, or else to `azd`.

use std::ffi::OsStr;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use azure_identity::{
    AzureCliCredential, AzureCliCredentialOptions, AzureDeveloperCliCredential, AzureDeveloperCliCredentialOptions,
    Executor,
};
use tokio::time::timeout;

use super::child_process::ChildProcess;
use super::sdk::{ask, with_known_cure, words_of};
use super::{Auth, Credential, Grant, Way};
use crate::model::cloud::audience_of_az;
use crate::model::environment::Environment;
use crate::model::observation::Fault;
use crate::model::trouble::Trouble;
use crate::text::Problem;

const SIGNS_OF_NETWORK_TROUBLE: [&str; 4] =
    ["Max retries exceeded", "Connection aborted", "temporarily_unavailable", "timed out"];
const HINT: &str = "run `az login`; on an Azure host give --identity or --auth managed-identity; `statecheck --help` lists the other ways";

pub const WAY: Way =
    Way { auth: Auth::Cli, name: "cli", is_offered: is_az_installed, build: |_| Ok(Box::new(DeveloperTools)) };

const AZ: &str = if cfg!(windows) { "az.cmd" } else { "az" };

struct DeveloperTools;

fn is_az_installed(environment: &Environment, _: Option<&str>) -> bool {
    std::env::split_paths(environment.get("PATH").unwrap_or_default()).any(|folder| folder.join(AZ).is_file())
}

pub async fn ask_az(
    executor: Arc<dyn Executor>,
    audience: &str,
    subscription: Option<&str>,
) -> azure_core::Result<Grant> {
    // No subscription's id has a space, and the shell would split one.
    let subscription = subscription.filter(|id| !id.contains(' ')).map(str::to_owned);
    let options = AzureCliCredentialOptions { subscription, tenant_id: None, executor: Some(executor) };
    ask(AzureCliCredential::new(Some(options)), audience_of_az(audience), "az").await
}

#[async_trait(?Send)]
impl Credential for DeveloperTools {
    async fn fetch(&self, audience: &str, subscription: Option<&str>) -> Result<Grant, Fault> {
        tracing::debug!("signing in with az or azd");
        let az = match ask_az(Arc::new(ChildProcess), audience, subscription).await {
            Ok(grant) => return Ok(grant),
            Err(error) => words_of(&error),
        };
        let options = AzureDeveloperCliCredentialOptions { executor: Some(Arc::new(ChildProcess)), tenant_id: None };
        let azd = match ask(AzureDeveloperCliCredential::new(Some(options)), audience, "azd").await {
            Ok(grant) => return Ok(grant),
            Err(error) => words_of(&error),
        };
        let problem = with_known_cure(Problem::new(format!("not signed in (az: {az}; azd: {azd})")));
        if SIGNS_OF_NETWORK_TROUBLE.iter().any(|sign| az.contains(sign)) {
            return Err(Fault::passing(Trouble::SignInRefused(problem)));
        }
        Err(Fault::lasting(Trouble::SignInRefused(problem.or_hint(HINT))))
    }

    fn depends_on_subscription(&self) -> bool {
        true
    }
}

/// The id of the subscription that az has selected, if az is there and answers within `limit`.
pub fn default_subscription(limit: Duration) -> Option<String> {
    let program = OsStr::new(AZ);
    let arguments = ["account", "show", "--output", "json"].map(OsStr::new);
    let ask = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
        runtime.block_on(async { timeout(limit, ChildProcess.run(program, &arguments)).await }).ok()?.ok()
    };
    // On a thread of its own, since the Terraform provider asks from inside a runtime.
    let output = std::thread::scope(|scope| std::thread::Builder::new().spawn_scoped(scope, ask).ok()?.join().ok()?)?;
    let account: serde_json::Value = serde_json::from_slice(&output.stdout).ok()?;
    Some(account.get("id")?.as_str()?.to_owned())
}
