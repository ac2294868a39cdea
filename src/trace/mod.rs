//! Records a run's requests and answers, and replays the run from that record.
//!
//! A trace must be safe to publish, so it keeps only the fields on an allow-list: `fields` lists the fields that the
//! judge reads, and `pruning` drops the rest. `stand_ins` then replaces values that identify a tenant or look secret.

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

pub use recorder::{PendingRead, Recorder};
pub use replay::{Replay, ReplayProgress};
