//! Records what a run read and what came back, and runs it again from that record.
//!
//! A trace must be safe to publish, so it keeps by allow-list: `fields` says what the judge reads of an answer, and
//! `pruning` drops the rest. `stand_ins` then replaces what identifies a tenant or looks secret.

mod answer;
mod fields;
mod format;
mod plan;
mod pruning;
mod recorder;
mod replay;
mod stand_ins;
#[cfg(test)]
mod tests;

pub use recorder::{Asked, Recorder};
pub use replay::{News, Replay};
