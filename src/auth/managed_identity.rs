//! Signs in as the managed identity of the Azure host that we run on.

use async_trait::async_trait;
use azure_identity::{ManagedIdentityCredential, ManagedIdentityCredentialOptions, UserAssignedId};
use url::Url;

use super::sdk::Sdk;
use super::{Auth, Context, Credential, Grant, Way};
use crate::model::environment::Environment;
use crate::model::observation::Fault;
use crate::model::resource_id::ResourceId;
use crate::text::{Problem, SafeUrl, quoted};

const METADATA_SERVICE: &str = "http://169.254.169.254";
const HINT: &str = "check that the identity is assigned to this host, and name it with --identity if there are several";

pub const WAY: Way = Way { auth: Auth::ManagedIdentity, name: "managed-identity", is_offered, build };

struct ManagedIdentity {
    host: Host,
    sdk: Sdk,
}

/// The managed identity to request a token for, and the token service to request it from.
#[derive(Clone)]
pub struct Host {
    identity: Identity,
    service: TokenService,
}

#[derive(Clone)]
enum Identity {
    SystemAssigned,
    ClientId(String),
    ResourceId(String),
}

#[derive(Clone)]
enum TokenService {
    /// The instance metadata service, used by virtual machines and container instances, and so by deployment scripts.
    Metadata(SafeUrl),
    /// The token service of App Service and Container Apps. `header` is the secret that each request must carry.
    AppService { header: String },
}

fn is_offered(environment: &Environment, identity: Option<&str>) -> bool {
    identity.is_some()
        || environment.get("AZ_SCRIPTS_USER_ASSIGNED_IDENTITY").is_some()
        || app_service(environment).is_some()
}

/// Whether the user or a deployment script chose the identity, as opposed to the host merely offering one.
pub(super) fn is_named(context: &Context<'_>) -> bool {
    context.identity.is_some() || context.environment.get("AZ_SCRIPTS_USER_ASSIGNED_IDENTITY").is_some()
}

fn build(context: &Context<'_>) -> Result<Box<dyn Credential>, Problem> {
    let default_identity = context.environment.first(&["AZURE_CLIENT_ID", "AZ_SCRIPTS_USER_ASSIGNED_IDENTITY"]);
    credential(context, context.identity.or(default_identity), token_service(context.environment)?)
}

/// Builds the credential by Terraform's convention, in which `variable` may hold the whole URL of the token service.
pub(super) fn build_for_terraform(
    context: &Context<'_>,
    identity: Option<&str>,
    variable: &str,
) -> Result<Box<dyn Credential>, Problem> {
    let service = match (token_service(context.environment)?, context.environment.get(variable)) {
        (TokenService::Metadata(_), Some(address)) => {
            TokenService::Metadata(SafeUrl::parse(address).map_err(|problem| problem.within(variable.to_owned()))?)
        }
        (usual, _) => usual,
    };
    credential(context, identity, service)
}

fn credential(
    context: &Context<'_>,
    name: Option<&str>,
    service: TokenService,
) -> Result<Box<dyn Credential>, Problem> {
    let host = Host { identity: identity(name)?, service };
    let mut sdk = Sdk::new(context, "a managed identity", HINT).with_host(host.clone());
    if let Some(name) = name {
        sdk = sdk.named(name.rsplit('/').next().unwrap_or(name));
    }
    Ok(Box::new(ManagedIdentity { host, sdk }))
}

fn app_service(environment: &Environment) -> Option<TokenService> {
    let header = environment.get("IDENTITY_ENDPOINT").and(environment.get("IDENTITY_HEADER"))?;
    Some(TokenService::AppService { header: header.to_owned() })
}

fn token_service(environment: &Environment) -> Result<TokenService, Problem> {
    const OVERRIDE: &str = "AZURE_POD_IDENTITY_AUTHORITY_HOST";
    if let Some(service) = app_service(environment) {
        return Ok(service);
    }
    let address = environment.get(OVERRIDE).unwrap_or(METADATA_SERVICE);
    let mut url = SafeUrl::parse(address).map_err(|problem| problem.within(OVERRIDE))?.expose().clone();
    url.set_path(&format!("{}/metadata/identity/oauth2/token", url.path().trim_end_matches('/')));
    Ok(TokenService::Metadata(url.into()))
}

fn identity(name: Option<&str>) -> Result<Identity, Problem> {
    let Some(text) = name.map(str::trim) else {
        return Ok(Identity::SystemAssigned);
    };
    if text.contains('/') {
        let id = ResourceId::parse(text).map_err(|problem| problem.within("the identity"))?;
        return Ok(Identity::ResourceId(id.path().to_owned()));
    }
    if text.is_empty() || !text.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        return Err(Problem::new(format!("the identity {} is neither a client id nor a resource id", quoted(text))));
    }
    Ok(Identity::ClientId(text.to_owned()))
}

#[async_trait(?Send)]
impl Credential for ManagedIdentity {
    async fn fetch(&self, audience: &str, _: Option<&str>) -> Result<Grant, Fault> {
        let credential = |client_options| {
            let user_assigned_id = self.host.selector();
            ManagedIdentityCredential::new(Some(ManagedIdentityCredentialOptions { user_assigned_id, client_options }))
        };
        let secret = match &self.host.service {
            TokenService::AppService { header } => header,
            TokenService::Metadata(_) => "",
        };
        self.sdk.fetch(audience, secret, credential).await
    }
}

impl Host {
    fn selector(&self) -> Option<UserAssignedId> {
        match (&self.identity, &self.service) {
            (Identity::ClientId(id), _) => Some(UserAssignedId::ClientId(id.clone())),
            (Identity::ResourceId(id), TokenService::Metadata(_)) => Some(UserAssignedId::ResourceId(id.clone())),
            // For App Service, `Host::address` adds a resource id to the URL instead.
            _ => None,
        }
    }

    /// Returns the URL to use in place of `asked`, which is the URL that the SDK chose.
    pub fn address(&self, asked: &Url) -> Url {
        match &self.service {
            TokenService::Metadata(address) => {
                let mut url = address.expose().clone();
                // Uses the api-version that container instances document; the SDK sends a later one.
                let rest = asked.query_pairs().filter(|(name, _)| name != "api-version");
                url.query_pairs_mut().clear().append_pair("api-version", "2018-02-01").extend_pairs(rest);
                url
            }
            TokenService::AppService { .. } => {
                let mut url = asked.clone();
                // App Service takes a resource id under this name, though the SDK refuses to send one.
                if let Identity::ResourceId(id) = &self.identity {
                    url.query_pairs_mut().append_pair("mi_res_id", id);
                }
                url
            }
        }
    }
}
