//! Where an OIDC assertion comes from.

use reqwest::header::HeaderValue;
use serde_json::Value;
use url::form_urlencoded::Serializer;

use super::sdk::Sdk;
use crate::http::{Request, Route};
use crate::model::cloud::Cloud;
use crate::model::observation::Fault;
use crate::model::read::Method;
use crate::text::{Problem, SafeUrl, file};

pub enum Source {
    /// A fixed assertion, which cannot be renewed.
    Given(String),
    File(String),
    Issuer(Issuer),
}

/// A pipeline's OIDC endpoint, which issues a new assertion at each request.
pub struct Issuer {
    method: Method,
    url: SafeUrl,
    request_token: String,
    /// The JSON key under which the response has the assertion.
    key: &'static str,
    hint: &'static str,
}

impl Source {
    pub fn github(url: &str, request_token: &str, cloud: &Cloud) -> Result<Self, Problem> {
        let url = address(url, &[("audience", cloud.known.assertion_audience)])?;
        let hint = "give the job the permission `id-token: write`";
        Ok(Self::Issuer(Issuer {
            method: Method::Get,
            url,
            request_token: request_token.to_owned(),
            key: "value",
            hint,
        }))
    }

    pub fn azure_pipelines(url: &str, request_token: &str, connection: &str) -> Result<Self, Problem> {
        let url = address(url, &[("api-version", "7.1"), ("serviceConnectionId", connection)])?;
        let hint = "map SYSTEM_ACCESSTOKEN: $(System.AccessToken) into the step, and let the pipeline use the service connection";
        let request_token = request_token.to_owned();
        Ok(Self::Issuer(Issuer { method: Method::Post, url, request_token, key: "oidcToken", hint }))
    }

    pub async fn fetch(&self, sdk: &Sdk) -> Result<String, Fault> {
        match self {
            Self::Given(assertion) => Ok(assertion.clone()),
            Self::File(path) => read_secret(path)
                .map_err(|problem| sdk.cannot_start(problem.hint("check that the assertion's file is there"))),
            Self::Issuer(issuer) => issuer.request_assertion(sdk).await,
        }
    }
}

pub fn read_secret(path: &str) -> Result<String, Problem> {
    let text = file::read_text(path, file::SHORT_READ_TIMEOUT).map_err(|problem| problem.within(file::label(path)))?;
    Ok(text.trim().to_owned())
}

/// Parses the URL, and adds each of `parameters` that its query lacks.
fn address(text: &str, parameters: &[(&str, &str)]) -> Result<SafeUrl, Problem> {
    let mut url = SafeUrl::parse(text).map_err(|problem| problem.within("the pipeline's OIDC address"))?;
    url.require_https_or_loopback()?;
    for (name, value) in parameters {
        if !url.expose().query_pairs().any(|(given, _)| given == *name) {
            url.extend_query(&Serializer::new(String::new()).append_pair(name, value).finish());
        }
    }
    Ok(url)
}

impl Issuer {
    async fn request_assertion(&self, sdk: &Sdk) -> Result<String, Fault> {
        let unusable =
            |_| sdk.cannot_start(Problem::new("the pipeline's token has a control character").hint(self.hint));
        let mut request = Request::new(self.method, self.url.clone(), Route::Pooled);
        request.authorize(&HeaderValue::try_from(format!("Bearer {}", self.request_token)).map_err(unusable)?);
        // Without this header, Azure Pipelines answers a bad token with its sign-in page.
        request.headers.insert("x-tfs-fedauthredirect", HeaderValue::from_static("Suppress"));
        let response = sdk.send(request).await?;
        let answer: Value = serde_json::from_slice(&response.body).unwrap_or_default();
        match answer.get(self.key).and_then(Value::as_str) {
            Some(assertion) if response.status == 200 && !assertion.is_empty() => Ok(assertion.to_owned()),
            _ => Err(sdk.refused_by("the pipeline gave no assertion: ", &response, &self.request_token, self.hint)),
        }
    }
}
