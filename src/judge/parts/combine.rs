//! Combines a read's own verdict with the verdicts of its parts. `table` decides what each part's verdict means.

use std::rc::Rc;
use std::time::Duration;

use super::table::{self, Meaning, Parent, Part};
use crate::catalogue::{Depth, Proof};
use crate::judge::goals::purged;
use crate::judge::history::{History, ProbeHistory, apply_grace_period};
use crate::model::check::{Check, Need, RelationKind};
use crate::model::finding::{Fact, Finding, WaitByTime};
use crate::model::grace::{Grace, GraceReason, LAG};
use crate::model::key::Key;
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::policy::{Goal, least};
use crate::model::question::{Question, RoleWaitStep};
use crate::model::related::PartName;
use crate::model::verdict::{ProbeResult, Seen, State, Verdict};

/// Combines the verdicts. `history` belongs to the parent read. Each of `parts` has been combined with its own parts.
pub fn combine(
    check: &Check,
    own: Verdict,
    parts: Vec<(Rc<Check>, Verdict)>,
    history: &mut History,
    now: Duration,
) -> Verdict {
    if !check.need().is_required() {
        return probe_verdict(own, parts);
    }
    for (part, verdict) in parts.iter().filter(|(part, _)| part.need() == Need::Clue) {
        history.record_clues(verdict, matches!(part.question(), Some(Question::RoleWait(RoleWaitStep::Definition(_)))));
    }
    let age = history.age(check, now);
    history.was_new |= age.is_new();
    let (rule, policy) = (check.rule.as_deref(), &*check.policy);
    let (was_new, had_a_bad_answer, role) = (history.was_new, history.had_a_bad_answer, history.role.as_deref());
    let parent = Parent { rule, policy, age, was_new, had_a_bad_answer, is_found: check.is_found(), role };
    let mut whole = own;
    if let Some((assignment, role)) = whole.seen.role.as_mut().zip(role) {
        assignment.role_name = role.definition.name.clone().or(assignment.role_name.take());
    }
    let purge_checks = purged::checks_passed(&parts);
    for (part, verdict) in parts {
        let mut empty_history = ProbeHistory::default();
        let probe_history = match (part.need(), verdict.probe_result) {
            (Need::Probe, Some(result)) => {
                let probe_history = history.probes.entry(Key::of(&part.read)).or_default();
                probe_history.record(result, &verdict.finding);
                probe_history
            }
            _ => &mut empty_history,
        };
        let weighed = Part {
            need: part.need(),
            verdict: &verdict,
            history: probe_history,
            is_an_element: part.is_linked_as(RelationKind::Element),
            is_advisory: matches!(
                part.question(),
                Some(Question::SoftDeleted(_) | Question::Locks(_) | Question::DenyAssignments(_))
            ),
            is_optional: part.relation().is_some_and(|relation| relation.is_optional),
            is_only_while_new: part.relation().is_some_and(|relation| relation.is_only_while_new),
        };
        add(&mut whole, PartName::of(&part), &weighed, &parent);
    }
    let mut whole = with_unsent_probes(whole, &parent);
    whole.seen.has_deeper_checks &= was_new || check.relation().is_some();
    if check.policy.goal.is_a_teardown() {
        whole = purged::conclude(check, whole, purge_checks, history, now);
    }
    if check.relation().is_some() { whole } else { apply_also_and_strict(check, whole, history, now) }
}

/// A probe can take several reads, as a role's does. Its result is that of the last read, or the worst of several.
fn probe_verdict(mut own: Verdict, parts: Vec<(Rc<Check>, Verdict)>) -> Verdict {
    let unsent = std::mem::take(&mut own.unsent_probes).into_iter().map(unsent);
    let sent = parts.into_iter().map(|(part, verdict)| (PartName::of(&part), verdict));
    let worst = sent.chain(unsent).max_by_key(|(_, verdict)| (verdict.probe_result.is_none(), verdict.probe_result));
    let Some((part, last)) = worst.filter(|_| own.state == State::Ready) else {
        return own;
    };
    let finding = Fact::Part { part, state: last.state, finding: Rc::new(last.finding) }.into();
    let seen = Seen { proof: own.seen.proof.max(last.seen.proof), ..last.seen };
    Verdict { finding, seen, clues: [own.clues, last.clues].concat(), seen_at: own.seen_at, ..last }
}

fn unsent(probe: NotSeen) -> (PartName, Verdict) {
    (probe.what.clone(), Verdict::pending_as(ProbeResult::Unsent, Fact::NoProbe(Box::new(probe))))
}

pub fn with_unsent_probes(mut whole: Verdict, parent: &Parent<'_>) -> Verdict {
    for (name, verdict) in std::mem::take(&mut whole.unsent_probes).into_iter().map(unsent) {
        let (verdict, history) = (&Verdict { seen_at: whole.seen_at, ..verdict }, &ProbeHistory::default());
        add(
            &mut whole,
            name,
            &Part {
                need: Need::Probe,
                verdict,
                history,
                is_an_element: false,
                is_advisory: false,
                is_optional: false,
                is_only_while_new: false,
            },
            parent,
        );
    }
    whole
}

/// Merges a part's verdict into the check's verdict `whole`. The worst state wins. If the states are equal, the earlier
/// finding is kept.
fn add(whole: &mut Verdict, name: PartName, part: &Part<'_>, parent: &Parent<'_>) {
    let verdict = part.verdict;
    whole.seen.unchecked.extend_from_slice(&verdict.seen.unchecked);
    whole.seen.skipped.extend_from_slice(&verdict.seen.skipped);
    whole.seen.has_deeper_checks |= verdict.seen.has_deeper_checks;
    whole.causes.extend_from_slice(&verdict.causes);
    whole.seen_at = whole.seen_at.min(verdict.seen_at);
    // The last "not yet" is more informative than a fault that followed it.
    let finding = || part.history.not_yet.clone().unwrap_or_else(|| Rc::new(verdict.finding.clone()));
    match table::meaning(part, parent) {
        Meaning::Ready(consecutive) => {
            let counts = whole.consecutive.into_iter().chain(consecutive);
            whole.consecutive = counts.max_by_key(|count| (count.polls_left(), count.wanted));
            add_role_warning(whole, part, parent);
            add_ready_part(whole, name, part);
        }
        Meaning::Holds(state) => {
            let mut held = Verdict::new(state, Fact::Part { part: name, state, finding: finding() });
            if part.need.is_required() {
                (held.decided_at, held.waits_by_time_alone) = (verdict.decided_at, verdict.waits_by_time_alone);
            }
            hold(whole, held, verdict);
        }
        Meaning::PendingWhileNew(end) => {
            let fact = Fact::Part { part: name, state: State::Pending, finding: finding() };
            let grace =
                parent.policy.timing.settle.map(|time| Grace::lasting(time, GraceReason::StillNew, State::Ready));
            let held = Verdict::new(State::Pending, Finding { grace, ..fact.into() });
            hold(whole, Verdict { decided_at: Some(end), ..held }, verdict);
        }
        Meaning::WaitingByTime { age, next_poll } => {
            let pauses_polling = next_poll > parent.age.now();
            let held = Verdict::new(State::Pending, wait_by_time_fact(age, false, name, part, parent));
            whole.seen.assumed_ready_at = whole.seen.assumed_ready_at.max(parent.age.reaches(age));
            let decided_at = if pauses_polling { Some(next_poll) } else { parent.age.reaches(age) };
            hold(whole, Verdict { decided_at, waits_by_time_alone: pauses_polling, ..held }, verdict);
        }
        Meaning::AssumedReady(age) if whole.state == State::Ready => {
            // Enough time has passed, so consecutive polls are no longer needed.
            (whole.seen.proof, whole.consecutive) = (Proof::Aged, None);
            whole.finding = wait_by_time_fact(age, true, name, part, parent).into();
            add_role_warning(whole, part, parent);
        }
        Meaning::IneffectiveRole(why) => {
            hold(whole, Verdict::new(State::Failed, Fact::UselessRole(Box::new(why))), verdict)
        }
        Meaning::IneffectiveFoundRole(why) => {
            // Another role may replace a role that its registry ignores, but that is known only at the end of the run.
            let concerns_a_probe = why == WhyNotSeen::RoleIgnoredByRegistry;
            whole.seen.unchecked.push(NotSeen { concerns_a_probe, ..NotSeen::part(PartName::unread("effect"), why) });
            whole.consecutive = None;
        }
        Meaning::NotSeen { is_a_warning } if part.need == Need::Probe => {
            whole.seen.unchecked.push(NotSeen { is_a_warning, concerns_a_probe: true, ..not_seen(name, verdict) });
        }
        Meaning::NotSeen { .. } => {
            whole.seen.unchecked.push(match verdict.state {
                State::Uncheckable if parent.policy.goal == Goal::Deletable && part.is_advisory => {
                    NotSeen::part(name, WhyNotSeen::LocksNotOffered(finding()))
                }
                State::Uncheckable => NotSeen::part(name, WhyNotSeen::NotOffered(finding())),
                _ => not_seen(name, verdict),
            });
            whole.seen.proof = if part.is_an_element { Proof::Exists } else { whole.seen.proof };
        }
        Meaning::Skipped => {
            whole.seen.skipped.push(NotSeen::resource(&name.target, WhyNotSeen::Answered(finding())));
            whole.seen.proof = whole.seen.proof.min(Proof::State);
        }
        Meaning::AssumedReady(_) | Meaning::Nothing => {}
    }
}

fn add_role_warning(whole: &mut Verdict, part: &Part<'_>, parent: &Parent<'_>) {
    whole
        .seen
        .unchecked
        .extend(table::role_warning(part, parent).map(|why| NotSeen::part(PartName::unread("effect"), why)));
}

fn wait_by_time_fact(age: Duration, is_over: bool, name: PartName, part: &Part<'_>, parent: &Parent<'_>) -> Fact {
    let probe = (part.verdict.probe_result != Some(ProbeResult::Good)).then(|| not_seen(name, part.verdict).why);
    let access =
        parent.role.filter(|_| parent.was_new).map(|role| (role.access.clone(), role.definition.times.longest));
    Fact::WaitByTime(Box::new(WaitByTime { age, is_over, probe, access }))
}

fn add_ready_part(whole: &mut Verdict, name: PartName, part: &Part<'_>) {
    let (finding, proof) = (&part.verdict.finding, part.verdict.seen.proof);
    // A list has the proof of its weakest element, while any other part can only strengthen the proof.
    whole.seen.proof = if part.is_an_element { whole.seen.proof.min(proof) } else { whole.seen.proof.max(proof) };
    match &mut whole.finding.fact {
        _ if finding.fact == Fact::NameIsKept => whole.finding = Fact::GoneButSoftDeleted(finding.hint.clone()).into(),
        // The probe's finding is more informative than the bare fact that the resource exists.
        Fact::Exists if part.need == Need::Probe && proof == Proof::Serving => {
            whole.finding = Fact::Part { part: name, state: State::Ready, finding: Rc::new(finding.clone()) }.into();
        }
        // The list's count of ready elements does not yet include the elements that have a read of their own.
        Fact::List { ready, total, worst } if part.is_an_element => {
            *ready = (*ready + 1).min(*total - usize::from(worst.is_some()));
        }
        _ => {}
    }
}

/// Makes the check wait or fail because of a part. `held` is the effect on the check's verdict `whole`, and `verdict`
/// is the part's own verdict.
fn hold(whole: &mut Verdict, held: Verdict, verdict: &Verdict) {
    whole.waits_by_time_alone = held.waits_by_time_alone && (whole.state == State::Ready || whole.waits_by_time_alone);
    whole.decided_at = least(whole.decided_at, held.decided_at);
    if held.state > whole.state {
        match &mut whole.finding.fact {
            Fact::AlsoUnmet(_, goal_finding) => *goal_finding = Some(Rc::new(held.finding)),
            _ => whole.finding = held.finding,
        }
        (whole.state, whole.request_id) = (held.state, verdict.request_id.clone());
    }
}

/// Names the last read of a probe, and says why it showed nothing.
fn not_seen(name: PartName, verdict: &Verdict) -> NotSeen {
    let (mut name, mut finding) = (&name, &verdict.finding);
    while let Fact::Part { part, finding: inner, .. } = &finding.fact {
        (name, finding) = (part, inner);
    }
    if let Fact::NoProbe(unsent) = &finding.fact {
        return NotSeen::clone(unsent);
    }
    let result = verdict.probe_result.unwrap_or(ProbeResult::Unknown);
    NotSeen::part(name.clone(), WhyNotSeen::Probe(result, Rc::new(Finding { grace: None, ..finding.clone() })))
}

/// Applies `--also` and `--strict`, which concern a check as a whole.
fn apply_also_and_strict(check: &Check, whole: Verdict, history: &mut History, now: Duration) -> Verdict {
    // Until the user's change is visible, the failure may belong to the previous version of the resource.
    if whole.state == State::Failed && matches!(whole.finding.fact, Fact::AlsoUnmet(..)) {
        let outdated = Verdict::failing_after(LAG, GraceReason::Outdated, whole.finding);
        return apply_grace_period(
            Verdict { request_id: whole.request_id, ..outdated },
            &mut history.whole_streak,
            now,
        );
    }
    history.whole_streak = None;
    match first_gap(check, &whole).filter(|_| check.policy.is_strict && whole.state < State::Error) {
        Some(gap) => Verdict { state: State::Error, finding: gap.into(), ..whole },
        None => whole,
    }
}

/// Returns the first thing that was skipped or left unchecked, and that `--strict` does not accept.
fn first_gap(check: &Check, whole: &Verdict) -> Option<Fact> {
    // The caller may have no access to services outside Resource Manager, which is no fault of the resource. So a gap
    // there counts only under `--depth deep`.
    let is_deep = check.policy.depth == Depth::Deep;
    let is_skipped =
        matches!(whole.state, State::Uncheckable | State::Skipped) && (is_deep || !check.read.is_in_entra());
    let element_findings = whole.seen.skipped.iter().filter_map(|element| match &element.why {
        WhyNotSeen::Answered(finding) => Some(&**finding),
        _ => None,
    });
    let skipped = is_skipped
        .then_some(&whole.finding)
        .into_iter()
        .chain(element_findings)
        .find(|finding| !finding.is_a_usual_skip());
    let unchecked = whole.seen.unchecked.iter().find(|part| is_deep || !part.concerns_a_probe);
    skipped
        .map(|finding| Fact::MayNotBeSkipped(Rc::new(finding.clone())))
        .or_else(|| unchecked.map(|part| Fact::Unchecked(Box::new(part.clone()))))
}
