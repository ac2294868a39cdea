//! Keeps track of the `--exclude` patterns that have matched nothing, since such a pattern may be a typo.

use super::Run;
use crate::model::listing::matches;
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::outcome::{CheckOutcome, Status};
use crate::model::plan::MAX_CHECKS;
use crate::model::policy::Policy;

impl Run {
    pub(super) fn track_excludes(&mut self, gate: &Policy) {
        for pattern in &gate.exclude {
            if !self.outcome.unmatched_excludes.contains(pattern) {
                self.outcome.unmatched_excludes.push(pattern.clone());
            }
        }
    }

    pub(super) fn record_exclude_matches(&mut self, skipped: &NotSeen) {
        let (id, address) = (skipped.target(), skipped.what.name.as_deref());
        let unmatched = &mut self.outcome.unmatched_excludes;
        // On a very long list the search would cost seconds, so it is dropped: its result is only a remark.
        if self.outcome.skipped.len() > MAX_CHECKS {
            unmatched.clear();
        }
        // Testing all the patterns together parses the id only once, and nearly always finds no match.
        if skipped.why == WhyNotSeen::Excluded && matches(unmatched, id, address) {
            unmatched.retain(|pattern| !matches(std::slice::from_ref(pattern), id, address));
        }
    }

    /// A gate that has not passed has not listed its resources, so any pattern might still have matched.
    pub(super) fn drop_uncertain_unmatched_excludes(&mut self) {
        let is_unfinished_gate = |state: &CheckOutcome| !state.check.is_resource() && state.status > Status::Ready;
        if self.outcome.error.is_some() || self.outcome.checks.iter().any(is_unfinished_gate) {
            self.outcome.unmatched_excludes.clear();
        }
    }
}
