//! Reads one path from Resource Manager: chooses the api-version, sends the request and fetches any further pages.
//!
//! Microsoft Graph is read in the same way, with a pacer of its own. It differs in its versions and its throttling.

mod action;
mod api_version;
mod negotiate;
mod pacing;
mod pages;
mod scope;
mod shared;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Map, Value};
use tokio::sync::{Mutex, Semaphore};
use url::Url;

use super::{Attempt, Stage};
use crate::auth::{Token, Tokens};
use crate::http::{Request, Response, Route, Transport};
use crate::model::entra;
use crate::model::observation::{Answer, Content, Fault, Observation, StatusAnswer};
use crate::model::read::{ArmRead, Method, Version};
use crate::model::service_error::ServiceError;
use crate::model::trouble::Trouble;
use crate::text::cut;
use crate::text::json::{self, Unparsed};
use negotiate::{Provider, Versions};
use pacing::{Pacer, Turn};
pub use pages::next_link;
use shared::SharedAnswers;

const PAUSE_WITHOUT_RETRY_AFTER: Duration = Duration::from_secs(2);

pub struct Arm {
    endpoint: Url,
    audience: String,
    transport: Arc<dyn Transport>,
    tokens: Rc<Tokens>,
    pacer: Pacer,
    /// The memory budget for the pages of all lists that are still being read. One permit is one byte.
    page_budget: Semaphore,
    /// The api-versions that any subscription has reported for a provider, by lower-case namespace.
    versions: RefCell<HashMap<String, Versions>>,
    /// Keyed by lower-case subscription and namespace, so that one subscription never waits for another's answer.
    providers: RefCell<HashMap<String, Rc<Mutex<Provider>>>>,
    /// The api-versions that were learnt from error messages, by lower-case type.
    learned: RefCell<HashMap<String, String>>,
    shared: SharedAnswers,
}

/// One response from Resource Manager.
struct Reply {
    answer: Answer,
    /// The `Location` header, with which a 202 says where the result will be.
    location: Option<String>,
}

impl Arm {
    pub fn new(endpoint: Url, transport: Arc<dyn Transport>, tokens: Rc<Tokens>) -> Self {
        Self {
            audience: endpoint.as_str().trim_end_matches('/').to_owned(),
            endpoint,
            transport,
            tokens,
            pacer: Pacer::new(),
            page_budget: Semaphore::new(pages::ROOM),
            versions: RefCell::default(),
            providers: RefCell::default(),
            learned: RefCell::default(),
            shared: SharedAnswers::default(),
        }
    }

    pub async fn read(&self, resource: &ArmRead, attempt: &Attempt) -> Observation {
        if resource.is_shared {
            return Box::pin(self.shared.get(resource.id.path(), self.read_uncached(resource, attempt))).await;
        }
        self.read_uncached(resource, attempt).await
    }

    async fn read_uncached(&self, resource: &ArmRead, attempt: &Attempt) -> Observation {
        let first = self.first_answer(resource, attempt).await?;
        match &first.answer.content {
            Content::Document(page, _) if next_link(page).is_some() => {
                Box::pin(self.whole_list(first, resource, None, attempt)).await
            }
            _ => Ok(first.answer),
        }
    }

    async fn first_answer(&self, resource: &ArmRead, attempt: &Attempt) -> Result<Reply, Fault> {
        if resource.id.is_in_entra() {
            if !self.tokens.can_access_data_planes() {
                return Err(Fault::permanent(Trouble::NoTokenFor(self.audience.clone())));
            }
            return Box::pin(self.send(resource.method, self.graph_address(resource), resource, attempt)).await;
        }
        let first = self.first_page(resource, attempt).await?;
        match resource.method {
            Method::Post => Box::pin(self.follow_action(first, resource, attempt)).await,
            Method::Get | Method::Head => Ok(first),
        }
    }

    /// Parses a URL from a response. Returns None unless it has the endpoint's origin, since the token may be sent
    /// nowhere else.
    fn same_origin_url(&self, address: &str) -> Option<Url> {
        let url = self.endpoint.join(address).ok()?;
        (url.origin() == self.endpoint.origin() && url.username().is_empty()).then_some(url)
    }

    async fn send(&self, method: Method, url: Url, resource: &ArmRead, attempt: &Attempt) -> Result<Reply, Fault> {
        let subscription = resource.id.subscription();
        // The token is fetched before queueing, so that a slow sign-in does not release a burst of requests. It is
        // requested again afterwards, in case the wait in the queue was long.
        attempt.token(&self.tokens, &self.audience, subscription).await?;
        let (turn, token) = loop {
            attempt.stage.set(Stage::Queued);
            let turn = self.pacer.turn(subscription, attempt.limits.pause).await;
            let turn = turn.ok_or(Fault::transient(Trouble::Throttled))?;
            let token = attempt.token(&self.tokens, &self.audience, subscription).await?;
            // Another check may have been throttled while the token was being renewed.
            if !turn.is_paused() {
                break (turn, token);
            }
        };
        attempt.stage.set(Stage::Requesting);
        let mut request = Request::new(method, url.into(), Route::Pooled);
        request.authorize(&token.bearer);
        request.set_body(resource.body.as_ref());
        let response = Box::pin(turn.send(request.send(&*self.transport, attempt.limits.request))).await?;
        let answer = Answer {
            content: interpret(&response, resource, &token, &turn, attempt)?,
            retry_after: response.retry_after(),
            caller: token.caller.principal.as_deref().map(Rc::from).filter(|_| self.tokens.can_access_data_planes()),
            request_id: response.header("x-ms-request-id").or(response.header("request-id")).map(|id| cut(id, 200)),
            time: response.date("date").unwrap_or_else(Timestamp::now),
        };
        let location = response.header("location").filter(|address| !address.is_empty()).map(str::to_owned);
        Ok(Reply { answer, location })
    }

    fn address(&self, resource: &ArmRead, version: &str) -> Url {
        let query = resource.parameters().fold(format!("api-version={version}"), |query, more| query + "&" + more);
        self.url(resource.id.segments(), &query)
    }

    fn graph_address(&self, object: &ArmRead) -> Url {
        let version = match &object.version {
            Version::Given(given) => given,
            _ => entra::version_for(&object.id.resource_type()),
        };
        // A key such as `(appId='…')` follows its list's name with no slash.
        let path = object.id.path().replacen("/(", "(", 1);
        let mut url = self.url([version].into_iter().chain(path.split('/').skip(1)), "");
        url.set_query(
            Some(object.parameters().collect::<Vec<_>>().join("&").as_str()).filter(|query| !query.is_empty()),
        );
        url
    }

    fn url<'a>(&self, segments: impl Iterator<Item = &'a str>, query: &str) -> Url {
        let mut url = self.endpoint.clone();
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(segments);
        }
        url.set_query(Some(query));
        url
    }
}

fn interpret(
    response: &Response,
    resource: &ArmRead,
    token: &Token,
    turn: &Turn<'_>,
    attempt: &Attempt,
) -> Result<Content, Fault> {
    let retry_after = response.retry_after();
    let remaining = ["subscription", "tenant"]
        .iter()
        .find_map(|scope| response.header(&format!("x-ms-ratelimit-remaining-{scope}-reads"))?.parse().ok());
    if let Some(remaining) = remaining {
        turn.record_remaining_reads(remaining);
    }
    // The name checks of Cosmos DB and Redis answer with their status alone.
    let may_have_no_body =
        resource.method == Method::Head || resource.body.as_ref().is_some_and(|body| !body.is_user_supplied());
    if response.status == 200 && response.body.is_empty() && may_have_no_body {
        return Ok(Content::Document(Value::Object(Map::new()).into(), None));
    }
    if response.status == 200 {
        let document = document(response).map_err(|fault| Fault { retry_after, ..fault })?;
        return Ok(Content::Document(document.into(), None));
    }
    let mut error = ServiceError::from_body(response.uncompressed_body().unwrap_or_default());
    error.hide(&token.secret);
    error.hide_body(resource.body.as_ref());
    let is_a_refusal = error.says_unknown_subscription(&resource.id.resource_type());
    token.note_status(if is_a_refusal { 403 } else { response.status });
    // Resource providers also use 429 for their own limits and locks. Those concern only one resource, and so must not
    // pause the other reads.
    let names_the_subscription =
        |code: &str| code.contains("Throttled") && (code.starts_with("Subscription") || code.starts_with("Tenant"));
    // Graph's limit always applies to the caller as a whole.
    let concerns_all = resource.id.is_in_entra() || remaining == Some(0) || error.codes().any(names_the_subscription);
    if response.status == 429 && concerns_all {
        let asked = retry_after.unwrap_or(PAUSE_WITHOUT_RETRY_AFTER);
        turn.pause(attempt.limits.pause.map_or(asked, |longest| asked.min(longest)));
    }
    let (has_no_body, caller) = (response.body.is_empty(), Rc::clone(&token.caller));
    let answer = StatusAnswer { status: response.status, error, has_no_body, caller, versions: None };
    Ok(Content::Status(Box::new(answer)))
}

fn document(response: &Response) -> Result<Value, Fault> {
    json::parse(response.uncompressed_body().map_err(Fault::transient)?).map_err(|unparsed| match unparsed {
        Unparsed::NotJson => Fault::transient(Trouble::NotJson),
        Unparsed::TooDense => Fault::permanent(Trouble::TooDense),
    })
}
