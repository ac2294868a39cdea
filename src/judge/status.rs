//! The one table of Resource Manager's answers other than 200: what each says, and what follows from that.
//!
//! An answer that did not come is never a reason to go on without a resource. Only these are: Azure offers no such
//! read, Azure removes the type by itself, or a scope's list is out of date.

use std::time::Duration;

use super::{History, LAG};
use crate::catalogue::Proof;
use crate::model::check::{Check, FoundBy, Need, Origin, RelationKind};
use crate::model::finding::{Access, Fact, Spell, StatusMeaning as Meaning};
use crate::model::observation::StatusAnswer;
use crate::model::plan::Settings;
use crate::model::policy::OnMissing;
use crate::model::question::Question;
use crate::model::read::{Method, Read};
use crate::model::resource_id::ResourceId;
use crate::model::verdict::{Limit, Patience, Presence, State, Verdict};

/// A single answer can be a stray one.
const ANSWERS_TO_BELIEVE: u32 = 3;

enum Treatment {
    Is(State),
    /// The first state until it has lasted that long, and then the second.
    Until(State, Spell, Duration, State),
    /// It is asked again, and excused once the same has come three times running.
    Excused(Spell),
}

use Treatment::{Excused, Is, Until};

const REFUSED: Treatment = Until(State::Pending, Spell::Refused, LAG, State::Error);
const MISSING: Treatment = Until(State::Pending, Spell::Missing, LAG, State::Failed);

pub fn judge(check: &Check, answer: Box<StatusAnswer>, history: &History, settings: &Settings) -> Verdict {
    let meaning = meaning(check, &answer, history);
    // A provider that is not registered has none of what may be missing.
    if matches!(meaning, Meaning::NotFound | Meaning::Vanished | Meaning::OnlyListed | Meaning::Unregistered { .. })
        && let Some(verdict) = where_absence_is_usual(check, &answer, history)
    {
        return verdict;
    }
    let (state, patience) = match treatment(check, &meaning, answer.status, history, settings) {
        Is(state) => (state, None),
        Until(state, spell, time, then) => (state, Some(Patience { spell, limit: Limit::Time(time), then })),
        // No other look will follow.
        Excused(_) if check.policy.timing.once || settings.is_dry_run => (State::Excused, None),
        Excused(spell) => {
            let limit = Limit::AnswersRunning(ANSWERS_TO_BELIEVE);
            (State::Fault, Some(Patience { spell, limit, then: State::Excused }))
        }
    };
    let is_absent = answer.status == 404 && !matches!(state, State::Denied | State::Error);
    let presence = if is_absent { Presence::Absent } else { Presence::Unknown };
    // The only ready answer here is that a resource is gone, which is all the state that it has.
    Verdict { state, presence, patience, ..Verdict::ready(Fact::Status(answer.into_shown(), meaning), Proof::State) }
}

fn treatment(check: &Check, meaning: &Meaning, status: u16, history: &History, settings: &Settings) -> Treatment {
    let grace = check.policy.timing.access_grace.unwrap_or(settings.access_grace);
    let is_named = check.origin == Origin::Named;
    match meaning {
        Meaning::Throttled | Meaning::ServerFault => Is(State::Fault),
        // Only a fault is worth another try at a read that changes no verdict.
        _ if check.need() == Need::Informing => Is(State::Error),
        Meaning::Gone | Meaning::GoneUnseen => Is(State::Ready),
        Meaning::Retried | Meaning::UnclearAbsence => Is(State::Pending),
        Meaning::WrongVersion | Meaning::OtherTenant | Meaning::Redirect => Is(State::Error),
        Meaning::BadToken(_) | Meaning::Forbidden(_) | Meaning::UnknownSubscription(_) => {
            Until(State::Denied, Spell::Denied, grace, State::Error)
        }
        Meaning::NotFound | Meaning::NotInTheSubscription | Meaning::Vanished => when_missing(check, history),
        Meaning::OnlyListed if !history.was_seen || history.is_unlisted => Excused(Spell::Missing),
        Meaning::OnlyListed => Until(State::Pending, Spell::Missing, LAG, State::Excused),
        Meaning::NotOffered => Excused(Spell::NotOffered),
        Meaning::NoStateYet if is_named || status == 202 => Is(State::Pending),
        // The user's own id or version may be wrong, which waiting would only hide.
        Meaning::UnknownType | Meaning::Unregistered { .. } | Meaning::Unexpected if is_named => Is(State::Error),
        Meaning::NoStateYet | Meaning::UnknownType | Meaning::Unregistered { .. } | Meaning::Unexpected => REFUSED,
    }
}

fn when_missing(check: &Check, history: &History) -> Treatment {
    let timing = &check.policy.timing;
    match (&check.origin, timing.on_missing) {
        // It answered before, so it is no list that Azure does not offer.
        (Origin::Linked(relation), _) if relation.kind == RelationKind::List => REFUSED,
        // Its parent names it, so it may be on its way.
        (Origin::Linked(_), _) => Is(State::Pending),
        // This 404 does not say that it is absent.
        (Origin::Found(FoundBy::Scope), _) => REFUSED,
        _ if history.was_seen && timing.fail_if_vanished => MISSING,
        _ if history.was_seen => Is(State::Pending),
        (_, Some(OnMissing::Fail)) => Is(State::Failed),
        (Origin::Found(FoundBy::Deployment | FoundBy::Terraform), None) => MISSING,
        (_, Some(OnMissing::Wait) | None) => Is(State::Pending),
    }
}

/// Where its rule says that a 404 is nothing to wait for.
fn where_absence_is_usual(check: &Check, answer: &StatusAnswer, history: &History) -> Option<Verdict> {
    let says_absent = says_absent(check, answer, history);
    if check.may_be_missing() && (says_absent || !history.was_seen) {
        return Some(Verdict::ready(Fact::List { ready: 0, total: 0, worst: None }, Proof::Exists));
    }
    let excuse = check.type_rule.as_ref()?.removed_by_azure.as_ref()?;
    // One that went before it was ready did not run its course.
    let is_excused = matches!(check.origin, Origin::Found(_)) && says_absent && !history.was_unready;
    (is_excused && excuse.covers(&check.read.last_segment()))
        .then(|| Verdict::new(State::Excused, Fact::Removed(excuse.says.clone())))
}

fn meaning(check: &Check, answer: &StatusAnswer, history: &History) -> Meaning {
    let StatusAnswer { status, error, versions, .. } = answer;
    let is_retried = check.policy.retry_on.iter().any(|code| *code == status.to_string() || error.has_code(code));
    match status {
        _ if is_retried => Meaning::Retried,
        _ if versions.is_some() => Meaning::WrongVersion,
        _ if error.has_code("InvalidAuthenticationTokenTenant") => Meaning::OtherTenant,
        _ if error.says_unknown_subscription(&resource_type(check)) => Meaning::UnknownSubscription(access(check)),
        401 => Meaning::BadToken(access(check)),
        403 => Meaning::Forbidden(access(check)),
        // An action or a probe is often refused like this while the resource starts.
        400 | 409 if check.need() == Need::Deep => Meaning::Retried,
        // What has answered in this run is offered, whatever it says now.
        _ if check.origin != Origin::Named && !history.was_seen && offers_no_read(check, answer) => Meaning::NotOffered,
        _ if error.has_code("InvalidResourceType") || error.has_code("InvalidResourceNamespace") => {
            Meaning::UnknownType
        }
        202 | 204 => Meaning::NoStateYet,
        404 => meaning_of_404(check, says_absent(check, answer, history), history),
        429 => Meaning::Throttled,
        501 if check.origin != Origin::Named => Meaning::Unexpected,
        408 | 500.. => Meaning::ServerFault,
        300..=399 => Meaning::Redirect,
        _ if error.has_code("MissingSubscriptionRegistration") => Meaning::Unregistered {
            namespace: resource_type(check).split('/').next().unwrap_or_default().to_owned(),
            subscription: subscription(check),
        },
        _ => Meaning::Unexpected,
    }
}

fn meaning_of_404(check: &Check, says_absent: bool, history: &History) -> Meaning {
    let is_of_a_scope = check.origin == Origin::Found(FoundBy::Scope);
    let is_in_no_group =
        |id: &ResourceId| id.is_deployment() && id.subscription().is_some() && id.resource_group().is_none();
    match check.policy.goal.is_a_teardown() {
        true if !says_absent => Meaning::UnclearAbsence,
        true if history.was_seen => Meaning::Gone,
        true => Meaning::GoneUnseen,
        _ if is_of_a_scope && (says_absent || history.is_unlisted) => Meaning::OnlyListed,
        _ if history.was_seen => Meaning::Vanished,
        _ if check.origin == Origin::Named && check.read.id().is_some_and(is_in_no_group) => {
            Meaning::NotInTheSubscription
        }
        _ => Meaning::NotFound,
    }
}

fn offers_no_read(check: &Check, answer: &StatusAnswer) -> bool {
    match answer.status {
        405 | 501 => true,
        404 if check.may_be_missing() => false,
        404 if check.question() == Some(&Question::NameCheck) => true,
        400 | 404 => check.is_linked_as(RelationKind::List) || answer.error.says_no_such_read(),
        _ => false,
    }
}

fn says_absent(check: &Check, answer: &StatusAnswer, history: &History) -> bool {
    // A wrong endpoint may answer a bare 404 too, but would not have shown the resource before.
    answer.error.says_absent(&resource_type(check)) || (answer.has_no_body && history.was_seen)
}

fn resource_type(check: &Check) -> String {
    check.read.resource_type().unwrap_or_default()
}

fn subscription(check: &Check) -> Option<String> {
    match &*check.read {
        Read::Arm(read) => read.id.subscription().map(str::to_owned),
        _ => None,
    }
}

pub fn access(check: &Check) -> Access {
    match &*check.read {
        Read::Arm(read) => Access {
            scope: read.id.role_scope(),
            action: (read.method == Method::Post).then(|| format!("{}/action", read.id.resource_type())),
            is_in_entra: read.id.is_in_entra(),
        },
        other => Access { scope: other.target(), action: None, is_in_entra: false },
    }
}
