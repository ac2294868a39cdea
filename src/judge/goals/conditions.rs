//! Judges a document by the user's own conditions.

use std::rc::Rc;

use serde_json::Value;

use crate::catalogue::Proof;
use crate::condition::{Condition, Quantifier};
use crate::judge::rules::lines::explained;
use crate::judge::rules::provisioning::{self, Write};
use crate::judge::subject::{Judged, Subject};
use crate::model::finding::{Fact, Finding, Tested};
use crate::model::verdict::{State, Verdict};

pub fn judge<'a>(subject: &Subject<'a>, conditions: &'a [Rc<Condition>]) -> Judged {
    let until = subject.evaluate_each(conditions, Quantifier::All)?;
    if let Some(failure) = until.iter().find(|evaluation| evaluation.found_failure_state()) {
        return failed(subject, subject.evidence(failure).into());
    }
    // A failed write also ends the wait, unless one of the user's conditions tests `provisioningState`. `--fail-on`
    // adds failures, and does not replace this one.
    let is_tested = |state: &Value| until.iter().any(|evaluation| evaluation.reads_node(state));
    let states = provisioning::SUCCEEDED.path().values(subject.document, subject.budget)?;
    if provisioning::last_write(subject)? == Some(Write::Failed) && !states.into_iter().any(is_tested) {
        return failed(subject, provisioning::reading(subject)?);
    }
    let unmet: Vec<_> = until.iter().filter(|each| !each.holds).map(|each| subject.evidence(each)).collect();
    if !unmet.is_empty() {
        return Ok(Verdict::new(State::Pending, Fact::OwnUnmet(unmet)));
    }
    let met = until.iter().map(|each| subject.evidence(each).into()).collect();
    Ok(Verdict::ready(Fact::Met(met), Proof::by(conditions.iter().map(Rc::as_ref))))
}

/// Adds the conditions of `--also` to the goal's verdict. The verdict keeps its parts, since a part may still fail the
/// check.
pub fn add_also<'a>(subject: &Subject<'a>, conditions: &'a [Rc<Condition>], mut verdict: Verdict) -> Judged {
    if conditions.is_empty() || !verdict.state.is_a_poll() {
        return Ok(verdict);
    }
    let also = subject.evaluate_each(conditions, Quantifier::All)?;
    let unmet: Vec<_> = also.iter().filter(|each| !each.holds).map(|each| subject.evidence(each)).collect();
    if !unmet.is_empty() {
        let grace = verdict.finding.grace.take();
        let goal_finding = (verdict.state != State::Ready).then(|| Rc::new(verdict.finding));
        let minimum_state =
            if also.iter().any(|each| each.found_failure_state()) { State::Failed } else { State::Pending };
        verdict.state = verdict.state.max(minimum_state);
        verdict.finding = Finding { grace, ..Fact::AlsoUnmet(unmet, goal_finding).into() };
    } else if verdict.state == State::Ready {
        let met = also.iter().map(|each| Tested::from(subject.evidence(each)));
        match &mut verdict.finding.fact {
            Fact::Met(readings) => readings.extend(met),
            fact @ (Fact::Exists | Fact::OnlyProvisioned(_)) => *fact = Fact::Met(met.collect()),
            _ => {}
        }
        verdict.seen.proof = verdict.seen.proof.max(Proof::by(conditions.iter().map(Rc::as_ref)));
    }
    Ok(verdict)
}

fn failed(subject: &Subject<'_>, reading: Tested) -> Judged {
    explained(subject, Verdict::new(State::Failed, Fact::Failure(reading)))
}
