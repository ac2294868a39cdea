//! The values that pass between the other modules.

mod absence;
pub mod caller;
pub mod check;
pub mod cloud;
pub mod entra;
pub mod environment;
pub mod event;
pub mod finder;
pub mod finding;
pub mod key;
pub mod latest;
pub mod listing;
pub mod names;
pub mod observation;
pub mod outcome;
pub mod output;
pub mod plan;
pub mod policy;
pub mod question;
pub mod read;
pub mod related;
pub mod resource_id;
pub mod scope;
pub mod service_error;
pub mod states;
pub mod trouble;
pub mod verdict;
