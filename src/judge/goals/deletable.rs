//! Judges a resource that still exists under `--deletable`: it must be idle, and nothing may block its deletion.

use serde_json::Value;

use super::idle;
use crate::catalogue::Proof;
use crate::condition::member;
use crate::judge::parts::destination::Destination;
use crate::judge::parts::links::LinkFollower;
use crate::judge::parts::role_actions::{Permissions, type_in_actions};
use crate::judge::rules::lines::{first_that_holds, layers};
use crate::judge::subject::{Judged, Subject, text_in};
use crate::model::check::{Check, Need, Relation, RelationKind};
use crate::model::finding::Fact;
use crate::model::question::Question;
use crate::model::read::{ArmRead, Read};
use crate::model::resource_id::ResourceId;
use crate::model::trouble::Trouble;
use crate::model::verdict::{ProbeResult, State, Verdict};

const LOCKS: (&str, &str) = ("locks", "2020-05-01");
const DENY_ASSIGNMENTS: (&str, &str) = ("denyAssignments", "2022-04-01");
/// In a deny assignment, this principal stands for everyone.
const EVERYONE: &str = "00000000-0000-0000-0000-000000000000";
/// The azurerm provider waits for the same number of consecutive polls after it deletes a lock.
pub const POLLS_WITHOUT_A_LOCK: u32 = 12;

pub fn judge(subject: &Subject<'_>, check: &Check) -> Judged {
    let mut verdict = idle::judge(subject)?;
    if verdict.state == State::Ready {
        match first_that_holds(subject, layers(subject)?.into_iter().flat_map(|layer| &layer.held))? {
            Some(holder) => verdict = Verdict::new(State::Pending, Fact::Held(holder)),
            None => verdict.finding = Fact::Deletable.into(),
        }
    }
    let follower = LinkFollower::for_check(check);
    follower.follow(subject, &mut verdict)?;
    // Only a resource inside a subscription can be locked.
    let Some(id) = subject.id.filter(|id| id.subscription().is_some()) else {
        return Ok(verdict);
    };
    let mut add = |called: &str, need, question, read| {
        let (kind, question) = (RelationKind::List, Some(question));
        let relation = Relation { called: called.to_owned(), kind, need, question, ..Relation::default() };
        follower.add(
            subject,
            called,
            need,
            Ok(Destination { read: Read::Arm(read), relation, rule: None }),
            &mut verdict,
        );
    };
    let locks = || Question::Locks(id.path().to_owned());
    add("locks", Need::Required, locks(), list_on(id, LOCKS));
    // A resource's list includes the locks above it. The lists of those scopes are read too, if the caller is allowed.
    for scope in std::iter::successors(id.parent(), ResourceId::parent).filter(ResourceId::is_scope) {
        let called = if scope.resource_group().is_some() { "group's locks" } else { "subscription's locks" };
        add(called, Need::Probe, locks(), list_on(&scope, LOCKS));
    }
    let at_or_above = ArmRead { query: Some("$filter=atScope()".to_owned()), ..list_on(id, DENY_ASSIGNMENTS) };
    add("deny assignments", Need::Probe, Question::DenyAssignments(id.path().to_owned()), at_or_above);
    Ok(verdict)
}

fn list_on(scope: &ResourceId, (kind, version): (&str, &str)) -> ArmRead {
    ArmRead::with_version(scope.child("providers").child("Microsoft.Authorization").child(kind), version)
}

fn as_path_prefix(path: &str) -> String {
    format!("{}/", path.to_lowercase())
}

/// Judges a list of locks. The list has every lock below its scope, but only those above, on or inside the resource
/// block its deletion.
pub fn locks(list: &Subject<'_>, id: &str) -> Verdict {
    let Some(elements) = list.page() else {
        return Verdict::new(State::Fault, Fact::Trouble(Trouble::PageWithoutElements));
    };
    let blocks_deletion = |lock: &&Value| {
        let scope = Subject::id_in(lock).and_then(|lock| lock.parent()).map(|scope| as_path_prefix(scope.path()));
        scope.is_none_or(|scope| as_path_prefix(id).starts_with(&scope) || scope.starts_with(&as_path_prefix(id)))
    };
    let name = |lock| text_in(lock, "name").to_owned();
    match elements.iter().filter(blocks_deletion).map(name).collect::<Vec<_>>() {
        names if names.is_empty() => Verdict::ready(Fact::Locked(names), Proof::Exists),
        names => Verdict::pending_as(ProbeResult::NotYet, Fact::Locked(names)),
    }
}

/// Judges a list of deny assignments, with which deployment stacks and managed applications protect their resources.
pub fn deny_assignments(list: &Subject<'_>, id: &str) -> Verdict {
    let (Some(elements), Ok(id)) = (list.page(), ResourceId::parse(id)) else {
        return Verdict::new(State::Fault, Fact::Trouble(Trouble::PageWithoutElements));
    };
    let denials = elements.iter().filter_map(|element| member(element, "properties"));
    let denials = denials.filter(|denial| forbids_deleting(denial, &id) && certainly_applies(denial, list.caller));
    match denials.map(|denial| text_in(denial, "denyAssignmentName").to_owned()).collect::<Vec<_>>() {
        names if names.is_empty() => Verdict::ready(Fact::DeletionDenied(names), Proof::Exists),
        names => Verdict::pending_as(ProbeResult::NotYet, Fact::DeletionDenied(names)),
    }
}

fn forbids_deleting(denial: &Value, id: &ResourceId) -> bool {
    let (scope, own) = (as_path_prefix(text_in(denial, "scope")), as_path_prefix(id.path()));
    let is_inherited = member(denial, "doNotApplyToChildScopes") != Some(&Value::Bool(true));
    let permissions = Permissions(items(denial, "permissions"));
    // A condition may let the deletion through, and an audit only records it.
    let is_certain = text_in(denial, "condition").is_empty()
        && !permissions.has_a_condition()
        && !text_in(denial, "denyAssignmentEffect").eq_ignore_ascii_case("audit");
    (own == scope || (is_inherited && own.starts_with(&scope)))
        && is_certain
        && permissions.covers(format!("{}/delete", type_in_actions(id)))
}

/// Whether the deny assignment certainly applies to the caller. The caller's groups are not known, so any excluded
/// group may contain the caller.
fn certainly_applies(denial: &Value, caller: Option<&str>) -> bool {
    let is_the_caller = |principal: &Value| caller.is_some_and(|id| id.eq_ignore_ascii_case(text_in(principal, "id")));
    let may_be_the_caller = |principal: &Value| {
        caller.is_none() || is_the_caller(principal) || text_in(principal, "type").eq_ignore_ascii_case("Group")
    };
    items(denial, "principals").iter().any(|principal| text_in(principal, "id") == EVERYONE || is_the_caller(principal))
        && !items(denial, "excludePrincipals").iter().any(may_be_the_caller)
}

fn items<'a>(object: &'a Value, name: &str) -> &'a [Value] {
    member(object, name).and_then(Value::as_array).map_or(&[], Vec::as_slice)
}
