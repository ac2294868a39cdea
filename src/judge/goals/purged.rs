//! Checks whether something, such as a soft-deleted resource, still reserves the name of a deleted resource.

use std::rc::Rc;
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::catalogue::{Address, Link, Proof, Purpose};
use crate::condition::member;
use crate::judge::age::signed;
use crate::judge::history::History;
use crate::judge::rules::lines::{explained, layers};
use crate::judge::subject::{Judged, Subject, text_in};
use crate::model::check::{Check, Need};
use crate::model::finding::{AfterDeletion, Fact, PurgeChecks};
use crate::model::not_seen::WhyNotSeen;
use crate::model::policy::Goal;
use crate::model::question::Question;
use crate::model::resource_id::ResourceId;
use crate::model::trouble::Trouble;
use crate::model::verdict::{State, Verdict};
use crate::text::{eq_ignoring_case, time};

/// Judges a list of soft-deleted resources. `id` is that of the resource or the group that is gone.
pub fn soft_deleted(list: &Subject<'_>, check: &Check, id: &str) -> Judged {
    let (Some(elements), Ok(id)) = (list.page(), ResourceId::parse(id)) else {
        return Ok(Verdict::new(State::Fault, Fact::Trouble(Trouble::PageWithoutElements)));
    };
    let is_left =
        |element: &&Value| if id.is_scope() { was_in_the_group(element, &id) } else { has_same_name(element, &id) };
    let left: Vec<&Value> = elements.iter().filter(is_left).collect();
    let mut worst = Verdict::ready(Fact::List { ready: 0, total: 0, worst: None }, Proof::State);
    for document in left.iter().copied() {
        let element = Subject { document, id: Some(&id), ..*list };
        // Under `--deleted`, a soft-deleted resource is only reported and not waited for.
        if check.need() == Need::Probe {
            return explained(&element, Verdict::new(State::Ready, Fact::NameIsKept));
        }
        let names = |elements: &[&Value]| elements.iter().map(|each| text_in(each, "name").to_owned()).collect();
        let fact = if id.is_scope() { Fact::LeftByItsGroup(names(&[document])) } else { Fact::NameIsKept };
        let verdict = fail_if_purge_protected(&element, explained(&element, Verdict::new(State::Pending, fact))?)?;
        if verdict.state > worst.state {
            worst = verdict;
            if let Fact::LeftByItsGroup(all) = &mut worst.finding.fact {
                *all = names(&left);
            }
        }
    }
    Ok(worst)
}

/// Finds the resource group in an id. These are not all ordinary resource ids, so the group may be at any position.
fn group_in(id: &str) -> Option<&str> {
    id.split('/').skip_while(|segment| !segment.eq_ignore_ascii_case("resourceGroups")).nth(1)
}

fn has_same_name(element: &Value, id: &ResourceId) -> bool {
    // A soft-deleted resource's id has a group only for types whose names are unique within a group.
    let groups = group_in(text_in(element, "id")).zip(id.resource_group());
    eq_ignoring_case(text_in(element, "name"), id.name())
        && groups.is_none_or(|(other, own)| eq_ignoring_case(other, own))
}

/// Whether the soft-deleted resource was in this group. Its group is taken from its id, or else from its former id,
/// which is in a property such as `vaultId`.
fn was_in_the_group(element: &Value, group: &ResourceId) -> bool {
    let properties = member(element, "properties").and_then(Value::as_object).into_iter().flatten();
    let former_ids = properties.filter(|(name, _)| name.ends_with("Id")).filter_map(|(_, value)| value.as_str());
    let mut groups = [text_in(element, "id")].into_iter().chain(former_ids).filter_map(group_in);
    groups.next().is_some_and(|other| eq_ignoring_case(other, group.name()))
}

/// Fails the check if purge protection keeps the soft-deleted resource until after the deadline.
pub fn fail_if_purge_protected(subject: &Subject<'_>, verdict: Verdict) -> Judged {
    if verdict.state != State::Pending || !subject.relation.is_some_and(|relation| relation.is_for_a_purge) {
        return Ok(verdict);
    }
    let Some(path) = layers(subject)?.into_iter().find_map(|layer| layer.protected_until.as_ref()) else {
        return Ok(verdict);
    };
    // A vault gives the time in seconds since 1970.
    let instant = |text: &String| match text.parse() {
        Ok(seconds) => Timestamp::from_second(seconds).ok(),
        Err(_) => time::instant(text),
    };
    let time_left = signed(subject.deadline.saturating_sub(subject.now));
    Ok(match subject.texts(path)?.first().and_then(instant) {
        Some(end) if end.duration_since(subject.time) > time_left => {
            Verdict::new(State::Failed, Fact::Protected(end, Rc::new(verdict.finding)))
        }
        _ => verdict,
    })
}

/// Returns which of the reads for `--purged` have shown that nothing reserves the name.
pub fn checks_passed(parts: &[(Rc<Check>, Verdict)]) -> PurgeChecks {
    let mut passed = PurgeChecks::default();
    for (part, verdict) in parts.iter().filter(|(part, _)| part.relation().is_some_and(|link| link.is_for_a_purge)) {
        match part.question() {
            _ if verdict.state != State::Ready || !verdict.seen.unchecked.is_empty() => {}
            Some(Question::NameCheck | Question::NameExists) => passed.is_name_free = true,
            _ => passed.is_not_soft_deleted = true,
        }
    }
    passed
}

/// Finishes the combined verdict of a resource and its parts, under a goal that passes once the resource is gone.
pub fn conclude(
    check: &Check,
    mut whole: Verdict,
    passed: PurgeChecks,
    history: &mut History,
    now: Duration,
) -> Verdict {
    let is_purging = check.policy.goal == Goal::Purged;
    if is_purging {
        history.was_soft_deleted |= whole.state == State::Pending && history.gone_since.is_some();
        for part in &mut whole.seen.unchecked {
            part.why = WhyNotSeen::ForAPurge(Box::new(part.why.clone()));
        }
    }
    if whole.state != State::Ready {
        return whole;
    }
    if is_purging && let Some((state, fact, decided_at)) = why_purge_is_unproven(check, &whole, passed, history, now) {
        return Verdict { state, finding: fact.into(), decided_at, ..whole };
    }
    let kept =
        check.type_rule.as_ref().and_then(|rule| rule.after_deletion.clone()).filter(|_| history.gone_since.is_some());
    let purge = is_purging.then(|| PurgeChecks {
        // If the rule has `soft_deleted` lines, the resource's own answer would have shown a soft deletion.
        is_not_soft_deleted: passed.is_not_soft_deleted
            || check.rule.as_ref().is_some_and(|rule| !rule.lines.soft_deleted.is_empty()),
        is_incomplete: !whole.seen.unchecked.is_empty(),
        ..passed
    });
    if purge.is_some() || kept.is_some() {
        whole.finding.after_deletion = Some(Box::new(AfterDeletion { purge, kept }));
    }
    whole
}

/// Returns the reason why the purge is still unproven although every answer was good, or None if it is proven. If
/// waiting alone will prove it, the result includes the time.
fn why_purge_is_unproven(
    check: &Check,
    whole: &Verdict,
    passed: PurgeChecks,
    history: &History,
    now: Duration,
) -> Option<(State, Fact, Option<Duration>)> {
    let rule = check.type_rule.as_ref()?;
    let keeps_its_name = |link: &Link| {
        link.purpose == Purpose::Purged
            && !link.is_optional
            && matches!(link.address, Address::SoftDeleted(_) | Address::Unchecked(_))
    };
    if passed == PurgeChecks::default() && !check.is_found() && rule.rule.lines.links.iter().any(keeps_its_name) {
        return Some((State::Error, Fact::PurgeUnseen(Box::new(whole.seen.unchecked.first()?.clone())), None));
    }
    let within = rule.soft_deleted_within?.min(check.policy.timing.settle?);
    let end = history.gone_since? + within;
    (passed.is_not_soft_deleted && !history.was_soft_deleted && now < end).then_some((
        State::Pending,
        Fact::NotYetSoftDeleted(within),
        Some(end),
    ))
}
