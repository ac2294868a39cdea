//! Reads when a deployment ran, and applies `--since` to that time.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use crate::condition::member;
use crate::judge::age::signed;
use crate::judge::subject::Subject;
use crate::model::check::DeploymentTimes;
use crate::model::finding::Fact;
use crate::model::policy::Since;
use crate::model::verdict::{State, Verdict};
use crate::text::time;

/// Keeps waiting if a deployment ended before `--since`: an earlier run's result says nothing about this run.
pub fn apply_since(subject: &Subject<'_>, verdict: Verdict) -> Verdict {
    let has_ended = matches!(verdict.state, State::Ready | State::Failed);
    if !has_ended || !subject.id.is_some_and(|id| id.is_deployment()) {
        return verdict;
    }
    let since = subject.policy.since.map(|since| match since {
        Since::At(instant) => instant,
        Since::Ago(ago, _) => subject.time.checked_sub(signed(ago + subject.now)).unwrap_or(Timestamp::MIN),
    });
    let ended = times(subject, subject.document).map(|times| times.ended);
    let mut verdict = match (ended, since) {
        (Some(ended), Some(since)) if ended.at < since => {
            Verdict::new(State::Pending, Fact::TooOld { ended: ended.at, since })
        }
        (None, Some(_)) if verdict.state == State::Ready => Verdict::new(State::Error, Fact::Undated),
        _ => verdict,
    };
    verdict.seen.ended = ended;
    verdict
}

/// Returns the times of a deployment or stack that has ended. A missing duration counts as zero.
pub fn times(subject: &Subject<'_>, deployment: &Value) -> Option<DeploymentTimes> {
    let properties = member(deployment, "properties").unwrap_or(deployment);
    let stack_timestamp = || member(member(deployment, "systemData")?, "lastModifiedAt");
    let ended = time::instant(member(properties, "timestamp").or_else(stack_timestamp)?.as_str()?)?;
    let duration = member(properties, "duration").and_then(|text| text.as_str()?.parse::<SignedDuration>().ok());
    Some(DeploymentTimes {
        started: ended.checked_sub(duration.unwrap_or_default()).ok()?,
        ended: subject.point_in_time(ended),
    })
}
