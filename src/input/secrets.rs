//! The parts of requests that must stay out of a spec, and the captures that must stay out of a log.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use super::options::Options;
use super::{body, probes};
use crate::model::environment::Environment;
use crate::model::read::{Body, BodySource, Method, Read};
use crate::text::{Problem, SafeUrl, as_text, names_a_secret, quoted};

/// Each secret is keyed by the name of a check, or by a host.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Secrets {
    headers: HashMap<String, HashMap<String, String>>,
    queries: HashMap<String, String>,
    /// Text, or JSON.
    bodies: HashMap<String, Value>,
    /// The secrets in the Terraform provider's configuration, which apply to the checks of every module. They are keyed
    /// by host, since two modules may use the same check name.
    #[serde(skip)]
    by_host: Option<Box<Self>>,
}

impl Secrets {
    pub fn of(environment: &Environment) -> Result<Self, Problem> {
        // The parser's own message could quote a secret.
        environment.get("STATECHECK_SECRETS").map_or(Ok(Self::default()), |text| {
            serde_json::from_str(text).map_err(|error| {
                Problem::new(format!("STATECHECK_SECRETS has a mistake at line {} column {}", error.line(), error.column()))
                    .hint(r#"write {"headers": {"CHECK": {"NAME": "VALUE"}}, "queries": {"CHECK": "sig=..."}, "bodies": {"CHECK": {}}}"#)
            })
        })
    }

    /// Adds more secrets. A new secret replaces an existing one with the same key.
    pub fn extend(&mut self, more: Self) {
        self.headers.extend(more.headers);
        self.queries.extend(more.queries);
        self.bodies.extend(more.bodies);
    }

    /// Combines these secrets, keyed by check name, with others keyed by host. A check's own secrets take precedence.
    pub fn with_host_secrets(self, by_host: Self) -> Self {
        Self { by_host: Some(Box::new(by_host)), ..self }
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.headers.keys().chain(self.queries.keys()).chain(self.bodies.keys()).map(String::as_str)
    }

    /// Refuses a key that is not a host. A single word looks like a check's name, so a single-word host other than
    /// `localhost` needs a port.
    pub fn require_a_host(key: &str) -> Result<(), Problem> {
        let is_a_host = (key.contains(['.', ':']) || key == "localhost") && !key.contains(['/', '@', '?', '#', '*']);
        if is_a_host && Url::parse(&format!("https://{key}")).is_ok() { Ok(()) } else { Err(not_a_host(key)) }
    }

    /// Adds the secrets for the check called `name` to its read. `resource_manager` is Resource Manager's address.
    pub(super) fn add_to(
        &mut self,
        name: &str,
        read: &mut Read,
        resource_manager: Option<&Url>,
    ) -> Result<(), Problem> {
        let address = match &*read {
            Read::Url(probe) => Some(probe.url.expose().clone()),
            Read::Arm(read) if !read.id.is_in_entra() => resource_manager.cloned(),
            _ => None,
        };
        let host_secrets = self.by_host.as_deref().zip(address.as_ref());
        if host_secrets
            .is_some_and(|(secrets, address)| secrets.keys().any(|key| key == name && !matches_address(key, address)))
        {
            return Err(not_a_host(name));
        }
        if let Read::Url(probe) = read {
            let host_secret =
                || host_secrets.and_then(|(secrets, address)| best_match(&secrets.queries, address)).cloned();
            if let Some(query) = self.queries.remove(name).or_else(host_secret) {
                probe.url.extend_query(query.trim().trim_start_matches('?'));
            }
            for (header, value) in self.headers.remove(name).unwrap_or_default() {
                probes::add_header(probe, &header, &value)?;
            }
            for (header, value) in
                host_secrets.and_then(|(secrets, url)| best_match(&secrets.headers, url)).into_iter().flatten()
            {
                if !probe.headers.contains_key(header.as_str()) {
                    probes::add_header(probe, header, value)?;
                }
            }
        }
        let body = match read {
            Read::Url(probe) if probe.method == Method::Post => &mut probe.body,
            Read::Arm(read) if read.method == Method::Post => &mut read.body,
            _ if self.bodies.contains_key(name) => return Err(body::needs_post("a secret body")),
            _ => return Ok(()),
        };
        let host_secret =
            host_secrets.filter(|_| body.is_none()).and_then(|(secrets, url)| best_match(&secrets.bodies, url));
        if let Some(secret) = self.bodies.remove(name).or_else(|| host_secret.cloned()) {
            *body = Some(Body { text: as_text(&secret).into(), source: BodySource::Secrets });
        }
        Ok(())
    }

    /// Reports the secrets that no check used, which would otherwise be silently ignored.
    pub(super) fn unused(&self) -> Vec<Problem> {
        let source = if self.by_host.is_some() { "a secret argument" } else { "STATECHECK_SECRETS" };
        let for_urls = self.headers.keys().chain(self.queries.keys());
        let mut reasons: Vec<String> =
            for_urls.map(|name| format!("{source} names {}, which is not a URL check", quoted(name))).collect();
        reasons.extend(
            self.bodies.keys().map(|name| format!("{source} has a body for {}, which is not a check", quoted(name))),
        );
        reasons.into_iter().map(Problem::new).collect()
    }
}

fn not_a_host(key: &str) -> Problem {
    // A URL that was given in a host's place may hold a secret of its own.
    Problem::new(format!("the provider's secrets are keyed by host, and {} is not a host", SafeUrl::quote(key))).hint(
        "write the host that the secret is for, such as \"app.example.org\" or \"intranet:8443\"; \
         or put the secret in the wait's own block, under the check's name",
    )
}

/// Returns the secret for this address. A key with a port takes precedence over a key without one, which matches every
/// port of its host.
fn best_match<'a, T>(by_host: &'a HashMap<String, T>, address: &Url) -> Option<&'a T> {
    let matching = by_host.iter().filter(|(key, _)| matches_address(key, address));
    matching.max_by_key(|(key, _)| (key.len(), *key)).map(|(_, secret)| secret)
}

fn matches_address(key: &str, address: &Url) -> bool {
    // Parsing with a scheme that has no default port keeps the key's port, even if that is 443.
    let (Ok(with_port), Ok(as_a_host)) = (Url::parse(&format!("tcp://{key}")), Url::parse(&format!("https://{key}")))
    else {
        return false;
    };
    as_a_host.host() == address.host()
        && with_port.port().is_none_or(|port| Some(port) == address.port_or_known_default())
}

/// Returns the names of the captures in a spec's checks that may be secret: those from a POST, and those whose name or
/// path looks secret.
pub fn secret_captures(checks: &[Value]) -> HashSet<String> {
    let mut names = HashSet::new();
    for check in checks {
        let options =
            Options::deserialize(&json!({"method": check["method"], "capture": check["capture"]})).unwrap_or_default();
        for (name, path) in options.capture.unwrap_or_default() {
            if options.method == Some(Method::Post) || names_a_secret(&name) || names_a_secret(&path) {
                names.insert(name);
            }
        }
    }
    names
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_serves_its_own_host_and_any_port_that_it_names() {
        for (key, address, is_served) in [
            ("app.example.org", "https://APP.example.org:8443/a", true),
            ("App.Example.org:443", "https://app.example.org/a", true),
            ("[::1]:8", "http://[::1]:8/", true),
            ("app.example.org:443", "http://app.example.org/a", false),
            ("example.org", "https://app.example.org/", false),
            ("app.example.org", "https://app.example.org.evil.test/", false),
            ("app.example.org", "https://app.example.org@evil.test/", false),
        ] {
            assert_eq!(matches_address(key, &Url::parse(address).unwrap()), is_served, "{key} and {address}");
        }
    }
}
