//! Judges a scope's list. The list only supplies ids: lists lag, so each verdict comes from the resource's own answer.

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value;

use super::group::Deployments;
use super::members::members;
use crate::condition::text_member;
use crate::judge::history::History;
use crate::judge::subject::Subject;
use crate::model::check::FoundBy;
use crate::model::finding::Fact;
use crate::model::listing::Entry;
use crate::model::plan::Settings;
use crate::model::policy::Policy;
use crate::model::scope::Scope;
use crate::model::trouble::Trouble;
use crate::model::verdict::{Member, State, Verdict};

/// `policy` is the policy that the scope gives its members.
pub fn judge(
    subject: &Subject<'_>,
    scope: &Scope,
    policy: &Rc<Policy>,
    history: &mut History,
    settings: &Settings,
) -> Verdict {
    let Some(listed) = subject.page() else {
        return Verdict::new(State::Fault, Fact::Trouble(Trouble::PageWithoutElements));
    };
    let deployments =
        Deployments::collect_from(subject, policy, &mut history.first_list, settings.is_inside_a_deployment);
    let deployed = deployments.resources.iter().map(String::as_str);
    let mut ids: Vec<&str> = listed.iter().filter_map(Value::as_str).chain(deployed).collect();
    // Pages can overlap, and a resource must not count twice.
    let mut seen = HashSet::new();
    ids.retain(|id| seen.insert(id.to_lowercase()));
    let members = members_with_deployment_times(&ids, &deployments, policy, subject);

    let holds = Fact::Holds { count: ids.len(), at_least: scope.at_least, is_narrowed: scope.is_narrowed() };
    let (state, fact) = match text_member(subject.document, Scope::GROUP_STATE) {
        Some(state) if state.eq_ignore_ascii_case("Deleting") => (State::Pending, Fact::GroupDeleting),
        _ if !deployments.awaited.is_empty() => (State::Pending, Fact::GroupDeploying(deployments.awaited)),
        _ if ids.len() < scope.at_least => (State::Pending, holds),
        _ => (State::Ready, holds),
    };
    let members = members.into_iter().chain(deployments.excluded.into_iter().map(Member::Skipped)).collect();
    let mut verdict = Verdict { members: Some(members), parts: deployments.parts, ..Verdict::new(state, fact) };
    verdict.seen.failed_deployments = deployments.failed;
    verdict
}

fn members_with_deployment_times(
    ids: &[&str],
    deployments: &Deployments,
    policy: &Rc<Policy>,
    subject: &Subject<'_>,
) -> Vec<Member> {
    let entry = |id: &&str| {
        let is_required = deployments.listing_of(id).is_some_and(|listing| listing.is_required);
        Entry::deployed(*id, if is_required { FoundBy::Deployment } else { FoundBy::Scope })
    };
    let mut members = members(&ids.iter().map(entry).collect::<Vec<_>>(), policy, subject.catalogue);
    for (member, id) in members.iter_mut().zip(ids) {
        if let (Member::Check(check), Some(listing)) = (member, deployments.listing_of(id)) {
            check.deployments.clone_from(&listing.times);
        }
    }
    members
}
