//! Signs in with the `ARM_` variables, which are tried in the azurerm provider's own order.

use super::application::{Application, SignedWith};
use super::assertion::{Source, read_secret};
use super::{
    Auth, Context, Credential, Way, developer_tools, given_token, managed_identity, missing_variables, no_certificates,
    workload,
};
use crate::model::environment::Environment;
use crate::text::Problem;

const WITH: &str = "Terraform's variables";
const HINT: &str = "check ARM_CLIENT_ID, ARM_TENANT_ID, and the secret or the federated credential";
const CERTIFICATES: [&str; 2] = ["ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH"];
/// The variables that name an Azure Pipelines service connection. An AzureCLI task sets the last one, and the azapi
/// provider reads it too.
const SERVICE_CONNECTIONS: [&str; 3] = [
    "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
    "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
    "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
];

pub const WAY: Way = Way { auth: Auth::Terraform, name: "terraform", is_offered, build };
pub const WITH_AZ_LAST: Way = Way { build: build_or_ask_az, ..WAY };

fn is_offered(environment: &Environment, _: Option<&str>) -> bool {
    let signs = ["ARM_CLIENT_ID", "ARM_CLIENT_ID_FILE_PATH", "ARM_CLIENT_SECRET", "ARM_CLIENT_SECRET_FILE_PATH"];
    environment.first(&signs).or(environment.first(&CERTIFICATES)).is_some()
        || environment.is_true("ARM_USE_OIDC")
        || environment.is_true("ARM_USE_MSI")
}

fn build(context: &Context<'_>) -> Result<Box<dyn Credential>, Problem> {
    let environment = context.environment;
    let client_id = match context.identity {
        Some(identity) => Some(identity.to_owned()),
        None => value_or_file(environment, "ARM_CLIENT_ID", "ARM_CLIENT_ID_FILE_PATH")?,
    };
    let setup_problem = match application(context, client_id.clone()) {
        Ok(application) => return Ok(application.credential(context, WITH, HINT)),
        Err(setup_problem) => setup_problem,
    };
    // azurerm would sign in with the certificate, so the methods below could give a different identity from
    // Terraform's.
    if let Some(variable) = CERTIFICATES.into_iter().find(|name| environment.get(name).is_some()) {
        return Err(no_certificates(variable));
    }
    if environment.is_true("ARM_USE_AKS_WORKLOAD_IDENTITY") {
        return (workload::WAY.build)(context);
    }
    if environment.is_true("ARM_USE_MSI") {
        return managed_identity::build_for_terraform(context, client_id.as_deref(), "ARM_MSI_ENDPOINT");
    }
    Err(setup_problem)
}

/// Like azurerm, this falls back to az if the settings are incomplete, as with `use_oidc` on a laptop. An unusable
/// secret or certificate does not fall back, since it shows that a particular identity was intended.
fn build_or_ask_az(context: &Context<'_>) -> Result<Box<dyn Credential>, Problem> {
    let environment = context.environment;
    let secret =
        environment.first(&["ARM_CLIENT_SECRET", "ARM_CLIENT_SECRET_FILE_PATH"]).or(environment.first(&CERTIFICATES));
    let uses_host_identity = environment.is_true("ARM_USE_MSI") || environment.is_true("ARM_USE_AKS_WORKLOAD_IDENTITY");
    let may_ask_az = environment.get("ARM_USE_CLI").is_none() || environment.is_true("ARM_USE_CLI");
    match build(context) {
        built if built.is_ok() || secret.is_some() || uses_host_identity => built,
        _ if (given_token::WAY.is_offered)(environment, None) => (given_token::WAY.build)(context),
        _ if may_ask_az => Ok(developer_tools::terraform_credential(environment)),
        incomplete => incomplete,
    }
}

fn application(context: &Context<'_>, client_id: Option<String>) -> Result<Application, Problem> {
    match (client_id, context.environment.get("ARM_TENANT_ID")) {
        (Some(client_id), Some(tenant)) => {
            Ok(Application { client_id, tenant: tenant.to_owned(), signed_with: signed_with(context)? })
        }
        (Some(_), None) => Err(missing_variables(WITH, "ARM_TENANT_ID")),
        (None, Some(_)) => Err(missing_variables(WITH, "ARM_CLIENT_ID")),
        (None, None) => Err(missing_variables(WITH, "ARM_CLIENT_ID and ARM_TENANT_ID")),
    }
}

fn signed_with(context: &Context<'_>) -> Result<SignedWith, Problem> {
    if let Some(secret) = value_or_file(context.environment, "ARM_CLIENT_SECRET", "ARM_CLIENT_SECRET_FILE_PATH")? {
        return Ok(SignedWith::Secret(secret));
    }
    if !context.environment.is_true("ARM_USE_OIDC") {
        return Err(missing_variables(WITH, "ARM_CLIENT_SECRET, ARM_USE_OIDC or ARM_USE_MSI"));
    }
    assertion_source(context).map(SignedWith::Assertion)
}

fn assertion_source(context: &Context<'_>) -> Result<Source, Problem> {
    let environment = context.environment;
    if let Some(assertion) = environment.get("ARM_OIDC_TOKEN") {
        return Ok(Source::Given(assertion.to_owned()));
    }
    if let Some(path) = environment.get("ARM_OIDC_TOKEN_FILE_PATH") {
        return Ok(Source::File(path.to_owned()));
    }
    let url = environment
        .first(&["ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"])
        .ok_or_else(|| {
            missing_variables(WITH, "ARM_OIDC_TOKEN or ARM_OIDC_REQUEST_URL")
                .hint("on GitHub, give the job `id-token: write`")
        })?;
    let request_token = environment
        .first(&["ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"])
        .ok_or_else(|| missing_variables(WITH, "ARM_OIDC_REQUEST_TOKEN or SYSTEM_ACCESSTOKEN"))?;
    match environment.first(&SERVICE_CONNECTIONS) {
        Some(connection) => Source::azure_pipelines(url, request_token, connection),
        None => Source::github(url, request_token, context.cloud),
    }
}

fn value_or_file(environment: &Environment, value: &str, path: &str) -> Result<Option<String>, Problem> {
    match environment.get(value) {
        Some(text) => Ok(Some(text.to_owned())),
        None => environment.get(path).map(read_secret).transpose().map_err(|problem| problem.within(path.to_owned())),
    }
}
