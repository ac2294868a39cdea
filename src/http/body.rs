//! Decodes a response's body: checks that it is not still compressed, and converts text from its character set.

use encoding_rs::{Encoding, UTF_8};

use super::Response;
use crate::model::trouble::Trouble;

/// The values of Content-Encoding that mean no compression. Putting a character set there is a common mistake,
/// especially in a blob's properties.
const UNCOMPRESSED_ENCODINGS: [&str; 4] = ["", "identity", "utf-8", "utf8"];

impl Response {
    /// Returns the body, or fails if it is still compressed. reqwest removes Content-Encoding when it decompresses gzip
    /// or deflate, so a remaining header means that it could not decode the body.
    pub fn uncompressed_body(&self) -> Result<&[u8], Trouble> {
        let coding = self.header("content-encoding").unwrap_or_default().to_ascii_lowercase();
        if UNCOMPRESSED_ENCODINGS.contains(&coding.as_str()) {
            Ok(&self.body)
        } else {
            Err(Trouble::Undecodable(coding))
        }
    }

    pub fn text(&self) -> Result<String, Trouble> {
        let content_type = self.header("content-type").unwrap_or_default().to_ascii_lowercase();
        let charset = content_type.split(';').find_map(|parameter| parameter.trim().strip_prefix("charset="));
        let encoding = charset.and_then(|label| Encoding::for_label_no_replacement(label.trim_matches('"').as_bytes()));
        Ok(encoding.unwrap_or(UTF_8).decode(self.uncompressed_body()?).0.into_owned())
    }
}
