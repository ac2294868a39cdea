//! Validates one key of a spec by itself, for a caller that does not know the other keys' values yet.

use serde::Deserialize;
use serde_json::{Value, json};

use super::files::Files;
use super::options::Options;
use super::rules::OwnRules;
use super::{json_file, policy, probes, resources};
use crate::catalogue::Catalogue;
use crate::model::cloud::Realm;
use crate::text::Problem;

pub fn validate_one_key(key: &str, value: Value) -> Vec<Problem> {
    let mut options = match Options::deserialize(&json!({key: value})) {
        Ok(options) => options,
        Err(error) => return vec![json_file::explain(&error)],
    };
    // `property` needs `desired`, which is a separate key, so a placeholder is supplied.
    options.desired = options.desired.or(options.property.as_ref().map(|_| String::new()));
    let mut problems = policy::policy(&options, false, Realm::default()).err().unwrap_or_default();
    problems.extend(policy::optional_duration("--timeout", options.timeout.as_deref()).err());
    problems.extend(resources::given_version(None, &options).err());
    problems.extend(OwnRules::read(options.rules.take().unwrap_or_default(), &[], &Files::without_a_deadline()).err());
    for id in options.resource_id.iter().flatten() {
        problems.extend(resources::resource(id, &options, &Catalogue::built_in()).err());
    }
    problems.extend(options.url.iter().flatten().filter_map(|url| probes::url(url, &options, None).err()));
    problems.extend(options.dns.iter().flatten().filter_map(|name| probes::dns(name, &options).err()));
    problems.extend(options.tcp.iter().flatten().filter_map(|address| probes::tcp(address).err()));
    problems
}
