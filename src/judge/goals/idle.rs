//! Decides whether a write is in progress. A write that failed counts as finished.

use crate::catalogue::Proof;
use crate::judge::rules::lines::layers;
use crate::judge::rules::provisioning;
use crate::judge::rules::ready::{self, write_in_progress};
use crate::judge::subject::{Judged, Subject};
use crate::model::finding::Fact;
use crate::model::policy::Goal;
use crate::model::verdict::{State, Verdict};

/// Judges whether the resource is idle if that is the goal, and otherwise whether it is ready.
pub fn judge_idle_or_ready(subject: &Subject<'_>) -> Judged {
    if subject.policy.goal == Goal::Idle { judge(subject) } else { ready::judge(subject) }
}

pub fn judge(subject: &Subject<'_>) -> Judged {
    let layers = layers(subject)?;
    if let Some(sign) = write_in_progress(subject, &layers)? {
        return Ok(Verdict::new(State::Pending, Fact::Busy(sign)));
    }
    let by_rule = ready::judge(subject)?;
    let has_a_last_write = provisioning::last_write(subject)?.is_some();
    // Without a `provisioningState`, only a state that the rule knows shows that the write is over.
    let is_settled = by_rule.is_failing() || matches!(by_rule.finding.fact, Fact::Stopped { .. });
    Ok(match by_rule.state {
        State::Ready => Verdict::ready(Fact::Idle, by_rule.seen.proof),
        _ if has_a_last_write => Verdict::ready(Fact::Idle, Proof::Provisioned),
        _ if is_settled => Verdict::ready(Fact::Idle, Proof::State),
        _ => by_rule,
    })
}
