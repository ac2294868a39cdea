//! Facts about Azure's roles: how long an assignment takes to propagate, and which actions to ask Azure's access check
//! about.

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use crate::text::duration;

pub const TEXT: &str = include_str!("role_facts.json");

pub static ROLE_FACTS: LazyLock<RoleFacts> =
    LazyLock::new(|| serde_json::from_str(TEXT).expect("the tests parse the facts of roles"));

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RoleFacts {
    times: Vec<Row>,
    /// The access check may not accept a wildcard, so it is asked about those of these concrete actions that a role's
    /// wildcard covers.
    pub data_actions: Vec<String>,
    pub writes: Vec<String>,
    /// Nearly every role allows these actions, so they cannot show that a particular role has propagated.
    pub boilerplate: Vec<String>,
    /// Role names by role id, so that an old role can be named without a read of its definition.
    names: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct Row {
    /// The namespace of the service's data actions, or the name of a default row: "Resource Manager" or "any other
    /// data".
    #[serde(rename = "for")]
    service: String,
    /// The ids of roles that have these times even if their definitions cannot be read.
    #[serde(default)]
    roles: Vec<String>,
    #[serde(flatten)]
    times: RoleTimes,
}

/// How long a role assignment takes to propagate, usually and at most. Both times count from its creation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct RoleTimes {
    #[serde(deserialize_with = "time")]
    pub usually: Duration,
    #[serde(deserialize_with = "time")]
    pub longest: Duration,
}

impl RoleFacts {
    pub fn name_of(&self, role_id: &str) -> Option<&str> {
        self.names.get(&role_id.to_lowercase()).map(String::as_str)
    }

    /// Returns the times for a role with these data actions, which are those of its slowest service.
    pub fn times_for(&self, data_actions: &[&str]) -> RoleTimes {
        let action_times = |action: &&str| self.row(action.split('/').next()?).or_else(|| self.row("any other data"));
        data_actions.iter().filter_map(action_times).max().or_else(|| self.row("Resource Manager")).unwrap_or_default()
    }

    /// Returns the times for a role whose definition has not been read.
    pub fn times_by_id(&self, role_id: &str) -> RoleTimes {
        let row = self.times.iter().find(|row| row.roles.iter().any(|id| id.eq_ignore_ascii_case(role_id)));
        row.map_or_else(|| self.times_for(&[]), |row| row.times)
    }

    /// The longest time for which any role assignment counts as new.
    pub fn longest_of_all(&self) -> Duration {
        self.times.iter().map(|row| row.times.longest).max().unwrap_or_default()
    }

    fn row(&self, service: &str) -> Option<RoleTimes> {
        self.times.iter().find(|row| row.service.eq_ignore_ascii_case(service)).map(|row| row.times)
    }
}

fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    duration::parse(&String::deserialize(deserializer)?).map_err(|_| Error::custom("it is not a duration"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_role_has_the_times_of_its_slowest_service() {
        let minutes = |actions: &[&str]| {
            let times = ROLE_FACTS.times_for(actions);
            (times.usually.as_secs() / 60, times.longest.as_secs() / 60)
        };
        assert_eq!(minutes(&[]), (2, 10));
        assert_eq!(minutes(&["microsoft.keyvault/vaults/*"]), (2, 10));
        assert_eq!(minutes(&["Microsoft.Storage/*", "Microsoft.ServiceBus/*"]), (5, 10));
        assert_eq!(minutes(&["Microsoft.AppConfiguration/*", "*"]), (15, 15));
    }
}
