//! Turns flags, a spec, the legacy script's parameters or another tool's list into a `Job`, or reports every problem in
//! them.
//!
//! The options as the user wrote them stay in this module. Only typed values leave it.

mod allowance;
mod body;
mod checks;
mod declared;
pub mod files;
pub mod flags;
mod ids;
pub mod job;
pub mod json_file;
pub mod legacy;
mod lenient;
pub mod listing;
mod merge;
mod mixed;
mod one_key;
mod options;
mod placement;
mod policy;
mod probes;
pub mod refusal;
mod resources;
pub mod rules;
mod saved;
pub mod schema;
mod scopes;
mod secrets;
pub mod show;
mod spec;
pub mod spec_writer;
pub mod stored_policy;
mod subscription;
mod targets;

pub use declared::{FrontEnd, ProviderUse, declared_options};
pub use listing::azure_id_of;
pub use one_key::validate_one_key;
pub use secrets::{Secrets, secret_captures};
