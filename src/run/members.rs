//! Adds to the run the resources that its gates list.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::Run;
use crate::judge::members::unreadable;
use crate::model::check::{Check, Origin};
use crate::model::key::Key;
use crate::model::not_seen::NotSeen;
use crate::model::outcome::RunError;
use crate::model::policy::Goal;
use crate::model::read::Read;
use crate::model::verdict::Member;

/// The resources that the run already has checks for. This ends cycles, and prevents checking a resource twice.
#[derive(Default)]
pub struct Listed {
    /// The index of each check that can be reused when a gate lists the same resource.
    reusable: HashMap<(Key, Aim), usize>,
    /// The index of each check on a resource that the user named. Such a check takes the place of one that a gate
    /// finds.
    own: HashMap<Key, usize>,
    /// The ids, in lower case, of the resources that have a check.
    checked: HashSet<String>,
    /// The ids, in lower case, of the resources that were skipped.
    skipped: HashSet<String>,
    /// The ids, in lower case, of the resources that the plan skipped from the start. No gate adds a check for them.
    left_out: HashSet<String>,
}

/// Gates that list one resource with different aims each get their own check, as one result does not imply the other.
#[derive(PartialEq, Eq, Hash)]
enum Aim {
    Ready,
    Idle,
    Gone,
}

/// The gate that listed some members.
#[derive(Clone, Copy)]
pub struct Source {
    /// The index of the gate's check, or None if the list came from a file.
    pub gate: Option<usize>,
    pub is_strict: bool,
    pub is_named: bool,
    /// The gate's members may have changed since they were last read.
    pub may_have_written: bool,
}

impl Listed {
    pub fn new(left_out: &[NotSeen]) -> Self {
        let left_out: HashSet<String> = left_out.iter().map(|skipped| skipped.target().to_lowercase()).collect();
        Self { skipped: left_out.clone(), left_out, ..Self::default() }
    }

    /// Whether the resource should be reported as skipped. One gate may skip a resource that another gate checks.
    pub fn is_only_skipped(&self, skipped: &NotSeen) -> bool {
        let id = skipped.target().to_lowercase();
        !self.checked.contains(&id) || self.left_out.contains(&id)
    }
}

fn identity(check: &Check) -> (Key, Aim) {
    let aim = match check.requested_policy().goal {
        Goal::Idle => Aim::Idle,
        Goal::Deleted | Goal::Purged => Aim::Gone,
        _ => Aim::Ready,
    };
    (Key::of(&check.read), aim)
}

impl Run {
    pub(super) fn add_members_of(&mut self, index: usize, members: Vec<Member>) {
        let gate = &self.outcome.checks[index].check;
        let is_named = gate.origin == Origin::Named;
        // A nested deployment that had ended already has written nothing since its parent listed it.
        let may_have_written = !gate.is_scope() && (is_named || self.nodes[index].tree.polls_begun > 1);
        self.add_members(
            members,
            Source { gate: Some(index), is_strict: gate.policy.is_strict, is_named, may_have_written },
        );
    }

    pub(super) fn add_members(&mut self, members: Vec<Member>, source: Source) {
        let known = self.nodes.len();
        for member in members {
            match member {
                Member::Skipped(skipped) => self.skip(skipped, source.is_strict),
                // This is the result of a lookup by name.
                Member::Check(check) if check.origin == Origin::Named => self.add(check, None),
                Member::Check(check) if self.listed.left_out.contains(&check.read.target().to_lowercase()) => {}
                Member::Check(check) => match self.index_of(&check) {
                    Some(index) if index < known => self.list_again(index, &check, source),
                    Some(_) => {}
                    None => self.add(check, Some(source)),
                },
            }
        }
    }

    fn index_of(&self, found: &Check) -> Option<usize> {
        let identity = identity(found);
        // A plain check on a nested deployment does not cover the resources that it deployed, so it cannot replace a
        // gate.
        let own = self.listed.own.get(&identity.0).filter(|_| !found.is_gate());
        own.or(self.listed.reusable.get(&identity)).copied()
    }

    /// Handles a resource that another gate lists too. The resource is judged after the last of those gates has passed,
    /// and with the stricter options.
    fn list_again(&mut self, index: usize, again: &Check, source: Source) {
        let check = &mut self.outcome.checks[index].check;
        let is_stale = match (check.is_gate(), check.is_found()) {
            // The user's own conditions may describe a transient state, so they are not tested again.
            (false, false) => source.may_have_written && check.policy.goal == Goal::BuiltIn,
            (false, true) => source.may_have_written,
            // Only a gate that the user named causes a deployment to be read again, so cycles of deployments end.
            (true, is_found) => source.may_have_written && source.is_named && is_found,
        };
        let stricter = (check.is_gate() || check.is_found()).then(|| check.stricter_with(again)).flatten();
        let must_poll_again = is_stale || stricter.is_some();
        if let Some(stricter) = stricter {
            *check = Rc::new(stricter);
        }
        if must_poll_again {
            self.start_over(index);
        }
    }

    /// Records, for each resource that a scope has found, whether the scope still lists it.
    pub(super) fn mark_unlisted_members(&mut self, gate: usize, members: &[Member]) {
        if !self.outcome.checks[gate].check.is_scope() {
            return;
        }
        let index_of = |member: &Member| if let Member::Check(check) = member { self.index_of(check) } else { None };
        let listed: HashSet<usize> = members.iter().filter_map(index_of).collect();
        for (index, node) in self.nodes.iter_mut().enumerate().filter(|(_, node)| node.found_by == Some(gate)) {
            node.tree.set_unlisted(!listed.contains(&index));
        }
    }

    /// Adds a check to the run. A check that a gate has just found is given a unique name.
    pub(super) fn add(&mut self, mut check: Check, source: Option<Source>) {
        // A dry run keeps an unreadable resource as a check, so that running its spec treats the resource as the gate
        // would.
        if let Some(skipped) = unreadable(&check).filter(|_| !self.settings.is_dry_run) {
            return self.skip(skipped, check.policy.is_strict);
        }
        if self.room() == 0 {
            (self.outcome.error, self.is_stopped) = (Some(RunError::TooManyChecks), true);
            return;
        }
        if source.is_some() {
            (check.name, check.naming) = self.names.take(&check.name, check.naming);
        }
        if matches!(*check.read, Read::Arm(_)) && check.finder().is_none() {
            self.listed.checked.insert(check.read.target().to_lowercase());
            match check.is_resource() && !check.is_found() {
                true => self.listed.own.insert(Key::of(&check.read), self.nodes.len()),
                false => self.listed.reusable.insert(identity(&check), self.nodes.len()),
            };
        }
        self.register(check, source);
    }

    fn skip(&mut self, skipped: NotSeen, is_strict: bool) {
        self.record_exclude_matches(&skipped);
        let id = skipped.target().to_lowercase();
        if self.listed.checked.contains(&id) || self.listed.left_out.contains(&id) {
            return;
        }
        if is_strict && skipped.is_a_warning {
            self.outcome.error.get_or_insert(RunError::Skipped(skipped.clone()));
            self.is_stopped |= !self.settings.keep_going;
        }
        if self.listed.skipped.insert(id) {
            self.outcome.skipped.push(skipped);
        }
    }
}
