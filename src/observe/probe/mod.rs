//! Probes a target from outside, over HTTP, DNS or TCP. A probe reuses no connection or DNS result from an earlier one,
//! and yields a JSON document.

mod cosmos;
mod dns;
mod page;
mod tcp;

use std::rc::Rc;
use std::sync::Arc;

use tokio::sync::{Semaphore, SemaphorePermit};

use super::{Attempt, Stage};
use crate::auth::Tokens;
use crate::http::{Request, Route, Transport};
use crate::model::observation::{Answer, Content, Fault, Observation};
use crate::model::read::{DnsProbe, TcpProbe, UrlProbe};
use crate::model::trouble::Trouble;

/// Keeps thousands of probes within the limit on open files.
const CONCURRENT_PROBES: usize = 128;

pub struct Probes {
    transport: Arc<dyn Transport>,
    tokens: Rc<Tokens>,
    sockets: Semaphore,
}

impl Probes {
    pub fn new(transport: Arc<dyn Transport>, tokens: Rc<Tokens>) -> Self {
        Self { transport, tokens, sockets: Semaphore::new(CONCURRENT_PROBES) }
    }

    async fn socket(&self, attempt: &Attempt) -> Option<SemaphorePermit<'_>> {
        attempt.stage.set(Stage::Queued);
        let socket = self.sockets.acquire().await.ok();
        attempt.stage.set(Stage::Requesting);
        socket
    }

    pub async fn resolve(&self, probe: &DnsProbe, attempt: &Attempt) -> Observation {
        let _socket = self.socket(attempt).await;
        dns::resolve(probe, attempt.limits.request).await.map(Answer::from)
    }

    pub async fn connect(&self, probe: &TcpProbe, attempt: &Attempt) -> Observation {
        let _socket = self.socket(attempt).await;
        tcp::connect(probe, attempt.limits.request).await.map(Answer::from)
    }

    pub async fn fetch(&self, probe: &UrlProbe, attempt: &Attempt) -> Observation {
        let _socket = self.socket(attempt).await;
        let mut request = Request::new(probe.method, probe.url.clone(), Route::Fresh);
        request.set_body(probe.body.as_ref());
        request.headers.extend(probe.headers.clone());
        if let Some(version) = probe.storage_version() {
            request.headers.entry("x-ms-version").or_insert(version);
        }
        let mut token = None;
        if let Some(audience) = &probe.audience {
            if !self.tokens.can_access_data_planes() {
                return Err(Fault::permanent(Trouble::NoTokenFor(audience.clone())));
            }
            let fetched = attempt.token(&self.tokens, audience, probe.subscription.as_deref()).await?;
            if probe.is_for_cosmos_db() {
                cosmos::authorize(&mut request.headers, &fetched.secret, jiff::Timestamp::now());
            } else {
                request.authorize(&fetched.bearer);
            }
            token = Some(fetched);
            attempt.stage.set(Stage::Requesting);
        }
        let response = match request.send(&*self.transport, attempt.limits.request).await {
            Ok(response) => response,
            Err(fault) if matches!(fault.trouble, Trouble::TooLarge | Trouble::OutOfFiles) => return Err(fault),
            Err(fault) => return Ok(Content::Unreachable(fault.trouble).into()),
        };
        // A pipeline may be unable to sign in again, so a token that only lacks a role is kept, as after a 403.
        let is_a_missing_role = response.status == 401 && probe.keeps_token_after_401;
        token.inspect(|token| token.note_status(if is_a_missing_role { 403 } else { response.status }));
        Ok(Answer { retry_after: response.retry_after(), ..page::content(&response, probe.body.as_ref()).into() })
    }
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::time::Duration;

    use async_trait::async_trait;
    use reqwest::header::HeaderMap;

    use super::*;
    use crate::auth::{Credential, Grant};
    use crate::http::Response;
    use crate::model::read::{Limits, Method};
    use crate::text::SafeUrl;

    const MINUTE: Duration = Duration::from_secs(60);

    struct CountsSignIns(Rc<Cell<u32>>);

    #[async_trait(?Send)]
    impl Credential for CountsSignIns {
        async fn fetch(&self, _: &str, _: Option<&str>) -> Result<Grant, Fault> {
            self.0.set(self.0.get() + 1);
            Ok(Grant { secret: "token".to_owned(), lifetime: 60 * MINUTE, with: "a test", way: None })
        }
    }

    struct Answers401;

    #[async_trait]
    impl Transport for Answers401 {
        async fn send(&self, _: Request) -> Result<Response, Fault> {
            Ok(Response { status: 401, headers: HeaderMap::new(), body: Vec::new() })
        }
    }

    /// How many sign-ins there have been after each of five probes, a minute apart.
    async fn sign_ins(keeps_token_after_401: bool) -> Vec<u32> {
        let count = Rc::new(Cell::new(0));
        let tokens = Tokens::new(Box::new(CountsSignIns(Rc::clone(&count))), "test", Vec::new());
        let probes = Probes::new(Arc::new(Answers401), Rc::new(tokens));
        let probe = UrlProbe {
            url: SafeUrl::parse("https://service.example/").unwrap(),
            headers: HeaderMap::new(),
            audience: Some("https://service.example".to_owned()),
            keeps_token_after_401,
            subscription: None,
            method: Method::Get,
            body: None,
            url_as_given: String::new(),
            headers_as_given: Vec::new(),
        };
        let limits = Limits { request: MINUTE, sign_in: MINUTE, pause: None };
        let attempt = Attempt { limits, stage: Cell::new(Stage::Requesting), action_resumes_at: Cell::new(None) };
        let mut counts = Vec::new();
        for _ in 0..5 {
            assert!(probes.fetch(&probe, &attempt).await.is_ok());
            counts.push(count.get());
            tokio::time::sleep(MINUTE).await;
        }
        counts
    }

    #[tokio::test(start_paused = true)]
    async fn a_401_discards_the_token_unless_it_may_mean_a_missing_role() {
        assert_eq!(sign_ins(false).await, [1, 2, 3, 4, 5]);
        assert_eq!(sign_ins(true).await, [1, 1, 1, 2, 2]);
    }
}
