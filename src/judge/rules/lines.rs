//! Tests a rule's lines (its conditions, with their messages) on a document, and explains the result.

use std::sync::LazyLock;

use crate::catalogue::{Line, Lines};
use crate::condition::{Path, Quantifier, TooCostly};
use crate::judge::subject::{Judged, Subject};
use crate::model::finding::{Phrase, Tested};
use crate::model::service_error::{LONGEST_SHOWN, ServiceError};
use crate::model::verdict::Verdict;
use crate::text::FEW;

static DEFAULT_REASON_PATH: LazyLock<Path> = LazyLock::new(|| Path::named("error"));
const MAX_REASONS: usize = 20;
const LONGEST_FURTHER_REASON: usize = 300;

/// Returns the lines that apply to this answer, most specific first: the variant, the rule itself, and its base.
pub fn layers<'a>(subject: &Subject<'a>) -> Result<Vec<&'a Lines>, TooCostly> {
    let mut layers = Vec::new();
    if let Some(rule) = subject.rule {
        add_layers(subject, &rule.lines, &mut layers)?;
    }
    Ok(layers)
}

fn add_layers<'a>(subject: &Subject<'a>, rule: &'a Lines, layers: &mut Vec<&'a Lines>) -> Result<(), TooCostly> {
    for variant in &rule.variants {
        if subject.is_in_circumstances(&variant.only_if)
            && subject.meets(&variant.when)?
            && subject.meets_any(&variant.when_any)?
        {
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

pub fn read<'a>(subject: &Subject<'a>, line: &'a Line, default: Quantifier) -> Result<Tested, TooCostly> {
    let evaluation = subject.evaluate(&line.when, default)?;
    let words = match if evaluation.holds { &line.says } else { &line.otherwise } {
        Some(template) => subject.fill(template)?,
        None => None,
    };
    Ok(Tested { evidence: subject.evidence(&evaluation), words })
}

/// Adds Azure's reason and the rule's hint to a verdict that is not ready.
pub fn explained(subject: &Subject<'_>, mut verdict: Verdict) -> Judged {
    verdict.finding.said = azure_errors(subject)?;
    verdict.finding.hint = hint(subject)?;
    Ok(verdict)
}

pub fn azure_errors(subject: &Subject<'_>) -> Result<Vec<ServiceError>, TooCostly> {
    let mut paths: Vec<&Path> = layers(subject)?.into_iter().flat_map(|layer| &layer.reason).collect();
    if paths.is_empty() {
        paths.push(&DEFAULT_REASON_PATH);
    }
    let mut said = Vec::new();
    for path in paths {
        for reason in subject.elements(path)?.take(MAX_REASONS).map(|value| subject.error(value)) {
            if !reason.is_empty() && !said.contains(&reason) {
                said.push(reason);
            }
        }
    }
    // Only the first few reasons are shown. The others are only counted, so their text is dropped.
    let limits = [LONGEST_SHOWN].into_iter().chain([LONGEST_FURTHER_REASON; FEW - 1]).chain(std::iter::repeat(0));
    said.iter_mut().zip(limits).for_each(|(reason, limit)| reason.keep_what_is_shown(limit));
    Ok(said)
}

/// Returns the first hint that applies. A hint with an unfilled placeholder is skipped, so that no suggested command is
/// incomplete.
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
