//! Decides which of a resource group's deployments are waited for, which of them fail the group's check, and which
//! resources they add to the group's list.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use super::deployment;
use super::members::is_excluded;
use crate::condition::member;
use crate::judge::age::{Age, signed};
use crate::judge::subject::Subject;
use crate::model::check::{Check, DeploymentTimes, FoundBy, Origin, Relation};
use crate::model::grace::LAG;
use crate::model::listing::Entry;
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::policy::{Goal, Policy};
use crate::model::read::ArmRead;
use crate::model::resource_id::ResourceId;
use crate::model::scope::Scope;
use crate::model::verdict::PointInTime;

/// Azure itself starts deployments with these prefixes. They often fail, and the user cannot fix that.
const SYSTEM_DEPLOYMENT_PREFIXES: [&str; 2] = ["failure-anomalies-", "policydeployment_"];

/// The deployments as they were when the group was first listed. Deployments that start later are not waited for, since
/// a busy group would otherwise never pass.
#[derive(Clone)]
pub struct FirstList {
    /// A deployment that ended after this time is treated as strictly as one given with `--deployment`.
    recent_cutoff: jiff::Timestamp,
    /// The deployments that were running or had just failed. Each is removed once it is seen to be over.
    open: Vec<ResourceId>,
}

#[derive(Default)]
pub struct Deployments {
    /// The names of the deployments that the group is waiting for.
    pub awaited: Vec<String>,
    /// A read of each deployment that may fail the group. The deployment's own answer decides that, and leads to the
    /// causes of a failure.
    pub parts: Vec<Check>,
    pub excluded: Vec<NotSeen>,
    /// The names and end times of all the deployments that failed recently.
    pub failed: Vec<(String, PointInTime)>,
    /// The ids of the resources that the deployments list, in order.
    pub resources: Vec<String>,
    /// The listing of each of `resources`, keyed by its id in lower case.
    listings: HashMap<String, Listing>,
}

/// How a group's deployments list one resource.
#[derive(Default)]
pub struct Listing {
    /// One of the deployments has only just ended, so the resource must exist.
    pub is_required: bool,
    /// The times of the deployments that are recent enough to make the resource count as new.
    pub times: Vec<DeploymentTimes>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Progress {
    Running,
    Failed,
    Over,
}

struct Deployment<'a> {
    id: Option<ResourceId>,
    progress: Progress,
    times: Option<DeploymentTimes>,
    resources: &'a [Value],
}

impl<'a> Deployment<'a> {
    fn new(scope: &Subject<'_>, element: &'a Value) -> Self {
        let property = |name| member(member(element, "properties")?, name);
        let progress = match property("provisioningState").and_then(Value::as_str).map(str::to_lowercase).as_deref() {
            Some("failed" | "canceled") => Progress::Failed,
            // Deleting a deployment only removes it from the group's history.
            Some("succeeded" | "deleting" | "deleted") | None => Progress::Over,
            Some(_) => Progress::Running,
        };
        Self {
            id: Subject::id_in(element).filter(ResourceId::is_deployment),
            progress,
            times: deployment::times(scope, element).filter(|_| progress != Progress::Running),
            resources: property("outputResources").and_then(Value::as_array).map_or(&[], Vec::as_slice),
        }
    }

    fn has_id(&self, id: &ResourceId) -> bool {
        self.id.as_ref().is_some_and(|own| own.path().eq_ignore_ascii_case(id.path()))
    }

    fn has_ended_after(&self, time: jiff::Timestamp) -> bool {
        self.times.is_some_and(|times| times.ended.at >= time)
    }
}

impl FirstList {
    fn new(scope: &Subject<'_>, deployments: &[Deployment<'_>], is_inside_a_deployment: bool) -> Self {
        let recent_cutoff = scope.time.checked_sub(signed(LAG)).unwrap_or(scope.time);
        let is_open = |each: &&Deployment<'_>| match each.progress {
            // The deployment that runs this check cannot end before the check does, and it reports any failure itself.
            _ if is_inside_a_deployment => false,
            Progress::Running => true,
            Progress::Failed => each.has_ended_after(recent_cutoff),
            Progress::Over => false,
        };
        Self { recent_cutoff, open: deployments.iter().filter(is_open).filter_map(|each| each.id.clone()).collect() }
    }
}

impl Deployments {
    /// `policy` is the policy that the group gives its members.
    pub fn collect_from(
        scope: &Subject<'_>,
        policy: &Policy,
        first_list: &mut Option<FirstList>,
        is_inside_a_deployment: bool,
    ) -> Self {
        let elements = member(scope.document, Scope::DEPLOYMENTS).and_then(Value::as_array).into_iter().flatten();
        let all: Vec<Deployment<'_>> = elements.map(|element| Deployment::new(scope, element)).collect();
        let first_list = first_list.get_or_insert_with(|| FirstList::new(scope, &all, is_inside_a_deployment));
        let mut deployments = Self::default();
        first_list.open.retain(|id| {
            let progress = all.iter().find(|each| each.has_id(id)).map(|each| each.progress);
            deployments.track(id, progress, scope, policy)
        });
        for each in &all {
            deployments.record(each, first_list, scope, policy);
        }
        deployments
    }

    pub fn listing_of(&self, id: &str) -> Option<&Listing> {
        self.listings.get(&id.to_lowercase())
    }

    /// Tracks an open deployment. `progress` is None if the list no longer has it. Returns whether it stays open.
    fn track(&mut self, id: &ResourceId, progress: Option<Progress>, scope: &Subject<'_>, policy: &Policy) -> bool {
        // A write that has failed is over too, which is all that `--idle` asks.
        let may_fail_group = !is_started_by_azure(id) && policy.goal != Goal::Idle;
        if progress == Some(Progress::Over) || (progress == Some(Progress::Failed) && !may_fail_group) {
            return false;
        }
        if is_excluded(&Entry::deployed(id.path(), FoundBy::Scope), &policy.exclude) {
            self.excluded.push(NotSeen::resource(id.path(), WhyNotSeen::Excluded));
            return true;
        }
        // Only the list shows what a deployment created, so the group waits until the list has caught up.
        self.awaited.extend(progress.map(|_| id.name().to_owned()));
        if may_fail_group {
            self.parts.push(deployment_check(id, scope));
        }
        true
    }

    fn record(&mut self, deployment: &Deployment<'_>, first_list: &FirstList, scope: &Subject<'_>, policy: &Policy) {
        if let (Progress::Failed, Some(id), Some(times)) = (deployment.progress, &deployment.id, deployment.times) {
            self.failed.push((id.name().to_owned(), times.ended));
        }
        let is_required = deployment.has_ended_after(first_list.recent_cutoff)
            && !deployment.id.as_ref().is_some_and(is_started_by_azure);
        let is_recent = |times: &_| Age::new(None, None, &[*times], policy.timing.settle, scope.now).is_new();
        let times = deployment.times.filter(is_recent);
        for id in deployment.resources.iter().filter_map(Value::as_str) {
            let listing = self.listings.entry(id.to_lowercase()).or_default();
            listing.is_required |= is_required;
            listing.times.extend(times);
            self.resources.push(id.to_owned());
        }
    }
}

fn is_started_by_azure(id: &ResourceId) -> bool {
    let name = id.name().to_lowercase();
    SYSTEM_DEPLOYMENT_PREFIXES.iter().any(|start| name.starts_with(start))
}

/// Creates the check for a deployment. A 404 is accepted, since a deployment that was deleted from the history has
/// ended.
fn deployment_check(id: &ResourceId, scope: &Subject<'_>) -> Check {
    let relation =
        Relation { called: "deployment".to_owned(), has_a_name: true, may_be_missing: true, ..Relation::default() };
    let (read, policy) = (ArmRead::new(id.clone(), scope.catalogue), Rc::new(scope.policy.for_parts()));
    Check::on_resource(read, scope.catalogue, policy, Origin::Linked(Box::new(relation)))
}
