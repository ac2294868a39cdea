//! Lists a scope again while the run waits, since Azure's lists lag and a deployment may still be adding to them.

use std::time::Duration;

use super::Run;
use super::summary::Summary;
use crate::model::verdict::State;

/// A list costs a read for each page, so it is asked for once in this many of a resource's pauses.
const PAUSES_BETWEEN_LISTINGS: u32 = 6;
const USUAL_PAUSE: Duration = Duration::from_secs(5);

impl Run {
    /// To be called when a scope has been listed.
    pub(super) fn watch(&mut self, index: usize) {
        let (node, timing) = (&self.nodes[index], self.outcome.checks[index].check.policy.timing);
        let pause = timing.interval.unwrap_or(USUAL_PAUSE).max(Duration::from_millis(50)) * PAUSES_BETWEEN_LISTINGS;
        let due = node.not_before.max(self.now() + pause);
        self.nodes[index].is_watched = node.schedule.has_looks_left() && due < self.settings.timeout;
        if self.nodes[index].is_watched {
            self.look_at(index, due);
        }
    }

    pub(super) fn stop_watching(&mut self, index: usize) {
        let node = &mut self.nodes[index];
        (node.is_watched, node.due, node.look) = (false, None, None);
    }

    /// A listing that fails or finds too few takes nothing away: the next one, or the last, may do better.
    pub(super) fn take_in_listing(&mut self, index: usize, summary: Summary) {
        if summary.verdict.state == State::Ready {
            let state = &mut self.outcome.checks[index];
            state.standing.record(State::Ready, summary.verdict.finding);
            let scope = state.check.clone();
            self.add_members_of(&scope, summary.verdict.members, false);
        }
        self.watch(index);
    }
}
