//! The `Transport` that sends requests over the network, with reqwest.

use std::error::Error;
use std::io;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use reqwest::Client;
use reqwest::header::{ACCEPT_ENCODING, CONTENT_ENCODING, HeaderValue};
use rustls::ClientConfig;
use rustls::pki_types::CertificateDer;
use tokio::sync::Semaphore;

use super::names::DnsResolver;
use super::tls;
use super::{MAX_ANSWER_BYTES, Request, Response, Route, Transport};
use crate::model::observation::Fault;
use crate::model::read::Method;
use crate::model::trouble::Trouble;
use crate::text::Problem;
use crate::text::one_line;

/// A body may grow this far without taking a share of the memory budget.
const SMALL_BODY_BYTES: usize = 256 << 10;
/// The memory budget for all larger bodies that are being received. A body that does not fit waits its turn.
const BODY_BUDGET_BYTES: usize = 3 * MAX_ANSWER_BYTES;

pub struct Network {
    /// The memory budget for large bodies. One permit is one byte.
    body_budget: Semaphore,
    tls: ClientConfig,
    /// The clients, indexed by whether they use fresh connections and then by whether they bypass proxies. Each is
    /// built at its first use.
    clients: [[OnceLock<Client>; 2]; 2],
}

impl Network {
    pub fn new(extra_roots: Vec<CertificateDer<'static>>) -> Result<Self, Problem> {
        Ok(Self {
            body_budget: Semaphore::new(BODY_BUDGET_BYTES),
            tls: tls::config(extra_roots)?,
            clients: Default::default(),
        })
    }

    fn client(&self, fresh: bool, direct: bool) -> reqwest::Result<&Client> {
        let slot = &self.clients[usize::from(fresh)][usize::from(direct)];
        if let Some(client) = slot.get() {
            return Ok(client);
        }
        let mut tls = self.tls.clone();
        let mut builder = Client::builder()
            .user_agent(concat!("statecheck/", env!("CARGO_PKG_VERSION")))
            .dns_resolver(Arc::new(DnsResolver))
            .redirect(reqwest::redirect::Policy::none());
        if fresh {
            // In a resumed TLS session the server does not present its certificate.
            tls.resumption = rustls::client::Resumption::disabled();
            builder = builder.pool_max_idle_per_host(0);
        }
        if direct {
            builder = builder.no_proxy();
        }
        let client = builder.tls_backend_preconfigured(tls).build()?;
        Ok(slot.get_or_init(|| client))
    }
}

#[async_trait]
impl Transport for Network {
    async fn send(&self, request: Request) -> Result<Response, Fault> {
        let host = request.url.host().to_owned();
        let failed = |error: reqwest::Error| classify(&error.without_url(), host.clone());
        let client = self
            .client(request.route == Route::Fresh, request.route == Route::Direct || request.url.is_loopback())
            .map_err(failed)?;
        let outgoing = match request.method {
            Method::Get => client.get(request.url.expose().clone()),
            Method::Head => client.head(request.url.expose().clone()),
            Method::Post => client.post(request.url.expose().clone()).body(request.body),
        };
        // The request asks for no compression. The client can still decompress, because some servers compress
        // regardless, and a user's header may ask for compression.
        let outgoing = outgoing.header(ACCEPT_ENCODING, "identity");
        let mut response = outgoing.headers(request.headers).send().await.map_err(failed)?;
        let max_length = response.content_length().unwrap_or(MAX_ANSWER_BYTES as u64);
        if max_length > MAX_ANSWER_BYTES as u64 {
            return Err(Fault::permanent(Trouble::TooLarge));
        }
        let (mut body, mut share) = (Vec::new(), None);
        loop {
            let chunk = match response.chunk().await {
                Ok(Some(chunk)) => chunk,
                Ok(None) => break,
                Err(error) if causes_of(&error).any(|cause| cause.is::<hyper::Error>()) => return Err(failed(error)),
                // The body arrived whole, but is not encoded as its header says. The status can still be judged.
                Err(_) => {
                    response.headers_mut().insert(CONTENT_ENCODING, HeaderValue::from_static("broken gzip or deflate"));
                    break;
                }
            };
            if body.len() + chunk.len() > MAX_ANSWER_BYTES {
                return Err(Fault::permanent(Trouble::TooLarge));
            }
            // The whole share is taken at once, so that two half-read bodies never wait for each other.
            if body.len() + chunk.len() > SMALL_BODY_BYTES && share.is_none() {
                share = self.body_budget.acquire_many(max_length as u32).await.ok();
            }
            body.extend_from_slice(&chunk);
        }
        // Yielding lets the connection return to the pool. Otherwise the next request would open a new connection.
        tokio::task::yield_now().await;
        Ok(Response { status: response.status().as_u16(), headers: std::mem::take(response.headers_mut()), body })
    }
}

fn causes_of(error: &reqwest::Error) -> impl Iterator<Item = &(dyn Error + 'static)> + Clone {
    // An io::Error's `source` skips the error that it wraps, and rustls's errors are wrapped in that way.
    std::iter::successors(Some(error as &(dyn Error + 'static)), |cause| match cause.downcast_ref::<io::Error>() {
        Some(wrapper) => wrapper.get_ref().map(|inner| inner as &(dyn Error + 'static)),
        None => (*cause).source(),
    })
}

fn classify(error: &reqwest::Error, host: String) -> Fault {
    let causes = causes_of(error);
    if let Some(rustls::Error::InvalidCertificate(problem)) = causes.clone().find_map(|cause| cause.downcast_ref()) {
        return Fault::permanent(Trouble::Certificate { host, flaw: tls::flaw(problem) });
    }
    if causes.clone().filter_map(|cause| cause.downcast_ref()).any(is_out_of_files) {
        return Fault::transient(Trouble::OutOfFiles);
    }
    let is_dns_error = causes.clone().any(|cause| cause.to_string().starts_with("dns error"));
    let cause = causes.last().map(|cause| one_line(&cause.to_string(), 200)).unwrap_or_default();
    Fault::transient(match (is_dns_error, error.is_connect()) {
        (true, _) => Trouble::NameNotFound { host, cause },
        (_, true) => Trouble::CannotConnect { host, cause },
        _ => Trouble::ConnectionBroke { host, cause },
    })
}

/// The standard library has no `ErrorKind` for running out of file descriptors. The numbers are EMFILE and ENFILE, or
/// on Windows WSAEMFILE and WSAENOBUFS.
pub fn is_out_of_files(error: &io::Error) -> bool {
    let codes = if cfg!(windows) { [10024, 10055] } else { [24, 23] };
    error.kind() == io::ErrorKind::OutOfMemory || error.raw_os_error().is_some_and(|code| codes.contains(&code))
}
