//! Converts an HTTP response into a probe's document.

use serde_json::{Map, Value, json};

use crate::http::Response;
use crate::model::observation::{Content, ProbeDetail};
use crate::model::read::Body;
use crate::model::service_error::{ServiceError, looks_like_a_code};
use crate::model::trouble::Trouble;
use crate::text::json::{self, Unparsed};

/// `sent` is the body of the request.
pub fn content(response: &Response, sent: Option<&Body>) -> Content {
    let mut document = json!({"status": response.status, "headers": headers(response)});
    let text = response.text();
    let mut codes = error_codes(response, text.as_deref().unwrap_or_default());
    if let Some(code) = codes.first() {
        document["errorCode"] = code.as_str().into();
    }
    let probe_detail = match text.and_then(|text| body(&text)) {
        Ok(body) => {
            document["body"] = body;
            codes.retain(|code| !sent.is_some_and(|sent| sent.may_be_repeated_in(code)));
            (!codes.is_empty()).then_some(ProbeDetail::ErrorCodes(codes))
        }
        Err(trouble) => Some(ProbeDetail::UnreadBody(Box::new(trouble))),
    };
    Content::Document(document.into(), probe_detail)
}

fn headers(response: &Response) -> Map<String, Value> {
    let joined = |name| {
        let values = response.headers.get_all(name).iter();
        values.map(|value| String::from_utf8_lossy(value.as_bytes())).collect::<Vec<_>>().join(", ")
    };
    response.headers.keys().map(|name| (name.to_string(), joined(name).into())).collect()
}

fn body(text: &str) -> Result<Value, Trouble> {
    // `body == ok` should hold for a page that ends in a line break.
    let text = text.trim_end_matches(['\r', '\n']);
    match json::parse(text.as_bytes()) {
        Ok(json @ (Value::Object(_) | Value::Array(_) | Value::String(_))) => Ok(json),
        // A bare number stays text. A page that holds only `1.10` gives a version, which as a number would equal 1.1.
        Ok(_) => Ok(text.trim().into()),
        Err(Unparsed::NotJson) => Ok(text.into()),
        Err(Unparsed::TooDense) => Err(Trouble::TooDense),
    }
}

/// Returns the error codes of a failed response. Only text that looks like a code is kept, since any other part of a
/// body may be a secret.
fn error_codes(response: &Response, body: &str) -> Vec<String> {
    if response.status < 400 {
        return Vec::new();
    }
    let error = ServiceError::from_body(body.as_bytes());
    let is_code = |code: &&str| looks_like_a_code(code);
    let mut codes: Vec<String> = error.codes().filter(is_code).map(str::to_owned).collect();
    if codes.is_empty() {
        codes.extend(response.header("x-ms-error-code").filter(is_code).map(str::to_owned));
    }
    codes
}
