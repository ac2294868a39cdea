//! Decides what one observation means for one check. Pure: no clock and no I/O.

mod address;
mod age;
mod by_conditions;
mod by_rule;
mod causes;
mod destination;
mod document;
mod find;
mod idle;
mod links;
mod list;
mod members;
mod probe;
mod scope;
mod status;
mod subject;

pub use members::members;

use crate::catalogue::Catalogue;
use crate::model::check::Check;
use crate::model::finding::{Fact, Finding};
use crate::model::observation::{Content, Observation, Remark};
use crate::model::trouble::Trouble;
use crate::model::verdict::{Presence, State, Verdict};

/// `was_present` says whether an earlier look found the resource.
pub fn judge(check: &Check, observation: Observation, was_present: bool, catalogue: &Catalogue) -> Verdict {
    let caller = observation.as_ref().ok().and_then(|answer| answer.caller.clone());
    let mut verdict = match observation.map(|answer| answer.content) {
        Ok(Content::Document(_, Some(Remark::UnreadBody(trouble)))) if probe::needs_the_body(check) => {
            // What answers while a site starts may differ from the site, so the next body may be readable.
            let state = if matches!(*trouble, Trouble::Undecodable(_)) { State::Fault } else { State::Error };
            Verdict::new(state, Fact::Trouble(*trouble))
        }
        Ok(Content::Document(document, remark)) => {
            let verdict = document::judge(check, &document, caller.as_deref(), catalogue);
            Verdict { presence: Presence::Present, finding: Finding { remark, ..verdict.finding }, ..verdict }
        }
        Ok(Content::Status(answer)) => match check.finder().and_then(|finder| find::without_a_list(finder, &answer)) {
            Some(verdict) => verdict,
            None => status::judge(check, answer, was_present),
        },
        Ok(Content::Unreachable(trouble)) => Verdict::new(State::Pending, Fact::Trouble(trouble)),
        // The resource has answered, so running out of time is no error.
        Err(fault) if fault.trouble == Trouble::ActionUnfinished => {
            Verdict { presence: Presence::Present, ..Verdict::new(State::Fault, Fact::Trouble(fault.trouble)) }
        }
        Err(fault) if fault.may_pass => Verdict::new(State::Fault, Fact::Trouble(fault.trouble)),
        Err(fault) => Verdict::new(State::Error, Fact::Trouble(fault.trouble)),
    };
    if check.policy.tolerate_failure && matches!(verdict.state, State::Failed | State::Ailing) {
        verdict.state = State::Pending;
        verdict.finding.is_tolerated = true;
    }
    verdict
}
