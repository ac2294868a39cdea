//! Creates the checks for a gate's members, which are the resources that the gate lists.

use std::rc::Rc;

use serde_json::Value;

use crate::catalogue::Catalogue;
use crate::condition::{member, text_member};
use crate::model::check::{Check, FoundBy, Naming, Origin};
use crate::model::listing::{Entry, matches};
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::policy::{Goal, Policy};
use crate::model::read::ArmRead;
use crate::model::resource_id::ResourceId;
use crate::model::verdict::Member;
use crate::text::Pattern;

/// Returns the resources that a succeeded deployment or stack has deployed, or None if its answer does not list them.
pub fn entries_in(document: &Value) -> Option<Vec<Entry>> {
    let properties = member(document, "properties").unwrap_or(document);
    let listed = ["outputResources", "resources"].iter().find_map(|name| member(properties, name)?.as_array())?;
    let entry = |resource| {
        // An extension's resources, such as Microsoft Graph's, have no id.
        let name = ["id", "symbolicName", "resourceType", "type"].iter().find_map(|key| text_member(resource, key));
        Entry::deployed(name.unwrap_or("(a resource without an id)"), FoundBy::Deployment)
    };
    Some(listed.iter().map(entry).collect())
}

/// Turns a gate's entries into checks or skipped resources. `policy` is the policy that the gate gives its members.
pub fn members(entries: &[Entry], policy: &Rc<Policy>, catalogue: &Catalogue) -> Vec<Member> {
    let deletion_policy = Rc::new(Policy { goal: Goal::Deleted, fail_on: Vec::new(), ..(**policy).clone() });
    let check = |id, version: &Option<String>, policy, by| {
        let read = ArmRead::new(id, catalogue).or_version(version.as_deref());
        Check::on_resource(read, catalogue, Rc::clone(policy), Origin::Found(by))
    };
    let check_for = |entry: &Entry| match entry {
        _ if is_excluded(entry, &policy.exclude) => {
            Err(Box::new(NotSeen::resource(entry.id(), WhyNotSeen::Excluded).at(entry.address().map(str::to_owned))))
        }
        Entry::Skipped(skipped) => Err(Box::new(skipped.clone())),
        Entry::Deleted { id, api_version } => {
            Ok(check(parse_id(id)?, api_version, &deletion_policy, FoundBy::Deployment))
        }
        Entry::Deployed { id, by, api_version, address, .. } => {
            let id = parse_id(id)?;
            let is_a_gate = id.is_deployment();
            let mut check = check(id, api_version, policy, *by);
            if let Some(address) = address {
                (check.name, check.naming) = (address.clone(), Naming::Address);
            }
            Ok(if is_a_gate { check.into_gate() } else { check })
        }
    };
    entries
        .iter()
        .map(|entry| check_for(entry).map_or_else(|skipped| Member::Skipped(*skipped), Member::Check))
        .collect()
}

/// If a gate found the resource and its rule says that it cannot be read, returns the reason for skipping it.
pub fn unreadable(check: &Check) -> Option<NotSeen> {
    let reason = check.type_rule.as_ref()?.unreadable.as_ref()?;
    (check.is_found() && reason.covers(&check.read.last_segment()))
        .then(|| NotSeen::check(check, WhyNotSeen::Unreadable(reason.says.clone())))
}

pub fn is_excluded(entry: &Entry, patterns: &[Pattern]) -> bool {
    matches(patterns, entry.id(), entry.address())
}

fn parse_id(text: &str) -> Result<ResourceId, Box<NotSeen>> {
    let skipped = |why| Box::new(NotSeen::resource(text, why));
    if text.split('/').any(|segment| segment.starts_with('[') && segment.contains('(')) {
        return Err(skipped(WhyNotSeen::Expression));
    }
    ResourceId::parse(text).ok().filter(|id| !id.ends_in_a_type()).ok_or_else(|| skipped(WhyNotSeen::NoId))
}
