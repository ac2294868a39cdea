//! Signs in with a pipeline's own OIDC, which gives a new assertion for as long as the job runs.

use super::application::{Application, SignedWith};
use super::assertion::Source;
use super::{Auth, Context, Credential, Way};
use crate::model::environment::Environment;
use crate::text::Problem;

const HINT: &str = "check the client and tenant ids, and the federated credential's issuer, subject and audience";

pub const WAY: Way = Way {
    auth: Auth::Oidc,
    name: "oidc",
    is_offered: |environment, _| is_in_azure_pipelines(environment) || is_on_github(environment),
    build,
};

fn is_in_azure_pipelines(environment: &Environment) -> bool {
    environment.first(&["AZURESUBSCRIPTION_SERVICE_CONNECTION_ID", "SYSTEM_OIDCREQUESTURI"]).is_some()
}

/// A GitHub job that lacks the OIDC permission has no request URL. It still counts as on GitHub, so that the error can
/// name the missing permission.
fn is_on_github(environment: &Environment) -> bool {
    environment.get("ACTIONS_ID_TOKEN_REQUEST_URL").is_some() || environment.is_true("GITHUB_ACTIONS")
}

fn build(context: &Context<'_>) -> Result<Box<dyn Credential>, Problem> {
    match (is_in_azure_pipelines(context.environment), is_on_github(context.environment)) {
        (true, true) => azure_pipelines(context).or_else(|_| github(context)),
        (true, false) => azure_pipelines(context),
        (false, true) => github(context),
        (false, false) => Err(Problem::new(
            "--auth oidc needs GitHub's ACTIONS_ID_TOKEN_REQUEST_URL or Azure Pipelines' SYSTEM_OIDCREQUESTURI to be set",
        )
        .hint("outside a pipeline, use `az login` and leave --auth out")),
    }
}

fn azure_pipelines(context: &Context<'_>) -> Result<Box<dyn Credential>, Problem> {
    const WITH: &str = "Azure Pipelines' OIDC";
    let names = [
        "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
        "AZURESUBSCRIPTION_CLIENT_ID",
        "AZURESUBSCRIPTION_TENANT_ID",
        "SYSTEM_OIDCREQUESTURI",
        "SYSTEM_ACCESSTOKEN",
    ];
    let [connection, client_id, tenant, url, request_token] = context.variables(WITH, names).map_err(|problem| {
        problem.hint("run it in an AzureCLI task whose env has SYSTEM_ACCESSTOKEN: $(System.AccessToken)")
    })?;
    let signed_with = SignedWith::Assertion(Source::azure_pipelines(&url, &request_token, &connection)?);
    Ok(Application { client_id, tenant, signed_with }.credential(context, WITH, HINT))
}

fn github(context: &Context<'_>) -> Result<Box<dyn Credential>, Problem> {
    const WITH: &str = "GitHub's OIDC";
    let names =
        ["ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN", "AZURE_CLIENT_ID", "AZURE_TENANT_ID"];
    let [url, request_token, client_id, tenant] = context.variables(WITH, names).map_err(|problem| {
        problem.hint("give the job the permission `id-token: write`, and the step AZURE_CLIENT_ID and AZURE_TENANT_ID")
    })?;
    let signed_with = SignedWith::Assertion(Source::github(&url, &request_token, context.cloud)?);
    Ok(Application { client_id, tenant, signed_with }.credential(context, WITH, HINT))
}
