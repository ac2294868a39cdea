//! Looks from the outside: HTTP, DNS and TCP. Each look starts afresh and yields a JSON document.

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
        attempt.stage.set(Stage::Asking);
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
        request.carry(probe.body.as_ref());
        request.headers.extend(probe.headers.clone());
        if let Some(version) = probe.storage_version() {
            request.headers.entry("x-ms-version").or_insert(version);
        }
        let mut token = None;
        if let Some(audience) = &probe.audience {
            if !self.tokens.serve_data_planes() {
                return Err(Fault::lasting(Trouble::NoTokenFor(audience.clone())));
            }
            let fetched = attempt.token(&self.tokens, audience, probe.subscription.as_deref()).await?;
            request.authorize(&token.insert(fetched).bearer);
            attempt.stage.set(Stage::Asking);
        }
        let response = match request.send(&*self.transport, attempt.limits.request).await {
            Ok(response) => response,
            Err(fault) if matches!(fault.trouble, Trouble::TooLarge | Trouble::OutOfFiles) => return Err(fault),
            Err(fault) => return Ok(Content::Unreachable(fault.trouble).into()),
        };
        token.inspect(|token| token.note_status(response.status));
        Ok(Answer { retry_after: response.retry_after(), ..page::content(&response).into() })
    }
}
