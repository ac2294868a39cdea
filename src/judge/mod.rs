//! Decides what the answers mean for a check. This module is pure: it uses no clock and does no I/O.
//!
//! `judge` gives each read a verdict, in the same way whatever the read is for. `combine` then merges the verdicts of a
//! check's parts (its related reads) into the check's verdict, by the table in `parts/table.rs`.

mod age;
mod history;
mod subject;

/// Turns an observation into a verdict.
mod answers {
    pub mod document;
    pub mod observation;
    pub mod status;
}

/// Applies the catalogue's rules to a document.
mod rules {
    pub mod causes;
    pub mod generic;
    pub mod lines;
    pub mod provisioning;
    pub mod ready;
}

/// Judges the goals other than readiness by a rule, such as `--deleted` and `--until`.
mod goals {
    pub mod conditions;
    pub mod deletable;
    pub mod deleted;
    pub mod endpoint;
    pub mod idle;
    pub mod list;
    pub mod purged;
}

/// Judges the checks that list other resources, such as a deployment or a resource group.
mod gates {
    pub mod deployment;
    pub mod find;
    pub mod group;
    pub mod members;
    pub mod scope;
}

/// Builds the related reads that an answer leads to, and decides how their verdicts affect the check.
mod parts {
    pub mod address;
    pub mod combine;
    pub mod created;
    pub mod destination;
    pub mod links;
    pub mod role;
    pub mod role_actions;
    pub mod role_wait;
    pub mod table;
}

pub use answers::observation::judge;
pub use gates::members;
pub use history::History;
pub use parts::combine::combine;
pub use rules::causes;
pub use subject::Context;
