//! Sends azure_identity's requests through our transport, and works around three of the SDK's behaviours.
//!
//! The SDK hard-codes the metadata address, retries on a schedule of its own and rewords every 400. So this transport
//! replaces the address before a socket opens. After a failure it keeps the real result for the caller, and gives the
//! SDK an error that the SDK does not retry.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use async_trait::async_trait;
use azure_core::error::ErrorKind;
use azure_core::http::headers::Headers;
use azure_core::http::{AsyncRawResponse, Body, HttpClient, StatusCode};
use reqwest::header::{HeaderName, HeaderValue};
use serde_json::Value;

use super::managed_identity::Host;
use crate::http::{Request, Response, Route, Transport};
use crate::model::observation::Fault;
use crate::model::read::Method;

pub struct SdkTransport {
    transport: Arc<dyn Transport>,
    managed: Option<Host>,
    failure: Mutex<Option<Result<Response, Fault>>>,
}

impl SdkTransport {
    pub fn new(transport: Arc<dyn Transport>, managed: Option<Host>) -> Arc<Self> {
        Arc::new(Self { transport, managed, failure: Mutex::default() })
    }

    /// Takes the response that held no token, or the failure to get a response.
    pub fn take_failure(&self) -> Option<Result<Response, Fault>> {
        self.failure.lock().unwrap_or_else(PoisonError::into_inner).take()
    }

    fn translate(&self, request: &azure_core::http::Request) -> Request {
        let header =
            |(name, value): (&azure_core::http::headers::HeaderName, &azure_core::http::headers::HeaderValue)| {
                Some((HeaderName::try_from(name.as_str()).ok()?, HeaderValue::try_from(value.as_str()).ok()?))
            };
        let url = match &self.managed {
            Some(host) => host.address(request.url()),
            None => request.url().clone(),
        };
        Request {
            method: if request.method() == azure_core::http::Method::Post { Method::Post } else { Method::Get },
            url: url.into(),
            headers: request.headers().iter().filter_map(header).collect(),
            body: if let Body::Bytes(bytes) = request.body() { bytes.to_vec() } else { Vec::new() },
            route: if self.managed.is_some() { Route::Direct } else { Route::Pooled },
        }
    }
}

impl fmt::Debug for SdkTransport {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("SdkTransport")
    }
}

#[async_trait]
impl HttpClient for SdkTransport {
    async fn execute_request(&self, request: &azure_core::http::Request) -> azure_core::Result<AsyncRawResponse> {
        let result = self.transport.send(self.translate(request)).await;
        if let Some(body) = result.as_ref().ok().and_then(|response| token_body(response, self.managed.is_some())) {
            return Ok(AsyncRawResponse::from_bytes(StatusCode::Ok, Headers::new(), body));
        }
        *self.failure.lock().unwrap_or_else(PoisonError::into_inner) = Some(result);
        Err(azure_core::Error::with_message(ErrorKind::Credential, "no token"))
    }
}

/// Rewrites a successful answer into the one shape that the SDK reads, whether its times came as text or numbers.
fn token_body(response: &Response, is_managed: bool) -> Option<String> {
    let json: Value =
        crate::text::json::parse(response.uncompressed_body().ok()?).ok().filter(|_| response.status == 200)?;
    let seconds =
        |name| json.get(name).and_then(|value: &Value| value.as_i64().or_else(|| value.as_str()?.parse().ok()));
    let now = jiff::Timestamp::now().as_second();
    // A managed identity's `expires_in` counts from when the cached token was issued.
    let by_date = seconds("expires_on").map(|date| date.saturating_sub(now));
    let lifetime = if is_managed { by_date.or(seconds("expires_in")) } else { seconds("expires_in").or(by_date) }?
        .clamp(0, 7 * 86_400);
    let token = json.get("access_token")?.as_str()?;
    let shape = serde_json::json!({"access_token": token, "token_type": "Bearer", "resource": "", "expires_in": lifetime, "expires_on": (now + lifetime).to_string()});
    Some(shape.to_string())
}
