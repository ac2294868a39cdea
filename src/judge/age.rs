//! When a deployment ended, and whether that is too long ago.

use jiff::Timestamp;
use serde_json::Value;

use super::subject::Subject;
use crate::condition::member;
use crate::model::finding::Fact;
use crate::model::verdict::{State, Verdict};
use crate::text::time;

/// An earlier run's success or failure says nothing of this one.
pub fn weigh(subject: &Subject<'_>, verdict: Verdict) -> Verdict {
    let has_ended = matches!(verdict.state, State::Ready | State::Failed);
    if !has_ended || !subject.id.is_some_and(|id| id.is_deployment()) {
        return verdict;
    }
    let ended = ended(subject.document);
    let mut verdict = match (ended, subject.policy.since) {
        (Some(ended), Some(since)) if ended < since => Verdict::new(State::Pending, Fact::TooOld { ended, since }),
        (None, Some(_)) if verdict.state == State::Ready => Verdict::new(State::Error, Fact::Undated),
        _ => verdict,
    };
    verdict.seen.ended = ended;
    verdict
}

fn ended(document: &Value) -> Option<Timestamp> {
    let of_a_deployment = member(member(document, "properties").unwrap_or(document), "timestamp");
    let of_a_stack = || member(member(document, "systemData")?, "lastModifiedAt");
    let text = of_a_deployment.or_else(of_a_stack)?.as_str()?;
    time::instant(text)
}
