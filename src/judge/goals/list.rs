//! Judges a list by its worst element, and decides which elements need a read of their own.

use std::rc::Rc;

use serde_json::Value;

use super::idle;
use crate::catalogue::{Catalogue, Depth, Proof};
use crate::condition::{TooCostly, member, text_member};
use crate::judge::age::Age;
use crate::judge::parts::combine::with_unsent_probes;
use crate::judge::parts::links::LinkFollower;
use crate::judge::parts::table::Parent;
use crate::judge::rules::causes;
use crate::judge::subject::{Judged, Subject, page_elements};
use crate::model::check::{Check, Need, Origin, Relation, RelationKind};
use crate::model::finding::{Fact, Finding};
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::policy::Goal;
use crate::model::read::{ArmRead, Read};
use crate::model::resource_id::ResourceId;
use crate::model::verdict::{ProbeResult, State, Verdict};
use crate::text::eq_ignoring_case;

/// Returns the list's elements, if the path ends in a resource type and the answer has a `value` array.
pub fn elements<'a>(read: &Read, document: &'a Value) -> Option<&'a [Value]> {
    let may_be_list = match read {
        Read::Arm(read) => read.id.ends_in_a_type(),
        Read::Saved(saved) => saved.may_be_list,
        _ => false,
    };
    page_elements(document).filter(|_| may_be_list)
}

pub fn judge<'a>(list: &Subject<'a>, check: &Check, elements: &'a [Value]) -> Judged {
    let elements = selected(list, elements)?;
    let total = elements.len();
    if total == 0 && list.rule.is_some_and(|rule| rule.select.is_some()) && !check.may_be_missing() {
        return Ok(Verdict::pending_as(ProbeResult::Unconfirmed, Fact::NoneSelected));
    }
    let may_be_empty = check.is_linked_as(RelationKind::List) || matches!(check.policy.goal, Goal::Idle);
    if total == 0 && !may_be_empty {
        return Ok(Verdict::new(State::Pending, Fact::EmptyList));
    }
    // A link's own rule is written for the fields that its list shows, so the elements need no further reads.
    let has_rule_from_link = list.has_rule_from_link();
    let mut follower = LinkFollower::for_check(check);
    follower.may_follow_parent_links = false;
    let can_read_more = !has_rule_from_link && !follower.is_offline && check.policy.depth > Depth::Shallow;
    let mut whole = Verdict::ready(Fact::EmptyList, Proof::Serving);
    let owner = list.id.and_then(ResourceId::parent);
    let (mut ready, mut worst, mut grace) = (0, None, None);
    for element in elements {
        list.budget.spend_on_element()?;
        let text = |name| text_member(element, name);
        let element_type_rule =
            text("type").filter(|_| !has_rule_from_link).and_then(|kind| list.catalogue.rule_for(kind));
        let id = Subject::id_in(element).filter(|id| !id.ends_in_a_type());
        let type_rule = element_type_rule.as_deref().or(list.type_rule);
        let rule = type_rule.map(|rule| &*rule.rule).or(list.rule);
        let subject = Subject { document: element, id: id.as_ref(), rule, type_rule, ..*list };
        let age = Age::new(subject.written()?, None, &[], list.policy.timing.settle, list.now);
        let subject = Subject { age, was_new: false, is_in_a_named_list: check.origin == Origin::Named, ..subject };
        let mut verdict = idle::judge_idle_or_ready(&subject)?;
        // For a probe, an element that awaits someone else counts as "not yet", and not as an unexplained answer.
        if verdict.state == State::Pending && matches!(verdict.finding.fact, Fact::Stopped { .. }) {
            verdict.probe_result = Some(ProbeResult::NotYet);
        }
        causes::add(&subject, owner.as_ref(), &mut verdict)?;
        follower.follow(&subject, &mut verdict)?;
        whole.causes.append(&mut verdict.causes);
        whole.parts.extend(verdict.parts.extract_if(.., |part| part.need() == Need::Informing));
        if let Some(id) = id.as_ref().filter(|_| can_read_more && needs_own_read(&subject, &verdict)) {
            whole.parts.push(element_check(id.clone(), &follower, check, list.catalogue));
            // If the list shows that the element is not ready, that verdict counts. If the list only omits fields, the
            // element's own read decides.
            if verdict.state == State::Ready || only_lacks_paths(&verdict) {
                continue;
            }
        } else {
            whole.parts.append(&mut verdict.parts);
            let parent = Parent {
                rule,
                policy: list.policy,
                age,
                was_new: age.is_new(),
                had_a_bad_answer: false,
                is_found: list.is_found,
                role: None,
            };
            verdict = with_unsent_probes(verdict, &parent);
        }
        if verdict.state == State::Skipped {
            let id = text("id").or(text("name")).unwrap_or_default();
            whole.seen.skipped.push(NotSeen::resource(id, WhyNotSeen::Answered(Rc::new(verdict.finding))));
            continue;
        }
        whole.seen.unchecked.append(&mut verdict.seen.unchecked);
        whole.seen.proof = whole.seen.proof.min(verdict.seen.proof);
        ready += usize::from(verdict.state == State::Ready);
        // Of two pending elements, the one with a grace period is worse, since the grace period can run out.
        if (verdict.state, verdict.finding.grace.is_some()) > (whole.state, grace.is_some()) {
            (whole.state, whole.probe_result, grace) =
                (verdict.state, verdict.probe_result, verdict.finding.grace.take());
            worst = Some((text("name").map(str::to_owned), Rc::new(verdict.finding)));
        }
    }
    if whole.seen.skipped.len() == total {
        whole.seen.proof = Proof::Exists;
    }
    Ok(Verdict { finding: Finding { grace, ..Fact::List { ready, total, worst }.into() }, ..whole })
}

/// Returns the elements that the rule's `select` matches, or all of them if the rule has no `select`.
fn selected<'a>(list: &Subject<'a>, elements: &'a [Value]) -> Result<Vec<&'a Value>, TooCostly> {
    let Some(selector) = list.rule.filter(|_| list.has_rule_from_link()).and_then(|rule| rule.select.as_ref()) else {
        return Ok(elements.iter().collect());
    };
    let mut selected = Vec::new();
    let Some(wanted) = list.fill(&selector.is)?.map(|phrase| phrase.text()) else {
        return Ok(selected);
    };
    for document in elements {
        list.budget.spend_on_element()?;
        let id = Subject::id_in(document);
        let element = Subject { document, id: id.as_ref(), ..*list };
        for template in &selector.whose {
            if element.fill(template)?.is_some_and(|value| eq_ignoring_case(&value.text(), &wanted)) {
                selected.push(document);
                break;
            }
        }
    }
    Ok(selected)
}

/// Whether the element's rule needs more than the list shows.
fn needs_own_read(element: &Subject<'_>, verdict: &Verdict) -> bool {
    let lacks = |query: &str| {
        let properties = member(element.document, "properties").unwrap_or(element.document);
        query.strip_prefix("$expand=").is_none_or(|expanded| member(properties, expanded).is_none())
    };
    let query = element.type_rule.and_then(|rule| rule.query.as_deref());
    let lacks_the_query = !matches!(element.policy.goal, Goal::Idle) && query.is_some_and(lacks);
    let needs_more_polls = element.rule.is_some_and(|rule| rule.settling.consecutive_polls.is_some());
    let is_still_settling = element.age.is_new() && (needs_more_polls || !verdict.unsent_probes.is_empty());
    let may_hide_a_state = element.rule.is_none() && !element.is_found && verdict.finding.fact == Fact::Exists;
    !matches!(verdict.state, State::Failed | State::Skipped)
        && (only_lacks_paths(verdict)
            || lacks_the_query
            || is_still_settling
            || may_hide_a_state
            || !verdict.parts.is_empty())
}

fn only_lacks_paths(verdict: &Verdict) -> bool {
    match &verdict.finding.fact {
        Fact::Unmet(readings) => readings.iter().all(|reading| reading.evidence.saw_nothing()),
        Fact::NoState(_) | Fact::PartUnnamed(_) => true,
        _ => false,
    }
}

fn element_check(id: ResourceId, follower: &LinkFollower, list: &Check, catalogue: &Catalogue) -> Check {
    let origin = Origin::Linked(Box::new(Relation::element_of(list)));
    Check::on_resource(ArmRead::new(id, catalogue), catalogue, Rc::clone(&follower.policy), origin)
}
