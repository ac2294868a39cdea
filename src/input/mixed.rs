//! Detects a condition or a goal that is given to targets of different kinds, and so is unlikely to suit them all.

use std::collections::{BTreeMap, BTreeSet};

use crate::catalogue::Depth;
use crate::condition::Condition;
use crate::model::check::Check;
use crate::model::event::{TargetKind, Warning};
use crate::model::finder::Finder;
use crate::model::plan::Plan;
use crate::model::policy::{Goal, Policy};
use crate::model::read::Read;
use crate::text::Problem;

/// The kinds of target that each condition was given to.
#[derive(Default)]
pub struct ConditionTargets(BTreeMap<String, BTreeSet<TargetKind>>);

impl ConditionTargets {
    /// `asked` is the policy as the user wrote it.
    pub fn note(&mut self, check: &Check, asked: &Policy) {
        if check.is_gate() {
            return self.note_gate(asked);
        }
        for condition in asked.goal.conditions() {
            self.add(condition, kind_of(check, condition));
        }
        // A failure condition that only some types can meet is common, and needs no warning.
        for condition in &asked.fail_on {
            self.add(
                condition,
                if check.read.is_endpoint() { kind_of(check, condition) } else { TargetKind::Resource(None) },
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

/// The gates and probes that were given a flag that applies only to resources, such as `--deleted`. Keyed by flag.
#[derive(Default)]
pub struct InapplicableFlags(BTreeMap<&'static str, Vec<String>>);

impl InapplicableFlags {
    /// `asked` is the policy as the user wrote it.
    pub fn note(&mut self, check: &Check, asked: &Policy) {
        match check.finder() {
            Some(Finder::Subscription { then, .. }) => self.note(then, asked),
            None if (check.is_gate() || check.read.is_endpoint()) && check.policy.also.is_empty() => {
                self.note_target(check.read.target(), asked)
            }
            _ => {}
        }
    }

    /// Records a target that is not a resource.
    pub fn note_target(&mut self, target: String, asked: &Policy) {
        let flag = match asked.goal {
            Goal::Deleted => "--deleted",
            Goal::Purged => "--purged",
            Goal::Deletable => "--deletable",
            Goal::Exists => "--exists",
            _ if !asked.also.is_empty() => "--also",
            _ => return,
        };
        self.0.entry(flag).or_default().push(target);
    }

    pub fn warnings(self) -> impl Iterator<Item = Warning> {
        self.0.into_iter().map(|(flag, targets)| Warning::PassedOver { flag, targets })
    }
}

/// Warns of checks on which `--depth deep` has no effect, and refuses the flag if it has no effect on any check. The
/// user's own conditions replace the rule, including the deep checks that the rule would add.
pub fn unused_depth(plan: &Plan) -> Result<Option<Warning>, Problem> {
    let is_deep = |check: &&Check| check.requested_policy().depth == Depth::Deep && !check.read.is_endpoint();
    let has_no_rule = |check: &&Check| matches!(check.requested_policy().goal, Goal::Until { .. } | Goal::Exists);
    let (without, with): (Vec<&Check>, Vec<&Check>) = plan.checks.iter().filter(is_deep).partition(has_no_rule);
    if without.is_empty() {
        return Ok(None);
    }
    if with.is_empty() && plan.listings.iter().all(|listing| listing.policy.depth != Depth::Deep) {
        return Err(Problem::new("--depth deep has no effect here: --until, --desired and --exists replace the rule")
            .hint("to keep the rule and add a condition, use --also in their place; or leave out --depth deep"));
    }
    Ok(Some(Warning::NotDeep(without.iter().map(|check| check.name.clone()).collect())))
}

fn kind_of(check: &Check, condition: &Condition) -> TargetKind {
    match &*check.read {
        Read::Url(_) => TargetKind::Url,
        Read::Dns(_) => TargetKind::Name,
        Read::Tcp(_) => TargetKind::Port,
        _ if condition.tests_member("provisioningState") => TargetKind::Resource(None),
        read => TargetKind::Resource(read.resource_type().map(|kind| kind.to_lowercase())),
    }
}
