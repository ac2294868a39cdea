//! Defines the simulator's responses. A scenario is written in JSON, and runs on tokio's clock, which may be paused.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, SystemTime};

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::Instant;

pub const TOKEN_PREFIX: &str = "simulated-token-";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Scenario {
    /// Each path's replies in order; the last one repeats. Paths ignore case, and may end in `*`.
    #[serde(deserialize_with = "with_lower_case_keys")]
    pub routes: HashMap<String, VecDeque<Reply>>,
    /// Resource Manager's latency; the token service is local, and answers at once.
    pub latency_ms: u64,
    /// Enforces Resource Manager's read limit for each subscription: a burst of 250 reads, refilled at 25 a second.
    pub read_limit: bool,
    pub token_seconds: Option<u64>,
    /// If claims such as `oid` are given, a token has the shape of a JWT.
    pub claims: Option<Value>,
    #[serde(skip)]
    pub log: Vec<Received>,
    #[serde(skip)]
    token_expiries: Vec<Instant>,
    #[serde(skip)]
    pub buckets: HashMap<String, (f64, Instant)>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Reply {
    /// The HTTP status. The default is 200.
    pub status: Option<u16>,
    pub headers: HashMap<String, String>,
    /// A JSON string is sent as it is; any other value as JSON.
    #[serde(deserialize_with = "as_bytes")]
    pub body: Vec<u8>,
    pub fault: Option<Fault>,
    /// The reply repeats until this many seconds after the scenario's first request.
    pub until: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Fault {
    Hang,
    Reset,
    /// Sends only half of the promised body.
    Cut,
}

#[derive(Clone, Debug)]
#[allow(dead_code, reason = "the tests read the log")]
pub struct Received {
    pub method: String,
    /// The path, percent-decoded.
    pub path: String,
    pub query: HashMap<String, String>,
    /// The headers, by lower-case name.
    pub headers: HashMap<String, String>,
    pub body: String,
    pub at: Instant,
    /// The status of the response.
    pub status: u16,
}

impl Received {
    pub fn new(method: &str, target: &str, headers: HashMap<String, String>, body: String) -> Self {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let path = percent_encoding::percent_decode_str(path).decode_utf8_lossy().into_owned();
        let query = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        Self { method: method.to_owned(), path, query, headers, body, at: Instant::now(), status: 0 }
    }

    pub fn is_for_resource_manager(&self) -> bool {
        let path = self.path.to_lowercase();
        path.starts_with("/subscriptions") || path.starts_with("/providers")
    }
}

impl Reply {
    pub fn json(status: u16, body: &Value) -> Self {
        Self { status: Some(status), body: body.to_string().into_bytes(), ..Self::default() }
    }

    pub fn error(status: u16, code: &str) -> Self {
        Self::json(status, &json!({"error": {"code": code, "message": "Simulated."}}))
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.insert(name.to_owned(), value.to_owned());
        self
    }
}

impl Scenario {
    pub fn answer(&mut self, mut request: Received) -> Reply {
        let path = request.path.to_lowercase();
        let reply = match request.is_for_resource_manager() {
            true => self.refuse_token(&request).unwrap_or_else(|| self.within_read_limit(&path)),
            false => self.next_reply(&path),
        };
        request.status = reply.status.unwrap_or(200);
        self.log.push(request);
        reply
    }

    fn refuse_token(&self, request: &Received) -> Option<Reply> {
        let token = request
            .headers
            .get("authorization")
            .and_then(|header| Some(header.strip_prefix("Bearer ")?.split_once(TOKEN_PREFIX)?.1));
        let Some(serial) = token else {
            return Some(Reply::error(401, "AuthenticationFailed"));
        };
        let expiry =
            serial.split('.').next()?.parse().ok().and_then(|serial: usize| self.token_expiries.get(serial))?;
        (*expiry <= request.at).then(|| Reply::error(401, "ExpiredAuthenticationToken"))
    }

    fn within_read_limit(&mut self, path: &str) -> Reply {
        if !self.read_limit {
            return self.next_reply(path);
        }
        let subscription = path.split('/').nth(2).unwrap_or_default().to_owned();
        let (reads, at) = self.buckets.entry(subscription).or_insert((250.0, Instant::now()));
        (*reads, *at) = ((*reads + 25.0 * at.elapsed().as_secs_f64()).min(250.0), Instant::now());
        if *reads < 1.0 {
            return Reply::error(429, "SubscriptionRequestsThrottled").header("Retry-After", "2");
        }
        *reads -= 1.0;
        let remaining = reads.floor().to_string();
        self.next_reply(path).header("x-ms-ratelimit-remaining-subscription-reads", &remaining)
    }

    fn next_reply(&mut self, path: &str) -> Reply {
        let elapsed = self.log.first().map_or(0.0, |first| first.at.elapsed().as_secs_f64());
        let covers = |pattern: &&String| pattern.strip_suffix('*').is_some_and(|prefix| path.starts_with(prefix));
        let key = if self.routes.contains_key(path) {
            Some(path.to_owned())
        } else {
            self.routes.keys().find(covers).cloned()
        };
        let reply = key.and_then(|key| {
            let replies = self.routes.get_mut(&key)?;
            while replies.len() > 1 && replies.front()?.until.is_some_and(|until| until <= elapsed) {
                replies.pop_front();
            }
            if replies.len() > 1 && replies.front()?.until.is_none() {
                replies.pop_front()
            } else {
                replies.front().cloned()
            }
        });
        // On a token path, an empty reply stands for a new token.
        match reply {
            Some(reply)
                if reply.status.is_some()
                    || reply.fault.is_some()
                    || !reply.body.is_empty()
                    || !path.ends_with("/token") =>
            {
                reply
            }
            _ if path.ends_with("/token") => self.issue_token(),
            _ => Reply::error(404, "ResourceNotFound"),
        }
    }

    fn issue_token(&mut self) -> Reply {
        let lifetime = self.token_seconds.unwrap_or(3600);
        let claims = self.claims.as_ref().map(|claims| azure_core::base64::encode_url_safe(claims.to_string()));
        let claims = claims.map(|claims| format!(".{claims}.unsigned")).unwrap_or_default();
        let token = format!("{TOKEN_PREFIX}{}{claims}", self.token_expiries.len());
        self.token_expiries.push(Instant::now() + Duration::from_secs(lifetime));
        let expires_on = (SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() + lifetime).to_string();
        Reply::json(
            200,
            &json!({"access_token": token, "token_type": "Bearer", "expires_in": lifetime, "expires_on": expires_on}),
        )
    }
}

fn as_bytes<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Vec<u8>, D::Error> {
    Ok(match Value::deserialize(deserializer)? {
        Value::String(text) => text.into_bytes(),
        json => json.to_string().into_bytes(),
    })
}

fn with_lower_case_keys<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<HashMap<String, VecDeque<Reply>>, D::Error> {
    let routes = HashMap::<String, VecDeque<Reply>>::deserialize(deserializer)?;
    Ok(routes.into_iter().map(|(path, replies)| (path.to_lowercase(), replies)).collect())
}
