//! What a run tells its reporters.

use std::time::Duration;

use super::listing::Skipped;
use crate::text::Problem;

#[derive(Debug)]
pub enum Event {
    Started {
        timeout: Duration,
    },
    Warning(Warning),
    /// A check stands differently, or some of its related reads do. Both are given by their index in the outcome.
    Changed {
        check: usize,
        related: Vec<usize>,
    },
    /// This many checks were ready a while ago, and are read once more.
    Rechecking(usize),
    /// Time has passed.
    Tick,
}

#[derive(Debug)]
pub enum Warning {
    HoldCannotBeMet {
        timeout: Duration,
    },
    IncompleteWhatIf(Problem),
    NotChecked(Skipped),
    Mistyped(Mistyped),
    /// The same conditions were given to targets of these kinds.
    MixedTargets(Vec<TargetKind>),
    /// `--deleted` or `--exists` was given to these targets too, which it does not apply to.
    PassedOver {
        flag: &'static str,
        targets: Vec<String>,
    },
    /// This many checks could not be read once more, so their earlier answers stand.
    NotRechecked {
        count: usize,
        is_out_of_time: bool,
    },
}

/// A path that matches nothing, while a key is spelt much like it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mistyped {
    pub is_capture: bool,
    pub path: String,
    pub closest_key: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TargetKind {
    /// With its type, where the conditions are about more than `provisioningState`.
    Resource(Option<String>),
    Url,
    Name,
    Port,
    /// A deployment or the like, which does not use them.
    Gate,
}
