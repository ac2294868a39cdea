//! Gives one observation its verdict.

use serde_json::{Value, json};

use super::{document, status};
use crate::condition::Budget;
use crate::judge::gates::find;
use crate::judge::goals::{deletable, deleted, endpoint};
use crate::judge::history::History;
use crate::judge::parts::links::LinkFollower;
use crate::judge::rules::ready;
use crate::judge::subject::{Context, Subject};
use crate::model::check::{Check, Origin};
use crate::model::finding::{Fact, Finding};
use crate::model::observation::{Answer, Content, Fault, Observation, ProbeDetail, StatusAnswer};
use crate::model::policy::Goal;
use crate::model::question::Question;
use crate::model::read::Read;
use crate::model::trouble::{CertificateFlaw, Trouble};
use crate::model::verdict::{Consecutive, Presence, ProbeResult, State, Verdict};

/// Judges an observation. `history` belongs to this read, and is updated with the answer.
pub fn judge(check: &Check, observation: Observation, history: &mut History, context: &Context<'_>) -> Verdict {
    let default_probe_result = usual_probe_result(check, &observation);
    let (verdict, request_id) = match observation {
        Ok(answer) => (judge_answer(check, &answer, history, context), answer.request_id),
        Err(fault) => (judge_fault(check, fault, history), None),
    };
    let mut verdict = history.record(verdict, context.now);
    // For these questions, neither a 200 nor a 404 describes a resource, so the finding is replaced.
    match (check.question(), verdict.state) {
        (Some(Question::NameCheck | Question::NameExists), State::Ready) => {
            verdict.finding = Fact::Name { is_free: true }.into()
        }
        (Some(Question::Parent), State::Ready) => verdict.finding = Fact::ReadToConfirm.into(),
        _ => {}
    }
    let probe_result = match (verdict.state, verdict.presence) {
        (State::Ready, _) => Some(ProbeResult::Good),
        (State::Failed | State::Skipped, Presence::Present) => None,
        _ => verdict.probe_result.or(Some(default_probe_result)),
    };
    let consecutive = consecutive_polls(check, &verdict, history, context).filter(|_| verdict.state == State::Ready);
    Verdict { probe_result, consecutive, rule: check.rule.clone(), request_id, seen_at: context.now, ..verdict }
}

fn judge_answer(check: &Check, answer: &Answer, history: &mut History, context: &Context<'_>) -> Verdict {
    match &answer.content {
        Content::Document(_, Some(ProbeDetail::UnreadBody(trouble))) if endpoint::needs_the_body(check) => {
            // A placeholder page may be served while a site starts, so the next body may be readable.
            let state = if matches!(**trouble, Trouble::Undecodable(_)) { State::Fault } else { State::Error };
            Verdict::new(state, Fact::Trouble(Trouble::clone(trouble)))
        }
        Content::Document(document, _) if document::lacks_a_resource(check, document) => {
            Verdict::new(State::Fault, Fact::NoResource)
        }
        Content::Document(document, probe_detail) => {
            let verdict = document::judge(check, document, answer, history, context);
            let finding = Finding { probe_detail: probe_detail.clone(), ..verdict.finding };
            Verdict { presence: Presence::Present, finding, ..verdict }
        }
        // A list that may be missing is judged as an empty list, which also answers the question.
        Content::Status(status) if status.status == 404 && check.may_be_missing() && check.question().is_some() => {
            document::judge(check, &json!({"value": []}), answer, history, context)
        }
        Content::Status(status) => judge_status(check, status.clone(), history, context),
        Content::Unreachable(trouble) => Verdict::new(State::Pending, Fact::Trouble(trouble.clone())),
    }
}

fn judge_status(check: &Check, answer: Box<StatusAnswer>, history: &History, context: &Context<'_>) -> Verdict {
    if let Some(verdict) = check.finder().and_then(|finder| find::handle_missing_list(finder, &answer)) {
        return verdict;
    }
    if check.relation().is_some() && !status::is_in_another_tenant(check, &answer) {
        let (document, budget) =
            (json!({"status": answer.status, "errorCode": answer.error.code}), Budget::for_one_answer());
        if let Ok(Some(verdict)) = ready::named_obstacle(&Subject::new(check, &document, None, &budget, context)) {
            return verdict;
        }
    }
    let needs_parent_read = status::needs_parent_read(check, &answer, history);
    let mut verdict = status::judge(check, answer, history, context.settings);
    if verdict.state != State::Ready {
        return verdict;
    }
    let budget = Budget::for_one_answer();
    let subject = Subject::new(check, &Value::Null, check.read.id(), &budget, context);
    if needs_parent_read {
        deleted::add_parent_read(&subject, check, &mut verdict);
    }
    // A soft-deleted resource may still reserve the name of the resource that is gone.
    let awaits_deletion = matches!(check.policy.goal, Goal::Deleted | Goal::Purged);
    if awaits_deletion && LinkFollower::for_check(check).follow(&subject, &mut verdict).is_err() {
        return Verdict::new(State::Error, Fact::TooCostly);
    }
    verdict
}

fn judge_fault(check: &Check, fault: Fault, history: &History) -> Verdict {
    let is_retried = match &fault.trouble {
        Trouble::SignInRefused(refusal) => check.policy.retry_on.iter().any(|code| refusal.names_code(code)),
        _ => false,
    };
    let state = match fault.is_transient {
        _ if is_retried => State::Pending,
        _ if lacks_a_token(&fault) && status::is_optional_in_entra(check, history) => State::Uncheckable,
        true => State::Fault,
        false => State::Error,
    };
    // An unfinished action shows that the resource has answered, so reaching the deadline is a timeout and not an
    // error.
    let presence = if fault.trouble == Trouble::ActionUnfinished { Presence::Present } else { Presence::Unknown };
    Verdict { presence, ..Verdict::new(state, Fact::Trouble(fault.trouble)) }
}

fn lacks_a_token(fault: &Fault) -> bool {
    !fault.is_transient
        && matches!(fault.trouble, Trouble::NoTokenFor(_) | Trouble::NoGraph | Trouble::SignInRefused(_))
}

/// The probe result for an observation, unless the probe's rule gives a more exact one.
fn usual_probe_result(check: &Check, observation: &Observation) -> ProbeResult {
    let result_for_status = |status: u64| match status {
        408 | 429 | 500.. => ProbeResult::Fault,
        // A role's probe tests the caller's access, so a 401 or 403 there does not mean that the probe is not allowed.
        401 | 403 if check.question() != Some(&Question::Honoured) => ProbeResult::Refused,
        _ => ProbeResult::Unknown,
    };
    let is_closed = matches!(*check.read, Read::Url(_)) && check.relation().is_some_and(|relation| relation.is_closed);
    let result_for_trouble = |trouble: &Trouble, otherwise| match trouble {
        // A TLS-inspecting proxy will still be there at the next attempt, so a retry would not help.
        Trouble::Certificate { flaw: CertificateFlaw::UntrustedIssuer, .. } => ProbeResult::Unknown,
        trouble if trouble.is_connection_failure() && is_closed => ProbeResult::Blocked,
        trouble if trouble.is_connection_failure() => ProbeResult::Unreachable,
        _ => otherwise,
    };
    match observation.as_ref().map(|answer| &answer.content) {
        Ok(Content::Status(answer)) if status::is_in_another_tenant(check, answer) => ProbeResult::Refused,
        Ok(Content::Status(answer)) => result_for_status(answer.status.into()),
        Ok(Content::Document(document, _)) if check.read.is_endpoint() => {
            document["status"].as_u64().map_or(ProbeResult::Unreachable, result_for_status)
        }
        Ok(Content::Document(..)) => ProbeResult::Unknown,
        Ok(Content::Unreachable(trouble)) => result_for_trouble(trouble, ProbeResult::Fault),
        Err(fault) if lacks_a_token(fault) => ProbeResult::Refused,
        Err(fault) => result_for_trouble(
            &fault.trouble,
            if fault.is_transient { ProbeResult::Fault } else { ProbeResult::Unknown },
        ),
    }
}

/// Counts the consecutive polls of a read that is ready. Returns None if one answer is enough, as it is for an old
/// resource that was ready at once.
fn consecutive_polls(
    check: &Check,
    verdict: &Verdict,
    history: &History,
    context: &Context<'_>,
) -> Option<Consecutive> {
    let settling = check.rule.as_ref().map(|rule| &rule.settling);
    let wanted = match check.policy.goal {
        _ if matches!(check.question(), Some(Question::Locks(_))) => deletable::POLLS_WITHOUT_A_LOCK,
        Goal::BuiltIn | Goal::Idle => settling?.consecutive_polls?,
        Goal::Deleted | Goal::Purged => settling?.consecutive_polls_gone?,
        Goal::Until { .. } | Goal::Exists | Goal::Deletable => return None,
    };
    let age = history.age(check, context.now);
    // Azure gives no timestamp for a deletion, nor for the creation of some Entra objects.
    let is_undated = verdict.presence == Presence::Absent
        || (check.origin == Origin::Named && check.read.is_in_entra() && !age.has_a_timestamp());
    let needs_consecutive_polls =
        age.is_new() || history.had_a_bad_answer || (is_undated && check.policy.timing.settle.is_some());
    needs_consecutive_polls.then_some(Consecutive { seen: history.good_polls, wanted })
}
