//! Judges a document by the rule for its type.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;

use super::provisioning::{self, Write};
use super::subject::{Judged, Subject};
use super::{LAG, generic, idle, recency};
use crate::catalogue::{Line, Lines, OnStopped, Proof, Rest};
use crate::condition::{Path, Quantifier, TooCostly};
use crate::model::finding::{Fact, Phrase, Spell, Tested};
use crate::model::policy::Goal;
use crate::model::service_error::{LONGEST_SHOWN, ServiceError};
use crate::model::verdict::{State, Verdict};
use crate::text::FEW;

static USUAL_REASON: LazyLock<Path> = LazyLock::new(|| Path::named("error"));
const MOST_REASONS: usize = 20;
const LONGEST_FURTHER_REASON: usize = 300;
const HEALS_WITHIN: Duration = Duration::from_secs(600);

/// As the goal asks: whether it is ready, or whether it is idle.
pub fn judge_for_goal(subject: &Subject<'_>) -> Judged {
    if matches!(subject.policy.goal, Goal::Idle) { idle::judge(subject) } else { judge(subject) }
}

pub fn judge(subject: &Subject<'_>) -> Judged {
    let layers = layers(subject)?;
    if layers.is_empty() {
        return generic::judge(subject);
    }
    if let Some(failure) = first_that_holds(subject, layers.iter().flat_map(|layer| &layer.failed))? {
        return explained(subject, Verdict::new(State::Failed, Fact::Failure(failure)));
    }
    if has_a_failed_write(subject, &layers)? {
        return explained(subject, Verdict::new(State::Failed, Fact::Failure(provisioning::reading(subject)?)));
    }
    if let Some(failure) = first_that_holds(subject, layers.iter().flat_map(|layer| &layer.heals))? {
        return explained(subject, Verdict::failing_after(HEALS_WITHIN, Spell::MayHeal, Fact::Failure(failure)));
    }
    if let Some(verdict) = at_rest(subject, &layers)? {
        return explained(subject, verdict);
    }
    let lines: Vec<&Line> = layers.iter().flat_map(|layer| &layer.ready).collect();
    let (mut met, mut unmet) = (Vec::new(), Vec::new());
    for line in &lines {
        let reading = read(subject, line, Quantifier::All)?;
        // The first condition is the telling one; guards and provisioningState would only be noise after it.
        let is_noise = line.says.is_none() && (line.when.is_on(provisioning::NAME) || line.when.is_a_guard());
        if !reading.evidence.holds && !ends_a_write_in_other_words(subject, &layers, line)? {
            unmet.push(reading);
        } else if met.is_empty() || !is_noise {
            met.push(reading);
        }
    }
    if let Some(reading) =
        first_that_holds(subject, layers.iter().flat_map(|layer| layer.pending.iter().chain(&layer.busy)))?
    {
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
    if let Some(time) = expiry(subject, &layers)?.filter(|time| *time <= subject.time) {
        return explained(subject, Verdict::new(State::Failed, Fact::Expired(time)));
    }
    let proof = layers.iter().find_map(|layer| layer.proof);
    let proof = proof.unwrap_or_else(|| Proof::by(lines.iter().map(|line| &line.when)));
    Ok(Verdict::ready(if met.is_empty() { Fact::Exists } else { Fact::Met(met) }, proof))
}

/// A rule that expects no `provisioningState` does not know its type's words, so any good one will do.
fn ends_a_write_in_other_words(subject: &Subject<'_>, layers: &[&Lines], line: &Line) -> Result<bool, TooCostly> {
    let expects_none = layers.iter().filter_map(|layer| layer.base.as_ref()).any(|base| base.0.ready.is_empty());
    Ok(expects_none
        && line.when == *provisioning::SUCCEEDED
        && provisioning::last_write(subject)? == Some(Write::Succeeded))
}

fn expiry<'a>(subject: &Subject<'a>, layers: &[&'a Lines]) -> Result<Option<Timestamp>, TooCostly> {
    let path = layers.iter().find_map(|layer| layer.expires_at.as_ref());
    recency::latest(subject, path.map(std::slice::from_ref).unwrap_or_default())
}

/// A rule that forgets the last write must not pass one that failed, unless it says that this may heal.
fn has_a_failed_write<'a>(subject: &Subject<'a>, layers: &[&'a Lines]) -> Result<bool, TooCostly> {
    if provisioning::last_write(subject)? != Some(Write::Failed) {
        return Ok(false);
    }
    let has_a_base = layers.iter().any(|layer| layer.base.is_some());
    let has_its_own_words = !has_a_base && subject.rule.is_some_and(|rule| rule.lines.mentions(provisioning::NAME));
    let heals = layers.iter().flat_map(|layer| &layer.heals).filter(|line| line.when.is_on(provisioning::NAME));
    Ok(!has_its_own_words && first_that_holds(subject, heals)?.is_none())
}

fn at_rest<'a>(subject: &Subject<'a>, layers: &[&'a Lines]) -> Result<Option<Verdict>, TooCostly> {
    for line in layers.iter().flat_map(|layer| &layer.stopped) {
        let reading = read(subject, line, Quantifier::Any)?;
        // A write that is under way may be about to end its rest.
        if reading.evidence.holds
            && (line.by_default == Some(OnStopped::Fail) || idle::sign_of_a_write(subject, layers)?.is_none())
        {
            let choice = subject.policy.on_stopped.or(line.by_default);
            let fact = Fact::AtRest { reading, is_accepted: choice == Some(OnStopped::Accept) };
            return Ok(Some(match (choice, line.kind.unwrap_or_default()) {
                (Some(OnStopped::Fail), _) => Verdict::new(State::Failed, fact),
                (Some(OnStopped::Accept), _) => Verdict::new(State::Skipped, fact),
                (None, Rest::Dormant) if subject.is_found => Verdict::new(State::Skipped, fact),
                // Nothing that a gate waits for will start it, but the answer may be from before a start.
                (None, Rest::SwitchedOff) if subject.is_found => Verdict::failing_after(LAG, Spell::SwitchedOff, fact),
                (Some(OnStopped::Wait) | None, _) => Verdict::new(State::Pending, fact),
            }));
        }
    }
    Ok(None)
}

/// What applies to this answer, the most particular first: its variant, the rule itself, and the rule's base.
pub fn layers<'a>(subject: &Subject<'a>) -> Result<Vec<&'a Lines>, TooCostly> {
    let mut layers = Vec::new();
    if let Some(rule) = subject.rule {
        add_layers(subject, &rule.lines, &mut layers)?;
    }
    Ok(layers)
}

fn add_layers<'a>(subject: &Subject<'a>, rule: &'a Lines, layers: &mut Vec<&'a Lines>) -> Result<(), TooCostly> {
    for variant in &rule.variants {
        if subject.meets(&variant.when)? && subject.meets_any(&variant.when_any)? {
            add_layers(subject, &variant.lines, layers)?;
            break;
        }
    }
    layers.push(rule);
    rule.base.iter().try_for_each(|base| add_layers(subject, base.0, layers))
}

pub fn first_that_holds<'a>(
    subject: &Subject<'a>,
    lines: impl Iterator<Item = &'a Line>,
) -> Result<Option<Tested>, TooCostly> {
    for line in lines {
        if subject.evaluate(&line.when, Quantifier::Any)?.holds {
            return read(subject, line, Quantifier::Any).map(Some);
        }
    }
    Ok(None)
}

pub fn first_that_fails<'a>(subject: &Subject<'a>, lines: &'a [Line]) -> Result<Option<Tested>, TooCostly> {
    for line in lines {
        if !subject.evaluate(&line.when, Quantifier::All)?.holds {
            return read(subject, line, Quantifier::All).map(Some);
        }
    }
    Ok(None)
}

fn read<'a>(subject: &Subject<'a>, line: &'a Line, default: Quantifier) -> Result<Tested, TooCostly> {
    let evaluation = subject.evaluate(&line.when, default)?;
    let words = match if evaluation.holds { &line.says } else { &line.otherwise } {
        Some(template) => subject.fill(template)?,
        None => None,
    };
    Ok(Tested { evidence: subject.evidence(&evaluation), words })
}

/// Adds Azure's reason and the rule's hint to a verdict that is not ready.
pub fn explained(subject: &Subject<'_>, mut verdict: Verdict) -> Judged {
    verdict.finding.said = what_azure_says(subject)?;
    verdict.finding.hint = hint(subject)?;
    Ok(verdict)
}

pub fn what_azure_says(subject: &Subject<'_>) -> Result<Vec<ServiceError>, TooCostly> {
    let mut paths: Vec<&Path> = layers(subject)?.into_iter().flat_map(|layer| &layer.reason).collect();
    if paths.is_empty() {
        paths.push(&USUAL_REASON);
    }
    let mut said = Vec::new();
    for path in paths {
        for reason in subject.elements(path)?.take(MOST_REASONS).map(|value| subject.error(value)) {
            if !reason.is_empty() && !said.contains(&reason) {
                said.push(reason);
            }
        }
    }
    // Only the first few are shown, and the others counted.
    let limits = [LONGEST_SHOWN].into_iter().chain([LONGEST_FURTHER_REASON; FEW - 1]).chain(std::iter::repeat(0));
    said.iter_mut().zip(limits).for_each(|(reason, limit)| reason.keep_what_is_shown(limit));
    Ok(said)
}

/// A hint that cannot be filled is passed over, so that no command is left with a gap.
fn hint(subject: &Subject<'_>) -> Result<Option<Phrase>, TooCostly> {
    for hint in layers(subject)?.into_iter().flat_map(|layer| &layer.hints) {
        if subject.meets(&hint.when)?
            && let Some(phrase) = subject.fill(&hint.then)?
        {
            return Ok(Some(phrase));
        }
    }
    Ok(None)
}
