//! Decides what one observation means for one check. Pure: no clock and no I/O.

mod address;
mod age;
mod by_conditions;
mod by_rule;
pub mod causes;
mod destination;
mod document;
mod find;
mod generic;
mod history;
mod idle;
mod links;
mod list;
pub mod members;
mod probe;
mod provisioning;
mod recency;
mod role;
mod scope;
mod status;
mod subject;
mod teardown;
mod tries;
pub mod whole;

use std::time::Duration;

pub use history::History;

use crate::catalogue::Catalogue;
use crate::model::check::{Check, Need};
use crate::model::finding::{Fact, Finding};
use crate::model::observation::{Answer, Content, Fault, Observation, ProbeDetail, StatusAnswer};
use crate::model::plan::Settings;
use crate::model::policy::Goal;
use crate::model::related::Miss;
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
    let verdict = match observation {
        Ok(answer) => of_an_answer(check, &answer, history, context),
        Err(fault) => of_a_fault(check, fault),
    };
    let mut verdict = history.take_in(verdict, context.now);
    recency::take_in(check, &mut verdict, history, context.now);
    verdict
}

fn of_an_answer(check: &Check, answer: &Answer, history: &mut History, context: &Context<'_>) -> Verdict {
    let is_a_try = check.need() == Need::Tried;
    let mut verdict = match &answer.content {
        Content::Document(_, Some(ProbeDetail::UnreadBody(trouble))) if probe::needs_the_body(check) && !is_a_try => {
            // What answers while a site starts may differ from the site, so the next body may be readable.
            let state = if matches!(**trouble, Trouble::Undecodable(_)) { State::Fault } else { State::Error };
            Verdict::new(state, Fact::Trouble(Trouble::clone(trouble)))
        }
        Content::Document(document, _) if document::lacks_a_resource(check, document) => match is_a_try {
            true => tries::missed(Miss::NoAnswer, Fact::NoResource),
            false => Verdict::new(State::Fault, Fact::NoResource),
        },
        Content::Document(document, probe_detail) => {
            let verdict = document::judge(check, document, answer, history, context);
            let finding = Finding { probe_detail: probe_detail.clone(), ..verdict.finding };
            Verdict { presence: Presence::Present, finding, ..verdict }
        }
        // A list that is not there is an empty one.
        Content::Status(status) if is_a_try && status.status == 404 && check.may_be_missing() => {
            document::judge(check, &serde_json::json!({"value": []}), answer, history, context)
        }
        Content::Status(status) if is_a_try => tries::of_a_status(check, status.clone(), context),
        Content::Status(status) => of_a_status(check, status.clone(), history, context),
        Content::Unreachable(trouble) if is_a_try => tries::missed(Miss::NoAnswer, Fact::Trouble(trouble.clone())),
        Content::Unreachable(trouble) => Verdict::new(State::Pending, Fact::Trouble(trouble.clone())),
    };
    if is_a_try && answer.content.status() == Some(429) {
        tries::bear_with_throttling(check, &mut verdict, answer.retry_after);
    }
    verdict
}

fn of_a_status(check: &Check, answer: Box<StatusAnswer>, history: &History, context: &Context<'_>) -> Verdict {
    if let Some(verdict) = check.finder().and_then(|finder| find::without_a_list(finder, &answer)) {
        return verdict;
    }
    let verdict = status::judge(check, answer, history, context.settings);
    match (verdict.state, &check.policy.goal) {
        (State::Ready, Goal::Deleted | Goal::Purged) => teardown::follow_what_is_left(check, verdict, context),
        _ => verdict,
    }
}

fn of_a_fault(check: &Check, fault: Fault) -> Verdict {
    let is_waited_out = |trouble: &Trouble| match trouble {
        Trouble::SignInRefused(refusal) => check.policy.retry_on.iter().any(|code| refusal.names_code(code)),
        _ => false,
    };
    match fault.trouble {
        _ if check.need() == Need::Tried => tries::of_a_fault(fault),
        // The resource has answered, so running out of time is no error.
        Trouble::ActionUnfinished => {
            Verdict { presence: Presence::Present, ..Verdict::new(State::Fault, Fact::Trouble(fault.trouble)) }
        }
        trouble if is_waited_out(&trouble) => Verdict::new(State::Pending, Fact::Trouble(trouble)),
        trouble if fault.may_pass => Verdict::new(State::Fault, Fact::Trouble(trouble)),
        trouble => Verdict::new(State::Error, Fact::Trouble(trouble)),
    }
}
