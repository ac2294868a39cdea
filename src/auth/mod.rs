//! Signs in. The method (a [`Way`]) is chosen from the environment alone, without sending any request.

mod application;
mod assertion;
mod cache;
mod child_process;
mod client_secret;
mod developer_tools;
mod fallback;
mod given_token;
mod host_or_job;
mod managed_identity;
mod oidc;
mod sdk;
mod sdk_transport;
mod terraform;
mod workload;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Serialize;

pub use cache::{Token, Tokens};
pub use developer_tools::default_subscription;
use host_or_job::HostOrJob;

use crate::http::Transport;
use crate::model::cloud::Cloud;
use crate::model::environment::Environment;
use crate::model::observation::Fault;
use crate::text::Problem;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Auth {
    Auto,
    Token,
    ManagedIdentity,
    Workload,
    Secret,
    Cli,
    Terraform,
    Oidc,
}

/// An access token, as a credential returns it.
pub struct Grant {
    pub secret: String,
    pub lifetime: Duration,
    /// The method as messages name it, such as "a managed identity".
    pub with: &'static str,
    /// The sign-in method that gave the token, if the credential has several.
    pub way: Option<&'static str>,
}

#[async_trait(?Send)]
pub trait Credential {
    /// Makes one attempt to get a token.
    async fn fetch(&self, audience: &str, subscription: Option<&str>) -> Result<Grant, Fault>;

    /// Whether subscriptions may need different tokens, as they can lie in different tenants.
    fn depends_on_subscription(&self) -> bool {
        false
    }

    /// Whether this credential falls back to the environment's other sign-in methods by itself.
    fn falls_back(&self) -> bool {
        false
    }

    /// Whether this credential can give tokens for services other than Resource Manager.
    fn serves_data_planes(&self) -> bool {
        true
    }
}

/// One way of signing in.
struct Way {
    auth: Auth,
    /// The method's name, as `--auth` takes it.
    name: &'static str,
    /// Whether the environment and any `--identity` point to this method. `build` may still find that something is
    /// missing.
    is_offered: fn(&Environment, Option<&str>) -> bool,
    build: fn(&Context<'_>) -> Result<Box<dyn Credential>, Problem>,
}

/// `--auth auto` uses the first of these methods that the environment points to. If there is none, it uses az or azd.
const BEFORE_AZ: [&Way; 4] = [&given_token::WAY, &managed_identity::WAY, &workload::WAY, &client_secret::WAY];
/// When az and azd give no token, the first of these whose settings are complete is used.
const AFTER_AZ: [&Way; 2] = [&terraform::WAY, &oidc::WAY];

fn all_ways() -> impl Iterator<Item = &'static Way> {
    BEFORE_AZ.into_iter().chain([&developer_tools::WAY]).chain(AFTER_AZ)
}

/// The sign-in method that a run uses.
pub struct SignIn {
    way: &'static Way,
    is_automatic: bool,
    /// Whether the user can choose another method. The Terraform provider has no `--auth`, so its hints must not
    /// suggest it.
    has_other_ways: bool,
    identity: Option<String>,
}

/// The inputs that a credential is built from.
struct Context<'a> {
    environment: &'a Environment,
    identity: Option<&'a str>,
    cloud: &'a Cloud,
    transport: &'a Arc<dyn Transport>,
}

impl SignIn {
    pub fn choose(asked: Auth, identity: Option<&str>, environment: &Environment) -> Self {
        let way = match asked {
            Auth::Auto => BEFORE_AZ.into_iter().find(|way| (way.is_offered)(environment, identity)),
            named => all_ways().find(|way| way.auth == named),
        };
        let (is_automatic, identity) = (asked == Auth::Auto, identity.map(str::to_owned));
        Self { way: way.unwrap_or(&developer_tools::WAY), is_automatic, has_other_ways: true, identity }
    }

    /// The sign-in for a run that needs no token. Its method needs no settings, so none can be missing.
    pub fn unused() -> Self {
        Self { way: &developer_tools::WAY, is_automatic: false, has_other_ways: true, identity: None }
    }

    /// The sign-in for the Terraform provider.
    pub fn like_azurerm() -> Self {
        Self { way: &terraform::WITH_AZ_LAST, is_automatic: false, has_other_ways: false, identity: None }
    }

    pub fn auth(&self) -> Auth {
        self.way.auth
    }

    pub fn tokens(
        &self,
        environment: &Environment,
        cloud: &Cloud,
        transport: Arc<dyn Transport>,
    ) -> Result<Tokens, Problem> {
        let context = Context { environment, identity: self.identity.as_deref(), cloud, transport: &transport };
        let mut credential = self.build(self.way, &context)?;
        if self.is_automatic && self.way.auth == Auth::ManagedIdentity && !managed_identity::is_named(&context) {
            let mut others = [&workload::WAY, &client_secret::WAY].into_iter();
            let next = others.find(|way| (way.is_offered)(environment, None)).unwrap_or(&developer_tools::WAY);
            // A half-configured sign-in method must not stop a host that has an identity of its own.
            if let Ok(job) = self.build(next, &context) {
                credential = Box::new(HostOrJob::new(credential, next.name, job));
            }
        }
        let is_complete = |way: &&Way| (way.is_offered)(environment, None) && (way.build)(&context).is_ok();
        let complete_ways =
            all_ways().filter(|way| self.has_other_ways && is_complete(way)).map(|way| way.name).collect();
        Ok(Tokens::new(credential, self.way.name, complete_ways))
    }

    fn build(&self, way: &Way, context: &Context<'_>) -> Result<Box<dyn Credential>, Problem> {
        let credential = (way.build)(context)?;
        Ok(if self.is_automatic && way.auth == Auth::Cli {
            fallback::wrap_tools(credential, context)
        } else {
            credential
        })
    }
}

impl Context<'_> {
    /// Returns the values of all these variables, or an error that names each missing one.
    fn variables<const N: usize>(&self, way: &str, names: [&str; N]) -> Result<[String; N], Problem> {
        let value = |name: &str| match self.identity {
            Some(identity) if name.ends_with("_CLIENT_ID") => Some(identity),
            _ => self.environment.get(name),
        };
        let missing: Vec<&str> = names.into_iter().filter(|name| value(name).is_none()).collect();
        if !missing.is_empty() {
            return Err(missing_variables(way, &missing.join(" and ")));
        }
        Ok(names.map(|name| value(name).unwrap_or_default().to_owned()))
    }
}

fn missing_variables(way: &str, what: &str) -> Problem {
    Problem::new(format!("signing in with {way} needs {what} to be set"))
        .hint("set that, or choose another way with --auth")
}

fn no_certificates(variable: &str) -> Problem {
    Problem::new(format!("{variable} names a certificate, and statecheck cannot sign in with one"))
        .hint("use OIDC or a secret, or sign az in with the certificate: `az login --service-principal --username APP --tenant TENANT --certificate FILE`")
}
