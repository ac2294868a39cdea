//! Tries: harmless requests from outside. Each gets a good answer or a "not yet", or it misses.
//!
//! A miss may be this machine's doing or this caller's, so it must not hang a resource that is healthy.

use std::rc::Rc;
use std::time::Duration;

use serde_json::json;

use super::by_rule::{self, first_that_holds, layers};
use super::subject::{Judged, Subject};
use super::{Context, History};
use crate::catalogue::{Depth, Proof, Rule};
use crate::condition::{Budget, TooCostly};
use crate::model::check::{Check, LONGEST_WAIT_FOR_A_TRY};
use crate::model::finding::{Fact, Finding, Spell, StatusMeaning, TimeLimit};
use crate::model::observation::{Fault, StatusAnswer};
use crate::model::policy::{Policy, least};
use crate::model::question::Question;
use crate::model::related::{Miss, PartName, Unchecked, WhyUnchecked};
use crate::model::trouble::Trouble;
use crate::model::verdict::{Limit, Patience, State, Verdict};

const MOST_THROTTLED_TRIES: u32 = 3;

pub fn missed(miss: Miss, finding: impl Into<Finding>) -> Verdict {
    Verdict { miss: Some(miss), ..Verdict::new(State::Excused, finding) }
}

/// For the resource that the try was for. Nothing where it was only a look-out, beside the read that decides.
pub fn as_unchecked(check: &Check, miss: Miss, finding: Finding) -> Option<Unchecked> {
    let is_a_look_out = matches!(check.question(), Some(Question::Twin(_) | Question::Locks(_)));
    (!is_a_look_out).then(|| Unchecked::of_a_try(PartName::of(check), WhyUnchecked::Missed(miss, Rc::new(finding))))
}

/// `verdict` is what the document would mean if it were no try's.
pub fn of_a_document(subject: &Subject<'_>, check: &Check, verdict: Verdict) -> Judged {
    if let Some(said) = as_its_rule_says(subject)? {
        return Ok(said);
    }
    let status = subject.document["status"].as_u64().filter(|_| check.read.is_probe());
    Ok(match (verdict.state, status) {
        (State::Ready | State::Failed | State::Skipped, _) => verdict,
        (_, Some(401 | 403)) if check.question() != Some(&Question::Honoured) => missed(Miss::Refused, verdict.finding),
        _ => missed(Miss::NoAnswer, verdict.finding),
    })
}

fn as_its_rule_says(subject: &Subject<'_>) -> Result<Option<Verdict>, TooCostly> {
    let layers = layers(subject)?;
    let explained = |reading| by_rule::explained(subject, Verdict::new(State::Pending, Fact::Unmet(vec![reading])));
    if let Some(reading) = first_that_holds(subject, layers.iter().flat_map(|layer| &layer.shut_out))? {
        return Ok(Some(missed(Miss::ShutOut, explained(reading)?.finding)));
    }
    first_that_holds(subject, layers.iter().flat_map(|layer| &layer.not_yet))?.map(explained).transpose()
}

/// For an answer other than 200 from Resource Manager or Graph. Its rule sees `status` and `errorCode`.
pub fn of_a_status(check: &Check, answer: Box<StatusAnswer>, context: &Context<'_>) -> Verdict {
    let tenants = check.relation().and_then(|relation| relation.tenant.as_ref()).zip(answer.caller.tenant.as_ref());
    let is_a_stranger = tenants.is_some_and(|(its, callers)| !its.eq_ignore_ascii_case(callers));
    let (document, budget) =
        (json!({"status": answer.status, "errorCode": answer.error.code}), Budget::for_one_answer());
    let subject = Subject::new(check, &document, None, &budget, context);
    let (miss, meaning) = match (answer.status, as_its_rule_says(&subject)) {
        _ if is_a_stranger => (Miss::Refused, StatusMeaning::OtherTenant),
        (_, Ok(Some(verdict))) => return verdict,
        (401 | 403, _) => (Miss::Refused, StatusMeaning::Forbidden(super::status::access(check))),
        _ => (Miss::NoAnswer, StatusMeaning::Retried),
    };
    missed(miss, Fact::Status(answer.into_shown(), meaning))
}

pub fn of_a_fault(fault: Fault) -> Verdict {
    let miss = match fault.trouble {
        Trouble::NoTokenFor(_) | Trouble::NoGraph => Miss::Refused,
        Trouble::SignInRefused(_) if !fault.may_pass => Miss::Refused,
        _ => Miss::NoAnswer,
    };
    missed(miss, Fact::Trouble(fault.trouble))
}

/// A service that only asks for a short pause gets it, a few times.
pub fn bear_with_throttling(check: &Check, verdict: &mut Verdict, pause: Option<Duration>) {
    if verdict.state == State::Excused
        && pause.unwrap_or_default() <= LONGEST_WAIT_FOR_A_TRY
        && !check.policy.timing.once
    {
        let limit = Limit::AnswersRunning(MOST_THROTTLED_TRIES);
        verdict.patience = Some(Patience { spell: Spell::Throttled, limit, then: State::Excused });
        verdict.state = State::Fault;
    }
}

/// Only a good answer ends a "not yet". `verdict` is a try's, with all that it led on to.
pub fn keep_a_not_yet(verdict: &mut Verdict, history: &mut History) {
    let has_missed = |miss: &Unchecked| matches!(miss.why, WhyUnchecked::Missed(..));
    match verdict.state {
        State::Pending => history.not_yet = Some(Rc::new(verdict.finding.clone())),
        State::Ready if !verdict.misses.iter().any(has_missed) => history.not_yet = None,
        State::Ready | State::Excused => {
            if let Some(finding) = &history.not_yet {
                *verdict = Verdict::new(State::Pending, Finding::clone(finding));
            }
        }
        _ => {}
    }
}

/// For a check that is itself only tried. One that this run has seen is not skipped for a later miss.
pub fn weigh_own_miss(check: &Check, verdict: &mut Verdict, history: &History) {
    match (verdict.state, verdict.miss) {
        (State::Excused, Some(Miss::NoAnswer)) if check.policy.depth == Depth::Deep => verdict.state = State::Pending,
        (State::Excused, Some(miss)) if history.was_seen => {
            let finding = std::mem::replace(&mut verdict.finding, Fact::Exists.into());
            let why = WhyUnchecked::Missed(miss, Rc::new(finding));
            verdict.misses.push(Unchecked::of_a_try(PartName::unread("latest state"), why));
            verdict.state = State::Ready;
        }
        _ => {}
    }
}

/// Decides what its missed tries mean for a resource.
pub fn weigh_misses(verdict: &mut Verdict, rule: Option<&Rule>, policy: &Policy, now: Duration) {
    let misses = std::mem::take(&mut verdict.misses);
    let Some(first) = misses.first().filter(|_| verdict.state == State::Ready) else {
        return;
    };
    let fresh_until = verdict.recency.fresh_until.filter(|until| *until > now);
    let settle = policy.timing.settle;
    if let Some(held) = misses.iter().find_map(|miss| held_by(miss, policy, fresh_until.and(settle))) {
        (verdict.state, verdict.finding) = (State::Pending, held);
    } else if let Some(settle) = settle
        && rule.is_some_and(|rule| rule.settling.by_age)
        && verdict.recency.written.is_some()
    {
        let why = Box::new(first.clone());
        match fresh_until {
            Some(_) => (verdict.state, verdict.finding) = (State::Pending, Fact::Aging(settle, why).into()),
            None => (verdict.seen.proof, verdict.finding) = (Proof::Aged, Fact::Aged(settle, why).into()),
        }
    } else {
        return verdict.seen.unchecked.extend(misses);
    }
    verdict.decided_at = least(verdict.decided_at, fresh_until);
}

/// Why the miss holds its resource, if it does. `settle` is set while that is fresh.
fn held_by(miss: &Unchecked, policy: &Policy, settle: Option<Duration>) -> Option<Finding> {
    let (finding, time_limit) = match (&miss.why, policy.depth, settle) {
        (WhyUnchecked::Missed(Miss::NoAnswer | Miss::ShutOut, finding), Depth::Deep, _) => (finding, None),
        (WhyUnchecked::Missed(Miss::NoAnswer, finding), _, Some(settle)) => {
            (finding, Some(TimeLimit::Gets(Spell::Unanswered, settle)))
        }
        _ => return None,
    };
    let fact = Fact::Part { part: miss.part.clone(), state: State::Pending, finding: Rc::clone(finding) };
    Some(Finding { time_limit, ..fact.into() })
}
