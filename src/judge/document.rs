//! Judges a document as the check's goal asks.

use std::rc::Rc;

use serde_json::Value;

use super::links::Follower;
use super::subject::{Judged, Subject};
use super::{
    Context, History, age, by_conditions, by_rule, causes, find, list, members, probe, recency, role, scope, teardown,
    tries,
};
use crate::catalogue::Proof;
use crate::condition::{Budget, Path, Quantifier, TooCostly, member};
use crate::model::check::{Check, Need, RelationKind, Role};
use crate::model::event::Mistyped;
use crate::model::finding::Fact;
use crate::model::observation::Answer;
use crate::model::policy::{Goal, Policy};
use crate::model::question::Question;
use crate::model::read::{Method, Read};
use crate::model::related::{Miss, PartName, Unchecked, WhyUnchecked};
use crate::model::resource_id::{ResourceId, is_deployment_type};
use crate::model::trouble::Trouble;
use crate::model::verdict::{State, Verdict};

pub fn judge(
    check: &Check,
    document: &Value,
    answer: &Answer,
    history: &mut History,
    context: &Context<'_>,
) -> Verdict {
    let catalogue = context.catalogue;
    let id = match (&check.role, &*check.read) {
        (Role::LookUp(finder), _) => return find::judge(finder, check, document, context),
        (Role::Gate(members), Read::Scope(scope)) => return scope::judge(scope, members, document, catalogue),
        (_, Read::Arm(read)) => Some(read.id.clone()),
        (_, Read::Saved(saved)) => saved.id.clone().or_else(|| id_in(document)),
        _ => None,
    };
    let budget = Budget::for_one_answer();
    let subject = Subject::new(check, document, id.as_ref(), &budget, context);
    let subject = Subject { caller: answer.caller.as_deref(), time: answer.time, ..subject };
    with_captures(&subject, check, history).unwrap_or_else(|TooCostly| match check.need() {
        Need::Tried => tries::missed(Miss::NoAnswer, Fact::TooCostly),
        _ => Verdict::new(State::Error, Fact::TooCostly),
    })
}

/// Whether a GET has answered with what can be no resource and no list, as a proxy or a provider in trouble may.
pub fn lacks_a_resource(check: &Check, document: &Value) -> bool {
    let is_a_get = match &*check.read {
        Read::Arm(read) => read.method == Method::Get,
        other => matches!(other, Read::Saved(_)),
    };
    let is_left_to_the_user = matches!(check.policy.goal, Goal::Until { .. } | Goal::Exists);
    is_a_get
        && match document {
            Value::Null => true,
            Value::Object(members) if members.len() == 1 => member(document, "error").is_some(),
            Value::Object(members) => members.is_empty() && !is_left_to_the_user,
            _ => !is_left_to_the_user,
        }
}

pub fn id_in(document: &Value) -> Option<ResourceId> {
    ResourceId::parse(member(document, "id")?.as_str()?).ok()
}

fn with_captures<'a>(subject: &Subject<'a>, check: &'a Check, history: &mut History) -> Judged {
    let verdict = match check.relation().zip(check.question()) {
        Some((_, Question::Twin(id))) => teardown::twin(subject, check, id)?,
        Some((_, Question::Locks(id))) => teardown::locks(subject, id),
        Some((relation, Question::Role(step))) => role::judge(subject, check, relation, step)?,
        _ if check.need() == Need::Tried => tries::of_a_document(subject, check, by_goal(subject, check, history)?)?,
        _ => age::weigh(subject, by_goal(subject, check, history)?),
    };
    let mut verdict = by_conditions::add_also(subject, &check.policy.also, verdict)?;
    verdict.recency = recency::of(subject)?;
    if check.policy.tolerate_failure && verdict.is_failing() {
        (verdict.state, verdict.patience, verdict.finding.is_tolerated) = (State::Pending, None, true);
    }
    if verdict.state == State::Ready {
        verdict.seen.captured = capture(subject, &check.policy.captures)?;
    }
    // It has a budget of its own, so that a warning never turns a verdict into an error.
    verdict.mistyped =
        mistyped(&Subject { budget: &Budget::for_one_answer(), ..*subject }, verdict.state).unwrap_or_default();
    Ok(verdict)
}

fn by_goal<'a>(subject: &Subject<'a>, check: &'a Check, history: &mut History) -> Judged {
    let vetoes = subject.evaluate_each(&check.policy.fail_on, Quantifier::Any)?;
    if let Some(veto) = vetoes.iter().find(|veto| veto.holds) {
        let mut verdict = Verdict::new(State::Failed, Fact::Failure(subject.evidence(veto).into()));
        if !check.read.is_probe() {
            verdict.finding.said = by_rule::what_azure_says(subject)?;
        }
        return Ok(verdict);
    }
    if check.read.is_probe() {
        return probe::judge(subject, check);
    }
    if let Role::Gate(members) = &check.role {
        return with_members(subject, check, members);
    }
    match &check.policy.goal {
        Goal::Exists => Ok(Verdict::ready(Fact::Exists, Proof::Exists)),
        Goal::Deleted | Goal::Purged => teardown::still_there(subject, history),
        Goal::Deletable => teardown::deletable(subject, check),
        Goal::Until { conditions, .. } => by_conditions::judge(subject, conditions),
        // The rule that a link gives for one thing is about the whole answer, even if that holds a list.
        _ if check.is_linked_as(RelationKind::Named) && subject.has_own_rule() => with_parts(subject, check),
        Goal::BuiltIn | Goal::Idle => match list::elements(&check.read, subject.document) {
            Some(elements) => list::judge(subject, check, elements),
            None if check.is_linked_as(RelationKind::List) => {
                Ok(Verdict::new(State::Fault, Fact::Trouble(Trouble::PageWithoutElements)))
            }
            None => with_parts(subject, check),
        },
    }
}

fn with_parts(subject: &Subject<'_>, check: &Check) -> Judged {
    let mut verdict = by_rule::judge_for_goal(subject)?;
    causes::add(subject, subject.id, &mut verdict)?;
    Follower::of(check).follow(subject, &mut verdict)?;
    if matches!(*check.read, Read::Saved(_)) && verdict.state == State::Ready && is_deployment(check) {
        verdict.seen.unchecked.push(Unchecked::new(PartName::unread("resources"), WhyUnchecked::SavedDeployment));
    }
    Ok(verdict)
}

fn is_deployment(check: &Check) -> bool {
    check.read.resource_type().is_some_and(|kind| is_deployment_type(&kind))
}

fn with_members(subject: &Subject<'_>, check: &Check, policy: &Rc<Policy>) -> Judged {
    let verdict = with_parts(subject, check)?;
    if verdict.state != State::Ready {
        return Ok(verdict);
    }
    let Some(entries) = members::entries_in(subject.document) else {
        return Ok(Verdict::new(State::Error, Fact::NoMemberList));
    };
    let members = members::members(&entries, policy, subject.catalogue);
    Ok(Verdict { members: Some(members), finding: Fact::Lists(entries.len()).into(), ..verdict })
}

fn capture(subject: &Subject<'_>, captures: &[(String, Rc<Path>)]) -> Result<Vec<(String, Value)>, TooCostly> {
    let mut captured = Vec::new();
    for (name, path) in captures {
        let found = path.values(subject.document, subject.budget)?;
        found.iter().try_for_each(|value| subject.budget.spend_on_a_copy(value))?;
        let value = match found[..] {
            [] => Value::Null,
            [only] => only.clone(),
            _ => found.into_iter().cloned().collect(),
        };
        captured.push((name.clone(), value));
    }
    Ok(captured)
}

fn mistyped(subject: &Subject<'_>, state: State) -> Result<Vec<Mistyped>, TooCostly> {
    let mut paths: Vec<(bool, &Path)> = subject.policy.fail_on.iter().map(|veto| (false, veto.path())).collect();
    // What a pending answer lacks may yet come.
    if state == State::Ready {
        paths.extend(subject.policy.captures.iter().map(|(_, path)| (true, &**path)));
    }
    let mut mistyped = Vec::new();
    for (is_capture, path) in paths {
        if let Some(closest_key) = path.likely_meant(subject.document, subject.budget)? {
            mistyped.push(Mistyped { is_capture, path: path.text().to_owned(), closest_key });
        }
    }
    Ok(mistyped)
}
