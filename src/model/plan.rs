//! The plan that a run starts from: its checks and its settings.

use std::time::Duration;

use jiff::Timestamp;

use super::check::Check;
use super::cloud::Realm;
use super::event::Warning;
use super::listing::Listing;
use super::names::Names;
use super::not_seen::NotSeen;
use crate::text::Problem;

pub const MAX_CHECKS: usize = 10_000;
/// A file may list more than `MAX_CHECKS` entries, since many may be excluded or listed twice.
pub const MAX_ENTRIES: usize = 10 * MAX_CHECKS;

#[derive(Default)]
pub struct Plan {
    pub checks: Vec<Check>,
    pub listings: Vec<Listing>,
    pub names: Names,
    pub skipped: Vec<NotSeen>,
    pub warnings: Vec<Warning>,
    /// Set if the run cannot work out what to wait for.
    pub error: Option<Problem>,
    pub settings: Settings,
}

#[derive(Clone, Copy, Default)]
pub struct Settings {
    /// The time of day at which the run began. Nothing in a run reads the clock.
    pub started_at: Timestamp,
    pub timeout: Duration,
    pub keep_going: bool,
    pub realm: Realm,
    /// The default for checks that set no access grace period of their own.
    pub access_grace: Duration,
    /// How many times `--once` retries a request after a transient fault. On the command line this is 0.
    pub retries_with_once: usize,
    /// A dry run polls only gates and lookups by name, and then stops.
    pub is_dry_run: bool,
    /// The run is a script or a task inside a deployment, so that deployment cannot end before the run does.
    pub is_inside_a_deployment: bool,
}

pub fn too_many_checks() -> Problem {
    Problem::new("there are more checks than the limit of 10,000")
        .hint("split them over several runs, or narrow a scope with --tag, --resource-type or --exclude")
}
