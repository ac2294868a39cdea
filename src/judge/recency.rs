//! How new a resource is, and how many good looks in a row it needs for that.
//!
//! Replicas answer in turn, so one good answer is no proof of what was just written.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;

use super::History;
use super::subject::Subject;
use crate::catalogue::{LEAST_IN_A_ROW, Proof};
use crate::condition::{Path, TooCostly};
use crate::model::check::{Check, Need, Origin};
use crate::model::policy::Goal;
use crate::model::question::Question;
use crate::model::verdict::{Presence, Recency, Row, State, Verdict};
use crate::text::time;

static SYSTEM_DATA: LazyLock<Vec<Path>> = LazyLock::new(|| {
    ["$.systemData.lastModifiedAt", "$.systemData.createdAt"].into_iter().flat_map(Path::parse).collect()
});
/// azurerm holds a lock's deletion for as many.
const LOOKS_WITHOUT_A_LOCK: u32 = 12;

/// By the answer's own timestamps.
pub fn of<'a>(subject: &Subject<'a>) -> Result<Recency, TooCostly> {
    let Some(rule) = subject.rule else {
        return Ok(Recency::default());
    };
    let written = match latest(subject, &rule.settling.written_at)? {
        None => latest(subject, &SYSTEM_DATA)?,
        written => written,
    };
    let time_left = written.zip(subject.policy.timing.settle).map(|(written, settle)| {
        // A time that is still to come counts as now.
        settle.saturating_sub(subject.time.duration_since(written).try_into().unwrap_or_default())
    });
    let fresh_until = time_left.filter(|left| !left.is_zero()).map(|left| subject.now + left);
    Ok(Recency { written, fresh_until, is_doubted: false })
}

pub fn latest<'a>(subject: &Subject<'a>, paths: &'a [Path]) -> Result<Option<Timestamp>, TooCostly> {
    let mut times = Vec::new();
    for path in paths {
        times.extend(subject.texts(path)?.iter().filter_map(|text| time::instant(text)));
    }
    // Some providers write the year 1 for a time that they do not have.
    Ok(times.into_iter().max().filter(|time| *time > Timestamp::UNIX_EPOCH))
}

/// Adds what this run has seen of the same read.
pub fn take_in(check: &Check, verdict: &mut Verdict, history: &mut History, now: Duration) {
    match verdict.state {
        State::Ready => history.good_in_a_row = history.good_in_a_row.saturating_add(1),
        // Only what the target says counts, for the row or against it.
        State::Fault => {}
        State::Excused => history.good_in_a_row = 0,
        _ => (history.good_in_a_row, history.recency.is_doubted) = (0, true),
    }
    if verdict.state == State::Pending {
        (history.last_unready, history.ready_since) = (Some(now), None);
    }
    let settle = check.policy.timing.settle;
    if verdict.state == State::Ready && verdict.presence == Presence::Present {
        let ready_since = *history.ready_since.get_or_insert(now);
        history.recency.written = verdict.recency.written;
        history.recency.fresh_until = match verdict.recency.written {
            // What is written again and again must not stay fresh for ever.
            Some(_) => verdict.recency.fresh_until.min(settle.map(|settle| ready_since + settle)),
            None => history.last_unready.zip(settle).map(|(then, settle)| then + settle),
        };
    }
    history.recency.fresh_until.take_if(|until| *until <= now);
    verdict.recency = history.recency;
    if verdict.state == State::Ready {
        verdict.row = row(check, verdict, history.good_in_a_row);
    }
}

fn row(check: &Check, verdict: &Verdict, seen: u32) -> Option<Row> {
    let rule = check.rule.as_deref();
    let in_a_row = rule.and_then(|rule| rule.settling.in_a_row);
    let wanted = match check.policy.goal {
        _ if matches!(check.question(), Some(Question::Locks(_))) => LOOKS_WITHOUT_A_LOCK,
        _ if check.need() == Need::Tried && verdict.seen.proof == Proof::Serving => in_a_row.unwrap_or(LEAST_IN_A_ROW),
        Goal::BuiltIn | Goal::Idle => in_a_row?,
        Goal::Deleted | Goal::Purged => rule?.settling.gone_in_a_row?,
        Goal::Until { .. } | Goal::Exists | Goal::Deletable => return None,
    };
    // Nothing tells when a resource went, or when most of Entra's objects came.
    let may_be_fresh = verdict.presence == Presence::Absent
        || (check.origin == Origin::Named && check.read.is_in_entra() && verdict.recency.written.is_none());
    let is_due = verdict.recency.calls_for_a_row() || (may_be_fresh && check.policy.timing.settle.is_some());
    Some(Row { seen, wanted, is_due })
}
