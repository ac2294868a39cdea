//! Limits the memory that the checks' options take. Every check gets a copy of the options that it inherits, so a small
//! spec could otherwise grow into a huge plan.

use super::options::Options;
use crate::text::Problem;

const MOST_COPIED_BYTES: usize = 64 << 20;
/// The limit on the text to be parsed. A parsed condition or path takes up to fifty times the memory of its text.
const MOST_PARSED_BYTES: usize = 4 << 20;
/// The memory that a list item takes in addition to its text.
const ITEM_BYTES: usize = 16;

/// How many bytes the checks have used so far.
#[derive(Default)]
pub struct Allowance {
    copied: usize,
    parsed: usize,
}

impl Allowance {
    /// Counts one spec entry's copy of the options against the limit. Each of its URLs gets a copy of the headers too.
    pub fn copy(&mut self, options: &Options, urls: usize) -> Result<(), Problem> {
        let lists = [&options.exclude, &options.retry_on, &options.tag, &options.resource_type, &options.ignore];
        let list_bytes = size(lists.into_iter().flatten().flatten());
        let header_bytes = size(options.headers.iter().flatten().flat_map(|(name, value)| [name, value]));
        self.copied += size_to_parse(options) + 4 * list_bytes + 4 * header_bytes * urls.max(1);
        if self.is_exceeded() { Err(too_much()) } else { Ok(()) }
    }

    /// Counts the parsing of an entry's options against the limit. An entry that shares the previous entry's policy is
    /// not counted.
    pub fn parse(&mut self, options: &Options) -> Result<(), Problem> {
        self.parsed += size_to_parse(options);
        if self.is_exceeded() { Err(too_much()) } else { Ok(()) }
    }

    pub fn is_exceeded(&self) -> bool {
        self.copied > MOST_COPIED_BYTES || self.parsed > MOST_PARSED_BYTES
    }
}

fn size_to_parse(options: &Options) -> usize {
    let conditions = [&options.until, &options.also, &options.fail_on].into_iter().flatten().flatten();
    let captures = options.capture.iter().flatten().map(|(_, path)| path);
    size(conditions.chain(captures).chain(&options.property).chain(&options.desired))
}

fn size<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(|text| ITEM_BYTES + text.len()).sum()
}

fn too_much() -> Problem {
    Problem::new("the options of all checks together, with those that each inherits, are too large")
        .hint("give long lists only to the checks that need them, or split the spec")
}
