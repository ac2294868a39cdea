//! The Azure clouds, and the choice of the cloud and endpoints that a run uses.

use url::Url;

use crate::model::environment::Environment;
use crate::text::{Problem, SafeUrl, message, quoted};

const GRAPH_VARIABLE: &str = "STATECHECK_GRAPH_ENDPOINT";
/// The US Department of Defense shares the government's cloud, but has a Microsoft Graph of its own.
const DOD_GRAPH: &str = "https://dod-graph.microsoft.us/";
const DOD_TERRAFORM_NAMES: [&str; 2] = ["dod", "usgovernmentl5"];

pub struct KnownCloud {
    pub name: &'static str,
    endpoint: &'static str,
    authority: &'static str,
    /// Microsoft Graph's address.
    graph: &'static str,
    /// The audience under which `az login` caches its token for Resource Manager.
    az_audience: &'static str,
    /// The audience that an OIDC assertion must have.
    pub assertion_audience: &'static str,
    /// The values of `ARM_ENVIRONMENT` that select this cloud.
    terraform_names: &'static [&'static str],
}

pub static CLOUDS: [KnownCloud; 4] = [
    KnownCloud {
        name: "AzureCloud",
        endpoint: "https://management.azure.com/",
        authority: "https://login.microsoftonline.com",
        graph: "https://graph.microsoft.com/",
        az_audience: "https://management.core.windows.net/",
        assertion_audience: "api://AzureADTokenExchange",
        terraform_names: &["public", "global"],
    },
    KnownCloud {
        name: "AzureUSGovernment",
        endpoint: "https://management.usgovcloudapi.net/",
        authority: "https://login.microsoftonline.us",
        graph: "https://graph.microsoft.us/",
        az_audience: "https://management.core.usgovcloudapi.net/",
        assertion_audience: "api://AzureADTokenExchangeUSGov",
        terraform_names: &["usgovernment", "usgovernmentl4", "usgovernmentl5", "dod"],
    },
    KnownCloud {
        name: "AzureChinaCloud",
        endpoint: "https://management.chinacloudapi.cn/",
        authority: "https://login.chinacloudapi.cn",
        graph: "https://microsoftgraph.chinacloudapi.cn/",
        az_audience: "https://management.core.chinacloudapi.cn/",
        assertion_audience: "api://AzureADTokenExchangeChina",
        terraform_names: &["china"],
    },
    KnownCloud {
        name: "AzureBleuCloud",
        endpoint: "https://management.sovcloud-api.fr/",
        authority: "https://login.sovcloud-identity.fr",
        graph: "https://graph.svc.sovcloud.fr/",
        az_audience: "https://management.sovcloud-api.fr/",
        assertion_audience: "api://AzureADTokenExchange",
        terraform_names: &[],
    },
];

/// Determines which hosts a probe's token may be sent to.
#[derive(Clone, Copy, PartialEq)]
pub struct Realm {
    pub cloud: &'static str,
    /// Resource Manager's endpoint is a loopback address, so data planes may be on loopback too.
    pub is_loopback: bool,
}

impl Default for Realm {
    fn default() -> Self {
        Self { cloud: CLOUDS[0].name, is_loopback: false }
    }
}

pub struct Cloud {
    pub known: &'static KnownCloud,
    pub realm: Realm,
    pub endpoint: Url,
    /// None if the endpoint belongs to no known cloud, and no address for Graph was given.
    pub graph: Option<Url>,
    pub authority: String,
}

impl Cloud {
    /// `default_cloud` is used unless a name or a known endpoint selects another cloud.
    pub fn resolve(
        name: Option<&str>,
        endpoint: Option<&str>,
        default_cloud: &'static KnownCloud,
        environment: &Environment,
    ) -> Result<Self, Problem> {
        let named = name.map(by_name).transpose()?;
        let given = endpoint.or(named.map(|cloud| cloud.endpoint)).or(environment.get("STATECHECK_ENDPOINT"));
        let address = service_address(given.unwrap_or(default_cloud.endpoint), "the endpoint")?;
        let endpoint = address.expose().clone();
        let by_endpoint = CLOUDS.iter().find(|cloud| cloud.endpoint == endpoint.as_str());
        let known = named.or(by_endpoint).unwrap_or(default_cloud);
        let graph = environment.get(GRAPH_VARIABLE).or(by_endpoint.map(|cloud| cloud.graph_address(environment)));
        let graph =
            graph.map(|text| service_address(text, GRAPH_VARIABLE)).transpose()?.map(|url| url.expose().clone());
        let authority = environment.get("AZURE_AUTHORITY_HOST").unwrap_or(known.authority);
        let realm = Realm { cloud: known.name, is_loopback: address.is_loopback() };
        let scheme = if authority.contains("://") { "" } else { "https://" };
        Ok(Self { known, realm, endpoint, graph, authority: format!("{scheme}{authority}") })
    }
}

/// Parses and validates an address that tokens are sent to. `what` is the name that an error gives the address.
fn service_address(text: &str, what: &'static str) -> Result<SafeUrl, Problem> {
    let address = SafeUrl::parse(text).map_err(|problem| problem.within(what))?;
    address.require_https_or_loopback()?;
    let url = address.expose();
    if url.query().is_some() || !url.username().is_empty() || url.password().is_some() {
        return Err(Problem::new(format!("{what} {address} must not have a query or a user name")));
    }
    Ok(address)
}

impl KnownCloud {
    fn graph_address(&self, environment: &Environment) -> &'static str {
        let name = environment.get("ARM_ENVIRONMENT").unwrap_or_default().to_ascii_lowercase();
        let is_dod = DOD_TERRAFORM_NAMES.contains(&name.as_str()) && self.terraform_names.contains(&name.as_str());
        if is_dod { DOD_GRAPH } else { self.graph }
    }

    /// Returns the cloud that Terraform's `ARM_ENVIRONMENT` selects, if that is set.
    pub fn from_arm_environment(environment: &Environment) -> Result<Option<&'static Self>, Problem> {
        let Some(name) = environment.get("ARM_ENVIRONMENT") else {
            return Ok(None);
        };
        let is_selected = |cloud: &&Self| cloud.terraform_names.iter().any(|known| known.eq_ignore_ascii_case(name));
        let unknown = || {
            Problem::new(format!("ARM_ENVIRONMENT {} is not a known cloud", quoted(name)))
                .hint("use --auth terraform with --cloud or --endpoint")
        };
        CLOUDS.iter().find(is_selected).map(Some).ok_or_else(unknown)
    }
}

/// Returns the audience to request from az in place of `audience`. az uses its cached Resource Manager token only when
/// asked for the audience that it logged in with. For any other audience it signs in again, which fails after a few
/// minutes in a pipeline, once the OIDC assertion has expired.
pub fn az_audience(audience: &str) -> &str {
    let cloud = CLOUDS.iter().find(|cloud| cloud.endpoint.trim_end_matches('/') == audience.trim_end_matches('/'));
    cloud.map_or(audience, |cloud| cloud.az_audience)
}

fn by_name(name: &str) -> Result<&'static KnownCloud, Problem> {
    CLOUDS.iter().find(|cloud| cloud.name.eq_ignore_ascii_case(name.trim())).ok_or_else(|| {
        Problem::new(format!("{} is not a known cloud", quoted(name)))
            .hint(message!("use one of {}, or --endpoint", CLOUDS.each_ref().map(|cloud| cloud.name).join(", ")))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolved(cloud: Option<&str>, endpoint: Option<&str>, variable: &str) -> Result<(String, String), Problem> {
        let cloud = Cloud::resolve(
            cloud,
            endpoint,
            &CLOUDS[0],
            &[("STATECHECK_ENDPOINT", variable.to_owned())].into_iter().collect(),
        )?;
        Ok((cloud.endpoint.as_str().trim_end_matches('/').to_owned(), cloud.authority))
    }

    #[test]
    fn a_cloud_is_known_by_its_name_or_its_endpoint() {
        let china = Ok(("https://management.chinacloudapi.cn".to_owned(), "https://login.chinacloudapi.cn".to_owned()));
        assert_eq!(resolved(Some("azurechinacloud"), None, "https://example.org"), china);
        assert_eq!(resolved(None, None, "https://management.chinacloudapi.cn/"), china);
        assert_eq!(resolved(None, None, "").unwrap().0, "https://management.azure.com");
    }

    #[test]
    fn graph_is_that_of_a_known_cloud_or_the_one_given() {
        let graph = |cloud, endpoint, given: &str| {
            let environment = [(GRAPH_VARIABLE, given.to_owned())].into_iter().collect();
            Cloud::resolve(cloud, endpoint, &CLOUDS[0], &environment).map(|cloud| cloud.graph.map(String::from))
        };
        assert_eq!(graph(None, None, "").unwrap().unwrap(), "https://graph.microsoft.com/");
        assert_eq!(graph(Some("AzureUSGovernment"), None, "").unwrap().unwrap(), "https://graph.microsoft.us/");
        assert_eq!(graph(Some("AzureCloud"), Some("https://stack.example"), ""), Ok(None));
        assert_eq!(graph(None, None, "https://graph.example").unwrap().unwrap(), "https://graph.example/");
        assert!(graph(None, None, "http://graph.example").is_err());
    }

    #[test]
    fn the_department_of_defense_has_its_own_graph() {
        for (cloud, arm_environment, expected) in [
            ("AzureUSGovernment", "DoD", "https://dod-graph.microsoft.us/"),
            ("AzureUSGovernment", "usgovernmentl5", "https://dod-graph.microsoft.us/"),
            ("AzureUSGovernment", "usgovernment", "https://graph.microsoft.us/"),
            ("AzureCloud", "dod", "https://graph.microsoft.com/"),
        ] {
            let environment = [("ARM_ENVIRONMENT", arm_environment.to_owned())].into_iter().collect();
            let cloud = Cloud::resolve(Some(cloud), None, &CLOUDS[0], &environment).unwrap();
            assert_eq!(cloud.graph.unwrap().as_str(), expected, "{arm_environment}");
        }
    }

    #[test]
    fn plain_http_is_for_loopback_alone() {
        for endpoint in ["http://localhost:1", "http://127.0.0.2", "http://[::1]:1"] {
            assert!(resolved(None, Some(endpoint), "").is_ok(), "{endpoint}");
        }
        for endpoint in [
            "http://localhost.example.org",
            "http://127.0.0.1@example.org",
            "ftp://127.0.0.1",
            "https://user:word@example.org",
        ] {
            assert!(
                resolved(None, Some(endpoint), "").is_err_and(|problem| !problem.reason.contains("word")),
                "{endpoint}"
            );
        }
    }
}
