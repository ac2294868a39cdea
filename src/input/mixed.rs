//! Notices a condition or a goal that is given to targets of different kinds, where it can hardly suit them all.

use std::collections::{BTreeMap, BTreeSet};

use crate::condition::Condition;
use crate::model::check::Check;
use crate::model::event::{TargetKind, Warning};
use crate::model::finder::Finder;
use crate::model::policy::{Goal, Policy};
use crate::model::read::Read;

/// The kinds of target that each condition was given to.
#[derive(Default)]
pub struct Audiences(BTreeMap<String, BTreeSet<TargetKind>>);

impl Audiences {
    /// `asked` is the policy as the user wrote it.
    pub fn note(&mut self, check: &Check, asked: &Policy) {
        if check.is_gate() {
            return self.note_gate(asked);
        }
        for condition in asked.goal.conditions() {
            self.add(condition, kind_of(check, condition));
        }
        // A failure condition that only some types can meet is usual.
        for condition in &asked.fail_on {
            self.add(
                condition,
                if check.read.is_probe() { kind_of(check, condition) } else { TargetKind::Resource(None) },
            );
        }
    }

    pub fn note_gate(&mut self, asked: &Policy) {
        asked.goal.conditions().iter().for_each(|condition| self.add(condition, TargetKind::Gate));
        asked.fail_on.iter().for_each(|condition| self.add(condition, TargetKind::Resource(None)));
    }

    fn add(&mut self, condition: &Condition, kind: TargetKind) {
        self.0.entry(condition.to_string()).or_default().insert(kind);
    }

    pub fn warning(self) -> Option<Warning> {
        let kinds = self.0.into_values().find(|kinds| kinds.len() > 1)?;
        Some(Warning::MixedTargets(kinds.into_iter().collect()))
    }
}

/// The gates and probes that were given `--deleted` or `--exists`, by flag. They have no such goal.
#[derive(Default)]
pub struct PassedOver(BTreeMap<&'static str, Vec<String>>);

impl PassedOver {
    /// `asked` is the policy as the user wrote it.
    pub fn note(&mut self, check: &Check, asked: &Policy) {
        match check.finder() {
            Some(Finder::Subscription { then, .. }) => self.note(then, asked),
            None if check.is_gate() || check.read.is_probe() => self.note_target(check.read.target(), asked),
            _ => {}
        }
    }

    /// For a target that is no resource.
    pub fn note_target(&mut self, target: String, asked: &Policy) {
        let flag = match asked.goal {
            Goal::Deleted => "--deleted",
            Goal::Exists => "--exists",
            _ => return,
        };
        self.0.entry(flag).or_default().push(target);
    }

    pub fn warnings(self) -> impl Iterator<Item = Warning> {
        self.0.into_iter().map(|(flag, targets)| Warning::PassedOver { flag, targets })
    }
}

fn kind_of(check: &Check, condition: &Condition) -> TargetKind {
    match &*check.read {
        Read::Url(_) => TargetKind::Url,
        Read::Dns(_) => TargetKind::Name,
        Read::Tcp(_) => TargetKind::Port,
        _ if condition.is_on("provisioningState") => TargetKind::Resource(None),
        read => TargetKind::Resource(read.resource_type().map(|kind| kind.to_lowercase())),
    }
}
