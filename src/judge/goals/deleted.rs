//! Decides whether a resource is gone when the answer is not a recognised 404.

use std::sync::LazyLock;

use serde_json::Value;

use crate::catalogue::Proof;
use crate::condition::{Condition, Path, Quantifier, TooCostly};
use crate::judge::history::History;
use crate::judge::parts::destination::Destination;
use crate::judge::parts::links::LinkFollower;
use crate::judge::rules::lines::{azure_errors, first_that_holds, layers};
use crate::judge::rules::provisioning::{self, Write};
use crate::judge::rules::ready::write_in_progress;
use crate::judge::subject::{Judged, Subject};
use crate::model::check::{Check, Need, Relation};
use crate::model::finding::{Fact, Tested};
use crate::model::policy::Goal;
use crate::model::question::Question;
use crate::model::read::{ArmRead, Read};
use crate::model::resource_id::ResourceId;
use crate::model::verdict::{State, Verdict};

/// These conditions only serve to read each field's value for a message. Whether they hold is ignored.
static STATES: LazyLock<[Condition; 3]> =
    LazyLock::new(|| [provisioning::NAME, "state", "status"].map(|name| Condition::equality(Path::named(name), "")));

/// Returns a verdict only if the rule says that this document means deleted.
pub fn judge_by_rule(subject: &Subject<'_>) -> Result<Option<Verdict>, TooCostly> {
    let layers = layers(subject)?;
    if write_in_progress(subject, &layers)?.is_some() {
        return Ok(None);
    }
    if let Some(sign) = first_that_holds(subject, layers.iter().flat_map(|layer| &layer.soft_deleted))? {
        let state = if subject.policy.goal == Goal::Purged { State::Pending } else { State::Ready };
        return Ok(Some(Verdict { state, ..Verdict::ready(Fact::SoftDeleted(sign), Proof::State) }));
    }
    let sign = first_that_holds(subject, layers.iter().flat_map(|layer| &layer.gone))?;
    Ok(sign.map(|sign| Verdict::ready(Fact::GoneByItsRule(sign), Proof::State)))
}

/// Judges a resource that should be gone but still exists.
pub fn judge_existing(subject: &Subject<'_>, history: &mut History) -> Judged {
    let mut state = None;
    for condition in STATES.iter() {
        if let Some(word) = subject.elements(condition.path())?.find_map(Value::as_str) {
            state = Some((word, Tested::from(subject.evidence(&subject.evaluate(condition, Quantifier::All)?))));
            break;
        }
    }
    let Some((word, reading)) = state else {
        return Ok(Verdict::new(State::Pending, Fact::StillExists(None)));
    };
    let has_failed = Write::named(word) == Write::Failed;
    // A failed state from before the deletion began may come from the creation, or from an earlier attempt.
    if has_failed && history.was_deleting {
        let mut verdict = Verdict::new(State::Failed, Fact::DeletionFailed(reading));
        verdict.finding.said = azure_errors(subject)?;
        return Ok(verdict);
    }
    let word = word.to_lowercase();
    history.was_deleting |= !has_failed && (word.contains("delet") || word == "dropping" || word == "terminating");
    Ok(Verdict::new(State::Pending, Fact::StillExists(Some(reading))))
}

/// Adds a read of the parent. A wrong endpoint may return 404 for everything, so an unrecognised 404 counts only if the
/// parent gets a recognisable answer from Azure.
pub fn add_parent_read(subject: &Subject<'_>, check: &Check, verdict: &mut Verdict) {
    let Some(parent) = subject.id.filter(|id| !id.is_in_entra()).and_then(ResourceId::parent) else {
        return;
    };
    let relation = Relation { called: "parent".to_owned(), question: Some(Question::Parent), ..Relation::default() };
    let read = Read::Arm(ArmRead::new(parent, subject.catalogue));
    LinkFollower::for_check(check).add(
        subject,
        "parent",
        Need::Required,
        Ok(Destination { read, relation, rule: None }),
        verdict,
    );
}
