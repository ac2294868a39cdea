//! Signs in with the `ARM_` variables, which are tried in the azurerm provider's own order.

use super::application::{Application, SignedWith};
use super::assertion::{Source, read_secret};
use super::{
    Auth, Credential, Setting, Way, developer_tools, given_token, lacks, managed_identity, no_certificates, workload,
};
use crate::model::environment::Environment;
use crate::text::Problem;

const WITH: &str = "Terraform's variables";
const HINT: &str = "check ARM_CLIENT_ID, ARM_TENANT_ID, and the secret or the federated credential";
const CERTIFICATES: [&str; 2] = ["ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH"];
/// The last variable is set by an AzureCLI task, and azapi takes it.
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

fn build(setting: &Setting<'_>) -> Result<Box<dyn Credential>, Problem> {
    let environment = setting.environment;
    let client_id = match setting.identity {
        Some(identity) => Some(identity.to_owned()),
        None => value_or_file(environment, "ARM_CLIENT_ID", "ARM_CLIENT_ID_FILE_PATH")?,
    };
    let gap = match application(setting, client_id.clone()) {
        Ok(application) => return Ok(application.credential(setting, WITH, HINT)),
        Err(gap) => gap,
    };
    // The provider would use the certificate, so what follows could be another identity.
    if let Some(variable) = CERTIFICATES.into_iter().find(|name| environment.get(name).is_some()) {
        return Err(no_certificates(variable));
    }
    if environment.is_true("ARM_USE_AKS_WORKLOAD_IDENTITY") {
        return (workload::WAY.build)(setting);
    }
    if environment.is_true("ARM_USE_MSI") {
        return managed_identity::at(setting, client_id.as_deref(), "ARM_MSI_ENDPOINT");
    }
    Err(gap)
}

/// As for azurerm, `use_oidc` on a laptop falls back to az. An unusable secret does not fall back, since it names an
/// identity.
fn build_or_ask_az(setting: &Setting<'_>) -> Result<Box<dyn Credential>, Problem> {
    let environment = setting.environment;
    let secret =
        environment.first(&["ARM_CLIENT_SECRET", "ARM_CLIENT_SECRET_FILE_PATH"]).or(environment.first(&CERTIFICATES));
    let is_of_the_host = environment.is_true("ARM_USE_MSI") || environment.is_true("ARM_USE_AKS_WORKLOAD_IDENTITY");
    let may_ask_az = environment.get("ARM_USE_CLI").is_none() || environment.is_true("ARM_USE_CLI");
    match build(setting) {
        built if built.is_ok() || secret.is_some() || is_of_the_host => built,
        _ if (given_token::WAY.is_offered)(environment, None) => (given_token::WAY.build)(setting),
        _ if may_ask_az => Ok(developer_tools::for_the_provider(environment)),
        incomplete => incomplete,
    }
}

fn application(setting: &Setting<'_>, client_id: Option<String>) -> Result<Application, Problem> {
    match (client_id, setting.environment.get("ARM_TENANT_ID")) {
        (Some(client_id), Some(tenant)) => {
            Ok(Application { client_id, tenant: tenant.to_owned(), signed_with: signed_with(setting)? })
        }
        (Some(_), None) => Err(lacks(WITH, "ARM_TENANT_ID")),
        (None, Some(_)) => Err(lacks(WITH, "ARM_CLIENT_ID")),
        (None, None) => Err(lacks(WITH, "ARM_CLIENT_ID and ARM_TENANT_ID")),
    }
}

fn signed_with(setting: &Setting<'_>) -> Result<SignedWith, Problem> {
    if let Some(secret) = value_or_file(setting.environment, "ARM_CLIENT_SECRET", "ARM_CLIENT_SECRET_FILE_PATH")? {
        return Ok(SignedWith::Secret(secret));
    }
    if !setting.environment.is_true("ARM_USE_OIDC") {
        return Err(lacks(WITH, "ARM_CLIENT_SECRET, ARM_USE_OIDC or ARM_USE_MSI"));
    }
    assertion_source(setting).map(SignedWith::Assertion)
}

fn assertion_source(setting: &Setting<'_>) -> Result<Source, Problem> {
    let environment = setting.environment;
    if let Some(assertion) = environment.get("ARM_OIDC_TOKEN") {
        return Ok(Source::Given(assertion.to_owned()));
    }
    if let Some(path) = environment.get("ARM_OIDC_TOKEN_FILE_PATH") {
        return Ok(Source::File(path.to_owned()));
    }
    let url = environment
        .first(&["ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL", "SYSTEM_OIDCREQUESTURI"])
        .ok_or_else(|| {
            lacks(WITH, "ARM_OIDC_TOKEN or ARM_OIDC_REQUEST_URL").hint("on GitHub, give the job `id-token: write`")
        })?;
    let request_token = environment
        .first(&["ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "SYSTEM_ACCESSTOKEN"])
        .ok_or_else(|| lacks(WITH, "ARM_OIDC_REQUEST_TOKEN or SYSTEM_ACCESSTOKEN"))?;
    match environment.first(&SERVICE_CONNECTIONS) {
        Some(connection) => Source::azure_pipelines(url, request_token, connection),
        None => Source::github(url, request_token, setting.cloud),
    }
}

fn value_or_file(environment: &Environment, value: &str, path: &str) -> Result<Option<String>, Problem> {
    match environment.get(value) {
        Some(text) => Ok(Some(text.to_owned())),
        None => environment.get(path).map(read_secret).transpose().map_err(|problem| problem.within(path.to_owned())),
    }
}
