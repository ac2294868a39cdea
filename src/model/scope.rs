//! A resource group or a subscription, and the filters that select its resources.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::read::ArmRead;
use super::resource_id::ResourceId;
use crate::condition::{member, text_member};
use crate::text::{Pattern, eq_ignoring_case, time};

/// How long a group's list may lack a newly deployed resource. A lag of 18 minutes has been seen.
const LONGEST_LAG: SignedDuration = SignedDuration::from_mins(30);
/// The final states of a deployment.
const FINAL_STATES: [&str; 3] = ["Succeeded", "Failed", "Canceled"];

#[derive(Clone)]
pub struct Scope {
    pub id: ResourceId,
    /// A resource must have all of these tags. Each has a name, and optionally a value.
    pub tags: Vec<(String, Option<String>)>,
    /// If there are any patterns, a resource's type must match one of them.
    pub types: Vec<Pattern>,
    pub at_least: usize,
    /// False if the scope is only searched for a resource by name.
    pub is_a_gate: bool,
}

impl Scope {
    pub const API_VERSION: &str = "2021-04-01";
    /// The key in a scope's document that holds the group's `provisioningState`.
    pub const GROUP_STATE: &str = "groupState";
    /// The key in a scope's document that holds the group's running and recent deployments.
    pub const DEPLOYMENTS: &str = "deployments";

    /// The read that lists all resources. They are filtered locally, since Azure's filters cannot be combined.
    pub fn list(&self) -> ArmRead {
        get(self.id.child("resources"))
    }

    /// The read of the group itself, if the scope is a gate on a group.
    pub fn group(&self) -> Option<ArmRead> {
        self.id.resource_group().filter(|_| self.is_a_gate).map(|_| get(self.id.clone()))
    }

    /// The read of a group's deployments. A filtered scope cannot use it, since a deployment does not list tags.
    pub fn deployments(&self) -> Option<ArmRead> {
        let group = self.group().filter(|_| !self.is_narrowed())?.id;
        Some(get(group.child("providers").child("Microsoft.Resources").child("deployments")))
    }

    /// Returns the needed fields of a deployment that is running, or so recent that the group's list may lack its
    /// resources. Its `outputResources` are reduced to the ids of those in this group.
    pub fn summarize_if_recent(&self, deployment: &Value, now: Timestamp) -> Option<Value> {
        let property = |name| member(member(deployment, "properties")?, name);
        let state = property("provisioningState").and_then(Value::as_str);
        let has_ended =
            state.is_none_or(|state| FINAL_STATES.iter().any(|final_state| eq_ignoring_case(state, final_state)));
        let time = property("timestamp").and_then(Value::as_str).and_then(time::instant);
        if has_ended && time.is_none_or(|ended| now.duration_since(ended) > LONGEST_LAG) {
            return None;
        }
        let is_in_this_group = |text: &&str| {
            let id = ResourceId::parse(text).ok().filter(|id| !id.is_scope() && !id.is_deployment());
            id.is_some_and(|id| eq_ignoring_case(&id.role_scope(), self.id.path()))
        };
        let resources = property("outputResources").and_then(Value::as_array).into_iter().flatten();
        let ids: Vec<&str> = resources.filter_map(|each| text_member(each, "id")).filter(is_in_this_group).collect();
        let properties = json!({
            "provisioningState": state,
            "timestamp": property("timestamp"),
            "duration": property("duration"),
            "outputResources": ids,
        });
        Some(json!({"id": member(deployment, "id"), "properties": properties}))
    }

    /// Returns the id of an element of the list, if the filters select it.
    pub fn select<'a>(&self, element: &'a Value) -> Option<&'a str> {
        let id = text_member(element, "id")?;
        let has_tag = |(name, wanted): &(String, Option<String>)| {
            let value = member(element, "tags").and_then(|tags| text_member(tags, name));
            value.is_some_and(|value| wanted.as_ref().is_none_or(|wanted| eq_ignoring_case(value, wanted)))
        };
        let has_a_wanted_type = |id: ResourceId| Pattern::any_matches(&self.types, &id.resource_type());
        let is_selected = self.tags.iter().all(has_tag)
            && (self.types.is_empty() || ResourceId::read(id).is_ok_and(has_a_wanted_type));
        is_selected.then_some(id)
    }

    pub fn is_narrowed(&self) -> bool {
        !self.tags.is_empty() || !self.types.is_empty()
    }
}

fn get(id: ResourceId) -> ArmRead {
    ArmRead::with_version(id, Scope::API_VERSION)
}
