//! Adds a token to a Cosmos DB request, in the form that Cosmos DB's SDKs use.

use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{AUTHORIZATION, HeaderMap, HeaderValue};

const VERSION: &str = "2018-12-31";
const ALL_BUT_UNRESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Sets the `Authorization` header. It also sets `x-ms-date` and `x-ms-version`, unless the request has them already.
pub fn authorize(headers: &mut HeaderMap, token: &str, now: Timestamp) {
    let signature = utf8_percent_encode(&format!("type=aad&ver=1.0&sig={token}"), ALL_BUT_UNRESERVED).to_string();
    if let Ok(mut value) = HeaderValue::try_from(signature) {
        value.set_sensitive(true);
        headers.insert(AUTHORIZATION, value);
    }
    if let Ok(date) = HeaderValue::try_from(now.strftime("%a, %d %b %Y %T GMT").to_string()) {
        headers.entry("x-ms-date").or_insert(date);
    }
    headers.entry("x-ms-version").or_insert(HeaderValue::from_static(VERSION));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_token_is_encoded_and_marked_sensitive_and_a_date_and_version_are_added() {
        let mut headers = HeaderMap::new();
        authorize(&mut headers, "a.b-c_d", "2030-01-01T00:00:00Z".parse().unwrap());
        assert_eq!(headers[AUTHORIZATION], "type%3Daad%26ver%3D1.0%26sig%3Da.b-c_d");
        assert!(headers[AUTHORIZATION].is_sensitive());
        assert_eq!(headers["x-ms-date"], "Tue, 01 Jan 2030 00:00:00 GMT");
        assert_eq!(headers["x-ms-version"], VERSION);
    }
}
