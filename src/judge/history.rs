//! What the earlier answers to one read have shown, and when an answer has lasted long enough to decide.

use std::rc::Rc;
use std::time::Duration;

use crate::model::finding::{Finding, Spell, TimeLimit};
use crate::model::observation::{Answer, Content, Observation};
use crate::model::verdict::{Limit, Presence, Recency, State, Verdict};

#[derive(Clone, Default)]
pub struct History {
    /// Azure has shown it in this run.
    pub was_seen: bool,
    /// When Azure last showed it, it was not ready.
    pub was_unready: bool,
    /// The scope that found it no longer lists it.
    pub is_unlisted: bool,
    pub(super) was_deleting: bool,
    /// When it was last missing or not ready, and since when it has been ready.
    pub(super) last_unready: Option<Duration>,
    pub(super) ready_since: Option<Duration>,
    pub(super) good_in_a_row: u32,
    pub(super) recency: Recency,
    /// What a try was last told, unless a good answer has come since.
    pub(super) not_yet: Option<Rc<Finding>>,
    streak: Option<Streak>,
}

/// The latest answers, which were all of one kind.
#[derive(Clone, Copy)]
struct Streak {
    spell: Spell,
    since: Duration,
    answers: u32,
}

impl History {
    /// Starts every patience and the row of good looks again. What was seen stays seen.
    pub fn forget_streak(&mut self) {
        (self.streak, self.good_in_a_row) = (None, 0);
    }

    /// Whether it must outlast a look that does not make this read.
    pub fn is_worth_keeping(&self) -> bool {
        self.was_seen || self.not_yet.is_some()
    }

    /// For an answer that is not judged, and so is not known to be ready.
    pub fn take_in_late(&mut self, observation: &Observation) {
        if matches!(observation, Ok(Answer { content: Content::Document(..), .. })) {
            (self.was_seen, self.was_unready) = (true, true);
        }
    }

    /// Gives the verdict its final state, if its patience has run out.
    pub(super) fn take_in(&mut self, mut verdict: Verdict, now: Duration) -> Verdict {
        if verdict.presence == Presence::Present {
            (self.was_seen, self.was_unready) = (true, verdict.state != State::Ready);
        }
        let earlier = self.streak.take();
        let Some(patience) = verdict.patience.take() else {
            return verdict;
        };
        let streak = match earlier.filter(|earlier| earlier.spell == patience.spell) {
            Some(earlier) => Streak { answers: earlier.answers.saturating_add(1), ..earlier },
            None => Streak { spell: patience.spell, since: now, answers: 1 },
        };
        self.streak = Some(streak);
        match patience.limit {
            Limit::AnswersRunning(enough) if streak.answers >= enough => verdict.state = patience.then,
            Limit::AnswersRunning(_) => {}
            Limit::Time(limit) if now >= streak.since + limit => {
                verdict.state = patience.then;
                verdict.finding.time_limit = (!limit.is_zero()).then_some(TimeLimit::Lasted(patience.spell, limit));
            }
            Limit::Time(limit) => {
                verdict.decided_at = Some(streak.since + limit);
                verdict.finding.time_limit = Some(TimeLimit::Gets(patience.spell, limit));
            }
        }
        verdict
    }
}
