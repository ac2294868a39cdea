//! An answer's body as its sender meant it: decompressed, and for a page decoded from its own character set.

use encoding_rs::{Encoding, UTF_8};

use super::Response;
use crate::model::trouble::Trouble;

/// A character set in Content-Encoding is a common mistake, above all in a blob's properties.
const NOT_PACKED: [&str; 4] = ["", "identity", "utf-8", "utf8"];

impl Response {
    /// reqwest decompresses gzip and deflate, and then removes the header. So a body that still has it is still
    /// compressed.
    pub fn unpacked(&self) -> Result<&[u8], Trouble> {
        let coding = self.header("content-encoding").unwrap_or_default().to_ascii_lowercase();
        if NOT_PACKED.contains(&coding.as_str()) { Ok(&self.body) } else { Err(Trouble::Undecodable(coding)) }
    }

    pub fn text(&self) -> Result<String, Trouble> {
        let content_type = self.header("content-type").unwrap_or_default().to_ascii_lowercase();
        let charset = content_type.split(';').find_map(|parameter| parameter.trim().strip_prefix("charset="));
        let encoding = charset.and_then(|label| Encoding::for_label_no_replacement(label.trim_matches('"').as_bytes()));
        Ok(encoding.unwrap_or(UTF_8).decode(self.unpacked()?).0.into_owned())
    }
}
