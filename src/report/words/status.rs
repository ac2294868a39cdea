//! Messages for Resource Manager's answers other than 200.

use super::sentence::Sentence;
use crate::model::caller::{self, Caller};
use crate::model::finding::{Access, StatusMeaning as Meaning};
use crate::model::observation::StatusAnswer;
use crate::text::{Problem, message, shell_word};

const MOST_VERSIONS: usize = 40;

pub fn said(answer: &StatusAnswer) -> String {
    format!("HTTP {} {}", answer.status, answer.error).trim_end().to_owned()
}

pub fn explain(answer: &StatusAnswer, meaning: &Meaning) -> Sentence {
    let problem = interpret(answer, meaning);
    match meaning {
        Meaning::OtherTenant | Meaning::UnknownSubscription(_) | Meaning::BadToken(_) | Meaning::Forbidden(_) => {
            with_caller(problem, &answer.caller).into()
        }
        Meaning::Gone | Meaning::GoneUnseen | Meaning::Vanished => Sentence::without_subject(problem),
        _ => problem.into(),
    }
}

fn with_caller(mut refusal: Problem, caller: &Caller) -> Problem {
    let who = match (&caller.name, &caller.principal) {
        (Some(name), Some(principal)) => format!(" as {name} (object id {principal})"),
        (Some(name), None) => format!(" as {name}"),
        (None, Some(principal)) => format!(" as object id {principal}"),
        (None, None) => String::new(),
    };
    refusal.details.push(message!("signed in with {}{}", caller.signed_in_with, who));
    refusal.add_to_hint(caller::suggest(&caller.other_ways))
}

fn interpret(answer: &StatusAnswer, meaning: &Meaning) -> Problem {
    let StatusAnswer { status, caller, versions, .. } = answer;
    let said = Problem::new(said(answer));
    let grant = |access| grant(access, caller.principal.as_deref());
    match meaning {
        Meaning::Retried => said,
        Meaning::WrongVersion => {
            let hint = versions.as_ref().map(|versions| {
                let listed = versions.all[..versions.all.len().min(MOST_VERSIONS)].join(", ");
                message!("use --api-version {}, or leave it out; Azure lists {}", versions.best, listed)
            });
            Problem { hint, ..said }
        }
        Meaning::OtherTenant => said
            .hint("the token is from another tenant: sign in to the subscription's own, or set AZURE_TENANT_ID to it"),
        Meaning::UnknownType => {
            said.hint("check the spelling of the type in the id; `statecheck rules` lists common ones")
        }
        Meaning::UnknownSubscription(access) => said.hint(format!("check the subscription id, or {}", grant(access))),
        Meaning::BadToken(access) => {
            said.hint(format!("check that the token is current and meant for this endpoint; if so, {}", grant(access)))
        }
        Meaning::Forbidden(access) => said.hint(grant(access)),
        Meaning::NoStateYet => Problem::new(format!("HTTP {status}: there is no state to read yet")),
        Meaning::NotOffered => said.within("Azure has no API to read it"),
        Meaning::OnlyListed => said.within("the scope lists it, but it is not there"),
        Meaning::Gone => said.within("is gone"),
        Meaning::GoneUnseen => said.within("is not there, and was never seen"),
        Meaning::UnclearAbsence => {
            said.within("this 404 does not say that the resource is gone").hint("check the id and the endpoint")
        }
        Meaning::UnclearParent => said
            .within("its 404 has an unfamiliar form, and no read of a parent confirmed that Resource Manager sent it")
            .hint("check the id and the endpoint"),
        Meaning::Vanished => said.within("is no longer there").hint("look in the activity log for who deleted it"),
        Meaning::NotFound => {
            said.within("not found").hint("check the id, and that the deployment that creates it has started")
        }
        Meaning::NotInEntra => said.within("not found").hint(
            "check that the run signs in to the object's tenant, and that the object has not been deleted; \
             a new one can take minutes to reach all of Entra's replicas",
        ),
        Meaning::NotInTheSubscription => said
            .within("not found at the level of the subscription")
            .hint("for a deployment to a group, add --resource-group; or check the name, and that it has been started"),
        Meaning::Throttled => {
            said.hint("Azure is throttling: use a longer --interval, or an identity that other jobs do not share")
        }
        Meaning::ServerFault => said.hint("the fault is on Azure's side: check Service Health, and try again"),
        Meaning::Redirect => {
            said.hint("a redirect is not followed, as the token would go with it: check the endpoint and any proxy")
        }
        Meaning::Unregistered { namespace, subscription: Some(subscription) } => said.hint(format!(
            "register the provider: `az provider register --namespace {} --subscription {}`",
            shell_word(namespace),
            shell_word(subscription)
        )),
        Meaning::Unregistered { subscription: None, .. } => {
            said.hint("register the provider that Azure names in that subscription")
        }
        Meaning::Unexpected => said.hint(message!(
            "check the id, the api-version and the method; if this error is transient, add --retry-on {}",
            status
        )),
    }
}

/// Says how to grant the missing access. An az command is given only if all of its arguments are known.
pub fn grant(access: &Access, principal: Option<&str>) -> String {
    if access.is_in_entra {
        let caller = principal.unwrap_or("the identity that signs in");
        return format!(
            "give {caller} Microsoft Graph's Application.Read.All, or for a group GroupMember.Read.All; no role in Azure gives that"
        );
    }
    let scope = shell_word(&access.scope);
    let role = match (&access.action, principal) {
        (None, Some(principal)) => {
            return format!(
                "grant access: `az role assignment create --assignee {principal} --role Reader --scope {scope}`"
            );
        }
        (None, None) => "the Reader role".to_owned(),
        (Some(action), _) => format!("a role that allows {action}"),
    };
    let caller = principal.unwrap_or("the identity that signs in");
    format!("give {caller} {role} on {scope}, in the portal or with az role assignment create")
}
