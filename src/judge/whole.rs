//! Joins the verdicts of a check and its parts: it is as well off as the worst of them.

use std::rc::Rc;
use std::time::Duration;

use super::{History, LAG, tries};
use crate::catalogue::{Depth, Proof};
use crate::model::check::{Check, Need, RelationKind};
use crate::model::finding::{Fact, Finding, Spell};
use crate::model::listing::{SkipReason, Skipped};
use crate::model::policy::least;
use crate::model::related::{PartName, Unchecked, WhyUnchecked};
use crate::model::verdict::{Row, State, Verdict};

/// Folds a part's verdict into its parent's. True if the part decides; between equals, the parent's finding stands.
pub fn add_part(whole: &mut Verdict, part: &Check, mut verdict: Verdict) -> bool {
    let (name, is_element) = (PartName::of(part), part.is_linked_as(RelationKind::Element));
    whole.seen.unchecked.append(&mut verdict.seen.unchecked);
    whole.causes.append(&mut verdict.causes);
    whole.seen.skipped.append(&mut verdict.seen.skipped);
    whole.decided_at = least(whole.decided_at, verdict.decided_at);
    whole.misses.append(&mut verdict.misses);
    let has_seen_it_serve = part.need() == Need::Tried && verdict.seen.proof == Proof::Serving;
    // A try is held to a row if the resource that it is for calls for one.
    let is_due = has_seen_it_serve && whole.recency.calls_for_a_row();
    let row = verdict.row.map(|row| Row { is_due: row.is_due || is_due, ..row });
    whole.row = whole.row.into_iter().chain(row).max_by_key(|row| (row.is_due, row.looks_to_go(), row.wanted));
    match verdict.state {
        State::Excused if let Some(miss) = verdict.miss => {
            whole.misses.extend(tries::as_unchecked(part, miss, verdict.finding));
            return false;
        }
        State::Ready if verdict.finding.fact == Fact::Twin => {
            whole.finding = Fact::GoneWithTwin(verdict.finding.hint.take()).into();
        }
        State::Excused => {
            whole.seen.unchecked.push(Unchecked::new(name, WhyUnchecked::NotOffered(Rc::new(verdict.finding))));
            whole.seen.proof = if is_element { Proof::Exists } else { whole.seen.proof };
            return false;
        }
        State::Skipped if is_element => {
            whole.seen.skipped.push(Skipped::new(name.target, SkipReason::Seen(Rc::new(verdict.finding))));
            whole.seen.proof = whole.seen.proof.min(Proof::State);
            return false;
        }
        // What the try saw tells more than that the resource is there.
        State::Ready if has_seen_it_serve && whole.finding.fact == Fact::Exists => {
            whole.finding = Fact::Part { part: name, state: State::Ready, finding: Rc::new(verdict.finding) }.into();
            whole.seen.proof = Proof::Serving;
            return false;
        }
        State::Ready if is_element => count_as_ready(&mut whole.finding),
        _ => {}
    }
    // A list shows only as much as its least element; any other part adds to what is known.
    whole.seen.proof =
        if is_element { whole.seen.proof.min(verdict.seen.proof) } else { whole.seen.proof.max(verdict.seen.proof) };
    if verdict.state <= whole.state {
        return false;
    }
    let finding = Fact::Part { part: name, state: verdict.state, finding: Rc::new(verdict.finding) }.into();
    match &mut whole.finding.fact {
        Fact::AlsoUnmet(_, of_the_goal) => *of_the_goal = Some(Rc::new(finding)),
        _ => whole.finding = finding,
    }
    whole.state = verdict.state;
    true
}

/// A list leaves out of its tally the elements that are read by themselves.
fn count_as_ready(list: &mut Finding) {
    if let Fact::List { ready, total, worst } = &mut list.fact {
        *ready = (*ready + 1).min(*total - usize::from(worst.is_some()));
    }
}

/// To be called for each read, once its own parts are folded in. `history` is that read's.
pub fn after_parts(check: &Check, verdict: &mut Verdict, history: &mut History, now: Duration) {
    if check.need() == Need::Tried {
        tries::keep_a_not_yet(verdict, history);
        if check.relation().is_some() {
            return;
        }
        tries::weigh_own_miss(check, verdict, history);
    }
    tries::weigh_misses(verdict, check.rule.as_deref(), &check.policy, now);
}

/// The last word on a look, once all its parts are folded in. `history` is that of whole looks.
pub fn conclude(check: &Check, mut verdict: Verdict, history: &mut History, now: Duration) -> Verdict {
    // Until the user's own change shows, the failure may be that of what the change replaces.
    if verdict.state == State::Failed && matches!(verdict.finding.fact, Fact::AlsoUnmet(..)) {
        verdict = Verdict::failing_after(LAG, Spell::Outdated, verdict.finding);
    }
    let mut verdict = history.take_in(verdict, now);
    refuse_gaps(check, &mut verdict);
    verdict
}

/// `--strict` makes an error of whatever was passed over, unless the user accepted it.
fn refuse_gaps(check: &Check, verdict: &mut Verdict) {
    // What is tried unasked may be out of this machine's reach, which is no fault of the resource.
    let minds_tries = check.policy.depth == Depth::Deep;
    if !check.policy.is_strict || verdict.state >= State::Error || (verdict.miss.is_some() && !minds_tries) {
        return;
    }
    let own = matches!(verdict.state, State::Excused | State::Skipped).then(|| Rc::new(verdict.finding.clone()));
    let of_elements = verdict.seen.skipped.iter().filter_map(|element| match &element.why {
        SkipReason::Seen(finding) => Some(Rc::clone(finding)),
        _ => None,
    });
    let not_accepted = own.into_iter().chain(of_elements).find(|finding| !finding.is_accepted());
    let unchecked = verdict
        .seen
        .unchecked
        .iter()
        .find(|each| minds_tries || !each.is_a_try)
        .map(|first| Fact::Unchecked(Box::new(first.clone())));
    if let Some(gap) = not_accepted.map(Fact::MayNotBeSkipped).or(unchecked) {
        (verdict.state, verdict.finding) = (State::Error, gap.into());
    }
}
