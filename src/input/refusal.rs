//! Refused input, and the reports that it asked for. Those reports are still written, so that an earlier run's passing
//! report does not remain.

use std::ffi::OsString;

use serde::Deserialize;

use super::json_file;
use crate::model::output::{Ci, Format, Output};
use crate::text::Problem;

#[derive(Debug)]
pub struct Refusal {
    pub problems: Vec<Problem>,
    pub spec_reports: Reports,
}

/// The options that ask for reports, read so leniently that a mistake elsewhere does not hide them.
#[derive(Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Reports {
    junit: Option<String>,
    ci: Option<String>,
    dry_run: Option<bool>,
}

impl Reports {
    pub(super) fn in_spec(text: &str) -> Self {
        json_file::skim(text.to_owned()).unwrap_or_default()
    }
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self { problems: vec![problem], spec_reports: Reports::default() }
    }
}

impl Refusal {
    /// Returns None for a dry run, which writes no reports.
    pub fn output(&self, arguments: &[OsString]) -> Option<Output> {
        let words: Vec<_> = arguments.iter().map(|argument| argument.to_string_lossy()).collect();
        let words: Vec<&str> = words.iter().map(AsRef::as_ref).collect();
        let Reports { junit, ci, dry_run } = &self.spec_reports;
        let is_off = value_of("--ci", &words).or(ci.as_deref()).is_some_and(|ci| ci.eq_ignore_ascii_case("none"));
        let junit = value_of("--junit", &words).or(junit.as_deref()).filter(|path| !matches!(path.trim(), "" | "-"));
        (!words.contains(&"--dry-run") && *dry_run != Some(true)).then(|| Output {
            format: Format::Text,
            ci: if is_off { Ci::None } else { Ci::Auto },
            junit_file: junit.map(str::to_owned),
            trace_file: None,
            is_quiet: false,
            is_verbose: false,
        })
    }
}

/// Finds a flag's value without clap, which stops at the first mistake and so may never reach the flag.
fn value_of<'a>(flag: &str, words: &[&'a str]) -> Option<&'a str> {
    let attached = words.iter().find_map(|word| word.strip_prefix(flag)?.strip_prefix('='));
    attached.or_else(|| words.windows(2).find(|pair| pair[0] == flag && !pair[1].starts_with('-')).map(|pair| pair[1]))
}
