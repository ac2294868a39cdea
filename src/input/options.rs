//! The one definition of every option: its flag, its key in a spec, its schema, and which checks it applies to.
//!
//! `also in` lists the other front ends that offer the option, and they build their own lists from that.
//! A flag with no heading here is a synonym or is rarely needed, and gets its heading in `flags.rs`.

use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::declared::FrontEnd::{self, Bicep, Provider, Show};
use super::declared::ProviderUse::{EveryCheck, ResourceCheck, Waiting};
use super::lenient::{self, Pair};
use super::listing::piped::Piped;
use super::placement::Kind::{
    Deep, Deployment, Dns, FromFile, InGroup, Resource, Scope, Tcp, TerraformState, ToolsList, Url, WhatIf,
};
use super::placement::Place::{AnyCheck, Only, Target, WholeRun};
use super::placement::{ARM, BY_NAME, GATES, JUDGED, LISTS, Placed, RESOURCES};
use super::schema;
use crate::auth::Auth;
use crate::catalogue::{Depth, OnStopped};
use crate::model::check::FoundBy;
use crate::model::output::{Ci, Format};
use crate::model::policy::OnMissing;
use crate::model::read::{Method, Record};

const TARGETS: &str = "What to wait for";
const FOUND: &str = "Choosing among what a deployment, a group or a file lists";
const READY: &str = "Saying what ready means";
const TEARDOWN: &str = "Tearing down";
const TROUBLE: &str = "When something is missing, stopped or failing";
const TIMING: &str = "How long and how often";
const REQUESTS: &str = "Shaping a request";
const ACCESS: &str = "Signing in";
const OUTPUT: &str = "Getting results";

/// Makes the struct, and the table and methods that must cover all of its fields.
macro_rules! options {
    ($($(#[$attribute:meta])* $field:ident: $kind:ty => $place:expr $(; also in [$($front_end:expr),*])?,)*) => {
        /// Each field's name, with the other front ends that offer it.
        pub(super) const FRONT_ENDS: &[(&str, &[FrontEnd])] = &[$((stringify!($field), &[$($($front_end),*)?]),)*];

        #[derive(Args, Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        #[serde(expecting = "an object such as {\"resourceId\": \"...\"}")]
        pub struct Options {
            $($(#[$attribute])* pub $field: Option<$kind>,)*
        }

        impl Options {
            pub(super) fn placed(&self) -> Vec<Placed> {
                vec![$(Placed::new(stringify!($field), &self.$field, $place),)*]
            }

            /// Fills each option that is not set here from `weaker`.
            pub(super) fn filled_from(self, weaker: Self) -> Self {
                Self { $($field: self.$field.or(weaker.$field),)* }
            }

            /// Moves the targets into new options, and leaves the other options here.
            pub(super) fn only_targets(&mut self) -> Self {
                Self { $($field: self.$field.take_if(|_| matches!($place, Target(_))),)* }
            }
        }
    };
}

options! {
    /// A resource, a list or an object of Entra, or its portal link (repeatable)
    #[arg(long, value_name = "ID")]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    resource_id: Vec<String> => Target(Resource); also in [Bicep, Provider(ResourceCheck)],

    /// Resource ids, or - for standard input: one a line, the JSON of az, azd or `pulumi stack export`, or outputs
    #[arg(long, value_name = "ID", num_args = 1..)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    ids: Vec<String> => Target(Resource),

    /// The resource group of what is given by name; with no other target, all that is in it
    #[arg(short = 'g', long, value_name = "NAME", help_heading = TARGETS)]
    resource_group: String => Only(BY_NAME); also in [Show],

    /// With --resource-group alone, the resource of this name; else the check's name in the result
    #[arg(short, long, value_name = "NAME", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::text")]
    name: String => AnyCheck; also in [Show],

    /// The subscription of what is given by name: an id or a name. By default, AZURE_SUBSCRIPTION_ID or az's current one
    #[arg(long, value_name = "ID", help_heading = TARGETS)]
    subscription: String => Only(BY_NAME); also in [Show],

    /// A deployment or stack, and then all that it deployed: an id or a name (repeatable)
    #[arg(long, value_name = "ID", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    deployment: Vec<String> => Target(Deployment),

    /// Every resource in a resource group or a subscription, by its id (repeatable)
    #[arg(long, value_name = "ID")]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    scope: Vec<String> => Target(Scope),

    /// The Azure resources in the output of `terraform show -json`, or of several such outputs joined together, or - for standard input
    #[arg(long, value_name = "FILE", help_heading = TARGETS)]
    terraform_state: String => Target(TerraformState),

    /// All that a what-if result said would change; run it after deploying
    #[arg(long, value_name = "FILE", help_heading = TARGETS)]
    what_if: String => Target(WhatIf),

    /// A URL that must answer 2xx (repeatable)
    #[arg(long, value_name = "URL", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    url: Vec<String> => Target(Url),

    /// A name that must resolve (repeatable)
    #[arg(long, value_name = "NAME", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    dns: Vec<String> => Target(Dns),

    /// A port that must accept a connection (repeatable)
    #[arg(long, value_name = "HOST:PORT", help_heading = TARGETS)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    tcp: Vec<String> => Target(Tcp),

    /// Judge a saved answer once, offline
    #[arg(long, value_name = "FILE", help_heading = TARGETS)]
    from_file: String => Target(FromFile); also in [Show],

    /// Leave out listed resources whose type, name, id, Terraform address or Pulumi URN matches, where * is any text (repeatable)
    #[arg(long, value_name = "PATTERN", help_heading = FOUND)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    exclude: Vec<String> => Only(GATES),

    /// Narrow a scope to the resources with this tag (repeatable; all must match)
    #[arg(long, value_name = "K[=V]", help_heading = FOUND)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    tag: Vec<String> => Only(LISTS),

    /// Narrow a scope to this type, where * is any text (repeatable)
    #[arg(long, value_name = "TYPE", help_heading = FOUND)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    resource_type: Vec<String> => Only(LISTS); also in [Show],

    /// A scope is pending until it holds this many resources [default: 1]
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    #[serde(deserialize_with = "lenient::count")]
    at_least: u32 => Only(&[Scope]),

    /// A deployment that ended before this is pending: a duration ago, such as 30m, or an instant
    #[arg(long, value_name = "WHEN", help_heading = FOUND)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    since: String => Only(&[Deployment]),

    /// A property path whose what-if changes are noise (repeatable)
    #[arg(long, value_name = "PATH", help_heading = FOUND)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    ignore: Vec<String> => Only(&[WhatIf]),

    /// Accept an incomplete what-if result, leaving out its deletions
    #[arg(long, num_args = 0, default_missing_value = "true")]
    allow_incomplete: bool => Only(&[WhatIf]),

    /// Ready when the resource's rule is met and all of these hold too (repeatable)
    #[arg(long, value_name = "COND", help_heading = READY)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    also: Vec<String> => Only(RESOURCES); also in [Bicep, Provider(ResourceCheck)],

    /// Ready when all of these hold, in place of the rule, such as 'state == Running' (repeatable)
    #[arg(long, value_name = "COND", help_heading = READY)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    until: Vec<String> => Only(JUDGED); also in [Bicep, Provider(ResourceCheck)],

    /// The property that must equal --desired [default: provisioningState]
    #[arg(long, value_name = "PATH")]
    property: String => Only(JUDGED); also in [Bicep],

    /// The value to wait for, as literal text
    #[arg(long, value_name = "VALUE", allow_negative_numbers = true)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::scalar")]
    desired: String => Only(JUDGED); also in [Bicep],

    /// Failed when any of these holds (repeatable)
    #[arg(long, value_name = "COND", help_heading = READY)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::texts")]
    fail_on: Vec<String> => AnyCheck; also in [Bicep, Provider(ResourceCheck)],

    /// Ready as soon as the resource can be read
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = READY)]
    exists: bool => Only(RESOURCES),

    /// Ready when no write is under way on the resource, or on a child or parent that would block one
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = READY)]
    idle: bool => Only(ARM); also in [Bicep, Provider(ResourceCheck)],

    /// How far to follow a resource: shallow reads it alone, normal adds its parts and harmless probes, deep also your application [default: normal]
    #[arg(long, value_name = "DEPTH", ignore_case = true, help_heading = READY)]
    #[serde(deserialize_with = "lenient::choice")]
    depth: Depth => Only(ARM); also in [Bicep, Provider(EveryCheck)],

    /// How long after its last write a resource may need more proof, or off. It replaces a role's own times too [default: 10m]
    #[arg(long, value_name = "DUR", help_heading = READY)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    settle: String => AnyCheck; also in [Bicep, Provider(EveryCheck)],

    /// Ready only after the target has stayed ready this long, in place of a rule's consecutive polls
    #[arg(long, value_name = "DUR", help_heading = READY)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    stable_for: String => AnyCheck; also in [Provider(EveryCheck)],

    /// A JSON list of your own rules, which replace the built-in ones for their types, or with `extends` patch them (repeatable)
    #[arg(long = "rules", value_name = "FILE", help_heading = READY)]
    #[serde(skip)]
    rule_files: Vec<String> => WholeRun; also in [Show, Bicep],

    /// Your own rules, which replace the built-in ones for their types, or with `extends` patch them
    #[arg(skip)]
    #[schemars(schema_with = "schema::rules")]
    rules: Vec<Value> => WholeRun,

    /// Ready when the resource is gone
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = TEARDOWN)]
    deleted: bool => Only(RESOURCES); also in [Bicep],

    /// Ready when the resource is gone, and its name can be used again
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = TEARDOWN)]
    purged: bool => Only(RESOURCES); also in [Bicep],

    /// Ready when nothing blocks the resource's deletion: no write, no lock and nothing that uses it
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = TEARDOWN)]
    deletable: bool => Only(RESOURCES); also in [Bicep],

    /// What a 404 means before the resource was first seen. By default, only a deployed resource fails, after 2m
    #[arg(long, value_name = "WHAT", ignore_case = true, help_heading = TROUBLE)]
    #[serde(deserialize_with = "lenient::choice")]
    on_missing: OnMissing => Only(ARM),

    /// What a stopped, paused or disabled resource means. By default, a resource that you name is waited for
    #[arg(long, value_name = "WHAT", ignore_case = true, help_heading = TROUBLE)]
    #[serde(deserialize_with = "lenient::choice")]
    on_stopped: OnStopped => Only(ARM); also in [Bicep, Provider(EveryCheck)],

    /// Keep waiting through a failure state, for services that recover by themselves
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = TROUBLE)]
    tolerate_failure: bool => AnyCheck; also in [Provider(EveryCheck)],

    /// An HTTP status or error code that counts as pending, such as 409 or AADSTS70021 (repeatable)
    #[arg(long, value_name = "CODE", help_heading = TROUBLE)]
    #[serde(deserialize_with = "lenient::texts")]
    #[schemars(schema_with = "schema::codes")]
    retry_on: Vec<String> => AnyCheck; also in [Provider(Waiting)],

    /// How long to wait for a role after a 401 or 403; with az or azd, 1m unless you set it [default: 15m]
    #[arg(long, value_name = "DUR")]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    access_grace: String => AnyCheck; also in [Provider(Waiting)],

    /// Let the other checks finish when one fails
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = TROUBLE)]
    keep_going: bool => WholeRun; also in [Bicep, Provider(Waiting)],

    /// End with an error, and not a warning, if something is skipped or cannot be checked
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = TROUBLE)]
    strict: bool => AnyCheck; also in [Bicep, Provider(EveryCheck)],

    /// The deadline for the whole run, such as 90, 15m or 1h30m [default: 1h]
    #[arg(long, value_name = "DUR", allow_negative_numbers = true, help_heading = TIMING)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    timeout: String => WholeRun; also in [Show, Provider(Waiting)],

    /// One attempt, with no retries and no waiting
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = TIMING)]
    once: bool => AnyCheck,

    /// A fixed pause between polls, in place of one that grows from 1s to 5s
    #[arg(long, value_name = "DUR", allow_negative_numbers = true, help_heading = TIMING)]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    interval: String => AnyCheck; also in [Provider(Waiting)],

    /// Give up after this many polls; a retry after a fault does not count
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    #[serde(deserialize_with = "lenient::count")]
    #[schemars(range(min = 1))]
    max_iterations: u32 => AnyCheck,

    /// The limit on one request, body included [default: 30s]
    #[arg(long, value_name = "DUR")]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    request_timeout: String => AnyCheck,

    /// After a wait, read again what was found ready longer ago than this, or off [default: 1m]
    #[arg(long, value_name = "DUR")]
    #[serde(deserialize_with = "lenient::text")]
    #[schemars(schema_with = "schema::duration")]
    recheck_after: String => AnyCheck; also in [Bicep],

    /// The api-version, in place of the id's own, the rule's or the newest stable one
    #[arg(long, value_name = "VERSION", help_heading = REQUESTS)]
    api_version: String => Only(&[Resource, FromFile, Deployment]); also in [Show, Bicep, Provider(ResourceCheck)],

    /// POST is for read-like actions such as listkeys [default: GET]
    #[arg(long, value_name = "METHOD", ignore_case = true, help_heading = REQUESTS)]
    #[serde(deserialize_with = "lenient::choice")]
    method: Method => Only(&[Resource, Url]),

    /// What --method POST sends: JSON text, or @FILE
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = REQUESTS)]
    #[serde(deserialize_with = "lenient::json_as_text")]
    #[schemars(schema_with = "schema::body")]
    body: String => Only(&[Resource, Url]),

    /// A request header for --url (repeatable)
    #[arg(long = "header", value_name = "K: V", value_parser = lenient::pair_from_flag::<':'>, help_heading = REQUESTS)]
    #[serde(deserialize_with = "lenient::pairs::<':', _>", serialize_with = "lenient::pairs_as_object")]
    #[schemars(schema_with = "schema::pairs")]
    headers: Vec<Pair> => Only(&[Url]),

    /// Send --url a token for this audience, such as https://vault.azure.net
    #[arg(long, value_name = "AUDIENCE", help_heading = REQUESTS)]
    audience: String => Only(&[Url]),

    /// The record type for --dns [default: A]
    #[arg(long, value_name = "TYPE", ignore_case = true, help_heading = REQUESTS)]
    #[serde(deserialize_with = "lenient::choice")]
    record: Record => Only(&[Dns]),

    /// The name server for --dns and --depth deep, in place of the system's
    #[arg(long, value_name = "IP[:PORT]")]
    resolver: String => Only(&[Dns, Deep]),

    /// How to sign in; auto chooses from the environment [default: auto]
    #[arg(long, value_name = "HOW", ignore_case = true, help_heading = ACCESS)]
    #[serde(deserialize_with = "lenient::choice")]
    auth: Auth => WholeRun; also in [Show],

    /// A user-assigned managed identity's client id or resource id
    #[arg(long, value_name = "ID", help_heading = ACCESS)]
    identity: String => WholeRun; also in [Show],

    /// AzureCloud, AzureUSGovernment, AzureChinaCloud or AzureBleuCloud [default: AzureCloud]
    #[arg(long, value_name = "NAME", help_heading = ACCESS)]
    cloud: String => WholeRun; also in [Show],

    /// Resource Manager's address, which is also the token's audience
    #[arg(long, value_name = "URL")]
    endpoint: String => WholeRun; also in [Show],

    /// Copy a value from the ready answer into the result (repeatable)
    #[arg(long, value_name = "NAME=PATH", value_parser = lenient::pair_from_flag::<'='>, help_heading = OUTPUT)]
    #[serde(deserialize_with = "lenient::pairs::<'=', _>", serialize_with = "lenient::pairs_as_object")]
    #[schemars(schema_with = "schema::pairs")]
    capture: Vec<Pair> => Only(&[Resource, FromFile, Url, Dns, Tcp, Deployment]); also in [Provider(ResourceCheck)],

    /// json prints the result, and nothing else, on stdout [default: text]
    #[arg(short, long, value_name = "FORMAT", ignore_case = true, help_heading = OUTPUT)]
    #[serde(deserialize_with = "lenient::choice")]
    output: Format => WholeRun; also in [Show],

    /// Write a JUnit report, with a test case for each check
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    junit: String => WholeRun,

    /// Record each read and its answer, without secrets, for `statecheck replay` and for a bug report
    #[arg(long, value_name = "FILE", help_heading = OUTPUT)]
    trace: String => WholeRun,

    /// auto reports to GitHub Actions or Azure Pipelines when it runs there [default: auto]
    #[arg(long, value_name = "MODE", ignore_case = true, help_heading = OUTPUT)]
    #[serde(deserialize_with = "lenient::choice")]
    ci: Ci => WholeRun,

    /// Print the resolved checks as a spec, and stop
    #[arg(long, num_args = 0, default_missing_value = "true", help_heading = OUTPUT)]
    dry_run: bool => WholeRun,

    /// Also log each request and sign-in
    #[arg(short, long, num_args = 0, default_missing_value = "true", overrides_with_all = ["verbose", "quiet"], help_heading = OUTPUT)]
    verbose: bool => WholeRun; also in [Show, Bicep],

    /// Print no progress, only failures and what was not seen
    #[arg(short, long, num_args = 0, default_missing_value = "true", overrides_with = "quiet", help_heading = OUTPUT)]
    quiet: bool => WholeRun,

    /// A deployment, group or file listed this check's resource, as a dry run writes it
    #[arg(skip)]
    found: bool => Only(RESOURCES),

    /// What listed the resource, if no deployment did
    #[arg(skip)]
    found_by: FoundBy => Only(RESOURCES),

    #[arg(skip)]
    #[serde(deserialize_with = "lenient::checks")]
    #[schemars(schema_with = "schema::checks")]
    checks: Vec<Options> => WholeRun,

    /// Ids to report as skipped, as a dry run writes them
    #[arg(skip)]
    skipped: Vec<String> => WholeRun,

    /// The format of this spec
    #[arg(skip)]
    #[schemars(schema_with = "schema::version")]
    version: u32 => WholeRun,

    #[arg(skip)]
    #[serde(rename = "$schema")]
    schema: String => WholeRun,

    /// As in the PowerShell script, a resource that vanishes does not end the wait.
    #[arg(skip)]
    #[serde(skip)]
    outlasts_absence: bool => AnyCheck,

    /// The target is the resource group itself, or the resource in it that `name` names.
    #[arg(skip)]
    #[serde(skip)]
    in_group: bool => Target(InGroup),

    /// The outputs and the managed resources that were piped to `--ids`.
    #[arg(skip)]
    #[serde(skip)]
    piped: Piped => Target(ToolsList),
}

pub fn is_on(switch: Option<bool>) -> bool {
    switch == Some(true)
}
