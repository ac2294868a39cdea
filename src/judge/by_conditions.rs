//! Judges a document by the user's own conditions, or by the generic rule.

use std::rc::Rc;
use std::sync::LazyLock;

use serde_json::Value;

use super::by_rule;
use super::subject::{Judged, Subject};
use crate::catalogue::Proof;
use crate::condition::{Condition, Evaluation, Path, Quantifier, is_failure_word};
use crate::model::finding::Fact;
use crate::model::verdict::{State, Verdict};

static PROVISIONED: LazyLock<Condition> =
    LazyLock::new(|| Condition::equality(Path::named("provisioningState"), "Succeeded"));

/// What some providers say in place of Succeeded. A gate must not hang on those.
const OTHER_GOOD_ENDINGS: [&str; 9] =
    ["Completed", "Complete", "Provisioned", "Success", "Successful", "Ready", "Active", "Available", "Registered"];

pub fn judge<'a>(subject: &Subject<'a>, conditions: &'a [Rc<Condition>]) -> Judged {
    let until = subject.evaluate_each(conditions, Quantifier::All)?;
    if let Some(hopeless) = until.iter().find(|evaluation| evaluation.met_a_failure()) {
        return failed(subject, hopeless);
    }
    // A failed write ends the wait too, unless the user waits on that very state. A `--fail-on` only adds failures.
    let is_watched = |state: &Value| until.iter().any(|evaluation| evaluation.is_about(state));
    let states = PROVISIONED.path().values(subject.document, subject.budget)?;
    if states.into_iter().any(|state| is_failure_word(state) && !is_watched(state)) {
        return failed(subject, &subject.evaluate(&PROVISIONED, Quantifier::All)?);
    }
    let unmet: Vec<_> = until.iter().filter(|each| !each.holds).map(|each| subject.evidence(each)).collect();
    if !unmet.is_empty() {
        return Ok(Verdict::new(State::Pending, Fact::OwnUnmet(unmet)));
    }
    let met = until.iter().map(|each| subject.evidence(each).into()).collect();
    Ok(Verdict::ready(Fact::Met(met), Proof::by(conditions.iter().map(Rc::as_ref))))
}

pub fn judge_generically(subject: &Subject<'_>) -> Judged {
    let states = PROVISIONED.path().values(subject.document, subject.budget)?;
    if states.iter().all(|state| state.is_null() || (subject.is_found && *state == "")) {
        // The user can be asked what ready means for a resource of their own choice, but not for all that a gate finds.
        return Ok(match subject.is_found {
            true => Verdict::ready(Fact::Exists, Proof::Exists),
            false => Verdict::new(State::Error, Fact::NoState),
        });
    }
    let provisioned = subject.evaluate(&PROVISIONED, Quantifier::All)?;
    if provisioned.met_a_failure() {
        return failed(subject, &provisioned);
    }
    let reading = subject.evidence(&provisioned).into();
    let has_ended_well = |state: &&Value| {
        OTHER_GOOD_ENDINGS.iter().any(|word| state.as_str().is_some_and(|state| state.eq_ignore_ascii_case(word)))
    };
    Ok(match provisioned.holds || (subject.is_found && states.iter().any(has_ended_well)) {
        true => Verdict::ready(Fact::OnlyProvisioned(reading), Proof::Provisioned),
        false => Verdict::new(State::Pending, Fact::Unmet(vec![reading])),
    })
}

fn failed(subject: &Subject<'_>, evaluation: &Evaluation<'_>) -> Judged {
    by_rule::explained(subject, Verdict::new(State::Failed, Fact::Failure(subject.evidence(evaluation).into())))
}
