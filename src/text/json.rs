//! Estimates the memory that JSON will need, before it is parsed. A text with many tiny values takes ninety times its
//! own size.

use serde_json::Value;

/// The memory limit for a parsed response. Only one is parsed at a time, so together with the budgets for bodies and
/// pages the total stays under 512 MiB.
pub const ROOM: usize = 256 << 20;

// The memory that serde_json and the allocator use for each kind of value, in bytes, rounded up.
const OBJECT: usize = 640;
const LIST: usize = 144;
const ELEMENT: usize = 64;
const MEMBER: usize = 32;
const TEXT: usize = 32;

/// Running totals for a JSON text, which is added byte by byte.
#[derive(Default)]
pub struct Tally {
    pub line_breaks: usize,
    pub depth: usize,
    pub values: usize,
    /// The estimated memory, in bytes.
    pub weight: usize,
    is_in_text: bool,
    is_escaped: bool,
}

impl Tally {
    pub fn add(&mut self, byte: u8) {
        self.line_breaks += usize::from(byte == b'\n');
        if self.is_in_text {
            self.is_in_text = byte != b'"' || self.is_escaped;
            self.is_escaped = byte == b'\\' && !self.is_escaped;
            self.weight += 1;
            return;
        }
        match byte {
            b'"' => (self.is_in_text, self.weight) = (true, self.weight + TEXT),
            b'{' | b'[' => {
                self.depth += 1;
                self.values += 1;
                self.weight += if byte == b'{' { OBJECT } else { LIST };
            }
            b'}' | b']' => self.depth = self.depth.saturating_sub(1),
            b',' => (self.values, self.weight) = (self.values + 1, self.weight + ELEMENT),
            b':' => self.weight += MEMBER,
            _ => {}
        }
    }
}

/// Estimates how many bytes of memory this JSON would take once parsed.
pub fn weight(json: &[u8]) -> usize {
    let mut tally = Tally::default();
    json.iter().for_each(|byte| tally.add(*byte));
    tally.weight
}

pub fn weight_of(value: &Value) -> usize {
    weight(value.to_string().as_bytes())
}

pub enum Unparsed {
    NotJson,
    /// The parsed value would take more memory than `ROOM`.
    TooDense,
}

/// Parses a response's body, unless the result would exceed the memory limit.
pub fn parse(json: &[u8]) -> Result<Value, Unparsed> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json);
    if weight(json) <= ROOM {
        return serde_json::from_slice(json).map_err(|_| Unparsed::NotJson);
    }
    // A long page that is not JSON may be full of brackets too, and must not be reported as too large.
    let is_json = serde_json::from_slice::<serde::de::IgnoredAny>(json).is_ok();
    Err(if is_json { Unparsed::TooDense } else { Unparsed::NotJson })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn brackets_and_quotes_inside_text_weigh_as_text() {
        assert_eq!(weight(br#"["{\"[\\"]"#), LIST + TEXT + r#"{\"[\\""#.len());
        assert_eq!(weight(br#"["\\",{}]"#), LIST + TEXT + 3 + ELEMENT + OBJECT);
    }
}
