//! Whether a resource is gone, where a familiar 404 does not say so.

use std::sync::LazyLock;

use serde_json::Value;

use crate::catalogue::Proof;
use crate::condition::{Condition, Path, Quantifier, TooCostly};
use crate::judge::history::History;
use crate::judge::parts::destination::Destination;
use crate::judge::parts::links::Follower;
use crate::judge::rules::lines::{first_that_holds, layers, what_azure_says};
use crate::judge::rules::provisioning::{self, Write};
use crate::judge::rules::ready::sign_of_a_write;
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
pub fn by_its_rule(subject: &Subject<'_>) -> Result<Option<Verdict>, TooCostly> {
    let layers = layers(subject)?;
    if sign_of_a_write(subject, &layers)?.is_some() {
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
pub fn still_there(subject: &Subject<'_>, history: &mut History) -> Judged {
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
        verdict.finding.said = what_azure_says(subject)?;
        return Ok(verdict);
    }
    let word = word.to_lowercase();
    history.was_deleting |= !has_failed && (word.contains("delet") || word == "dropping" || word == "terminating");
    Ok(Verdict::new(State::Pending, Fact::StillExists(Some(reading))))
}

/// A wrong endpoint may answer 404 to everything, so an unfamiliar 404 needs a proper answer for the parent.
pub fn ask_the_parent(subject: &Subject<'_>, check: &Check, verdict: &mut Verdict) {
    let Some(parent) = subject.id.filter(|id| !id.is_in_entra()).and_then(ResourceId::parent) else {
        return;
    };
    let relation = Relation { called: "parent".to_owned(), question: Some(Question::Parent), ..Relation::default() };
    let read = Read::Arm(ArmRead::new(parent, subject.catalogue));
    Follower::of(check).add(subject, "parent", Need::Required, Ok(Destination { read, relation, rule: None }), verdict);
}
