//! The reasons why a read can get no usable response.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::service_error::ServiceError;
use crate::text::Problem;

/// Traces store these variants and fields by name, so the names must not change.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Trouble {
    /// No complete response came within the request's own timeout.
    Silence(Duration),
    /// The deadline came while the request was under way.
    CutOff,
    /// The deadline came while the request was still queued, under the limit on reads or on connections.
    StillQueued,
    /// The service has asked for a longer pause than a probe waits.
    Throttled,
    NameNotFound {
        host: String,
        cause: String,
    },
    CannotConnect {
        host: String,
        cause: String,
    },
    ConnectionBroke {
        host: String,
        cause: String,
    },
    Certificate {
        host: String,
        flaw: CertificateFlaw,
    },
    /// This process could open no more sockets.
    OutOfFiles,
    TooLarge,
    /// The response would take too much memory once parsed.
    TooDense,
    /// The response's `Content-Encoding` is unknown, or its bytes do not match it.
    Undecodable(String),
    NotJson,
    /// A list's next page is on another host, where the token may not be sent.
    NextPageElsewhere,
    EndlessPages,
    PageWithoutElements,
    PageGone,
    /// An asynchronous action (a POST that answered 202) was still running at the deadline.
    ActionUnfinished,
    /// An action's result is on another host, where the token may not be sent.
    ActionElsewhere,
    /// An action's result expired before it could be read.
    ActionGone,
    /// The saved response is an error, and not a resource.
    SavedError(Box<ServiceError>),
    /// The saved response is only one page of a longer list.
    SavedPage,
    DnsSettings(String),
    DnsLookUp(String),
    /// The DNS server only referred to other servers.
    DnsReferral,
    DnsSilence(Duration),
    /// A token for this audience is needed, but the run has only the user's token for Resource Manager.
    NoTokenFor(String),
    /// The endpoint belongs to no known cloud, so Microsoft Graph's address is unknown.
    NoGraph,
    /// The token service did not respond within this time. None means that the deadline came first.
    SignInSilence(Option<Duration>),
    /// The token service could not be reached.
    SignInBlocked {
        with: String,
        is_managed: bool,
        cause: Box<Trouble>,
    },
    /// The sign-in was refused. The credential supplies the explanation, as only it knows what the refusal means.
    SignInRefused(SignInRefusal),
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(from = "StoredRefusal")]
pub struct SignInRefusal {
    #[serde(skip_serializing)]
    pub problem: Problem,
    /// The error codes that the token service or the tool gave, such as `AADSTS70021`.
    pub codes: Vec<String>,
}

impl SignInRefusal {
    pub fn names_code(&self, code: &str) -> bool {
        self.codes.iter().any(|given| given.eq_ignore_ascii_case(code))
    }
}

/// A sign-in refusal as a trace stores it, with only its codes.
#[derive(Deserialize)]
struct StoredRefusal {
    codes: Vec<String>,
}

impl From<StoredRefusal> for SignInRefusal {
    fn from(StoredRefusal { codes }: StoredRefusal) -> Self {
        let reason = ["the sign-in was refused".to_owned()].into_iter().chain(codes.clone()).collect::<Vec<_>>();
        Self { problem: Problem::new(reason.join(": ")), codes }
    }
}

impl From<Problem> for SignInRefusal {
    fn from(problem: Problem) -> Self {
        Self { problem, codes: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum CertificateFlaw {
    UntrustedIssuer,
    Expired,
    NotValidYet,
    OtherName,
    UnknownAlgorithm,
    NotForServers,
    Other(String),
}

impl Trouble {
    /// Whether the connection failed: the name was not found, the certificate was rejected, or the connection was
    /// refused, broke or timed out.
    pub fn is_connection_failure(&self) -> bool {
        use Trouble::{CannotConnect, Certificate, ConnectionBroke, CutOff, NameNotFound, Silence};
        matches!(
            self,
            NameNotFound { .. }
                | CannotConnect { .. }
                | ConnectionBroke { .. }
                | Certificate { .. }
                | Silence(_)
                | CutOff
        )
    }
}
