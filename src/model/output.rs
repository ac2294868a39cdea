//! How a run is to be reported.

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::Serialize;

pub struct Output {
    pub format: Format,
    pub ci: Ci,
    pub junit_file: Option<String>,
    pub trace_file: Option<String>,
    pub is_quiet: bool,
    pub is_verbose: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Text,
    Json,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Ci {
    Auto,
    None,
}
