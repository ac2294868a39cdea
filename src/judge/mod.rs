//! Decides what one observation means for one check. Pure: no clock and no I/O.

mod address;
mod age;
mod by_conditions;
mod by_rule;
pub mod causes;
mod destination;
mod document;
mod find;
mod history;
mod idle;
mod links;
mod list;
pub mod members;
mod probe;
mod provisioning;
mod scope;
mod status;
mod subject;
pub mod whole;

use std::time::Duration;

pub use history::History;

use crate::catalogue::Catalogue;
use crate::model::check::Check;
use crate::model::finding::{Fact, Finding};
use crate::model::observation::{Content, Observation, Remark};
use crate::model::plan::Settings;
use crate::model::trouble::Trouble;
use crate::model::verdict::{Presence, State, Verdict};

/// How long Azure may go on giving a stray answer, or one from before a write.
const LAG: Duration = Duration::from_secs(120);

/// What a verdict needs to know of the run.
pub struct Context<'a> {
    /// From the run's start.
    pub now: Duration,
    pub settings: &'a Settings,
    pub catalogue: &'a Catalogue,
}

/// `history` is that of this very read, and takes the answer in.
pub fn judge(check: &Check, observation: Observation, history: &mut History, context: &Context<'_>) -> Verdict {
    let caller = observation.as_ref().ok().and_then(|answer| answer.caller.clone());
    let verdict = match observation.map(|answer| answer.content) {
        Ok(Content::Document(_, Some(Remark::UnreadBody(trouble)))) if probe::needs_the_body(check) => {
            // What answers while a site starts may differ from the site, so the next body may be readable.
            let state = if matches!(*trouble, Trouble::Undecodable(_)) { State::Fault } else { State::Error };
            Verdict::new(state, Fact::Trouble(*trouble))
        }
        Ok(Content::Document(document, remark)) => {
            let verdict = document::judge(check, &document, caller.as_deref(), context);
            Verdict { presence: Presence::Present, finding: Finding { remark, ..verdict.finding }, ..verdict }
        }
        Ok(Content::Status(answer)) => match check.finder().and_then(|finder| find::without_a_list(finder, &answer)) {
            Some(verdict) => verdict,
            None => status::judge(check, answer, history, context.settings),
        },
        Ok(Content::Unreachable(trouble)) => Verdict::new(State::Pending, Fact::Trouble(trouble)),
        // The resource has answered, so running out of time is no error.
        Err(fault) if fault.trouble == Trouble::ActionUnfinished => {
            Verdict { presence: Presence::Present, ..Verdict::new(State::Fault, Fact::Trouble(fault.trouble)) }
        }
        Err(fault) if fault.may_pass => Verdict::new(State::Fault, Fact::Trouble(fault.trouble)),
        Err(fault) => Verdict::new(State::Error, Fact::Trouble(fault.trouble)),
    };
    history.take_in(verdict, context.now)
}
