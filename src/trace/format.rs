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
/// The key that holds the format's version, in the first line.
pub const VERSION_KEY: &str = "statecheckTrace";
/// The placeholder for a value, a part of a value, or members of an object that were left out.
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
    /// An answer that is seen for the first time. Answers are numbered in the same way.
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
    /// The name of the check that made the request.
    pub check: String,
    /// The method and target, such as `GET /subscriptions/…`. A query string is replaced by its digest.
    pub read: String,
}

/// One request and its answer, each by its number.
#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Exchange {
    pub request: usize,
    /// How many times the request had been made before. The trace skips a number if that attempt never got an answer.
    pub attempt: u32,
    pub answer: usize,
    /// `asked` is when the run asked for the read, and `at` is when the answer came.
    pub asked: Seconds,
    pub at: Seconds,
    /// The time of the answer by Azure's clock.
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
        // No real run lasts this long. The limit keeps sums of times from overflowing.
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

/// Returns the start of the text's SHA-256, in hex. A short digest distinguishes texts without revealing them.
pub fn short_digest(text: &str, bytes: usize) -> String {
    digest(&SHA256, text.as_bytes()).as_ref().iter().take(bytes).map(|byte| format!("{byte:02x}")).collect()
}
