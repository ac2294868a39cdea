//! What can keep a read from getting an answer.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::service_error::ServiceError;
use crate::text::Problem;

/// Traces store it by these names.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Trouble {
    /// No whole answer came within the request's own limit.
    Silence(Duration),
    /// The deadline came while the request was under way.
    CutOff,
    /// The deadline came while the request waited for its turn.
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
    NextPageElsewhere,
    EndlessPages,
    PageWithoutElements,
    PageGone,
    /// A long action was still running at the deadline.
    ActionUnfinished,
    ActionElsewhere,
    ActionGone,
    SavedError(Box<ServiceError>),
    SavedPage,
    DnsSettings(String),
    DnsLookUp(String),
    /// The DNS server only referred to other servers.
    DnsReferral,
    DnsSilence(Duration),
    /// The one token that the run has is for Resource Manager.
    NoTokenFor(String),
    /// The endpoint belongs to no known cloud, so Microsoft Graph's address is unknown.
    NoGraph,
    /// The token service was silent for this long, or until the deadline.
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

/// A trace keeps only the codes.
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
    /// Whether the name was not found, or the connection was refused, broken or silent.
    pub fn is_of_the_connection(&self) -> bool {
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
