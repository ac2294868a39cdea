//! Judges the result of reading a URL, a DNS name or a port, with or without the user's own conditions.

use std::rc::Rc;

use serde_json::Value;

use super::conditions;
use crate::catalogue::Proof;
use crate::condition::Condition;
use crate::judge::parts::links::LinkFollower;
use crate::judge::rules::ready;
use crate::judge::subject::{Judged, Subject};
use crate::model::check::{Check, Relation};
use crate::model::finding::Fact;
use crate::model::policy::Goal;
use crate::model::read::Read;
use crate::model::verdict::{Seen, State, Verdict};

pub fn judge<'a>(subject: &Subject<'a>, check: &'a Check) -> Judged {
    let (mut passes, mut fact) = default_test(&check.read, subject.document);
    if subject.rule.is_some() {
        return judge_by_rule(subject, check);
    }
    if let (Read::Dns(_), Some(Relation { addresses: own, .. }), true) = (&*check.read, check.relation(), passes) {
        let mut records = subject.document["records"].as_array().into_iter().flatten();
        if !records.all(|record| own.iter().any(|address| record == address)) {
            (passes, fact) = (false, Fact::OtherAddresses { own: own.clone() });
        }
    }
    let needs_a_2xx = |conditions: &[Rc<Condition>]| {
        matches!(*check.read, Read::Url(_)) && !conditions.iter().any(|condition| condition.tests_member("status"))
    };
    let verdict = match &check.policy.goal {
        Goal::Until { conditions, .. } if passes || !needs_a_2xx(conditions) => conditions::judge(subject, conditions)?,
        _ => Verdict::new(if passes { State::Ready } else { State::Pending }, fact),
    };
    // Waiting for a port to close or a name to disappear proves a state, but not that anything is serving.
    let proof = if passes { Proof::Serving } else { Proof::State };
    Ok(Verdict { seen: Seen { proof, ..verdict.seen }, ..verdict })
}

fn judge_by_rule(subject: &Subject<'_>, check: &Check) -> Judged {
    let mut verdict = ready::judge(subject)?;
    LinkFollower::for_check(check).follow(subject, &mut verdict)?;
    // An answer that leaves something unchecked, such as a sign-in page, does not show that the resource serves.
    verdict.seen.proof = if verdict.seen.unchecked.is_empty() { Proof::Serving } else { Proof::Exists };
    Ok(verdict)
}

/// Whether any condition, rule or capture may need the response's body.
pub fn needs_the_body(check: &Check) -> bool {
    let condition_paths =
        check.policy.goal.conditions().iter().chain(&check.policy.fail_on).flat_map(|each| each.paths());
    let capture_paths = check.policy.captures.iter().map(|(_, path)| &**path);
    // A probe's rule can often decide from the status alone, so only a required read's rule counts here.
    (check.rule.is_some() && check.need().is_required())
        || condition_paths.chain(capture_paths).any(|path| path.may_enter("body"))
}

fn default_test(read: &Read, document: &Value) -> (bool, Fact) {
    match read {
        Read::Url(probe) => {
            let status = document["status"].as_u64().unwrap_or_default();
            ((200..300).contains(&status), Fact::Http { status, has_token: probe.audience.is_some() })
        }
        Read::Dns(_) => {
            let records = document["records"].as_array().map_or(0, Vec::len);
            (records > 0, Fact::Records(records))
        }
        _ => {
            let is_open = document["connected"] == true;
            (is_open, Fact::Port { is_open })
        }
    }
}
