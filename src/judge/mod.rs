//! Decides what the answers mean for a check. Pure: no clock and no I/O.
//!
//! `judge` gives each read its verdict, in the same way whatever the read is for. `combine` then says what the
//! verdicts of a check's parts mean for the check, by the table in `parts/table.rs`.

mod age;
mod history;
mod subject;

/// From an observation to a verdict.
mod answers {
    pub mod document;
    pub mod observation;
    pub mod status;
}

/// What the catalogue's rules say of a document.
mod rules {
    pub mod causes;
    pub mod generic;
    pub mod lines;
    pub mod provisioning;
    pub mod ready;
}

/// The goals other than readiness by a rule.
mod goals {
    pub mod conditions;
    pub mod deletable;
    pub mod deleted;
    pub mod endpoint;
    pub mod idle;
    pub mod list;
    pub mod purged;
}

/// The checks that list other resources.
mod gates {
    pub mod deployment;
    pub mod find;
    pub mod group;
    pub mod members;
    pub mod scope;
}

/// The reads that an answer leads to, and what their verdicts count for.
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
