//! Builds a path, a URL or a DNS name from values in an answer. A value must not be able to redirect the request.

use hickory_resolver::proto::rr::Name;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use crate::model::finding::{Fragment, Phrase};
use crate::model::resource_id::ResourceId;
use crate::text::SafeUrl;

const ALL_BUT_UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A value that is not safe at the position where the rule puts it.
pub struct UnsafeValue(pub String);

/// Builds a resource id. A value at the start must be a whole id, and any other value must stay inside one segment.
pub fn resource_id(path: &Phrase) -> Result<ResourceId, UnsafeValue> {
    let text = join(path, |before, value| {
        if before.is_empty() {
            return Some(ResourceId::parse(value).ok()?.path().to_owned());
        }
        let breaks_out =
            if before.contains('?') { value.contains(['&', '#', '%']) } else { value.contains(['/', '?', '%']) };
        (!breaks_out).then(|| value.to_owned())
    })?;
    ResourceId::parse(&text).map_err(|_| UnsafeValue(text))
}

/// Builds a URL. A value at the start must be a service's endpoint, and a value straight after the scheme must be a
/// host. Any other value is encoded so that it stays inside one segment.
pub fn url(address: &Phrase) -> Result<SafeUrl, UnsafeValue> {
    let text = join(address, |before, value| match before {
        "" => {
            let endpoint = SafeUrl::parse(value).ok()?;
            // Printing drops a user name, a query and a fragment, none of which an endpoint has.
            (endpoint.to_string() == endpoint.expose().as_str())
                .then(|| endpoint.to_string().trim_end_matches('/').to_owned())
        }
        "https://" | "http://" => {
            value.chars().all(|c| c.is_ascii_alphanumeric() || "-._:[]".contains(c)).then(|| value.to_owned())
        }
        _ => (!matches!(value, "." | "..")).then(|| utf8_percent_encode(value, ALL_BUT_UNRESERVED).to_string()),
    })?;
    SafeUrl::parse(&text).map_err(|_| UnsafeValue(text))
}

pub fn dns_name(text: &str) -> Result<Name, UnsafeValue> {
    // A wildcard record matches any label, so an arbitrary label is looked up in place of the `*`.
    let concrete = text.strip_prefix("*.").map_or(text.to_owned(), |rest| format!("statecheck.{rest}"));
    let mut name = Name::from_ascii(concrete).map_err(|_| UnsafeValue(text.to_owned()))?;
    // A search domain could otherwise answer for a name that does not exist yet.
    name.set_fqdn(name.is_fqdn() || name.num_labels() > 1);
    Ok(name)
}

/// Joins the fragments. `admit` gets the text so far and a value. It returns the text to write for that value, or None
/// if the value is unsafe.
fn join(phrase: &Phrase, admit: impl Fn(&str, &str) -> Option<String>) -> Result<String, UnsafeValue> {
    let mut text = String::new();
    for fragment in &phrase.0 {
        text += &match fragment {
            Fragment::It => "it ".to_owned(),
            Fragment::Text(written) | Fragment::Path(written) => written.clone(),
            Fragment::Values(values) => match &values[..] {
                [only] => admit(&text, only).ok_or_else(|| UnsafeValue(only.clone()))?,
                several => return Err(UnsafeValue(several.join(", "))),
            },
        };
    }
    Ok(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filled(before: &str, value: &str, after: &str) -> Option<String> {
        let text = |text: &str| Fragment::Text(text.to_owned());
        let phrase = Phrase(vec![text(before), Fragment::Values(vec![value.to_owned()]), text(after)]);
        url(&phrase).ok().map(|url| url.expose().to_string())
    }

    #[test]
    fn a_value_stays_inside_its_url_component() {
        assert_eq!(filled("", "https://a.example:8443/", "/x").unwrap(), "https://a.example:8443/x");
        assert_eq!(filled("https://", "a.example:8443", "/").unwrap(), "https://a.example:8443/");
        assert_eq!(
            filled("https://a.example/", "$web/../?b#", "?c").unwrap(),
            "https://a.example/%24web%2F..%2F%3Fb%23?c"
        );
    }

    #[test]
    fn a_value_that_would_redirect_the_request_is_refused() {
        for endpoint in ["https://me@a.example", "https://a.example/?x", "https://a.example/#", "file:///etc"] {
            assert_eq!(filled("", endpoint, "/x"), None, "{endpoint}");
        }
        for host in ["a.example@b.example", "a.example/x", "a.example\\x", "a.example#", "a.example?"] {
            assert_eq!(filled("https://", host, "/"), None, "{host}");
        }
        assert_eq!(filled("https://a.example/b/", "..", "/c"), None);
    }
}
