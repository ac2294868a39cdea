//! Keeps track of the patterns of `--exclude` that have matched nothing, since one may be mistyped.

use super::Run;
use crate::model::listing::matches;
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::outcome::{CheckOutcome, Status};
use crate::model::plan::MAX_CHECKS;
use crate::model::policy::Policy;

impl Run {
    pub(super) fn expect_matches_for(&mut self, gate: &Policy) {
        for pattern in &gate.exclude {
            if !self.outcome.unmatched_excludes.contains(pattern) {
                self.outcome.unmatched_excludes.push(pattern.clone());
            }
        }
    }

    pub(super) fn note_matches_of(&mut self, skipped: &NotSeen) {
        let (id, address) = (skipped.target(), skipped.what.name.as_deref());
        let unmatched = &mut self.outcome.unmatched_excludes;
        // On a very long list the search would cost seconds, and its result is only a remark.
        if self.outcome.skipped.len() > MAX_CHECKS {
            unmatched.clear();
        }
        // One test of all patterns parses the id only once, and nearly always finds nothing.
        if skipped.why == WhyNotSeen::Excluded && matches(unmatched, id, address) {
            unmatched.retain(|pattern| !matches(std::slice::from_ref(pattern), id, address));
        }
    }

    /// A gate that has not passed has not listed its resources, so any pattern might still have matched.
    pub(super) fn drop_doubtful_mismatches(&mut self) {
        let is_unopened = |state: &CheckOutcome| !state.check.is_resource() && state.status > Status::Ready;
        if self.outcome.error.is_some() || self.outcome.checks.iter().any(is_unopened) {
            self.outcome.unmatched_excludes.clear();
        }
    }
}
