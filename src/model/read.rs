//! A read describes one thing to fetch: a Resource Manager path, a saved file, a URL, a DNS name or a port.

use std::net::SocketAddr;
use std::rc::Rc;
use std::time::Duration;

use clap::ValueEnum;
use hickory_resolver::proto::rr::Name;
use reqwest::header::{HeaderMap, HeaderValue};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use url::Host;

use super::resource_id::{ResourceId, lineage};
use super::scope::Scope;
use crate::catalogue::{Catalogue, is_version};
use crate::text::SafeUrl;

/// Storage refuses a token without a version of 2017-11-09 or later.
const STORAGE_VERSION: &str = "2023-11-03";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, ValueEnum, Serialize, JsonSchema)]
#[value(rename_all = "UPPER")]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    #[default]
    Get,
    Post,
    // Only a rule can ask for HEAD.
    #[value(skip)]
    #[schemars(skip)]
    Head,
}

impl Method {
    pub fn name(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Head => "HEAD",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, ValueEnum, Serialize, JsonSchema)]
#[value(rename_all = "UPPER")]
#[serde(rename_all = "UPPERCASE")]
pub enum Record {
    #[default]
    A,
    Aaaa,
    Cname,
    Txt,
}

pub enum Read {
    Arm(ArmRead),
    Saved(Box<Saved>),
    /// The document of a scope is a list of ids, under `value`.
    Scope(Box<Scope>),
    Url(Box<UrlProbe>),
    Dns(Box<DnsProbe>),
    Tcp(TcpProbe),
}

/// How long each step of a read may take.
#[derive(Clone, Copy)]
pub struct Limits {
    pub request: Duration,
    pub sign_in: Duration,
    /// For a probe of Graph: the longest throttling pause that it waits through. If the probe itself is throttled, it
    /// pauses other reads for no longer than this.
    pub pause: Option<Duration>,
}

/// A request for a path of Resource Manager or of Microsoft Graph.
#[derive(Clone)]
pub struct ArmRead {
    pub id: ResourceId,
    pub method: Method,
    /// One `name=value` query parameter that the rule needs.
    pub query: Option<String>,
    pub version: Version,
    pub body: Option<Body>,
    /// Many checks make this read and its answer rarely changes, so they share one answer for a while.
    pub is_shared: bool,
}

/// The body of a POST. It may hold a secret, and so cannot be printed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Body {
    pub text: Rc<str>,
    pub source: BodySource,
}

impl Body {
    /// Whether the user supplied the body. A rule's body holds no secret.
    pub fn is_user_supplied(&self) -> bool {
        self.source != BodySource::Rule
    }

    /// Whether a supposed error code may really be a piece of the user's body.
    pub fn may_be_repeated_in(&self, code: &str) -> bool {
        self.is_user_supplied() && self.text.contains(code)
    }
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum BodySource {
    Rule,
    /// `--body TEXT`.
    Text,
    /// `--body @FILE`.
    File(Rc<str>),
    /// `STATECHECK_SECRETS`.
    Secrets,
}

/// How a read chooses its api-version.
#[derive(Clone)]
pub enum Version {
    /// The user's own choice, which is never replaced.
    Given(String),
    /// The version to start with. If Azure refuses it, the error names a better one.
    Likely(String),
    /// The version is requested from the resource provider. If that fails, the version of a parent type is the best
    /// guess.
    Unknown { parent_version: Option<String> },
}

/// A response that the user saved in a file.
pub struct Saved {
    pub path: String,
    pub id: Option<ResourceId>,
    pub resource_type: Option<String>,
    pub document: Rc<Value>,
    pub may_be_list: bool,
}

pub struct UrlProbe {
    pub url: SafeUrl,
    pub headers: HeaderMap,
    pub audience: Option<String>,
    /// The service answers 401 while a role is still propagating, so a 401 does not mean that the token is bad.
    pub keeps_token_after_401: bool,
    /// If the sign-in covers several tenants, the token is requested for the tenant of this subscription.
    pub subscription: Option<String>,
    pub method: Method,
    pub body: Option<Body>,
    /// The URL and the headers without what `STATECHECK_SECRETS` adds, for a dry run.
    pub url_as_given: String,
    pub headers_as_given: Vec<(String, String)>,
}

pub struct DnsProbe {
    pub name: Name,
    pub record: Record,
    pub resolver: Option<SocketAddr>,
}

pub struct TcpProbe {
    pub host: Host,
    pub port: u16,
}

impl Read {
    /// The target of the read, in a form that is safe to print.
    pub fn target(&self) -> String {
        match self {
            Self::Arm(read) => read.id.path().to_owned(),
            Self::Saved(saved) => saved.id.as_ref().map_or(saved.path.as_str(), ResourceId::path).to_owned(),
            Self::Scope(scope) => scope.id.path().to_owned(),
            Self::Url(probe) => probe.url.to_string(),
            Self::Dns(probe) => probe.name.to_ascii().trim_end_matches('.').to_owned(),
            Self::Tcp(probe) => format!("{}:{}", probe.host, probe.port),
        }
    }

    pub fn id(&self) -> Option<&ResourceId> {
        match self {
            Self::Arm(read) => Some(&read.id),
            Self::Scope(scope) => Some(&scope.id),
            Self::Saved(saved) => saved.id.as_ref(),
            Self::Url(_) | Self::Dns(_) | Self::Tcp(_) => None,
        }
    }

    pub fn last_segment(&self) -> String {
        self.target().trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or_default().to_owned()
    }

    pub fn resource_type(&self) -> Option<String> {
        match self {
            Self::Arm(read) => Some(read.id.resource_type()),
            Self::Scope(scope) => Some(scope.id.resource_type()),
            Self::Saved(saved) => saved.resource_type.clone(),
            _ => None,
        }
    }

    /// The body that the request sends.
    pub fn body(&self) -> Option<&Body> {
        match self {
            Self::Arm(read) => read.body.as_ref(),
            Self::Url(probe) => probe.body.as_ref(),
            _ => None,
        }
    }

    pub fn is_in_entra(&self) -> bool {
        matches!(self, Self::Arm(read) if read.id.is_in_entra())
    }

    /// Whether the target is a URL, a DNS name or a port.
    pub fn is_endpoint(&self) -> bool {
        matches!(self, Self::Url(_) | Self::Dns(_) | Self::Tcp(_))
    }
}

impl ArmRead {
    /// Creates a GET with the query and the version that the rule for its type asks for.
    pub fn new(id: ResourceId, catalogue: &Catalogue) -> Self {
        let kind = id.resource_type();
        // A list may refuse the query of a single GET. Its elements are read individually where that matters.
        let query = catalogue.rule_for(&kind).and_then(|rule| rule.query.clone()).filter(|_| !id.ends_in_a_type());
        let version = match catalogue.api_version_for(&kind) {
            Some(version) => Version::Likely(version),
            None => {
                Version::Unknown { parent_version: lineage(&kind).find_map(|parent| catalogue.api_version_for(parent)) }
            }
        };
        Self { id, method: Method::Get, query, version, body: None, is_shared: false }
    }

    /// A GET that starts from this api-version, whatever any rule says.
    pub fn with_version(id: ResourceId, version: &str) -> Self {
        Self {
            id,
            method: Method::Get,
            query: None,
            version: Version::Likely(version.to_owned()),
            body: None,
            is_shared: false,
        }
    }

    /// The query parameters to send, without the api-version: the id's own, and the rule's unless the id has one of the
    /// same name.
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        let own = self.id.parameters().filter(|parameter| !parameter.to_ascii_lowercase().starts_with("api-version="));
        let is_unset = |query: &&str| self.id.parameter(query.split('=').next().unwrap_or_default()).is_none();
        own.chain(self.query.as_deref().filter(is_unset))
    }

    /// Sets the api-version to start with, unless one is known already.
    pub fn or_version(mut self, version: Option<&str>) -> Self {
        if let (Version::Unknown { .. }, Some(version)) = (&self.version, version.filter(|text| is_version(text))) {
            self.version = Version::Likely(version.to_owned());
        }
        self
    }
}

impl UrlProbe {
    /// Whether the probe is for Cosmos DB, which takes its own form of token and not a bearer token.
    pub fn is_for_cosmos_db(&self) -> bool {
        let audience = self.audience.as_deref().unwrap_or_default();
        audience.trim_end_matches('/').eq_ignore_ascii_case("https://cosmos.azure.com")
    }

    pub fn storage_version(&self) -> Option<HeaderValue> {
        let audience = self.audience.as_deref()?.trim_end_matches('/').to_ascii_lowercase();
        let is_account = ["blob", "queue", "file", "table", "dfs"]
            .iter()
            .any(|service| audience.contains(&format!(".{service}.core.")));
        (is_account || audience == "https://storage.azure.com").then_some(HeaderValue::from_static(STORAGE_VERSION))
    }
}
