//! What `--deleted`, `--purged` and `--deletable` ask of a resource.

use std::sync::LazyLock;

use serde_json::Value;

use super::idle;
use crate::catalogue::Proof;
use crate::condition::{Budget, Condition, Path, Quantifier, member};
use crate::judge::history::History;
use crate::judge::parts::destination::Destination;
use crate::judge::parts::links::Follower;
use crate::judge::rules::lines::{explained, first_that_holds, layers, what_azure_says};
use crate::judge::rules::provisioning::{self, Write};
use crate::judge::subject::{Context, Judged, Subject};
use crate::model::check::{Check, Need, Relation, RelationKind};
use crate::model::finding::{Fact, Tested};
use crate::model::question::Question;
use crate::model::read::{ArmRead, Read};
use crate::model::resource_id::ResourceId;
use crate::model::trouble::Trouble;
use crate::model::verdict::{ProbeResult, State, Verdict};
use crate::text::eq_ignoring_case;

const LOCKS_VERSION: &str = "2020-05-01";
/// azurerm holds a lock's deletion for as many.
pub const POLLS_WITHOUT_A_LOCK: u32 = 12;
/// Only the value that each of these sees is used.
static STATES: LazyLock<[Condition; 3]> =
    LazyLock::new(|| [provisioning::NAME, "state", "status"].map(|name| Condition::equality(Path::named(name), "")));

/// For a resource that should be gone, and is not.
pub fn still_there(subject: &Subject<'_>, history: &mut History) -> Judged {
    let mut state = None;
    for condition in STATES.iter() {
        if let Some(word) = subject.elements(condition.path())?.find_map(Value::as_str) {
            state = Some((word, Tested::from(subject.evidence(&subject.evaluate(condition, Quantifier::All)?))));
            break;
        }
    }
    let Some((word, reading)) = state else {
        return Ok(Verdict::new(State::Pending, Fact::StillExists(None)));
    };
    let has_failed = Write::named(word) == Write::Failed;
    // A failure that was there before may be that of its creation, or of an earlier attempt.
    if has_failed && history.was_deleting {
        let mut verdict = Verdict::new(State::Failed, Fact::DeletionFailed(reading));
        verdict.finding.said = what_azure_says(subject)?;
        return Ok(verdict);
    }
    let word = word.to_lowercase();
    history.was_deleting |= !has_failed && (word.contains("delet") || word == "dropping" || word == "terminating");
    Ok(Verdict::new(State::Pending, Fact::StillExists(Some(reading))))
}

/// Adds to the verdict on a resource that is gone what may still keep its name.
pub fn follow_what_is_left(check: &Check, mut verdict: Verdict, context: &Context<'_>) -> Verdict {
    let (id, budget) = (check.read.id(), Budget::for_one_answer());
    let subject = Subject::new(check, &Value::Null, id, &budget, context);
    match Follower::of(check).follow(&subject, &mut verdict) {
        Ok(()) => verdict,
        Err(_) => Verdict::new(State::Error, Fact::TooCostly),
    }
}

/// `id` is that of the resource that is gone.
pub fn twin(list: &Subject<'_>, check: &Check, id: &str) -> Judged {
    let (Some(elements), Ok(id)) = (list.page(), ResourceId::parse(id)) else {
        return Ok(Verdict::new(State::Fault, Fact::Trouble(Trouble::PageWithoutElements)));
    };
    let is_its_twin = |element: &&Value| {
        let text = |name| member(element, name).and_then(Value::as_str).unwrap_or_default();
        // A twin names a group only where a name belongs to one.
        let mut from_the_group =
            text("id").split('/').skip_while(|segment| !segment.eq_ignore_ascii_case("resourceGroups"));
        let groups = from_the_group.nth(1).zip(id.resource_group());
        eq_ignoring_case(text("name"), id.name()) && groups.is_none_or(|(its, own)| eq_ignoring_case(its, own))
    };
    let Some(document) = elements.iter().find(is_its_twin) else {
        return Ok(Verdict::ready(Fact::List { ready: 0, total: 0, worst: None }, Proof::State));
    };
    // Under `--deleted` it is only news.
    let state = if check.need() == Need::Probe { State::Ready } else { State::Pending };
    explained(&Subject { document, id: Some(&id), ..*list }, Verdict::new(state, Fact::Twin))
}

pub fn deletable(subject: &Subject<'_>, check: &Check) -> Judged {
    let mut verdict = idle::judge(subject)?;
    if verdict.state == State::Ready {
        match first_that_holds(subject, layers(subject)?.into_iter().flat_map(|layer| &layer.held))? {
            Some(holder) => verdict = Verdict::new(State::Pending, Fact::Held(holder)),
            None => verdict.finding = Fact::Deletable.into(),
        }
    }
    let follower = Follower::of(check);
    follower.follow(subject, &mut verdict)?;
    // Only what lies in a subscription can be locked.
    let Some(id) = subject.id.filter(|id| id.subscription().is_some()) else {
        return Ok(verdict);
    };
    // A resource's own list holds the locks above it too. Their own lists are read as well, by whoever may.
    let above = std::iter::successors(id.parent(), ResourceId::parent).filter(ResourceId::is_scope);
    for (scope, need) in [(id.clone(), Need::Required)].into_iter().chain(above.map(|scope| (scope, Need::Probe))) {
        let called = match (need, scope.resource_group()) {
            (Need::Required, _) => "locks",
            (_, Some(_)) => "group's locks",
            (_, None) => "subscription's locks",
        };
        let (kind, question) = (RelationKind::List, Some(Question::Locks(id.path().to_owned())));
        let relation = Relation { called: called.to_owned(), kind, need, question, ..Relation::default() };
        let list = scope.child("providers").child("Microsoft.Authorization").child("locks");
        let read = Read::Arm(ArmRead::with_version(list, LOCKS_VERSION));
        follower.add(subject, called, need, Ok(Destination { read, relation, rule: None }), &mut verdict);
    }
    Ok(verdict)
}

/// A list has the locks of all that lies below its scope, and only those above, on or inside the resource hold it.
pub fn locks(list: &Subject<'_>, id: &str) -> Verdict {
    let Some(elements) = list.page() else {
        return Verdict::new(State::Fault, Fact::Trouble(Trouble::PageWithoutElements));
    };
    let as_a_folder = |path: &str| format!("{}/", path.to_lowercase());
    let holds_it = |lock: &&Value| {
        let scope = Subject::id_in(lock).and_then(|lock| lock.parent()).map(|scope| as_a_folder(scope.path()));
        scope.is_none_or(|scope| as_a_folder(id).starts_with(&scope) || scope.starts_with(&as_a_folder(id)))
    };
    let name = |lock| member(lock, "name").and_then(Value::as_str).unwrap_or_default().to_owned();
    match elements.iter().filter(holds_it).map(name).collect::<Vec<_>>() {
        names if names.is_empty() => Verdict::ready(Fact::Locked(names), Proof::Exists),
        names => Verdict::pending_as(ProbeResult::NotYet, Fact::Locked(names)),
    }
}
