//! The lines of a trace. docs/maintainers/architecture.md describes them, and every later release must read them.

use std::time::Duration;

use jiff::Timestamp;
use ring::digest::{SHA256, digest};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::answer::StoredAnswer;
use super::plan::StoredPlan;
use crate::model::outcome::Signal;
use crate::text::duration::LONGEST;

pub const VERSION: u64 = 1;
/// The key of the first line that has the version.
pub const VERSION_KEY: &str = "statecheckTrace";
/// Stands where a value, a part of one, or some members of an object were left out.
pub const REMOVED: &str = "(removed)";

/// The first line.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Header {
    pub statecheck_trace: u64,
    pub release: String,
    /// The seed of the jitter between polls, as text, since JSON tools round large numbers.
    pub seed: String,
    pub plan: StoredPlan,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Line {
    /// A request that is made for the first time. Requests are numbered from 0 in the order of these lines.
    Request(Request),
    /// The same for an answer.
    Answer(Box<StoredAnswer>),
    Read(Exchange),
    /// A trace without this line was cut short.
    End {
        at: Seconds,
        signal: Option<Signal>,
        exit_code: u8,
    },
}

#[derive(Clone, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Request {
    /// The name of the check that made it.
    pub check: String,
    /// Such as `GET /subscriptions/…`. A digest stands in for any query.
    pub read: String,
}

/// One request and its answer, each by its number.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exchange {
    pub request: usize,
    /// How often the request had been made before. A number is missing where a read never got an answer.
    pub attempt: u32,
    pub answer: usize,
    /// When the run asked for it, and when the answer came.
    pub asked: Seconds,
    pub at: Seconds,
    /// By Azure's clock.
    pub time: Option<StoredTime>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub retry_after: Option<Seconds>,
}

#[derive(Clone, Copy)]
pub struct Seconds(pub Duration);

impl Serialize for Seconds {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_f64(self.0.as_secs_f64())
    }
}

impl<'de> Deserialize<'de> for Seconds {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let time = Duration::try_from_secs_f64(f64::deserialize(deserializer)?).map_err(serde::de::Error::custom)?;
        // A run never gets that far, and its sums of times must not overflow.
        Ok(Self(time.min(LONGEST * 2)))
    }
}

#[derive(Clone, Copy)]
pub struct StoredTime(pub Timestamp);

impl Serialize for StoredTime {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for StoredTime {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(serde::de::Error::custom)
    }
}

/// The start of the text's SHA-256, in hex. It is short enough to tell texts apart without giving one away.
pub fn short_digest(text: &str, bytes: usize) -> String {
    digest(&SHA256, text.as_bytes()).as_ref().iter().take(bytes).map(|byte| format!("{byte:02x}")).collect()
}
