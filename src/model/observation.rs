//! What came back from a read.

use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::caller::Caller;
use super::service_error::{LONGEST_SHOWN, ServiceError};
use super::trouble::Trouble;

pub type Observation = Result<Answer, Fault>;

#[derive(Clone, Debug)]
pub struct Answer {
    pub content: Content,
    pub retry_after: Option<Duration>,
    /// The id by which Azure's support and the activity log identify the request.
    pub request_id: Option<String>,
    /// The principal that sent the request. It is set only if the sign-in can get tokens for other services too.
    pub caller: Option<Rc<str>>,
    /// The time of the answer. It is by Azure's clock if the answer gives that, since the local clock may differ.
    pub time: Timestamp,
}

#[derive(Clone, Debug)]
pub enum Content {
    /// Resource Manager's 200, or a probe's document.
    Document(Rc<Value>, Option<ProbeDetail>),
    /// Any other status from Resource Manager.
    Status(Box<StatusAnswer>),
    /// A probe could not reach its target, which is itself information about the target.
    Unreachable(Trouble),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StatusAnswer {
    pub status: u16,
    pub error: ServiceError,
    pub has_no_body: bool,
    pub caller: Rc<Caller>,
    /// Set if the api-version was refused, and no other version may be used.
    pub versions: Option<OfferedVersions>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct OfferedVersions {
    pub best: String,
    /// Newest first.
    pub all: Vec<String>,
}

/// Printable details that a probe saw besides its document. Traces store them under these names.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum ProbeDetail {
    ErrorCodes(Vec<String>),
    Addresses(Vec<String>),
    /// The document has no `body`, for this reason.
    UnreadBody(Box<Trouble>),
    NoSuchName,
    NoSuchRecord(String),
    /// How the connection was refused.
    Socket(String),
    Silence(Duration),
}

/// The failure of a read that got no response to judge.
#[derive(Clone, Debug)]
pub struct Fault {
    pub trouble: Trouble,
    /// Whether the fault may be transient, so that another attempt is worthwhile.
    pub is_transient: bool,
    pub retry_after: Option<Duration>,
}

impl Fault {
    /// Creates a transient fault, which is retried.
    pub fn transient(trouble: Trouble) -> Self {
        Self { trouble, is_transient: true, retry_after: None }
    }

    /// Creates a permanent fault, which another attempt would not fix.
    pub fn permanent(trouble: Trouble) -> Self {
        Self { trouble, is_transient: false, retry_after: None }
    }
}

impl From<Content> for Answer {
    fn from(content: Content) -> Self {
        Self { content, retry_after: None, request_id: None, caller: None, time: Timestamp::now() }
    }
}

/// How long the server asked the client to wait before the next request.
pub fn retry_after(observation: &Observation) -> Option<Duration> {
    match observation {
        Ok(answer) => answer.retry_after,
        Err(fault) => fault.retry_after,
    }
}

impl StatusAnswer {
    /// Shrinks the error to what reports show, for storing after it has been judged.
    pub fn into_shown(mut self: Box<Self>) -> Box<Self> {
        self.error.keep_what_is_shown(LONGEST_SHOWN);
        self
    }
}
