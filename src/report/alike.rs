//! Groups the checks that have the same trouble, so that the trouble is reported once.

use std::collections::HashMap;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::mem::discriminant;

use super::words::finding;
use crate::model::finding::{Fact, Finding};
use crate::model::outcome::CheckOutcome;
use crate::model::resource_id::ResourceId;
use crate::model::trouble::Trouble;

/// Up to this many checks are reported separately, since their names and hints are worth the room.
pub const MAX_REPORTED_SEPARATELY: usize = 3;

/// Returns a hash that is equal for checks with the same status and the same trouble.
pub fn group_key(state: &CheckOutcome) -> u64 {
    let mut hasher = DefaultHasher::new();
    state.status.word().hash(&mut hasher);
    let latest = &state.latest;
    // It is a matter of chance whether the deadline cut off a check's last poll, so that trouble is ignored.
    let is_chance = |finding: &&Finding| matches!(finding.fact, Fact::Trouble(Trouble::CutOff | Trouble::StillQueued));
    let trouble = latest.trouble.as_deref().filter(|finding| !is_chance(finding));
    if let Some(finding) = latest.earlier_denial.as_deref().or(trouble).or(latest.last_poll.as_deref()) {
        hash_finding(finding, &mut hasher);
        // Each subscription has its own roles, and so needs its own fix.
        finding
            .refusal()
            .and(state.check.read.id())
            .and_then(ResourceId::subscription)
            .map(str::to_lowercase)
            .hash(&mut hasher);
    }
    // Deployments that failed on different resources are reported separately.
    state.causes.iter().for_each(|cause| cause.target.hash(&mut hasher));
    hasher.finish()
}

/// Adds a finding to the hash. Azure's error messages name the resource, so only their codes are hashed.
fn hash_finding(finding: &Finding, hasher: &mut DefaultHasher) {
    finding.said.iter().for_each(|error| error.code.hash(hasher));
    match &finding.fact {
        Fact::Status(answer, meaning) => (answer.status, &answer.error.code, discriminant(meaning)).hash(hasher),
        // The reason why each check's probe showed nothing does not matter here.
        Fact::WaitByTime(by_time) => by_time.is_over.hash(hasher),
        Fact::Part { part, finding, .. } => {
            part.called.hash(hasher);
            hash_finding(finding, hasher);
        }
        other => finding::fact(other).problem.reason.hash(hasher),
    }
}

/// Groups the checks, in the order given. A group has either one check or more than [`MAX_REPORTED_SEPARATELY`].
pub fn groups<'a>(checks: impl IntoIterator<Item = &'a CheckOutcome>) -> Vec<Vec<&'a CheckOutcome>> {
    let (mut groups, mut places): (Vec<Vec<&CheckOutcome>>, _) = (Vec::new(), HashMap::new());
    for state in checks {
        let place = *places.entry(group_key(state)).or_insert(groups.len());
        match groups.get_mut(place) {
            Some(group) => group.push(state),
            None => groups.push(vec![state]),
        }
    }
    let split_if_few = |group: Vec<&'a CheckOutcome>| match group.len() > MAX_REPORTED_SEPARATELY {
        true => vec![group],
        false => group.into_iter().map(|state| vec![state]).collect(),
    };
    groups.into_iter().flat_map(split_if_few).collect()
}
