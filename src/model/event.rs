//! The events that a run sends to its reporters.

use std::time::Duration;

use crate::catalogue::{RuleDoubt, UnusedKey};
use crate::text::Problem;

#[derive(Debug)]
pub enum Event {
    Started {
        timeout: Duration,
    },
    Warning(Warning),
    /// The state of a check, or of some of its related reads, has changed. Both are given by their index in the
    /// outcome.
    Changed {
        check: usize,
        related: Vec<usize>,
    },
    /// This many checks were last seen ready a while ago, and are now being read once more.
    Rechecking(usize),
    /// Time has passed.
    Tick,
}

#[derive(Debug)]
pub enum Warning {
    /// `--stable-for` does not fit within this timeout.
    HoldCannotBeMet {
        timeout: Duration,
    },
    IncompleteWhatIf(Problem),
    /// Pulumi did not finish its last change to the resources of these names.
    Unfinished(Vec<String>),
    Mistyped(Mistyped),
    /// The same conditions were given to targets of these kinds.
    MixedTargets(Vec<TargetKind>),
    /// `--deleted`, `--exists` or `--also` was given, but does not apply to these targets.
    PassedOver {
        flag: &'static str,
        targets: Vec<String>,
    },
    /// `--depth deep` has no effect on the checks with these names, as the user's conditions replace their rules.
    NotDeep(Vec<String>),
    /// A key of a user's rule has no effect in the place where it is written.
    UnusedKey(UnusedKey),
    /// A user's rule for this type may not do what its author intended.
    Rule(String, RuleDoubt),
    /// This many more `UnusedKey` and `Rule` warnings exist, and are not listed.
    MoreAboutRules(usize),
}

/// A path that matches nothing, although the document has a key with a similar spelling.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Mistyped {
    pub is_capture: bool,
    pub path: String,
    pub closest_key: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TargetKind {
    /// Holds the resource's type if the conditions are about more than `provisioningState`.
    Resource(Option<String>),
    Url,
    Name,
    Port,
    /// A deployment or another gate, which does not use conditions.
    Gate,
}
