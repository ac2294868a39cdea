//! Writes and reads a policy in the form that a trace stores: as the keys of a spec.

use serde::Deserialize;
use serde_json::Value;

use super::options::Options;
use super::spec_writer::policy_options;
use super::{json_file, policy};
use crate::model::cloud::Realm;
use crate::model::policy::Policy;
use crate::text::Problem;

/// Leaves out the captures, `since` and `fail_if_vanished`.
pub fn write(policy: &Policy) -> Value {
    Value::Object(policy_options(policy).to_json())
}

pub fn read(keys: &Value, realm: Realm) -> Result<Policy, Problem> {
    let options = Options::deserialize(keys).map_err(|error| json_file::explain(&error))?;
    policy::policy(&options, false, realm).map_err(|problems| problems.into_iter().next().unwrap_or_default())
}
