//! URLs that are safe to print. A URL's user name, password, query and fragment may all hold secrets.

use std::fmt;

use url::{Host, Url};

use super::{Problem, quoted};

/// A URL that prints without its secrets. Only [`SafeUrl::expose`] gives the whole of it.
#[derive(Clone, PartialEq, Eq)]
pub struct SafeUrl(Url);

impl SafeUrl {
    /// Parses a URL, and accepts only http and https.
    pub fn parse(text: &str) -> Result<Self, Problem> {
        match Url::parse(text.trim()) {
            // In `me:12#34@host`, the parser takes the start of a password for a port.
            Ok(url) if matches!(url.scheme(), "http" | "https") && !has_a_split_password(&url) => Ok(Self(url)),
            _ => Err(Problem::new(format!("{} is not an http or https URL", Self::quote(text)))
                .hint("write it like https://example.org/health")),
        }
    }

    /// Quotes text that was refused as a URL or an id. The text may still be a URL, so the parts that could hold
    /// secrets are left out.
    pub fn quote(text: &str) -> String {
        let is_path = text.starts_with('/');
        let place = match text.rsplit_once('@') {
            // A password may hold any character. If the `@` lies in a query instead, all after it is secret too.
            Some((user, _)) if !is_path && user.contains('?') => "[hidden]",
            Some((_, rest)) if !is_path => rest,
            _ => text,
        };
        quoted(place.split(['?', '#']).next().unwrap_or_default())
    }

    /// The whole URL, for sending.
    pub fn expose(&self) -> &Url {
        &self.0
    }

    /// Adds parameters, which are encoded already, to the query.
    pub fn extend_query(&mut self, parameters: &str) {
        let query = match self.0.query() {
            Some(query) => format!("{query}&{parameters}"),
            None => parameters.to_owned(),
        };
        self.0.set_query(Some(&query));
    }

    pub fn host(&self) -> &str {
        self.0.host_str().unwrap_or_default()
    }

    pub fn is_loopback(&self) -> bool {
        match self.0.host() {
            Some(Host::Ipv4(address)) => address.is_loopback(),
            Some(Host::Ipv6(address)) => address.is_loopback(),
            Some(Host::Domain(name)) => name == "localhost",
            None => false,
        }
    }

    /// Refuses an address to which a token would travel in the clear.
    pub fn require_https_or_loopback(&self) -> Result<(), Problem> {
        if self.0.scheme() == "https" || self.is_loopback() {
            return Ok(());
        }
        Err(Problem::new(format!("a token cannot be sent to {self} over plain http"))
            .hint("use https; plain http is for loopback only"))
    }
}

fn has_a_split_password(url: &Url) -> bool {
    let follows_the_port = |rest: &str| rest.contains('@') && !rest.contains('=');
    url.port().is_some() && url.path() == "/" && url.query().or(url.fragment()).is_some_and(follows_the_port)
}

impl From<Url> for SafeUrl {
    fn from(url: Url) -> Self {
        Self(url)
    }
}

impl fmt::Display for SafeUrl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}{}", self.0.origin().ascii_serialization(), self.0.path())
    }
}

impl fmt::Debug for SafeUrl {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_way_of_printing_shows_a_secret() {
        let url = SafeUrl::parse("https://me:secret@example.org/a?sig=secret#secret").unwrap();
        assert_eq!([format!("{url}"), format!("{url:?}")], ["https://example.org/a"; 2]);
    }

    #[test]
    fn refused_text_is_quoted_without_its_secrets() {
        assert_eq!(SafeUrl::quote("htps://me:se/cret@example.org/a?sig=secret"), r#""example.org/a""#);
        assert_eq!(SafeUrl::quote("http://me:se#cret@example.org/"), r#""example.org/""#);
        assert_eq!(SafeUrl::quote("http://me:se?cret@example.org/"), r#""[hidden]""#);
        assert_eq!(SafeUrl::quote("/users/me@example.org?sig=secret"), r#""/users/me@example.org""#);
    }
}
