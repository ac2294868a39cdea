//! Decides what each of Resource Manager's responses other than 200 means, and which state follows from it.
//!
//! A resource is never skipped just because its read got no answer. It is skipped only if Azure offers no such read,
//! Azure removes resources of its type by itself, a scope's list is out of date, or the caller may not read Entra.

use crate::catalogue::Proof;
use crate::judge::history::History;
use crate::model::check::{Check, FoundBy, Need, Origin, RelationKind};
use crate::model::finding::{Access, Fact, Finding, StatusMeaning as Meaning};
use crate::model::grace::{Grace, GraceReason, LAG};
use crate::model::observation::StatusAnswer;
use crate::model::plan::Settings;
use crate::model::policy::{Goal, OnMissing};
use crate::model::question::Question;
use crate::model::read::{Method, Read};
use crate::model::resource_id::ResourceId;
use crate::model::verdict::{Presence, State, Verdict};

const REFUSED: (State, Option<Grace>) = (State::Pending, Some(Grace::lasting(LAG, GraceReason::Refused, State::Error)));
const MISSING: (State, Option<Grace>) =
    (State::Pending, Some(Grace::lasting(LAG, GraceReason::Missing, State::Failed)));

pub fn judge(check: &Check, answer: Box<StatusAnswer>, history: &History, settings: &Settings) -> Verdict {
    let meaning = meaning(check, &answer, history);
    // An unregistered provider has no resources, so its error counts as absence too.
    if matches!(
        meaning,
        Meaning::NotFound
            | Meaning::NotInEntra
            | Meaning::Vanished
            | Meaning::OnlyListed
            | Meaning::Unregistered { .. }
    ) && let Some(verdict) = judge_expected_absence(check, &answer, history)
    {
        return verdict;
    }
    let (state, grace) = state_and_grace(check, &meaning, answer.status, history, settings);
    let is_gone = matches!(meaning, Meaning::Gone | Meaning::GoneUnseen);
    let is_absent = is_gone || (answer.status == 404 && !matches!(state, State::Denied | State::Error));
    let presence = if is_absent { Presence::Absent } else { Presence::Unknown };
    let finding = Finding { grace, ..Fact::Status(answer.into_shown(), meaning).into() };
    // The only ready answer here is that a resource is gone, which counts as proof of its state.
    Verdict { state, presence, ..Verdict::ready(finding, Proof::State) }
}

fn state_and_grace(
    check: &Check,
    meaning: &Meaning,
    status: u16,
    history: &History,
    settings: &Settings,
) -> (State, Option<Grace>) {
    let access_grace = check.policy.timing.access_grace.unwrap_or(settings.access_grace);
    let is_named = check.origin == Origin::Named;
    // The read is retried before it is skipped, unless no other poll will follow.
    let skip_after_retries = |reason| match check.policy.timing.once || settings.is_dry_run {
        true => (State::Uncheckable, None),
        false => (State::Fault, Some(Grace::before_skipping(reason))),
    };
    match meaning {
        Meaning::Throttled | Meaning::ServerFault => (State::Fault, None),
        // A read that only explains a failure changes no verdict, so it is retried only after a transient fault.
        _ if check.need() == Need::Informing => (State::Error, None),
        Meaning::Gone | Meaning::GoneUnseen => (State::Ready, None),
        Meaning::Retried | Meaning::UnclearAbsence | Meaning::UnclearParent => (State::Pending, None),
        Meaning::WrongVersion | Meaning::OtherTenant | Meaning::Redirect => (State::Error, None),
        Meaning::BadToken(_) | Meaning::Forbidden(_) if is_optional_in_entra(check, history) => {
            (State::Uncheckable, None)
        }
        Meaning::BadToken(_) | Meaning::Forbidden(_) | Meaning::UnknownSubscription(_) => {
            (State::Denied, Some(Grace::lasting(access_grace, GraceReason::Denied, State::Error)))
        }
        Meaning::NotFound | Meaning::NotInEntra | Meaning::NotInTheSubscription | Meaning::Vanished => {
            state_when_missing(check, history)
        }
        Meaning::OnlyListed if !history.was_seen || history.is_unlisted => skip_after_retries(GraceReason::Missing),
        Meaning::OnlyListed => (State::Pending, Some(Grace::lasting(LAG, GraceReason::Missing, State::Uncheckable))),
        Meaning::NotOffered => skip_after_retries(GraceReason::NotOffered),
        Meaning::NoStateYet if is_named || status == 202 => (State::Pending, None),
        // The user's own id or version may be wrong, which waiting would only hide.
        Meaning::UnknownType | Meaning::Unregistered { .. } | Meaning::Unexpected if is_named => (State::Error, None),
        Meaning::NoStateYet | Meaning::UnknownType | Meaning::Unregistered { .. } | Meaning::Unexpected => REFUSED,
    }
}

fn state_when_missing(check: &Check, history: &History) -> (State, Option<Grace>) {
    let timing = &check.policy.timing;
    match (&check.origin, timing.on_missing) {
        // The list has answered before, so the 404 cannot mean that Azure does not offer it.
        (Origin::Linked(relation), _) if relation.kind == RelationKind::List => REFUSED,
        // The parent's answer names this part, so the part may be about to appear.
        (Origin::Linked(_), _) => (State::Pending, None),
        // A 404 that confirms the absence would be `OnlyListed`, so this one is treated as a refused request.
        (Origin::Found(FoundBy::Scope), _) => REFUSED,
        _ if history.was_seen && timing.fail_if_vanished => MISSING,
        _ if history.was_seen => (State::Pending, None),
        (_, Some(OnMissing::Fail)) => (State::Failed, None),
        (Origin::Found(FoundBy::Deployment | FoundBy::Terraform), None) => MISSING,
        (_, Some(OnMissing::Wait) | None) => (State::Pending, None),
    }
}

/// Whether an Entra object that a gate found may be skipped if it cannot be read, since no Azure role grants access to
/// Entra. Once Graph has answered the caller, the object is no longer optional.
pub fn is_optional_in_entra(check: &Check, history: &History) -> bool {
    matches!(check.origin, Origin::Found(_)) && check.read.is_in_entra() && !history.has_answered()
}

/// Whether the object belongs to a tenant other than the caller's. Graph then answers that the object does not exist.
pub fn is_in_another_tenant(check: &Check, answer: &StatusAnswer) -> bool {
    let tenants = check.relation().and_then(|relation| relation.tenant.as_ref()).zip(answer.caller.tenant.as_ref());
    tenants.is_some_and(|(owner, caller)| !owner.eq_ignore_ascii_case(caller))
}

/// Returns a verdict if the rule says that a 404 is normal here, so that there is nothing to wait for.
fn judge_expected_absence(check: &Check, answer: &StatusAnswer, history: &History) -> Option<Verdict> {
    let says_absent = says_absent(check, answer, history);
    if check.may_be_missing() && (says_absent || !history.was_seen) {
        return Some(Verdict::ready(Fact::List { ready: 0, total: 0, worst: None }, Proof::Exists));
    }
    let removal = check.type_rule.as_ref()?.removed_by_azure.as_ref()?;
    // A resource that disappeared before it was ready did not finish normally, so it is not skipped.
    let may_skip = matches!(check.origin, Origin::Found(_)) && says_absent && !history.was_unready;
    (may_skip && removal.covers(&check.read.last_segment()))
        .then(|| Verdict::new(State::Uncheckable, Fact::Removed(removal.says.clone())))
}

fn meaning(check: &Check, answer: &StatusAnswer, history: &History) -> Meaning {
    let StatusAnswer { status, error, versions, .. } = answer;
    let is_retried = check.policy.retry_on.iter().any(|code| *code == status.to_string() || error.has_code(code));
    let is_a_required_list = check.is_linked_as(RelationKind::List) && !(check.may_be_missing() && *status == 404);
    match status {
        _ if is_retried => Meaning::Retried,
        _ if versions.is_some() => Meaning::WrongVersion,
        _ if error.has_code("InvalidAuthenticationTokenTenant") || is_in_another_tenant(check, answer) => {
            Meaning::OtherTenant
        }
        _ if error.says_unknown_subscription(&resource_type(check)) => Meaning::UnknownSubscription(access(check)),
        _ if let Some(meaning) = meaning_in_a_teardown(check, answer, history) => meaning,
        401 => Meaning::BadToken(access(check)),
        403 => Meaning::Forbidden(access(check)),
        // An action or a probe is often refused like this while the resource starts.
        400 | 409 if check.need() == Need::Deep => Meaning::Retried,
        // A list that is only temporarily unavailable must not be mistaken for one that Azure does not offer.
        400 | 404 | 409 if is_a_required_list && (error.says_busy() || error.says_parent_is_missing()) => {
            Meaning::Retried
        }
        // If a read has succeeded in this run, Azure does offer it, whatever the answer says now.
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

/// Interprets the answers that have another meaning while waiting for a resource to be deleted or idle.
fn meaning_in_a_teardown(check: &Check, answer: &StatusAnswer, history: &History) -> Option<Meaning> {
    let StatusAnswer { status, error, .. } = answer;
    let gone = if history.was_seen { Meaning::Gone } else { Meaning::GoneUnseen };
    let may_be_gone = *status == 404 && !error.is_about_the_request(&resource_type(check));
    let matches_a_gone_error = || {
        let mut signs = check.type_rule.iter().flat_map(|rule| &rule.gone_errors);
        signs.any(|sign| error.has_code(sign) || error.message.contains(sign))
    };
    match (check.question(), status) {
        (Some(Question::NameExists), _) => may_be_gone.then_some(gone),
        // A provider that is not registered has nothing that is soft-deleted.
        (Some(Question::SoftDeleted(_)), _) => error.has_code("MissingSubscriptionRegistration").then_some(gone),
        (Some(Question::Parent), 400 | 403..=405 | 409 | 501) => {
            let is_conclusive = is_recognisably_azure(check, answer) || has_a_parent(check);
            Some(if is_conclusive { gone } else { Meaning::UnclearParent })
        }
        (_, 400 | 409) if check.policy.goal.is_a_teardown() => matches_a_gone_error().then_some(gone),
        _ if check.policy.goal.is_a_teardown() => {
            let is_conclusive = history.was_seen || is_recognisably_azure(check, answer) || has_a_parent(check);
            (may_be_gone && is_conclusive).then_some(gone)
        }
        // Nothing can be writing to a related resource that is gone.
        _ if check.policy.goal == Goal::Idle && check.relation().is_some() => {
            (may_be_gone && !check.is_linked_as(RelationKind::List)).then_some(gone)
        }
        _ => None,
    }
}

/// Whether this answer counts as gone only after a read of the parent gets a recognisable answer from Resource Manager.
pub fn needs_parent_read(check: &Check, answer: &StatusAnswer, history: &History) -> bool {
    // A body that is not an Azure error may be a proxy's page, even after the resource was seen.
    let may_be_proxy_page = answer.error.is_empty() && !answer.has_no_body;
    let is_in_doubt =
        check.policy.goal.is_a_teardown() && answer.status == 404 && (!history.was_seen || may_be_proxy_page);
    (is_in_doubt || check.question() == Some(&Question::Parent)) && !is_recognisably_azure(check, answer)
}

/// Whether only Resource Manager or one of its providers would answer like this.
fn is_recognisably_azure(check: &Check, answer: &StatusAnswer) -> bool {
    answer.error.says_absent(&resource_type(check)) || answer.error.has_code("AuthorizationFailed")
}

fn has_a_parent(check: &Check) -> bool {
    check.read.id().is_some_and(|id| !id.is_in_entra() && id.parent().is_some())
}

fn meaning_of_404(check: &Check, says_absent: bool, history: &History) -> Meaning {
    let was_found_by_scope = check.origin == Origin::Found(FoundBy::Scope);
    let is_subscription_deployment =
        |id: &ResourceId| id.is_deployment() && id.subscription().is_some() && id.resource_group().is_none();
    match check.policy.goal.is_a_teardown() {
        true => Meaning::UnclearAbsence,
        _ if was_found_by_scope && (says_absent || history.is_unlisted) => Meaning::OnlyListed,
        _ if history.was_seen => Meaning::Vanished,
        _ if check.origin == Origin::Named && check.read.id().is_some_and(is_subscription_deployment) => {
            Meaning::NotInTheSubscription
        }
        _ if check.read.is_in_entra() => Meaning::NotInEntra,
        _ => Meaning::NotFound,
    }
}

fn offers_no_read(check: &Check, answer: &StatusAnswer) -> bool {
    match answer.status {
        405 | 501 => true,
        404 if check.may_be_missing() => false,
        404 if check.question() == Some(&Question::NameCheck) => true,
        400 | 404 => check.is_linked_as(RelationKind::List) || answer.error.says_read_is_unsupported(),
        _ => false,
    }
}

fn says_absent(check: &Check, answer: &StatusAnswer, history: &History) -> bool {
    // A wrong endpoint may also return a 404 with no body, but it would not have returned the resource earlier.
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

fn access(check: &Check) -> Access {
    match &*check.read {
        Read::Arm(read) => Access {
            scope: read.id.role_scope(),
            action: match check.question() {
                // Some providers count a name check as a read, and others as an action.
                Some(Question::NameCheck) => Some(format!("{}/*", read.id.resource_type())),
                _ => (read.method == Method::Post).then(|| format!("{}/action", read.id.resource_type())),
            },
            is_in_entra: read.id.is_in_entra(),
        },
        other => Access { scope: other.target(), action: None, is_in_entra: false },
    }
}
