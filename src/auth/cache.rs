//! Keeps one token per audience, and renews it before it expires.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;
use std::time::Duration;

use reqwest::header::HeaderValue;
use tokio::sync::{Mutex, Semaphore};
use tokio::time::{Instant, timeout};

use super::{Credential, Grant};
use crate::model::caller::{self, Caller};
use crate::model::observation::Fault;
use crate::model::trouble::{SignInRefusal, Trouble};
use crate::text::Problem;
use crate::text::{duration, is_guid, one_line};

const REFRESH_MARGIN: Duration = Duration::from_secs(300);
/// The age at which a token is renewed after a 403. A new token can include a new role, but renewing on every 403 would
/// overload the token service.
const REFRESH_AFTER_403: Duration = Duration::from_secs(180);
const RETRY_FAILED_REFRESH: Duration = Duration::from_secs(30);
/// The shortest pause after a failed fetch. The metadata service requires it, and it keeps 10,000 checks from each
/// making their own attempt.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(1);
/// The timeout for renewing a token that is still valid. A poll should not wait long for a token that it does not need
/// yet.
const OPTIONAL_REFRESH_LIMIT: Duration = Duration::from_secs(10);
/// Limits memory: az is run once for each subscription, and each of its processes takes about 60 MiB.
const CONCURRENT_FETCHES: usize = 4;

pub struct Token {
    pub bearer: HeaderValue,
    pub secret: String,
    pub caller: Rc<Caller>,
    fetched: Instant,
    expires: Cell<Instant>,
    refresh_at: Cell<Instant>,
}

#[derive(Default)]
struct Slot {
    token: RefCell<Option<Rc<Token>>>,
    /// Locked during a fetch. Holds the last failure, and the time until which it is returned without a new attempt.
    fetching: Mutex<Option<(Fault, Instant)>>,
}

/// Identifies a cached token by its audience, and by the subscription if the credential depends on that.
type SlotKey = (String, Option<String>);

pub struct Tokens {
    credential: Box<dyn Credential>,
    /// The sign-in method in use, and all methods that the environment has complete settings for, as `--auth` names
    /// them.
    way: &'static str,
    complete_ways: Vec<&'static str>,
    fetches: Semaphore,
    slots: RefCell<HashMap<SlotKey, Rc<Slot>>>,
}

impl Token {
    fn new(grant: Grant, other_ways: Vec<&'static str>) -> Result<Self, Fault> {
        let problem =
            Problem::new("the access token is empty or has a control character").hint("check where it came from");
        let mut bearer = HeaderValue::try_from(format!("Bearer {}", grant.secret))
            .ok()
            .filter(|_| !grant.secret.is_empty())
            .ok_or(Fault::permanent(Trouble::SignInRefused(problem.into())))?;
        bearer.set_sensitive(true);
        // With a skewed clock a new token can appear expired, so it is used anyway and Azure decides.
        let (now, lifetime) = (Instant::now(), grant.lifetime.clamp(PAUSE_AFTER_FAILURE, duration::LONGEST));
        let refresh_at = Cell::new(now + lifetime - REFRESH_MARGIN.min(lifetime / 2));
        Ok(Self {
            bearer,
            caller: Rc::new(caller(&grant, other_ways)),
            secret: grant.secret,
            fetched: now,
            expires: Cell::new(now + lifetime),
            refresh_at,
        })
    }

    /// Renews the token early if the status says that it was refused.
    pub fn note_status(&self, status: u16) {
        let now = Instant::now();
        if status == 401 {
            self.expires.set(now);
        } else if status == 403 && self.refresh_at.get() > now + RETRY_FAILED_REFRESH {
            self.refresh_at.set(self.refresh_at.get().min(self.fetched + REFRESH_AFTER_403));
        }
    }
}

fn caller(grant: &Grant, other_ways: Vec<&'static str>) -> Caller {
    let payload = grant.secret.split('.').nth(1).and_then(|part| azure_core::base64::decode_url_safe(part).ok());
    let claims: serde_json::Value = serde_json::from_slice(&payload.unwrap_or_default()).unwrap_or_default();
    let claim = |name: &str| claims.get(name)?.as_str();
    Caller {
        principal: claim("oid").filter(|id| is_guid(id)).map(str::to_owned),
        tenant: claim("tid").map(str::to_owned),
        name: ["upn", "unique_name", "appid"].into_iter().find_map(claim).map(|name| one_line(name, 120)),
        signed_in_with: grant.with.to_owned(),
        other_ways: other_ways.into_iter().map(str::to_owned).collect(),
    }
}

impl Slot {
    fn valid(&self) -> Option<Rc<Token>> {
        self.token.borrow().clone().filter(|token| Instant::now() < token.expires.get())
    }

    fn fresh(&self) -> Option<Rc<Token>> {
        self.valid().filter(|token| Instant::now() < token.refresh_at.get())
    }
}

impl Tokens {
    pub fn new(credential: Box<dyn Credential>, way: &'static str, complete_ways: Vec<&'static str>) -> Self {
        Self { credential, way, complete_ways, fetches: Semaphore::new(CONCURRENT_FETCHES), slots: RefCell::default() }
    }

    fn ways_except(&self, used: &str) -> Vec<&'static str> {
        self.complete_ways.iter().copied().filter(|way| *way != used).collect()
    }

    fn with_other_ways(&self, mut fault: Fault) -> Fault {
        if let (Trouble::SignInRefused(SignInRefusal { problem, .. }), false) =
            (&mut fault.trouble, self.credential.falls_back())
        {
            *problem = std::mem::take(problem).add_to_hint(caller::suggest(&self.ways_except(self.way)));
        }
        fault
    }

    pub fn can_access_data_planes(&self) -> bool {
        self.credential.serves_data_planes()
    }

    pub async fn get(&self, audience: &str, subscription: Option<&str>, limit: Duration) -> Result<Rc<Token>, Fault> {
        let subscription = subscription.filter(|_| self.credential.depends_on_subscription());
        let key = (audience.to_owned(), subscription.map(str::to_ascii_lowercase));
        let slot = Rc::clone(self.slots.borrow_mut().entry(key).or_default());
        if let Some(token) = slot.fresh() {
            return Ok(token);
        }
        let mut last_failure = slot.fetching.lock().await;
        if let Some(token) = slot.fresh() {
            return Ok(token);
        }
        let (fault, until) = match last_failure.take().filter(|(_, until)| Instant::now() < *until) {
            Some(recent_failure) => recent_failure,
            None => match Box::pin(self.refresh(&slot, audience, subscription, limit)).await {
                Ok(token) => return Ok(token),
                Err(fault) => {
                    let pause = fault.retry_after.unwrap_or_default().max(PAUSE_AFTER_FAILURE);
                    (fault, Instant::now() + pause)
                }
            },
        };
        *last_failure = Some((fault.clone(), until));
        slot.valid()
            .ok_or_else(|| Fault { retry_after: Some(until.saturating_duration_since(Instant::now())), ..fault })
    }

    async fn refresh(
        &self,
        slot: &Slot,
        audience: &str,
        subscription: Option<&str>,
        mut limit: Duration,
    ) -> Result<Rc<Token>, Fault> {
        if let Some(old) = slot.valid() {
            // This is set before the fetch, so that other checks use the old token meanwhile, and after a failure.
            old.refresh_at.set(Instant::now() + RETRY_FAILED_REFRESH);
            limit = limit.min(OPTIONAL_REFRESH_LIMIT);
        }
        let timed_out = |_| Fault::transient(Trouble::SignInSilence(Some(limit)));
        let _turn = self.fetches.acquire().await;
        let fetched = timeout(limit, self.credential.fetch(audience, subscription)).await.map_err(timed_out)?;
        let grant = fetched.map_err(|fault| self.with_other_ways(fault))?;
        tracing::info!("got a token for {audience}, valid for {}", duration::display(grant.lifetime));
        let mut other_ways = self.ways_except(self.way);
        other_ways.retain(|way| Some(*way) != grant.way);
        let token = Rc::new(Token::new(grant, other_ways)?);
        slot.token.replace(Some(Rc::clone(&token)));
        Ok(token)
    }
}
