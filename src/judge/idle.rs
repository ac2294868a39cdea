//! Whether a write is under way. One that failed is over too.

use super::by_rule::{self, first_that_holds, layers};
use super::provisioning::{self, Write};
use super::subject::{Judged, Subject};
use crate::catalogue::{Line, Lines, Proof};
use crate::condition::TooCostly;
use crate::model::finding::{Fact, Tested};
use crate::model::verdict::{State, Verdict};

pub fn judge(subject: &Subject<'_>) -> Judged {
    let layers = layers(subject)?;
    if let Some(sign) = sign_of_a_write(subject, &layers)? {
        return Ok(Verdict::new(State::Pending, Fact::Busy(sign)));
    }
    let by_rule = by_rule::judge(subject)?;
    let has_a_last_write = provisioning::last_write(subject)?.is_some();
    // With no word on the last write, only a state that the rule knows shows that it is over.
    let is_settled = by_rule.is_failing() || matches!(by_rule.finding.fact, Fact::AtRest { .. });
    Ok(match by_rule.state {
        State::Ready => Verdict::ready(Fact::Idle, by_rule.seen.proof),
        _ if has_a_last_write => Verdict::ready(Fact::Idle, Proof::Provisioned),
        _ if is_settled => Verdict::ready(Fact::Idle, Proof::State),
        _ => by_rule,
    })
}

pub fn sign_of_a_write<'a>(subject: &Subject<'a>, layers: &[&'a Lines]) -> Result<Option<Tested>, TooCostly> {
    if let Some(sign) = first_that_holds(subject, layers.iter().flat_map(|layer| &layer.busy))? {
        return Ok(Some(sign));
    }
    let is_on_the_state = |line: &&Line| line.when.is_on(provisioning::NAME);
    let has_own_endings = layers.iter().flat_map(|layer| &layer.ready).any(|line| is_on_the_state(&line));
    let reading = provisioning::reading(subject)?;
    match provisioning::last_write(subject)? {
        None | Some(Write::Failed) => return Ok(None),
        // A rule knows better: a deployment that is Ready has yet to run.
        Some(Write::Succeeded) if !has_own_endings || reading.evidence.holds => return Ok(None),
        Some(Write::Succeeded | Write::UnderWay) => {}
    }
    let lines = layers.iter().flat_map(|layer| [&layer.ready, &layer.failed, &layer.heals, &layer.stopped]).flatten();
    let has_ended = first_that_holds(subject, lines.filter(is_on_the_state))?.is_some();
    Ok((!has_ended).then_some(reading))
}
