//! Tests the binary's behaviour against loopback servers. Tests that need a shell or signals run only on Unix.

mod absence;
mod answers;
mod application;
mod body;
mod catalogue;
mod conditions;
mod deadlines_and_signals;
mod deep;
mod deployments;
#[cfg(unix)]
mod docs;
mod entra;
mod gates;
mod ids_and_names;
mod input;
mod large_files;
mod layers;
mod legacy;
mod literal_input;
mod local_failures;
mod messages;
mod option_names;
#[cfg(unix)]
mod outputs;
mod outside_text;
mod own_rules;
mod partial_and_large_answers;
mod patches;
mod piped_ids;
mod piped_outputs;
mod pipeline_reports;
#[cfg(unix)]
mod pipeline_sign_in;
mod probes;
#[cfg(unix)]
mod progress_output;
mod recipes;
mod related_reads;
mod roles;
mod saved_files;
mod show;
#[cfg(unix)]
mod sign_in;
mod stack_what_if;
mod stopped_and_idle;
#[path = "../support/mod.rs"]
mod support;
mod teardown;
mod terraform_state;
mod tool_lists;
mod traces;
mod wrong_files;
