//! The one definition of every option: as a flag, as a key of a spec and, through both, in the schema.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::lenient::{self, Pair};
use super::schema;
use crate::auth::Auth;
use crate::catalogue::{Depth, OnStopped};
use crate::model::check::FoundBy;
use crate::model::output::{Ci, Format};
use crate::model::policy::OnMissing;
use crate::model::read::{Method, Record};

const TARGETS: &str = "What to wait for";
const CONDITIONS: &str = "What ready means";
const REQUESTS: &str = "Requests";
const TIMING: &str = "Timing";
const ACCESS: &str = "Signing in";
const OUTPUT: &str = "Output";

#[derive(Args, Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "an object such as {\"resourceId\": \"...\"}"
)]
pub struct Options {
    /// A resource, a list or an object of Entra, or its portal link (repeatable)
    #[arg(long, value_name = "ID", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub resource_id: Option<Vec<String>>,

    /// Resource ids, or - to read one a line from standard input
    #[arg(long, value_name = "ID", num_args = 1.., help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub ids: Option<Vec<String>>,

    /// A URL that must answer 2xx (repeatable)
    #[arg(long, value_name = "URL", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub url: Option<Vec<String>>,

    /// A name that must resolve (repeatable)
    #[arg(long, value_name = "NAME", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub dns: Option<Vec<String>>,

    /// A port that must accept a connection (repeatable)
    #[arg(long, value_name = "HOST:PORT", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub tcp: Option<Vec<String>>,

    /// A deployment or stack, and then all that it deployed: an id or a name (repeatable)
    #[arg(long, value_name = "ID", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub deployment: Option<Vec<String>>,

    /// Every resource in a resource group or a subscription, by its id (repeatable)
    #[arg(long, value_name = "ID", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub scope: Option<Vec<String>>,

    /// Narrow a scope to the resources with this tag (repeatable; all must match)
    #[arg(long, value_name = "K[=V]", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub tag: Option<Vec<String>>,

    /// Narrow a scope to this type, where * is any text (repeatable)
    #[arg(long, value_name = "TYPE", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub resource_type: Option<Vec<String>>,

    /// A scope is pending until it holds this many resources [default: 1]
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::count")]
    pub at_least: Option<u32>,

    /// The subscription of what is given by name: an id or a name [default: AZURE_SUBSCRIPTION_ID, or az's]
    #[arg(long, value_name = "ID", help_heading = TARGETS)]
    pub subscription: Option<String>,

    /// The resource group of what is given by name; with no other target, all that is in it
    #[arg(short = 'g', long, value_name = "NAME", help_heading = TARGETS)]
    pub resource_group: Option<String>,

    /// A deployment that ended before this is pending: a duration ago, such as 30m, or an instant
    #[arg(long, value_name = "WHEN", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    pub since: Option<String>,

    /// All that a what-if result said would change; run it after deploying
    #[arg(long, value_name = "FILE", help_heading = TARGETS)]
    pub what_if: Option<String>,

    /// A property path whose what-if changes are noise (repeatable)
    #[arg(long, value_name = "PATH", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub ignore: Option<Vec<String>>,

    /// Accept an incomplete what-if result, leaving out its deletions
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = TARGETS)]
    pub allow_incomplete: Option<bool>,

    /// The Azure resources in the output of `terraform show -json`, or - for standard input
    #[arg(long, value_name = "FILE", help_heading = TARGETS)]
    pub terraform_state: Option<String>,

    /// Leave out found resources whose type, name or id matches, where * is any text (repeatable)
    #[arg(long, value_name = "PATTERN", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub exclude: Option<Vec<String>>,

    /// Judge a saved answer once, offline
    #[arg(long, value_name = "FILE", help_heading = TARGETS)]
    pub from_file: Option<String>,

    /// With --resource-group alone, the resource of this name; else the check's name in the result
    #[arg(short, long, value_name = "NAME", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::text")]
    pub name: Option<String>,

    /// The property that must equal --desired [default: provisioningState]
    #[arg(long, value_name = "PATH", help_heading = CONDITIONS)]
    pub property: Option<String>,

    /// The value to wait for, as literal text
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true, help_heading = CONDITIONS)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::scalar")]
    pub desired: Option<String>,

    /// Ready when the resource's rule is met and all of these hold too (repeatable)
    #[arg(long, value_name = "COND", help_heading = CONDITIONS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub also: Option<Vec<String>>,

    /// Ready when all of these hold, in place of the rule, such as 'state == Running' (repeatable)
    #[arg(long, value_name = "COND", help_heading = CONDITIONS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub until: Option<Vec<String>>,

    /// Failed when any of these holds (repeatable)
    #[arg(long, value_name = "COND", help_heading = CONDITIONS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    pub fail_on: Option<Vec<String>>,

    /// Ready as soon as the resource can be read
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = CONDITIONS)]
    pub exists: Option<bool>,

    /// Ready when the resource is gone
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = CONDITIONS)]
    pub deleted: Option<bool>,

    /// Ready when the resource is gone, and its name can be used again
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = CONDITIONS)]
    pub purged: Option<bool>,

    /// Ready when nothing holds the resource: no write, no lock and nothing that uses it
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = CONDITIONS)]
    pub deletable: Option<bool>,

    /// Ready when no write is under way on the resource, or on a child or parent that would block one
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = CONDITIONS)]
    pub idle: Option<bool>,

    /// How far to follow a resource: shallow reads it alone, normal adds its parts and harmless tries, deep also your application [default: normal]
    #[arg(long, value_name = "DEPTH", ignore_case = true, help_heading = CONDITIONS)]
    #[serde(deserialize_with = "lenient::choice")]
    pub depth: Option<Depth>,

    /// End with an error if anything is skipped or cannot be checked
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = CONDITIONS)]
    pub strict: Option<bool>,

    /// A JSON list of your own rules, which replace the built-in ones for their types (repeatable)
    #[arg(long = "rules", value_name = "FILE", help_heading = CONDITIONS)]
    #[serde(skip)]
    pub rule_files: Option<Vec<String>>,

    /// Your own rules, which replace the built-in ones for their types
    #[arg(skip)]
    #[schemars(schema_with = "schema::rules")]
    pub rules: Option<Vec<Value>>,

    /// Keep waiting through a failure state, for services that heal
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = CONDITIONS)]
    pub tolerate_failure: Option<bool>,

    /// How long after its last write a resource may need more proof, or off [default: 10m]
    #[arg(long, value_name = "DUR", help_heading = CONDITIONS)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    pub settle: Option<String>,

    /// Ready only after it has stayed ready this long, in place of a rule's looks in a row
    #[arg(long, value_name = "DUR", help_heading = CONDITIONS)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    pub stable_for: Option<String>,

    /// What a 404 means before the resource was first seen [default: wait; 2m for what was deployed]
    #[arg(long, value_name = "WHAT", ignore_case = true, help_heading = CONDITIONS)]
    #[serde(deserialize_with = "lenient::choice")]
    pub on_missing: Option<OnMissing>,

    /// What a stopped, paused or disabled resource means [default: wait if named; if found, by its kind of rest]
    #[arg(long, value_name = "WHAT", ignore_case = true, help_heading = CONDITIONS)]
    #[serde(deserialize_with = "lenient::choice")]
    pub on_stopped: Option<OnStopped>,

    /// An HTTP status or error code that counts as pending, such as 409 or AADSTS70021 (repeatable)
    #[arg(long, value_name = "CODE", help_heading = CONDITIONS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::codes")]
    pub retry_on: Option<Vec<String>>,

    /// The api-version [default: the id's own, the built-in rule's, or the newest stable one]
    #[arg(long, value_name = "VERSION", help_heading = REQUESTS)]
    pub api_version: Option<String>,

    /// POST is for read-like actions such as listkeys [default: GET]
    #[arg(long, value_name = "METHOD", ignore_case = true, help_heading = REQUESTS)]
    #[serde(deserialize_with = "lenient::choice")]
    pub method: Option<Method>,

    /// What --method POST sends: JSON text, or @FILE
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = REQUESTS)]
    #[serde(deserialize_with = "lenient::json_as_text")]
    #[schemars(schema_with = "schema::body")]
    pub body: Option<String>,

    /// A request header for --url (repeatable)
    #[arg(long = "header", value_name = "K: V", value_parser = lenient::pair_from_flag::<':'>, help_heading = REQUESTS)]
    #[serde(deserialize_with = "lenient::pairs::<':', _>", serialize_with = "lenient::pairs_as_object")]
    #[schemars(schema_with = "schema::pairs")]
    pub headers: Option<Vec<Pair>>,

    /// Send --url a token for this audience, such as https://vault.azure.net
    #[arg(long, value_name = "AUDIENCE", help_heading = REQUESTS)]
    pub audience: Option<String>,

    /// The record type for --dns [default: A]
    #[arg(long, value_name = "TYPE", ignore_case = true, help_heading = REQUESTS)]
    #[serde(deserialize_with = "lenient::choice")]
    pub record: Option<Record>,

    /// The name server for --dns and --depth deep [default: the system's]
    #[arg(long, value_name = "IP[:PORT]", help_heading = REQUESTS)]
    pub resolver: Option<String>,

    /// The deadline for the whole run, such as 90, 15m or 1h30m [default: 1h]
    #[arg(long, value_name = "DUR", allow_negative_numbers = true, help_heading = TIMING)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    pub timeout: Option<String>,

    /// A fixed pause between looks [default: from 1s to about 5s]
    #[arg(long, value_name = "DUR", allow_negative_numbers = true, help_heading = TIMING)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    pub interval: Option<String>,

    /// Give up after this many looks; a retried fault is not a look
    #[arg(long, value_name = "N", allow_negative_numbers = true, help_heading = TIMING)]
    #[serde(deserialize_with = "lenient::count")]
    #[schemars(range(min = 1))]
    pub max_iterations: Option<u32>,

    /// One attempt, with no retries and no waiting
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = TIMING)]
    pub once: Option<bool>,

    /// The limit on one request, body included [default: 30s]
    #[arg(long, value_name = "DUR", help_heading = TIMING)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    pub request_timeout: Option<String>,

    /// How long 401 and 403 are put down to role propagation [default: 15m; 1m with az or azd]
    #[arg(long, value_name = "DUR", help_heading = TIMING)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    pub access_grace: Option<String>,

    /// After a wait, read again what was found ready longer ago than this, or off [default: 1m]
    #[arg(long, value_name = "DUR", help_heading = TIMING)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    pub recheck_after: Option<String>,

    /// Let the other checks finish when one fails
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = TIMING)]
    pub keep_going: Option<bool>,

    /// How to sign in; auto chooses from the environment [default: auto]
    #[arg(long, value_name = "HOW", ignore_case = true, help_heading = ACCESS)]
    #[serde(deserialize_with = "lenient::choice")]
    pub auth: Option<Auth>,

    /// A user-assigned managed identity's client id or resource id
    #[arg(long, value_name = "ID", help_heading = ACCESS)]
    pub identity: Option<String>,

    /// AzureCloud, AzureUSGovernment, AzureChinaCloud or AzureBleuCloud [default: AzureCloud]
    #[arg(long, value_name = "NAME", help_heading = ACCESS)]
    pub cloud: Option<String>,

    /// Resource Manager's address, which is also the token's audience
    #[arg(long, value_name = "URL", help_heading = ACCESS)]
    pub endpoint: Option<String>,

    /// Copy a value from the ready answer into the result (repeatable)
    #[arg(long, value_name = "NAME=PATH", value_parser = lenient::pair_from_flag::<'='>, help_heading = OUTPUT)]
    #[serde(deserialize_with = "lenient::pairs::<'=', _>", serialize_with = "lenient::pairs_as_object")]
    #[schemars(schema_with = "schema::pairs")]
    pub capture: Option<Vec<Pair>>,

    /// json prints the result, and nothing else, on stdout [default: text]
    #[arg(short, long, value_name = "FORMAT", ignore_case = true, help_heading = OUTPUT)]
    #[serde(deserialize_with = "lenient::choice")]
    pub output: Option<Format>,

    /// Write a JUnit report, with a test case for each check
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    pub junit: Option<String>,

    /// auto reports to GitHub Actions or Azure Pipelines when it runs there [default: auto]
    #[arg(long, value_name = "MODE", ignore_case = true, help_heading = OUTPUT)]
    #[serde(deserialize_with = "lenient::choice")]
    pub ci: Option<Ci>,

    /// Print the resolved checks as a spec, and stop
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = OUTPUT)]
    pub dry_run: Option<bool>,

    /// Also log each request and sign-in
    #[arg(short, long, num_args = 0, default_missing_value = "true", overrides_with_all = ["verbose", "quiet"], help_heading = OUTPUT)]
    pub verbose: Option<bool>,

    /// Print no progress, only failures and what was not seen
    #[arg(short, long, num_args = 0, default_missing_value = "true", overrides_with = "quiet", help_heading = OUTPUT)]
    pub quiet: Option<bool>,

    /// A gate, such as a deployment, led to this check, as a dry run writes it
    #[arg(skip)]
    pub found: Option<bool>,

    /// What found it, if no deployment did
    #[arg(skip)]
    pub found_by: Option<FoundBy>,

    #[arg(skip)]
    #[serde(deserialize_with = "lenient::list")]
    #[schemars(schema_with = "schema::checks")]
    pub checks: Option<Vec<Options>>,

    /// Ids to report as skipped, as a dry run writes them
    #[arg(skip)]
    pub skipped: Option<Vec<String>>,

    /// The format of this spec
    #[arg(skip)]
    #[schemars(schema_with = "schema::version")]
    pub version: Option<u32>,

    #[arg(skip)]
    #[serde(rename = "$schema")]
    pub schema: Option<String>,

    /// As in the PowerShell script, a resource that vanishes does not end the wait.
    #[arg(skip)]
    #[serde(skip)]
    pub outlasts_absence: bool,

    /// The target is the resource group, or with a name the resource of that name in it.
    #[arg(skip)]
    #[serde(skip)]
    pub is_in_group: bool,
}

pub fn is_on(switch: Option<bool>) -> bool {
    switch == Some(true)
}

impl Options {
    pub fn has_target(&self) -> bool {
        let lists = [&self.resource_id, &self.ids, &self.url, &self.dns, &self.tcp, &self.deployment, &self.scope];
        lists.iter().any(|list| list.is_some())
            || self.what_if.is_some()
            || self.terraform_state.is_some()
            || self.from_file.is_some()
            || self.is_in_group
    }

    pub fn has_conditions(&self) -> bool {
        self.property.is_some() || self.desired.is_some() || self.until.iter().flatten().next().is_some()
    }

    /// The flags that are set of those that ask for a resource's end.
    pub fn teardowns(&self) -> Vec<&'static str> {
        let flags = [("--deleted", self.deleted), ("--purged", self.purged), ("--deletable", self.deletable)];
        flags.into_iter().filter(|(_, switch)| is_on(*switch)).map(|(flag, _)| flag).collect()
    }

    /// The options that are set, under their keys in a spec.
    pub fn to_json(&self) -> Map<String, Value> {
        let Ok(Value::Object(mut keys)) = serde_json::to_value(self) else {
            return Map::new();
        };
        keys.retain(|_, value| !value.is_null());
        keys
    }
}
