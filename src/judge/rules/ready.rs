//! Judges a document by the rule for its type.

use std::time::Duration;

use super::generic;
use super::lines::{explained, first_that_holds, layers, read};
use super::provisioning::{self, Write};
use crate::catalogue::{Line, Lines, OnStopped, Proof, StoppedKind};
use crate::condition::{Quantifier, TooCostly};
use crate::judge::subject::{Judged, Subject};
use crate::model::finding::{Fact, Tested};
use crate::model::grace::{GraceReason, LAG};
use crate::model::policy::Goal;
use crate::model::verdict::{ProbeResult, State, Verdict};

const HEALS_WITHIN: Duration = Duration::from_secs(600);

pub fn judge(subject: &Subject<'_>) -> Judged {
    let layers = layers(subject)?;
    if layers.is_empty() {
        return generic::judge(subject);
    }
    if let Some(verdict) = obstacle(subject, &layers)? {
        return Ok(verdict);
    }
    if let Some(failure) = first_that_holds(subject, layers.iter().flat_map(|layer| &layer.failed))? {
        return explained(subject, Verdict::new(State::Failed, Fact::Failure(failure)));
    }
    if has_a_failed_write(subject, &layers)? {
        return explained(subject, Verdict::new(State::Failed, Fact::Failure(provisioning::reading(subject)?)));
    }
    if let Some(failure) = first_that_holds(subject, layers.iter().flat_map(|layer| &layer.heals))? {
        return explained(subject, Verdict::failing_after(HEALS_WITHIN, GraceReason::MayHeal, Fact::Failure(failure)));
    }
    if let Some(verdict) = judge_if_stopped(subject, &layers)? {
        return explained(subject, verdict);
    }
    let counts = |line: &&Line| !line.is_health || !matches!(subject.policy.goal, Goal::Idle | Goal::Deletable);
    let lines: Vec<&Line> = layers.iter().flat_map(|layer| &layer.ready).filter(counts).collect();
    let (mut met, mut unmet) = (Vec::new(), Vec::new());
    for line in &lines {
        let reading = read(subject, line, Quantifier::All)?;
        // The first condition is the informative one. Guards and provisioningState would only be noise after it.
        let is_noise = line.says.is_none()
            && (line.when.tests_member(provisioning::NAME) || line.when.tests_only_presence_or_count());
        if !reading.evidence.holds && !accepts_other_success_value(subject, &layers, line)? {
            unmet.push(reading);
        } else if met.is_empty() || !is_noise {
            met.push(reading);
        }
    }
    if let Some(reading) = first_that_holds(
        subject,
        layers.iter().flat_map(|layer| layer.pending.iter().chain(&layer.busy)).filter(counts),
    )? {
        // One field can be both busy and not yet ready, which need not be said twice.
        let same_field = unmet.iter().position(|other| {
            other.evidence.path == reading.evidence.path && other.evidence.seen == reading.evidence.seen
        });
        match same_field {
            Some(_) if reading.words.is_none() => {}
            Some(index) => unmet[index] = reading,
            None => unmet.insert(0, reading),
        }
    }
    if !unmet.is_empty() {
        return explained(subject, Verdict::new(State::Pending, Fact::Unmet(unmet)));
    }
    let expires_at = layers.iter().find_map(|layer| layer.expires_at.as_ref());
    if let Some(time) = subject
        .latest_time(expires_at.map(std::slice::from_ref).unwrap_or_default())?
        .filter(|time| *time <= subject.time)
    {
        return explained(subject, Verdict::new(State::Failed, Fact::Expired(time)));
    }
    let proof = layers.iter().find_map(|layer| layer.proof);
    let proof = proof.unwrap_or_else(|| Proof::by(lines.iter().map(|line| &line.when)));
    Ok(Verdict::ready(if met.is_empty() { Fact::Exists } else { Fact::Met(met) }, proof))
}

/// Returns a verdict if one of the rule's `shutOut`, `notYet` or `faults` conditions holds for the document.
pub fn named_obstacle(subject: &Subject<'_>) -> Result<Option<Verdict>, TooCostly> {
    obstacle(subject, &layers(subject)?)
}

fn obstacle<'a>(subject: &Subject<'a>, layers: &[&'a Lines]) -> Result<Option<Verdict>, TooCostly> {
    for result in [ProbeResult::Blocked, ProbeResult::NotYet, ProbeResult::Fault] {
        let lines = layers.iter().flat_map(|layer| match result {
            ProbeResult::Blocked => &layer.blocked,
            ProbeResult::NotYet => &layer.not_yet,
            _ => &layer.faults,
        });
        if let Some(reading) = first_that_holds(subject, lines)? {
            return explained(subject, Verdict::pending_as(result, Fact::Unmet(vec![reading]))).map(Some);
        }
    }
    Ok(None)
}

/// Whether the line wants Succeeded and the resource has another successful value, which is accepted. This applies to a
/// rule that expects no `provisioningState`, since such a rule does not know its type's values.
fn accepts_other_success_value(subject: &Subject<'_>, layers: &[&Lines], line: &Line) -> Result<bool, TooCostly> {
    let expects_none = layers.iter().filter_map(|layer| layer.base.as_ref()).any(|base| base.0.ready.is_empty());
    Ok(expects_none
        && line.when == *provisioning::SUCCEEDED
        && provisioning::last_write(subject)? == Some(Write::Succeeded))
}

/// A failed write fails the resource even if its rule does not mention it, unless the rule says that it may recover.
fn has_a_failed_write<'a>(subject: &Subject<'a>, layers: &[&'a Lines]) -> Result<bool, TooCostly> {
    if provisioning::last_write(subject)? != Some(Write::Failed) {
        return Ok(false);
    }
    let always_fails = layers.iter().any(|layer| layer.base.is_some() || layer.fails_on_failed_write);
    let rule_handles_state = !always_fails && subject.rule.is_some_and(|rule| rule.lines.mentions(provisioning::NAME));
    let heals = layers.iter().flat_map(|layer| &layer.heals).filter(|line| line.when.tests_member(provisioning::NAME));
    Ok(!rule_handles_state && first_that_holds(subject, heals)?.is_none())
}

fn judge_if_stopped<'a>(subject: &Subject<'a>, layers: &[&'a Lines]) -> Result<Option<Verdict>, TooCostly> {
    for line in layers.iter().flat_map(|layer| &layer.stopped) {
        let reading = read(subject, line, Quantifier::Any)?;
        // A write that is in progress may be about to start the resource.
        if reading.evidence.holds
            && (line.by_default == Some(OnStopped::Fail) || write_in_progress(subject, layers)?.is_none())
        {
            let choice = subject.policy.on_stopped.or(line.by_default);
            let kind = line.kind.unwrap_or_default();
            let fact = Fact::Stopped { reading, kind };
            return Ok(Some(match (choice, kind) {
                (Some(OnStopped::Fail), _) => Verdict::new(State::Failed, fact),
                (Some(OnStopped::Accept), _) => Verdict::new(State::Skipped, fact),
                (None, StoppedKind::Dormant) if subject.is_found => Verdict::new(State::Skipped, fact),
                // Nothing that a gate waits for will start the resource, but the answer may predate a start.
                (None, StoppedKind::SwitchedOff) if subject.is_found => {
                    Verdict::failing_after(LAG, GraceReason::SwitchedOff, fact)
                }
                (Some(OnStopped::Wait) | None, _) => Verdict::new(State::Pending, fact),
            }));
        }
    }
    Ok(None)
}

/// Returns the evidence that a write is in progress, or None if there is none.
pub fn write_in_progress<'a>(subject: &Subject<'a>, layers: &[&'a Lines]) -> Result<Option<Tested>, TooCostly> {
    if let Some(sign) = first_that_holds(subject, layers.iter().flat_map(|layer| &layer.busy))? {
        return Ok(Some(sign));
    }
    let tests_provisioning_state = |line: &&Line| line.when.tests_member(provisioning::NAME);
    let has_own_final_states = layers.iter().flat_map(|layer| &layer.ready).any(|line| tests_provisioning_state(&line));
    let reading = provisioning::reading(subject)?;
    match provisioning::last_write(subject)? {
        None | Some(Write::Failed) => return Ok(None),
        // A rule's own conditions take precedence: for example, a deployment that is Ready has yet to run.
        Some(Write::Succeeded) if !has_own_final_states || reading.evidence.holds => return Ok(None),
        Some(Write::Succeeded | Write::UnderWay) => {}
    }
    let lines = layers.iter().flat_map(|layer| [&layer.ready, &layer.failed, &layer.heals, &layer.stopped]).flatten();
    let has_ended = first_that_holds(subject, lines.filter(tests_provisioning_state))?.is_some();
    Ok((!has_ended).then_some(reading))
}
