//! Signs in with the account that is logged in to `az`, or else to `azd`.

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
use super::sdk::{ask, codes_in, error_text, with_hint_for_code};
use super::{Auth, Credential, Grant, Way};
use crate::model::cloud::az_audience;
use crate::model::environment::Environment;
use crate::model::observation::Fault;
use crate::model::trouble::{SignInRefusal, Trouble};
use crate::text::{Problem, quoted};

const SIGNS_OF_NETWORK_TROUBLE: [&str; 4] =
    ["Max retries exceeded", "Connection aborted", "temporarily_unavailable", "timed out"];
const HINT: &str = "run `az login`; on an Azure host give --auth managed-identity, and --identity if it has several; see --help for the other ways";

pub const WAY: Way = Way {
    auth: Auth::Cli,
    name: "cli",
    is_offered: is_az_installed,
    build: |_| Ok(Box::new(DeveloperTools::default())),
};

const AZ: &str = if cfg!(windows) { "az.cmd" } else { "az" };

/// The error with which az refuses `--tenant` in Cloud Shell and for a managed identity, which have only one tenant.
const TAKES_NO_TENANT: &str = "Tenant shouldn't be specified";

/// The fields choose the account to use when a resource id names no subscription.
#[derive(Default)]
struct DeveloperTools {
    subscription: Option<String>,
    tenant: Option<String>,
}

/// Which of az's accounts gives the token. az refuses a subscription and a tenant together.
#[derive(Clone, Copy)]
pub enum Account<'a> {
    Selected,
    Subscription(&'a str),
    Tenant(&'a str),
}

fn is_az_installed(environment: &Environment, _: Option<&str>) -> bool {
    std::env::split_paths(environment.get("PATH").unwrap_or_default()).any(|folder| folder.join(AZ).is_file())
}

/// Creates the credential for the Terraform provider. Like azurerm, it asks az for the account of the configured
/// subscription or tenant whenever a resource id names no subscription.
pub fn terraform_credential(environment: &Environment) -> Box<dyn Credential> {
    let variable = |name| environment.get(name).map(str::to_owned);
    Box::new(DeveloperTools { subscription: variable("ARM_SUBSCRIPTION_ID"), tenant: variable("ARM_TENANT_ID") })
}

pub async fn ask_az(executor: Arc<dyn Executor>, audience: &str, account: Account<'_>) -> azure_core::Result<Grant> {
    let (subscription, tenant_id) = match account {
        // No subscription id has a space, and the shell would split a value that had one.
        Account::Subscription(id) if !id.contains(' ') => (Some(id.to_owned()), None),
        Account::Tenant(id) => (None, Some(id.to_owned())),
        _ => (None, None),
    };
    let options = AzureCliCredentialOptions { subscription, tenant_id, executor: Some(executor) };
    ask(AzureCliCredential::new(Some(options)), az_audience(audience), "az").await
}

impl DeveloperTools {
    fn account<'a>(&'a self, resource_subscription: Option<&'a str>) -> Result<Account<'a>, Problem> {
        Ok(match (resource_subscription, &self.subscription, &self.tenant) {
            (Some(subscription), ..) => Account::Subscription(subscription),
            (None, Some(subscription), _) => Account::Subscription(shell_safe(subscription, "ARM_SUBSCRIPTION_ID")?),
            (None, None, Some(tenant)) => Account::Tenant(shell_safe(tenant, "ARM_TENANT_ID")?),
            (None, None, None) => Account::Selected,
        })
    }
}

/// Checks that the value is safe to put into a shell's command line. A bad value is an error, since ignoring it would
/// sign in to some other account.
fn shell_safe<'a>(value: &'a str, variable: &str) -> Result<&'a str, Problem> {
    if !value.starts_with('-') && value.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '.')) {
        return Ok(value);
    }
    let argument = variable.trim_start_matches("ARM_").to_ascii_lowercase();
    Err(Problem::new(format!("az cannot be asked for {}, which is not an id", quoted(value)))
        .hint(format!("set the provider's `{argument}`, or {variable}, to a GUID")))
}

#[async_trait(?Send)]
impl Credential for DeveloperTools {
    async fn fetch(&self, audience: &str, subscription: Option<&str>) -> Result<Grant, Fault> {
        tracing::info!("signing in with az or azd");
        let account =
            self.account(subscription).map_err(|problem| Fault::permanent(Trouble::SignInRefused(problem.into())))?;
        let mut answer = ask_az(Arc::new(ChildProcess), audience, account).await;
        if answer.as_ref().is_err_and(|error| error_text(error).contains(TAKES_NO_TENANT)) {
            answer = ask_az(Arc::new(ChildProcess), audience, Account::Selected).await;
        }
        let az = match answer {
            Ok(grant) => return Ok(grant),
            Err(error) => error_text(&error),
        };
        // azd takes no subscription. The SDK refuses a tenant that a shell would interpret.
        let tenant_id = self.tenant.clone().filter(|_| subscription.is_none());
        let options = AzureDeveloperCliCredentialOptions { executor: Some(Arc::new(ChildProcess)), tenant_id };
        let azd = match ask(AzureDeveloperCliCredential::new(Some(options)), audience, "azd").await {
            Ok(grant) => return Ok(grant),
            Err(error) => error_text(&error),
        };
        let problem = Problem::new(format!("not signed in (az: {az}; azd: {azd})"));
        let mut refusal =
            with_hint_for_code(SignInRefusal { problem, codes: [codes_in(&az), codes_in(&azd)].concat() });
        if SIGNS_OF_NETWORK_TROUBLE.iter().any(|sign| az.contains(sign)) {
            return Err(Fault::transient(Trouble::SignInRefused(refusal)));
        }
        refusal.problem = refusal.problem.or_hint(HINT);
        Err(Fault::permanent(Trouble::SignInRefused(refusal)))
    }

    fn depends_on_subscription(&self) -> bool {
        true
    }
}

/// Returns the id of the subscription that az has selected, if az is installed and responds within `limit`.
pub fn default_subscription(limit: Duration) -> Option<String> {
    let program = OsStr::new(AZ);
    let arguments = ["account", "show", "--output", "json"].map(OsStr::new);
    let ask = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().ok()?;
        runtime.block_on(async { timeout(limit, ChildProcess.run(program, &arguments)).await }).ok()?.ok()
    };
    // This runs on its own thread, since the Terraform provider calls it from inside a tokio runtime, and runtimes
    // cannot be nested.
    let output = std::thread::scope(|scope| std::thread::Builder::new().spawn_scoped(scope, ask).ok()?.join().ok()?)?;
    let account: serde_json::Value = serde_json::from_slice(&output.stdout).ok()?;
    Some(account.get("id")?.as_str()?.to_owned())
}
