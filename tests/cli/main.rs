//! The binary, by behaviour, against loopback servers. What needs a shell or signals is for Unix only.

mod absence;
mod answers;
mod application;
mod as_written;
mod az_habits;
mod body;
mod catalogue;
mod conditions;
mod deep;
mod deployments;
#[cfg(unix)]
mod docs;
mod ending;
mod entra;
mod following;
mod gates;
mod input;
mod knowing;
mod large_files;
mod layers;
mod legacy;
mod messages;
mod option_names;
#[cfg(unix)]
mod outputs;
mod outside_text;
mod own_failures;
mod own_rules;
mod patches;
mod piped_ids;
mod piped_outputs;
mod pipeline_reports;
#[cfg(unix)]
mod pipeline_sign_in;
mod probes;
#[cfg(unix)]
mod reading;
mod recipes;
mod roles;
mod saved_files;
mod show;
#[cfg(unix)]
mod sign_in;
mod stack_what_if;
#[path = "../support/mod.rs"]
mod support;
mod teardown;
mod terraform_state;
mod tool_lists;
mod traces;
mod whole_answers;
mod wrong_files;
