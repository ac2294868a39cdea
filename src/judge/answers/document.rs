//! Judges a response body against the check's goal.

use std::rc::Rc;

use serde_json::Value;

use crate::catalogue::{Address, Depth, Proof};
use crate::condition::{Budget, Path, Quantifier, TooCostly, member};
use crate::judge::age::Age;
use crate::judge::gates::{deployment, find, members, scope};
use crate::judge::goals::{conditions, deletable, deleted, endpoint, idle, list, purged};
use crate::judge::history::History;
use crate::judge::parts::links::LinkFollower;
use crate::judge::parts::{created, role, role_wait};
use crate::judge::rules::{causes, lines};
use crate::judge::subject::{Context, Judged, Subject};
use crate::model::check::{Check, Need, Origin, RelationKind, Role};
use crate::model::event::Mistyped;
use crate::model::finding::Fact;
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::observation::Answer;
use crate::model::policy::{Goal, Policy};
use crate::model::question::Question;
use crate::model::read::{Method, Read};
use crate::model::related::PartName;
use crate::model::resource_id::is_deployment_type;
use crate::model::trouble::Trouble;
use crate::model::verdict::{Member, State, Verdict};

pub fn judge(
    check: &Check,
    document: &Value,
    answer: &Answer,
    history: &mut History,
    context: &Context<'_>,
) -> Verdict {
    let id = match (&check.role, &*check.read) {
        (Role::LookUp(finder), _) => return find::judge(finder, check, document, context),
        (_, Read::Arm(read)) => Some(read.id.clone()),
        (_, Read::Saved(saved)) => saved.id.clone().or_else(|| Subject::id_in(document)),
        _ => None,
    };
    let budget = Budget::for_one_answer();
    let subject = Subject::new(check, document, id.as_ref(), &budget, context);
    let subject = Subject { caller: answer.caller.as_deref(), time: answer.time, ..subject };
    if let (Role::Gate(members), Read::Scope(scope)) = (&check.role, &*check.read) {
        return scope::judge(&subject, scope, members, history, context.settings);
    }
    judge_and_capture(&subject, check, history).unwrap_or_else(|TooCostly| Verdict::new(State::Error, Fact::TooCostly))
}

/// Whether a GET returned a body that is neither a resource nor a list, as a proxy or a failing provider may.
pub fn lacks_a_resource(check: &Check, document: &Value) -> bool {
    let is_a_get = match &*check.read {
        Read::Arm(read) => read.method == Method::Get,
        other => matches!(other, Read::Saved(_)),
    };
    let accepts_any_shape = matches!(check.policy.goal, Goal::Until { .. } | Goal::Exists);
    is_a_get
        && match document {
            Value::Null => true,
            Value::Object(members) if members.len() == 1 => member(document, "error").is_some(),
            Value::Object(members) => members.is_empty() && !accepts_any_shape,
            _ => !accepts_any_shape,
        }
}

fn judge_and_capture<'a>(subject: &Subject<'a>, check: &'a Check, history: &mut History) -> Judged {
    history.record_timestamp(subject.written()?);
    let subject = &Subject { age: history.age(check, subject.now), was_new: history.was_new, ..*subject };
    let verdict = match check.relation().zip(check.question()) {
        Some((_, Question::SoftDeleted(id))) => purged::soft_deleted(subject, check, id)?,
        Some((_, Question::Locks(id))) => deletable::locks(subject, id),
        Some((_, Question::DenyAssignments(id))) => deletable::deny_assignments(subject, id),
        Some((_, Question::NameExists)) => Verdict::new(State::Pending, Fact::Name { is_free: false }),
        Some((_, Question::Parent)) => Verdict::ready(Fact::Exists, Proof::Exists),
        Some((_, Question::Created(id))) => created::judge(subject, id),
        Some((relation, Question::Role(step))) => {
            let (mut verdict, next) = role::judge(subject, relation, step)?;
            next.into_iter().for_each(|next| {
                LinkFollower::for_check(check).add(subject, "role", relation.need, next, &mut verdict)
            });
            verdict
        }
        Some((_, Question::RoleWait(step))) => {
            let (mut verdict, next) = role_wait::judge(subject, step);
            next.into_iter()
                .for_each(|next| LinkFollower::for_check(check).add(subject, "", Need::Clue, Ok(next), &mut verdict));
            verdict
        }
        _ => purged::fail_if_purge_protected(
            subject,
            deployment::apply_since(subject, judge_by_goal(subject, check, history)?),
        )?,
    };
    let mut verdict = conditions::add_also(subject, &check.policy.also, verdict)?;
    if check.policy.tolerate_failure && verdict.is_failing() {
        (verdict.state, verdict.finding.grace, verdict.finding.is_tolerated) = (State::Pending, None, true);
    }
    if verdict.state == State::Ready {
        verdict.seen.captured = capture(subject, &check.policy.captures)?;
    }
    // The search for typos has its own budget, so that a warning never turns a verdict into an error.
    verdict.mistyped =
        mistyped(&Subject { budget: &Budget::for_one_answer(), ..*subject }, verdict.state).unwrap_or_default();
    Ok(verdict)
}

fn judge_by_goal<'a>(subject: &Subject<'a>, check: &'a Check, history: &mut History) -> Judged {
    let fail_conditions = subject.evaluate_each(&check.policy.fail_on, Quantifier::Any)?;
    if let Some(condition) = fail_conditions.iter().find(|condition| condition.holds) {
        let mut verdict = Verdict::new(State::Failed, Fact::Failure(subject.evidence(condition).into()));
        if !check.read.is_endpoint() {
            verdict.finding.said = lines::azure_errors(subject)?;
        }
        return Ok(verdict);
    }
    if check.read.is_endpoint() {
        return endpoint::judge(subject, check);
    }
    if let Role::Gate(members) = &check.role {
        return judge_gate(subject, check, members);
    }
    if check.policy.goal.is_a_teardown()
        && let Some(verdict) = deleted::judge_by_rule(subject)?
    {
        return Ok(verdict);
    }
    match &check.policy.goal {
        Goal::Exists => Ok(Verdict::ready(Fact::Exists, Proof::Exists)),
        Goal::Deleted | Goal::Purged => deleted::judge_existing(subject, history),
        Goal::Deletable => deletable::judge(subject, check),
        Goal::Until { conditions, .. } => conditions::judge(subject, conditions),
        // A link's own rule for a single resource applies to the whole answer, even if that contains a list.
        _ if check.is_linked_as(RelationKind::Named) && subject.has_rule_from_link() => {
            judge_with_parts(subject, check)
        }
        Goal::BuiltIn | Goal::Idle => match list::elements(&check.read, subject.document) {
            Some(elements) => list::judge(subject, check, elements),
            None if check.is_linked_as(RelationKind::List) => {
                Ok(Verdict::new(State::Fault, Fact::Trouble(Trouble::PageWithoutElements)))
            }
            None => judge_with_clues(subject, check, history),
        },
    }
}

fn judge_with_parts(subject: &Subject<'_>, check: &Check) -> Judged {
    let mut verdict = idle::judge_idle_or_ready(subject)?;
    causes::add(subject, subject.id, &mut verdict)?;
    LinkFollower::for_check(check).follow(subject, &mut verdict)?;
    if matches!(*check.read, Read::Saved(_)) && verdict.state == State::Ready && is_deployment(check) {
        verdict.seen.unchecked.push(NotSeen::part(PartName::unread("resources"), WhyNotSeen::SavedDeployment));
    }
    Ok(verdict)
}

/// Judges a resource, and adds the reads that determine how long to wait if it may have to be waited for by time alone.
fn judge_with_clues(subject: &Subject<'_>, check: &Check, history: &mut History) -> Judged {
    let mut verdict = judge_with_parts(subject, check)?;
    let mut clues = Vec::new();
    let mut links = subject.rule.iter().flat_map(|rule| &rule.lines.links);
    if links.any(|link| matches!(link.address, Address::Roles(_)))
        && let Some(assignment) = role_wait::assignment(subject)
    {
        if check.policy.goal == Goal::BuiltIn && check.policy.depth > Depth::Shallow && verdict.state == State::Ready {
            clues = role_wait::first_reads(subject, &assignment, history);
        }
        verdict.seen.role = Some(Box::new(assignment));
    }
    let has_usual_time = |check: &Check| check.rule.as_ref().is_some_and(|rule| rule.settling.usually.is_some());
    let needs_creation_time =
        verdict.parts.iter().any(|part| part.need() == Need::Probe && (has_usual_time(part) || has_usual_time(check)))
            && (subject.age.is_new() || (check.origin == Origin::Named && check.policy.timing.settle.is_some()));
    let has_creation_time = subject.age.has_a_timestamp() || history.was_looked_up;
    clues.extend(subject.id.filter(|_| needs_creation_time && !has_creation_time).and_then(created::look_up));
    clues
        .into_iter()
        .for_each(|read| LinkFollower::for_check(check).add(subject, "", Need::Clue, Ok(read), &mut verdict));
    Ok(verdict)
}

fn is_deployment(check: &Check) -> bool {
    check.read.resource_type().is_some_and(|kind| is_deployment_type(&kind))
}

fn judge_gate(subject: &Subject<'_>, check: &Check, policy: &Rc<Policy>) -> Judged {
    let verdict = judge_with_parts(subject, check)?;
    if verdict.state != State::Ready {
        return Ok(verdict);
    }
    let Some(entries) = members::entries_in(subject.document) else {
        return Ok(Verdict::new(State::Error, Fact::NoMemberList));
    };
    let mut members = members::members(&entries, policy, subject.catalogue);
    let is_recent = |times: &_| Age::new(None, None, &[*times], policy.timing.settle, subject.now).is_new();
    let times = deployment::times(subject, subject.document).filter(is_recent);
    for member in &mut members {
        if let Member::Check(check) = member {
            check.deployments.extend(times.filter(|_| check.is_resource()));
        }
    }
    Ok(Verdict { members: Some(members), finding: Fact::Lists(entries.len()).into(), ..verdict })
}

fn capture(subject: &Subject<'_>, captures: &[(String, Rc<Path>)]) -> Result<Vec<(String, Value)>, TooCostly> {
    let mut captured = Vec::new();
    for (name, path) in captures {
        let found = path.values(subject.document, subject.budget)?;
        found.iter().try_for_each(|value| subject.budget.spend_on_copy(value))?;
        let value = match found[..] {
            [] => Value::Null,
            [only] => only.clone(),
            _ => found.into_iter().cloned().collect(),
        };
        captured.push((name.clone(), value));
    }
    Ok(captured)
}

/// Finds the paths of `--fail-on` and `--capture` that are probably typos for a key in the document.
fn mistyped(subject: &Subject<'_>, state: State) -> Result<Vec<Mistyped>, TooCostly> {
    let mut paths: Vec<(bool, &Path)> =
        subject.policy.fail_on.iter().map(|condition| (false, condition.path())).collect();
    // A path that is missing from a pending answer may still appear.
    if state == State::Ready {
        paths.extend(subject.policy.captures.iter().map(|(_, path)| (true, &**path)));
    }
    let mut mistyped = Vec::new();
    for (is_capture, path) in paths {
        if let Some(closest_key) = path.suggest_key(subject.document, subject.budget)? {
            mistyped.push(Mistyped { is_capture, path: path.text().to_owned(), closest_key });
        }
    }
    Ok(mistyped)
}
