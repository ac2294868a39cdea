//! Converts `--url`, `--dns` and `--tcp` into reads.

use std::net::{IpAddr, SocketAddr};

use hickory_resolver::proto::rr::Name;
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderName, HeaderValue};
use url::Host;

use super::options::Options;
use crate::model::read::{Body, DnsProbe, TcpProbe, UrlProbe};
use crate::text::{Problem, SafeUrl, message, quoted};

pub fn url(text: &str, options: &Options, body: Option<Body>) -> Result<UrlProbe, Problem> {
    let audience = options.audience.as_deref().map(|audience| audience.trim().trim_end_matches("/.default").to_owned());
    let mut probe = UrlProbe {
        url_as_given: text.trim().to_owned(),
        headers_as_given: options.headers.clone().unwrap_or_default(),
        url: SafeUrl::parse(text)?,
        headers: HeaderMap::new(),
        audience,
        keeps_token_after_401: false,
        subscription: None,
        method: options.method.unwrap_or_default(),
        body,
    };
    for (name, value) in options.headers.iter().flatten() {
        add_header(&mut probe, name, value)?;
    }
    if let Some(audience) = &probe.audience {
        probe.url.require_https_or_loopback()?;
        if audience.is_empty() || !audience.chars().all(|c| c.is_ascii_alphanumeric() || ".-_:/".contains(c)) {
            return Err(Problem::new(format!("{} is not an audience", quoted(audience)))
                .hint("write it like https://vault.azure.net"));
        }
    }
    Ok(probe)
}

/// An error quotes neither an invalid name nor the value, since a misplaced colon puts the secret in the name.
pub fn add_header(probe: &mut UrlProbe, name: &str, value: &str) -> Result<(), Problem> {
    let name = HeaderName::try_from(name)
        .map_err(|_| Problem::new("a header has no valid name").hint("write --header 'Name: value'"))?;
    if name == AUTHORIZATION && probe.audience.is_some() {
        return Err(Problem::new("an Authorization header cannot go with --audience, which sends its own"));
    }
    let mut value = HeaderValue::try_from(value.trim())
        .map_err(|_| Problem::new(format!("the value of header {name} has a control character")))?;
    value.set_sensitive(true);
    probe.headers.try_append(name, value).map(drop).map_err(|_| Problem::new("there are too many headers"))
}

pub fn dns(text: &str, options: &Options) -> Result<DnsProbe, Problem> {
    let text = text.trim();
    let parsed = if text.is_ascii() { Name::from_ascii(text) } else { Name::from_utf8(text) };
    let mut name =
        parsed.ok().filter(|name| name.num_labels() > 0 && text.parse::<IpAddr>().is_err()).ok_or_else(|| {
            Problem::new(format!("{} is not a DNS name", SafeUrl::quote(text)))
                .hint("give the name alone, with no scheme, port or path")
        })?;
    // A search domain could otherwise answer for a name that does not exist yet.
    name.set_fqdn(name.is_fqdn() || name.num_labels() > 1);
    Ok(DnsProbe {
        name,
        record: options.record.unwrap_or_default(),
        // An invalid resolver is reported when the policy is built.
        resolver: options.resolver.as_deref().and_then(|text| resolver(text).ok()),
    })
}

pub fn resolver(text: &str) -> Result<SocketAddr, Problem> {
    let text = text.trim();
    let on_default_port =
        || text.trim_matches(['[', ']']).parse::<IpAddr>().map(|address| SocketAddr::new(address, 53));
    text.parse()
        .or_else(|_| on_default_port())
        .map_err(|_| Problem::new(message!("--resolver {} is not IP or IP:PORT", quoted(text))))
}

pub fn tcp(text: &str) -> Result<TcpProbe, Problem> {
    let parse = |(host, port): (&str, &str)| {
        Some(TcpProbe { host: Host::parse(host).ok()?, port: port.parse().ok().filter(|port| *port > 0)? })
    };
    text.trim().rsplit_once(':').and_then(parse).ok_or_else(|| {
        Problem::new(message!("--tcp {} is not HOST:PORT", SafeUrl::quote(text)))
            .hint("write it like db.example.org:5432 or [::1]:5432")
    })
}
