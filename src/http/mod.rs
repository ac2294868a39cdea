//! HTTP requests and responses, independent of the transport.

mod body;
mod names;
mod network;
mod p521;
mod tls;

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use reqwest::header::{AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderMap, HeaderValue};

use crate::model::observation::Fault;
use crate::model::read::{Body, Method};
use crate::model::trouble::Trouble;
use crate::text::{SafeUrl, duration, time};

pub use names::addresses_of;
pub use network::{Network, is_out_of_files};
pub use p521::ALGORITHMS;
pub use tls::{read_roots, ring_provider};

pub const MAX_ANSWER_BYTES: usize = 16 << 20;

pub struct Request {
    pub method: Method,
    pub url: SafeUrl,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub route: Route,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Route {
    /// Uses a pooled connection, and a proxy if there is one.
    Pooled,
    /// Bypasses every proxy, as the request carries a secret in plain HTTP.
    Direct,
    /// Uses a new connection and a full handshake, so that a changed address or certificate is noticed.
    Fresh,
}

pub struct Response {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
}

/// `Send + Sync` is required by azure_identity.
#[async_trait]
pub trait Transport: Send + Sync {
    async fn send(&self, request: Request) -> Result<Response, Fault>;
}

impl Request {
    pub fn new(method: Method, url: SafeUrl, route: Route) -> Self {
        let mut headers = HeaderMap::new();
        if method == Method::Post {
            // Without this header Resource Manager answers 411.
            headers.insert(CONTENT_LENGTH, HeaderValue::from_static("0"));
        }
        Self { method, url, headers, body: Vec::new(), route }
    }

    /// Sets the body. Its content type is JSON, unless a later header says otherwise.
    pub fn set_body(&mut self, body: Option<&Body>) {
        if let Some(body) = body.filter(|_| self.method == Method::Post) {
            self.body = body.text.as_bytes().to_vec();
            self.headers.insert(CONTENT_LENGTH, self.body.len().into());
            self.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        }
    }

    pub fn authorize(&mut self, bearer: &HeaderValue) {
        self.headers.insert(AUTHORIZATION, bearer.clone());
    }

    /// Sends the request, allowing `limit` for the whole answer.
    pub async fn send(self, transport: &dyn Transport, limit: Duration) -> Result<Response, Fault> {
        let (method, place) = (self.method.name(), self.url.to_string());
        let silence = |_| Fault::transient(Trouble::Silence(limit));
        let result = tokio::time::timeout(limit, transport.send(self)).await.map_err(silence).flatten();
        match &result {
            Ok(response) => tracing::info!("{method} {place}: {}, {} bytes", response.status, response.body.len()),
            Err(_) => tracing::info!("{method} {place}: no answer"),
        }
        result
    }
}

impl Response {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok().map(str::trim)
    }

    pub fn date(&self, header: &str) -> Option<Timestamp> {
        time::http_date(self.header(header)?)
    }

    /// Returns the longest wait that any of Azure's three retry headers asks for.
    pub fn retry_after(&self) -> Option<Duration> {
        let amount = |name, unit: f64| {
            let seconds = self.header(name)?.parse::<f64>().ok()? * unit;
            (seconds >= 0.0).then(|| Duration::try_from_secs_f64(seconds).unwrap_or(duration::LONGEST))
        };
        // A date is compared with the server's Date header if there is one, since the local clock may differ.
        let now = || self.date("date").unwrap_or_else(Timestamp::now);
        let until_date = || self.date("retry-after")?.duration_since(now()).try_into().ok();
        let asked = [
            amount("retry-after", 1.0).or_else(until_date),
            amount("retry-after-ms", 0.001),
            amount("x-ms-retry-after-ms", 0.001),
        ];
        asked.into_iter().flatten().max().map(|wait| wait.min(duration::LONGEST))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn retry_after(headers: &[(&'static str, &'static str)]) -> Option<Duration> {
        let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
        Response { status: 429, headers, body: Vec::new() }.retry_after()
    }

    #[test]
    fn each_form_of_retry_after_is_parsed() {
        assert_eq!(retry_after(&[("retry-after", "17")]), Some(Duration::from_secs(17)));
        assert_eq!(
            retry_after(&[("retry-after", "1"), ("x-ms-retry-after-ms", "2500")]),
            Some(Duration::from_millis(2500))
        );
        let dated = [("retry-after", "Mon, 01 Jan 2001 00:00:30 GMT"), ("date", "Mon, 01 Jan 2001 00:00:00 GMT")];
        assert_eq!(retry_after(&dated), Some(Duration::from_secs(30)));
        assert_eq!(retry_after(&[("retry-after", "1e300")]), Some(duration::LONGEST));
        for nonsense in ["soon", "-1", "NaN", "Mon, 01 Jan 2001 00:00:30 GMT"] {
            assert_eq!(retry_after(&[("retry-after", nonsense)]), None);
        }
    }
}
