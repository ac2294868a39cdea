//! A resource group or a subscription, and which of its resources are meant.

use jiff::{SignedDuration, Timestamp};
use serde_json::Value;

use super::read::ArmRead;
use super::resource_id::ResourceId;
use crate::condition::member;
use crate::text::{Pattern, eq_ignoring_case, time};

/// A list has been seen to lag by 18 minutes.
const LONGEST_LAG: SignedDuration = SignedDuration::from_mins(30);

#[derive(Clone)]
pub struct Scope {
    pub id: ResourceId,
    /// All must match. Each has a name, and perhaps a value.
    pub tags: Vec<(String, Option<String>)>,
    /// One must match, if there are any.
    pub types: Vec<Pattern>,
    pub at_least: usize,
    /// False where the scope is only searched for a name.
    pub is_a_gate: bool,
}

impl Scope {
    pub const API_VERSION: &str = "2021-04-01";
    /// The member of its document that has the group's `provisioningState`.
    pub const GROUP_STATE: &str = "groupState";

    /// It is narrowed on our side, since Azure's filters cannot be combined.
    pub fn list(&self) -> ArmRead {
        get(self.id.child("resources"))
    }

    /// The group itself, for a gate on one.
    pub fn group(&self) -> Option<ArmRead> {
        self.id.resource_group().filter(|_| self.is_a_gate).map(|_| get(self.id.clone()))
    }

    /// For a gate on a whole group. A deployment names no tags, so a narrowed one cannot use them.
    pub fn deployments(&self) -> Option<ArmRead> {
        let group = self.group().filter(|_| !self.is_narrowed())?.id;
        Some(get(group.child("providers").child("Microsoft.Resources").child("deployments")))
    }

    /// The group's resources that a deployment lists, if that is so recent that the group's list may lack them.
    pub fn recently_deployed<'a>(&self, deployment: &'a Value, now: Timestamp) -> Vec<&'a str> {
        let property = |name| member(member(deployment, "properties")?, name);
        let ended = property("timestamp").and_then(Value::as_str).and_then(time::instant);
        let is_recent = ended.is_some_and(|ended| now.duration_since(ended) <= LONGEST_LAG);
        let resources = property("outputResources").filter(|_| is_recent).and_then(Value::as_array);
        let is_its_own = |text: &&str| {
            let id = ResourceId::parse(text).ok().filter(|id| !id.is_scope() && !id.is_deployment());
            id.is_some_and(|id| eq_ignoring_case(&id.role_scope(), self.id.path()))
        };
        resources.into_iter().flatten().filter_map(|each| member(each, "id")?.as_str()).filter(is_its_own).collect()
    }

    /// The id of an element of the list, if it is one of those meant.
    pub fn select<'a>(&self, element: &'a Value) -> Option<&'a str> {
        let id = member(element, "id")?.as_str()?;
        let has_tag = |(name, wanted): &(String, Option<String>)| {
            let value = member(element, "tags").and_then(|tags| member(tags, name)?.as_str());
            value.is_some_and(|value| wanted.as_ref().is_none_or(|wanted| eq_ignoring_case(value, wanted)))
        };
        let is_of_a_wanted_type = |id: ResourceId| Pattern::any_matches(&self.types, &id.resource_type());
        let is_meant = self.tags.iter().all(has_tag)
            && (self.types.is_empty() || ResourceId::read(id).is_ok_and(is_of_a_wanted_type));
        is_meant.then_some(id)
    }

    pub fn is_narrowed(&self) -> bool {
        !self.tags.is_empty() || !self.types.is_empty()
    }
}

fn get(id: ResourceId) -> ArmRead {
    ArmRead::with_version(id, Scope::API_VERSION)
}
