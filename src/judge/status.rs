//! The table of Resource Manager's answers other than 200.

use crate::catalogue::Proof;
use crate::model::check::{Check, Need};
use crate::model::finding::{Access, Fact, StatusMeaning as Meaning};
use crate::model::observation::StatusAnswer;
use crate::model::policy::Goal;
use crate::model::read::{Method, Read};
use crate::model::verdict::{Presence, State, Verdict};

pub fn judge(check: &Check, answer: Box<StatusAnswer>, was_present: bool) -> Verdict {
    let StatusAnswer { status, error, has_no_body, versions, .. } = &*answer;
    let resource_type = check.read.resource_type().unwrap_or_default();
    let is_retried = check.policy.retry_on.iter().any(|code| *code == status.to_string() || error.has_code(code));
    let (state, meaning) = match status {
        _ if is_retried => (State::Pending, Meaning::Retried),
        _ if versions.is_some() => (State::Error, Meaning::WrongVersion),
        _ if error.has_code("InvalidAuthenticationTokenTenant") => (State::Error, Meaning::OtherTenant),
        _ if error.has_code("InvalidResourceType") => (State::Error, Meaning::UnknownType),
        _ if error.has_code("InvalidResourceNamespace") => (State::Error, Meaning::UnknownType),
        _ if error.says_unknown_subscription(&resource_type) => {
            (State::Denied, Meaning::UnknownSubscription(access(check)))
        }
        202 | 204 => (State::Pending, Meaning::NoStateYet),
        401 => (State::Denied, Meaning::BadToken(access(check))),
        403 => (State::Denied, Meaning::Forbidden(access(check))),
        404 if check.relation().is_some_and(|relation| relation.may_be_missing) => {
            return Verdict::ready(Fact::List { ready: 0, total: 0, worst: None }, Proof::Exists);
        }
        // A wrong endpoint may answer a bare 404 too, but would not have shown the resource before.
        404 => not_found(check, error.says_absent(&resource_type) || (*has_no_body && was_present), was_present),
        429 => (State::Fault, Meaning::Throttled),
        // What `--depth deep` adds is often refused like this while the resource starts.
        400 | 409 if check.need() == Need::Tried => (State::Pending, Meaning::Retried),
        408 | 500.. => (State::Fault, Meaning::ServerFault),
        300..=399 => (State::Error, Meaning::Redirect),
        _ if error.has_code("MissingSubscriptionRegistration") => {
            (State::Error, Meaning::Unregistered { namespace: namespace(check) })
        }
        _ => (State::Error, Meaning::Unexpected),
    };
    let is_absent = *status == 404 && !matches!(state, State::Denied | State::Error);
    let presence = if is_absent { Presence::Absent } else { Presence::Unknown };
    // The only ready answer here is that a resource is gone, which is all the state that it has.
    Verdict { presence, proof: Proof::State, ..Verdict::new(state, Fact::Status(answer, meaning)) }
}

fn not_found(check: &Check, says_absent: bool, was_present: bool) -> (State, Meaning) {
    match check.policy.goal {
        Goal::Deleted if !says_absent => (State::Pending, Meaning::UnclearAbsence),
        Goal::Deleted if was_present => (State::Ready, Meaning::Gone),
        Goal::Deleted => (State::Ready, Meaning::GoneUnseen),
        _ if was_present => (State::Missing, Meaning::Vanished),
        _ => (State::Missing, Meaning::NotFound),
    }
}

fn access(check: &Check) -> Access {
    match &*check.read {
        Read::Arm(read) => Access {
            scope: read.id.role_scope(),
            action: (read.method == Method::Post).then(|| format!("{}/action", read.id.resource_type())),
        },
        other => Access { scope: other.target(), action: None },
    }
}

fn namespace(check: &Check) -> String {
    check.read.resource_type().unwrap_or_default().split('/').next().unwrap_or_default().to_owned()
}
