//! What the provider promises for each step.
//!
//! The oracle compares what the step asked for, what OpenTofu did to the other resources, and the requests that the
//! simulator received.

use std::collections::{BTreeMap, BTreeSet};

use super::apply::{Applied, Object};
use super::configuration::{Argument, CreateFirst, DESTROY_PATH, DOWNSTREAM, Readiness, Resource, Through};
use super::steps::{Edit, Failure, Step};

/// Phrases in the errors with which OpenTofu blames a provider.
const PROVIDER_BUGS: [&str; 4] =
    ["Provider produced", "Provider returned", "bug in the provider", "Plugin did not respond"];
/// After any of these actions, the output of a `terraform_data` is unknown in the plan.
const MAKES_UNKNOWN: [&str; 3] = ["create", "update", "replace"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum DestroyChecks {
    Required,
    Forbidden,
    Allowed,
}

#[derive(Clone, Copy, PartialEq)]
enum FailedIn {
    Create,
    Update,
}

#[derive(Default)]
pub struct Oracle {
    /// The arguments with which a wait last succeeded. This is `None` if a new wait has become necessary since.
    seen_ready: Option<Readiness>,
    /// The waits whose last attempt failed, by address.
    failed_waits: BTreeMap<String, FailedIn>,
}

impl Oracle {
    /// Returns the promises that this step broke.
    pub fn judge(&mut self, step: &Step, applied: &Applied) -> Vec<String> {
        self.follow_move(step);
        let mut problems = unexpected_errors(step, applied);
        problems.extend(needless_downstream_replacement(step, applied));
        problems.extend(self.needless_wait_replacement(step, applied));
        problems.extend(self.wrong_destroy_checks(step, applied));
        self.note_what_was_seen(step, applied);
        problems.extend(self.missing_wait(step, applied));
        problems
            .extend(applied.later_changes.iter().map(|changes| format!("the next plan is not empty with {changes}")));
        self.note_failed_wait(step, applied);
        problems
    }

    fn follow_move(&mut self, step: &Step) {
        let wait = step.configuration.wait;
        if wait.is_moved
            && let Some(failed_in) = self.failed_waits.remove(&Resource::Wait.address(wait.name - 1))
        {
            self.failed_waits.insert(Resource::Wait.address(wait.name), failed_in);
        }
    }

    fn note_failed_wait(&mut self, step: &Step, applied: &Applied) {
        let wait = step.configuration.address(Resource::Wait);
        for (action, failed_in) in [("create", FailedIn::Create), ("update", FailedIn::Update)] {
            if !applied.completions(&wait, action).is_empty() {
                self.failed_waits.remove(&wait);
            } else if !applied.starts(&wait, action).is_empty() {
                self.failed_waits.insert(wait.clone(), failed_in);
            }
        }
    }

    fn note_what_was_seen(&mut self, step: &Step, applied: &Applied) {
        let configuration = &step.configuration;
        let target_was_created = !applied.completions(&configuration.address(Resource::Target), "create").is_empty();
        let new_wait_started = !applied.starts(&configuration.address(Resource::Wait), "create").is_empty();
        // This is the only known limitation that can occur here. Under `create_before_destroy`, an apply that dies
        // before the new wait starts leaves the old wait in the state. If the id is the same, nothing shows that a new
        // wait is needed.
        let old_wait_outlives_target =
            matches!(configuration.create_first, CreateFirst::Wait | CreateFirst::Downstream);
        let is_beyond_limit = old_wait_outlives_target && !applied.succeeded;
        if new_wait_started || (target_was_created && !is_beyond_limit) {
            self.seen_ready = None;
        }
        // The wait depends on the target, so its requests come after the target's creation.
        let answers_ready = !matches!(step.failure, Some(Failure::WaitFails | Failure::SignalDuringWait(_)));
        if answers_ready && applied.requested_paths.contains(&configuration.id()) {
            self.seen_ready = Some(configuration.readiness());
        }
    }

    fn missing_wait(&self, step: &Step, applied: &Applied) -> Option<String> {
        let has_wait = step.configuration.wait.is_present && !step.has(Edit::DestroyAll);
        let is_owed = self.seen_ready != Some(step.configuration.readiness());
        (applied.succeeded && has_wait && is_owed).then(|| "the apply succeeded while a wait was owed".to_owned())
    }

    fn needless_wait_replacement(&self, step: &Step, applied: &Applied) -> Option<String> {
        let wait = step.configuration.address(Resource::Wait);
        let has_reason = step.has(Edit::Replace(Resource::Wait))
            || current_object(applied, &wait).is_some_and(|object| object.is_tainted)
            || self.failed_waits.contains_key(&wait)
            || readiness_is_unknown(step, applied);
        (applied.plans(&wait, &["replace"]) && !has_reason).then(|| "the wait is replaced for no reason".to_owned())
    }

    fn wrong_destroy_checks(&self, step: &Step, applied: &Applied) -> Vec<String> {
        let (mut required, mut allowed) = (BTreeSet::new(), BTreeSet::new());
        for wait in &applied.before {
            let Some(path) = wait.destroy_path() else { continue };
            let (starts, completions) =
                (applied.starts(&wait.address, "delete"), applied.completions(&wait.address, "delete"));
            if starts.is_empty() {
                continue;
            }
            let expected = self.destroy_checks_of(wait, step, applied);
            // The messages do not say which of an address's objects was deleted, so the checks are required only if all
            // of them were deleted.
            let objects = applied.before.iter().filter(|object| object.address == wait.address);
            if expected == DestroyChecks::Required && completions.len() == objects.count() {
                required.insert(path.clone());
            }
            if expected != DestroyChecks::Forbidden {
                allowed.insert(path);
            }
        }
        let ran: BTreeSet<String> =
            applied.requested_paths.iter().filter(|path| path.starts_with(DESTROY_PATH)).cloned().collect();
        let skipped = required.difference(&ran).map(|path| format!("destroy_checks did not run: {path}"));
        let forbidden = ran.difference(&allowed).map(|path| format!("destroy_checks ran and must not: {path}"));
        skipped.chain(forbidden).collect()
    }

    /// Returns whether `destroy_checks` must, may or must not run when this wait is deleted.
    fn destroy_checks_of(&self, wait: &Object, step: &Step, applied: &Applied) -> DestroyChecks {
        let new_wait = step.configuration.address(Resource::Wait);
        let has_equal_checks = wait.destroy_path() == step.configuration.destroy_path();
        let first_deletion_start = applied.starts(&wait.address, "delete").first().copied();
        let last_deletion_end = applied.completions(&wait.address, "delete").last().copied().unwrap_or(usize::MAX);
        let created_before =
            applied.completions(&new_wait, "create").iter().any(|end| Some(*end) < first_deletion_start);
        let started_before = applied.starts(&new_wait, "create").iter().any(|start| *start < last_deletion_end);

        if has_equal_checks && created_before && wait.address == new_wait {
            return DestroyChecks::Forbidden;
        }
        // A wait with another name may be created before or after this deletion. A deposed wait is left over from an
        // earlier apply, and the provider is not told why it is deleted.
        if (has_equal_checks && started_before) || wait.is_deposed {
            return DestroyChecks::Allowed;
        }
        if !applied.plans(&wait.address, &["replace"]) {
            return DestroyChecks::Required;
        }

        let failed_in = self.failed_waits.get(&wait.address).copied();
        let is_retry = wait.is_tainted && failed_in == Some(FailedIn::Create);
        let user_asked = !is_retry && (wait.is_tainted || step.has(Edit::Replace(Resource::Wait)));
        if user_asked && failed_in.is_none() && !readiness_is_unknown(step, applied) {
            DestroyChecks::Required
        } else if user_asked || created_before {
            // Either there is a reason for running the checks and one against, or under `create_before_destroy` the new
            // wait has other checks, so that the provider cannot tell this deletion from a removal.
            DestroyChecks::Allowed
        } else {
            DestroyChecks::Forbidden
        }
    }
}

fn current_object<'a>(applied: &'a Applied, address: &str) -> Option<&'a Object> {
    applied.before.iter().find(|object| object.address == address && !object.is_deposed)
}

fn target_is_unknown(step: &Step, applied: &Applied) -> bool {
    applied.plans(&step.configuration.address(Resource::Target), &MAKES_UNKNOWN)
}

/// Whether an argument that defines readiness is unknown in the plan. The provider then asks for a replacement.
fn readiness_is_unknown(step: &Step, applied: &Applied) -> bool {
    let is_unknown = |argument: Argument| applied.plans(&argument.source(), &MAKES_UNKNOWN);
    target_is_unknown(step, applied) || is_unknown(Argument::Also) || is_unknown(Argument::Triggers)
}

fn unexpected_errors(step: &Step, applied: &Applied) -> Vec<String> {
    let mut bugs = applied.errors();
    bugs.retain(|error| PROVIDER_BUGS.iter().any(|words| error.contains(words)));
    if bugs.is_empty() && !applied.succeeded && step.failure.is_none() && !is_opentofu_cycle(step, applied) {
        return vec![format!("the apply failed: {}", applied.errors().join(", "))];
    }
    bugs.iter().map(|bug| format!("OpenTofu blames the provider: {bug}")).collect()
}

/// OpenTofu reports a cycle for some removals under `create_before_destroy`, whatever the removed resource's type.
fn is_opentofu_cycle(step: &Step, applied: &Applied) -> bool {
    let configuration = &step.configuration;
    configuration.create_first != CreateFirst::Nothing
        && !configuration.wait.is_present
        && applied.errors().iter().any(|error| error.contains("Cycle: "))
}

/// The downstream resource may be replaced only if it would also be replaced without the wait, taking its id directly
/// from the wait's source.
fn needless_downstream_replacement(step: &Step, applied: &Applied) -> Option<String> {
    let configuration = &step.configuration;
    let downstream = current_object(applied, DOWNSTREAM)?;
    let id_is_from_target = !configuration.wait.is_present || configuration.through == Through::ResourceId;
    let has_reason = (id_is_from_target && target_is_unknown(step, applied))
        || downstream.attributes["triggers_replace"]["value"] != configuration.id();
    (applied.plans(DOWNSTREAM, &["replace"]) && !has_reason).then(|| "the wait replaces what is downstream".to_owned())
}
