//! Identifies reads. Two reads with the same key would send the same request, so one answer can serve both.

use super::read::{Body, Method, Read, Record};

/// A key may contain a secret, so it cannot be printed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Key {
    /// Resource Manager ignores the case of a path, and the order of a query.
    Arm {
        path: String,
        method: Method,
        query: Vec<String>,
        body: Option<Body>,
    },
    Url {
        url: String,
        method: Method,
        headers: Vec<(String, Vec<u8>)>,
        audience: Option<String>,
        body: Option<Body>,
    },
    Dns {
        name: String,
        record: Record,
    },
    /// A scope, a port or a file. Only the user can name these, so no rule's link leads to one.
    Other(String),
}

impl Key {
    pub fn of(read: &Read) -> Self {
        match read {
            Read::Arm(read) => {
                let mut query: Vec<String> = read.parameters().map(str::to_owned).collect();
                query.sort();
                Self::Arm { path: read.id.path().to_lowercase(), method: read.method, query, body: read.body.clone() }
            }
            Read::Url(probe) => Self::Url {
                url: probe.url.expose().to_string(),
                method: probe.method,
                headers: probe.headers.iter().map(|(name, value)| (name.to_string(), value.as_ref().into())).collect(),
                audience: probe.audience.clone(),
                body: probe.body.clone(),
            },
            Read::Dns(probe) => Self::Dns { name: read.target().to_lowercase(), record: probe.record },
            Read::Scope(_) | Read::Tcp(_) | Read::Saved(_) => Self::Other(read.target()),
        }
    }
}
