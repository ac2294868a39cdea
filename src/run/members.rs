//! Grows the run by what its parents list.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::{Effect, Run};
use crate::model::check::{Check, Origin, Role};
use crate::model::event::{Event, Warning};
use crate::model::listing::Skipped;
use crate::model::outcome::RunError;
use crate::model::policy::Goal;
use crate::model::read::Read;
use crate::model::verdict::Member;

/// What the run's parents have listed, by lower-case id. It ends cycles, and keeps a resource from being checked twice.
pub struct Listed {
    /// With the index of its check.
    checked: HashMap<String, usize>,
    skipped: HashSet<String>,
    /// What the user left out, or gave a check of their own. No check is found for those.
    left_out: HashSet<String>,
    own: HashSet<String>,
}

impl Listed {
    pub fn new(asked: &[Check], left_out: &[Skipped]) -> Self {
        let left_out: HashSet<String> = left_out.iter().map(|skipped| skipped.id.to_lowercase()).collect();
        let own = asked
            .iter()
            .filter(|check| is_the_users_own(check))
            .map(|check| check.read.target().to_lowercase())
            .collect();
        Self { checked: HashMap::new(), skipped: left_out.clone(), left_out, own }
    }
}

/// A dry run's spec also holds what that run found, which stays a found check.
fn is_the_users_own(check: &Check) -> bool {
    check.origin == Origin::Named && check.is_resource()
}

impl Run {
    /// `has_just_ended` says that the gate was still running when the run first saw it.
    pub(super) fn add_members_of(&mut self, gate: &Check, members: Vec<Member>, has_just_ended: bool) {
        let is_named = gate.origin == Origin::Named;
        // A nested deployment that had ended already has written nothing since its parent listed it.
        self.add_members(members, gate.policy.is_strict, is_named, !gate.is_scope() && (has_just_ended || is_named));
    }

    pub(super) fn add_members(
        &mut self,
        members: Vec<Member>,
        is_strict: bool,
        is_named: bool,
        may_have_written: bool,
    ) {
        let known = self.nodes.len();
        for member in members {
            let check = match member {
                Member::Check(check) if check.origin == Origin::Named => {
                    self.add(check);
                    continue;
                }
                Member::Check(check) => check,
                Member::Skipped(skipped) => {
                    self.skip(skipped, is_strict);
                    continue;
                }
            };
            let key = check.read.target().to_lowercase();
            let earlier = self.listed.checked.get(&key).copied();
            // A check on a nested deployment does not see what that deployed, so it cannot stand in for it.
            let earlier = earlier.filter(|index| self.outcome.checks[*index].check.is_gate() || !check.is_gate());
            match earlier {
                _ if self.listed.left_out.contains(&key) => {}
                Some(index) if index < known => self.list_again(index, &check, is_named, may_have_written),
                Some(_) => {}
                None if self.listed.own.contains(&key) && !check.is_gate() => {}
                None => {
                    // What one parent excludes, another may not.
                    if self.listed.skipped.remove(&key) {
                        self.outcome.skipped.retain(|skipped| skipped.id.to_lowercase() != key);
                    }
                    let name = self.names.take(&check.name);
                    self.add(Check { name, ..check });
                }
            }
        }
    }

    /// What several parents list is judged after the last of them, and under all their conditions.
    fn list_again(&mut self, index: usize, again: &Check, is_named: bool, may_have_written: bool) {
        let state = &mut self.outcome.checks[index];
        if is_the_users_own(&state.check) {
            // Its conditions stay as they are, and its own may describe a moment that has passed.
            if may_have_written && matches!(state.check.policy.goal, Goal::BuiltIn) {
                self.start_over(index);
            }
            return;
        }
        let stricter = state.check.policy_as_asked().joined_with(again.policy_as_asked());
        // Only the user's own parents send the run to a deployment again, so a cycle of them ends.
        let is_stale = match state.check.is_gate() {
            true => may_have_written && is_named && state.check.is_found(),
            false => may_have_written,
        };
        let must_look_again = is_stale || stricter.is_some();
        if let Some(policy) = stricter {
            let (policy, check) = (Rc::new(policy), (*state.check).clone());
            state.check = Rc::new(if check.is_gate() {
                Check { role: Role::Gate(policy), ..check }
            } else {
                Check { policy, ..check }
            });
        }
        if let (Origin::Found(before), Origin::Found(now)) = (&state.check.origin, &again.origin) {
            state.check = Rc::new(Check { origin: Origin::Found(*before.max(now)), ..(*state.check).clone() });
        }
        if must_look_again {
            self.start_over(index);
        }
    }

    pub(super) fn add(&mut self, check: Check) {
        if self.room() == 0 {
            (self.outcome.error, self.is_stopped) = (Some(RunError::TooManyChecks), true);
        } else {
            if matches!(*check.read, Read::Arm(_)) && check.finder().is_none() {
                self.listed.checked.insert(check.read.target().to_lowercase(), self.nodes.len());
            }
            self.enrol(check);
        }
    }

    fn skip(&mut self, skipped: Skipped, is_strict: bool) {
        let key = skipped.id.to_lowercase();
        if self.listed.checked.contains_key(&key) || self.listed.own.contains(&key) {
            return;
        }
        let is_on_purpose = skipped.why.is_on_purpose() || self.listed.left_out.contains(&key);
        if is_strict && !is_on_purpose {
            self.outcome.error.get_or_insert(RunError::Skipped(skipped.clone()));
            self.is_stopped |= !self.settings.keep_going;
        }
        if self.listed.skipped.insert(key) {
            if !is_on_purpose {
                self.effects.push(Effect::Tell(Event::Warning(Warning::NotChecked(skipped.clone()))));
            }
            self.outcome.skipped.push(skipped);
        }
    }
}
