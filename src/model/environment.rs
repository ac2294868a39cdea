//! Every environment variable that the binary reads.

use std::collections::HashMap;

/// The variables and their descriptions, as `--help` lists them. A variable that is not listed here cannot be read.
const VARIABLES: &[(&[&str], &str)] = &[
    (&["STATECHECK_SPEC"], "A spec as JSON text, used when no target is given"),
    (&["STATECHECK_SPEC_BASE64"], "The same in base64, for runners that pass variables through a shell"),
    (&["STATECHECK_SECRETS"], "Secret headers, queries and bodies, as JSON"),
    (&["STATECHECK_ENDPOINT"], "Resource Manager's address, as --endpoint"),
    (&["STATECHECK_GRAPH_ENDPOINT"], "Replaces Microsoft Graph's address"),
    (&["STATECHECK_ACCESS_TOKEN"], "A ready-made token, for Resource Manager only"),
    (&["STATECHECK_TRACE"], "For the Terraform provider: a folder in which each wait leaves its trace"),
    (&["AZ_SCRIPTS_OUTPUT_PATH"], "Where to write the result; set inside a deployment script"),
    (&["AZ_SCRIPTS_USER_ASSIGNED_IDENTITY"], "The deployment script's managed identity"),
    (&["IDENTITY_ENDPOINT", "IDENTITY_HEADER"], "The token service of App Service and Container Apps"),
    (&["AZURE_POD_IDENTITY_AUTHORITY_HOST"], "Replaces the metadata service's address"),
    (&["AZURE_CLIENT_ID", "AZURE_TENANT_ID"], "The identity or application, and its tenant"),
    (&["AZURE_SUBSCRIPTION_ID", "ARM_SUBSCRIPTION_ID"], "The subscription, where --subscription is not given"),
    (&["AZURE_FEDERATED_TOKEN_FILE"], "An OIDC assertion, for workload identity"),
    (&["AZURE_CLIENT_SECRET"], "An application's secret"),
    (&["ACTIONS_ID_TOKEN_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"], "GitHub's OIDC"),
    (
        &[
            "AZURESUBSCRIPTION_SERVICE_CONNECTION_ID",
            "AZURESUBSCRIPTION_CLIENT_ID",
            "AZURESUBSCRIPTION_TENANT_ID",
            "SYSTEM_OIDCREQUESTURI",
            "SYSTEM_ACCESSTOKEN",
        ],
        "Azure Pipelines' OIDC",
    ),
    (
        &["ARM_CLIENT_ID", "ARM_CLIENT_ID_FILE_PATH", "ARM_TENANT_ID", "ARM_ENVIRONMENT"],
        "Terraform's identity and cloud",
    ),
    (&["ARM_CLIENT_SECRET", "ARM_CLIENT_SECRET_FILE_PATH"], "Terraform's secret"),
    (
        &[
            "ARM_USE_OIDC",
            "ARM_OIDC_TOKEN",
            "ARM_OIDC_TOKEN_FILE_PATH",
            "ARM_OIDC_REQUEST_URL",
            "ARM_OIDC_REQUEST_TOKEN",
            "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID",
            "ARM_OIDC_AZURE_SERVICE_CONNECTION_ID",
        ],
        "Terraform's OIDC",
    ),
    (&["ARM_USE_MSI", "ARM_MSI_ENDPOINT", "ARM_USE_AKS_WORKLOAD_IDENTITY"], "Terraform's managed or workload identity"),
    (
        &["ARM_USE_CLI", "ARM_METADATA_HOSTNAME"],
        "For the Terraform provider: whether az may sign in, and a custom cloud, which needs STATECHECK_ENDPOINT",
    ),
    (
        &["ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH", "AZURE_CLIENT_CERTIFICATE_PATH"],
        "Read only to report that signing in with a certificate is not supported",
    ),
    (&["AZURE_AUTHORITY_HOST"], "Replaces Microsoft Entra's address"),
    (
        &["MSI_ENDPOINT", "MSI_SECRET", "IMDS_ENDPOINT", "IDENTITY_SERVER_THUMBPRINT"],
        "Read only to report that this host's managed identity is not supported",
    ),
    (
        &["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY", "NO_PROXY"],
        "A proxy (also in lower case), never used for loopback or managed identity",
    ),
    (&["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE"], "PEM certificates to trust beside the usual roots"),
    (
        &["GITHUB_ACTIONS", "GITHUB_STEP_SUMMARY", "GITHUB_OUTPUT"],
        "Turn on the reports for GitHub, and say where they go",
    ),
    (&["TF_BUILD", "AGENT_TEMPDIRECTORY"], "Turn on the reports for Azure Pipelines, and say where the summary goes"),
    (&["PATH", "SYSTEMROOT"], "Where az and azd are found"),
    (&["HOME", "APPDATA", "XDG_DATA_HOME"], "Where `terraform install` puts the provider"),
    (&["NO_COLOR", "TERM", "CI"], "Turn off colour; TERM=dumb or CI turns off the live view"),
];

#[derive(Default)]
pub struct Environment(HashMap<&'static str, String>);

impl Environment {
    pub fn from_process() -> Self {
        let names = VARIABLES.iter().flat_map(|(names, _)| *names);
        names.filter_map(|name| Some((*name, std::env::var_os(name)?.to_string_lossy().into_owned()))).collect()
    }

    /// A blank value counts as unset, since that is how pipelines pass on a missing one.
    pub fn get(&self, name: &str) -> Option<&str> {
        debug_assert!(VARIABLES.iter().any(|(names, _)| names.contains(&name)), "{name} is not in --help");
        self.0.get(name).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn set(&mut self, name: &'static str, value: String) {
        self.0.insert(name, value);
    }

    /// Returns the value of the first of these variables that is set.
    pub fn first(&self, names: &[&str]) -> Option<&str> {
        names.iter().find_map(|name| self.get(name))
    }

    /// Azure sets the first variable in a deployment script, and the Bicep module's registry task sets the second.
    pub fn is_inside_a_deployment(&self) -> bool {
        self.first(&["AZ_SCRIPTS_OUTPUT_PATH", "STATECHECK_SPEC_BASE64"]).is_some()
    }

    /// Accepts the spellings of true that Terraform and the pipelines use.
    pub fn is_true(&self, name: &str) -> bool {
        self.get(name).is_some_and(|value| ["true", "t", "1"].iter().any(|word| word.eq_ignore_ascii_case(value)))
    }
}

impl FromIterator<(&'static str, String)> for Environment {
    fn from_iter<T: IntoIterator<Item = (&'static str, String)>>(pairs: T) -> Self {
        Self(pairs.into_iter().collect())
    }
}

pub fn help() -> String {
    let rows = VARIABLES.iter().map(|(names, meaning)| format!("\n  {}\n          {meaning}", names.join(", ")));
    format!("Environment:{}", rows.collect::<String>())
}
