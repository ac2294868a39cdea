//! Reads the resources that other tools list. Each tool has one reader, and each reader gives entries.
//!
//! These files hold secrets, so a reader keeps only ids and the names of resources, and no message quotes a value.

mod az;
mod azd;
mod format;
mod outputs;
pub mod piped;
mod pulumi;
mod raw_json;
pub mod terraform;
mod terraform_ids;
mod variables;
pub mod what_if;

pub use terraform_ids::azure_id_of;

use crate::model::listing::Entry;
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::plan::{MAX_ENTRIES, too_many_checks};
use crate::text::Problem;

/// An entry for a skipped resource. It shows the name and not the id, which may be a URL with a signature.
fn skipped(name: &str, why: WhyNotSeen) -> Entry {
    Entry::Skipped(NotSeen::resource(name, why).at(Some(name.to_owned())))
}

/// Adds entries, and stops at the limit before they can fill the memory.
fn append(entries: &mut Vec<Entry>, more: impl IntoIterator<Item = Entry>) -> Result<(), Problem> {
    entries.extend(more.into_iter().take(MAX_ENTRIES + 1));
    if entries.len() > MAX_ENTRIES { Err(too_many_checks()) } else { Ok(()) }
}
