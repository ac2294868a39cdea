//! Searches a list for a subscription or a resource that the user gave by name.

use std::rc::Rc;

use serde_json::Value;

use crate::catalogue::Proof;
use crate::condition::text_member;
use crate::judge::subject::{Context, page_elements};
use crate::model::check::{Check, Origin};
use crate::model::finder::Finder;
use crate::model::finding::Fact;
use crate::model::observation::StatusAnswer;
use crate::model::policy::OnMissing;
use crate::model::read::{ArmRead, Read, Version};
use crate::model::resource_id::ResourceId;
use crate::model::scope::Scope;
use crate::model::trouble::Trouble;
use crate::model::verdict::{Member, State, Verdict};
use crate::text::{closest, eq_ignoring_case, is_guid};

pub fn judge(finder: &Finder, look_up: &Check, document: &Value, context: &Context<'_>) -> Verdict {
    let catalogue = context.catalogue;
    // A dry run fails if the name is not found, since it then has no id to write into its spec.
    let must_exist = context.settings.is_dry_run || look_up.policy.timing.on_missing == Some(OnMissing::Fail);
    let Some(elements) = page_elements(document) else {
        return Verdict::new(State::Fault, Fact::Trouble(Trouble::PageWithoutElements));
    };
    match finder {
        Finder::Subscription { name, then } => match subscription(name, elements) {
            Ok(id) => found(format!("/subscriptions/{id}"), in_subscription(then, id)),
            // Unlike a new resource, a subscription is not about to appear.
            Err(fact) => Verdict::new(State::Error, *fact),
        },
        Finder::Resource { name, policy, version } => match resource(name, elements) {
            Ok(id) => {
                let (path, mut read) = (id.path().to_owned(), ArmRead::new(id, catalogue));
                read.version = version.clone().map_or(read.version, Version::Given);
                let check = Check::on_resource(read, catalogue, Rc::clone(policy), Origin::Named);
                found(path, Check { name: look_up.name.clone(), naming: look_up.naming, ..check })
            }
            Err(fact) if matches!(*fact, Fact::NoSuchName { .. }) => {
                Verdict::new(if must_exist { State::Failed } else { State::Pending }, *fact)
            }
            Err(fact) => Verdict::new(State::Error, *fact),
        },
    }
}

/// Handles an emulator with no list of subscriptions, whose ids may not be GUIDs. The name is then used as the id.
pub fn handle_missing_list(finder: &Finder, answer: &StatusAnswer) -> Option<Verdict> {
    let Finder::Subscription { name, then } = finder else {
        return None;
    };
    let could_be_an_id = name.chars().all(|character| character.is_ascii_alphanumeric() || character == '-');
    (answer.status == 404 && could_be_an_id)
        .then(|| found(format!("/subscriptions/{name}"), in_subscription(then, name)))
}

fn found(id: String, check: Check) -> Verdict {
    Verdict { members: Some(vec![Member::Check(check)]), ..Verdict::ready(Fact::Named(id), Proof::Exists) }
}

fn subscription<'a>(name: &str, elements: &'a [Value]) -> Result<&'a str, Box<Fact>> {
    let id_and_name = |element: &'a Value| {
        let id = text_member(element, "subscriptionId").filter(|id| is_guid(id))?;
        Some((id, text_member(element, "displayName")?))
    };
    let all: Vec<(&str, &str)> = elements.iter().filter_map(id_and_name).collect();
    let ids: Vec<&str> = all.iter().filter(|(_, other)| eq_ignoring_case(other, name)).map(|(id, _)| *id).collect();
    match ids[..] {
        [only] => Ok(only),
        [] => {
            let closest = closest(name, all.iter().map(|(_, name)| *name)).map(str::to_owned);
            Err(Box::new(Fact::NoSuchName { is_subscription: true, closest }))
        }
        _ => {
            Err(Box::new(Fact::SharedName { is_subscription: true, by: ids.into_iter().map(str::to_owned).collect() }))
        }
    }
}

/// Finds a resource among `elements`, which are the ids in a scope. A child resource matches either its own name or
/// `parent/child`.
fn resource(name: &str, elements: &[Value]) -> Result<ResourceId, Box<Fact>> {
    let all: Vec<ResourceId> = elements.iter().filter_map(|id| ResourceId::parse(id.as_str()?).ok()).collect();
    let with_parents = |id: &ResourceId| id.segments().skip(7).step_by(2).collect::<Vec<_>>().join("/");
    let mut named: Vec<&ResourceId> = all.iter().filter(|id| eq_ignoring_case(&with_parents(id), name)).collect();
    if named.is_empty() {
        named.extend(all.iter().filter(|id| eq_ignoring_case(id.name(), name)));
    }
    named.dedup();
    match named[..] {
        [only] => Ok(only.clone()),
        [] => {
            let closest = closest(name, all.iter().map(ResourceId::name)).map(str::to_owned);
            Err(Box::new(Fact::NoSuchName { is_subscription: false, closest }))
        }
        _ => {
            let by = named.iter().map(|id| format!("{} ({})", with_parents(id), id.resource_type())).collect();
            Err(Box::new(Fact::SharedName { is_subscription: false, by }))
        }
    }
}

fn in_subscription(check: &Check, id: &str) -> Check {
    let read = match &*check.read {
        Read::Arm(read) => Read::Arm(ArmRead { id: read.id.in_subscription(id), ..read.clone() }),
        Read::Scope(scope) => Read::Scope(Box::new(Scope { id: scope.id.in_subscription(id), ..(**scope).clone() })),
        _ => return check.clone(),
    };
    Check { read: Rc::new(read), ..check.clone() }
}
