//! The attributes of the provider, its resource and its data source.

use super::protocol::{NamedSchema, Schema, SchemaAttribute, SchemaBlock, Schemas, ServerCapabilities};

/// The version of `statecheck_wait`'s state. A change that old states cannot be read under needs a new one, and a step
/// in `upgrade`.
pub const STATE_VERSION: i64 = 2;

pub const TEXT: &str = r#""string""#;
pub const SWITCH: &str = r#""bool""#;
const TEXTS: &str = r#"["list","string"]"#;
const MAP: &str = r#"["map","string"]"#;
/// Not an object type: Terraform would drop a misspelt key in silence.
const ANY: &str = r#""dynamic""#;

/// A name, a type and a description.
pub type Attribute = (&'static str, &'static str, &'static str);

/// Together these arguments make one check. Like those of the next two lists, each is a spec's key in snake case.
pub const OF_THE_RESOURCE: [Attribute; 7] = [
    ("resource_id", TEXT, "The resource to wait for, by the rule for its type."),
    ("also", TEXTS, "Conditions that must hold for resource_id beside its rule."),
    ("until", TEXTS, "Conditions for resource_id in place of its rule."),
    ("fail_on", TEXTS, "Conditions of which any one means that resource_id has failed."),
    ("idle", SWITCH, "Wait only until no write is under way on resource_id."),
    ("capture", MAP, "Paths in the ready answer of resource_id, by the name that each gets in values."),
    ("api_version", TEXT, "The api-version to read resource_id with."),
];

/// The arguments that say what ready means, for resource_id and for each of the checks.
pub const OF_ALL_CHECKS: [Attribute; 7] = [
    ("depth", TEXT, "How far to follow a resource: shallow, normal or deep."),
    ("settle", TEXT, "How long after its last write a resource may need more proof, such as 10m, or off."),
    ("stable_for", TEXT, "Ready only after it has stayed ready this long."),
    ("on_stopped", TEXT, "What a stopped resource means: wait, fail or accept."),
    ("tolerate_failure", SWITCH, "Keep waiting through a failure state."),
    ("strict", SWITCH, "Fail, and do not only warn, if something is skipped or cannot be checked."),
    ("rules", ANY, "Your own rules, which replace the built-in ones for their types, or with extends patch them."),
];

/// The arguments that say how to wait, also on destroy. A change to these starts no wait.
pub const OF_WAITING: [Attribute; 5] = [
    (
        "timeout",
        TEXT,
        "How long to wait, such as 45m. A resource waits for 1h by default, and a data source polls once.",
    ),
    ("interval", TEXT, "A fixed pause between polls."),
    ("retry_on", TEXTS, "HTTP statuses and error codes that count as pending."),
    ("access_grace", TEXT, "How long to wait for a role after a 401 or 403."),
    ("keep_going", SWITCH, "Let the other checks finish when one fails."),
];

pub const CHECKS: Attribute =
    ("checks", ANY, "A list of checks, in a spec's keys, such as [{ url = \"https://...\" }].");
pub const DESTROY_CHECKS: Attribute = (
    "destroy_checks",
    ANY,
    "Checks to wait for on destroy: after what depends on this, and before what this depends on.",
);
pub const TRIGGERS: Attribute = ("triggers", ANY, "Values whose change makes it wait again.");

/// A wait keys these by the name of a check, and the provider's block by a host.
pub const SECRETS: [Attribute; 3] = [
    ("secret_headers", r#"["map",["map","string"]]"#, "Headers that stay out of the state"),
    ("secret_queries", MAP, "Query strings that stay out of the state"),
    ("secret_bodies", MAP, "Request bodies that stay out of the state"),
];

const READY_ID: Attribute =
    ("ready_id", TEXT, "resource_id, for resources that must come after the wait. It is known whenever that is.");
const VALUES: Attribute = ("values", MAP, "What was captured: text as it is, and anything else as JSON.");
const SENSITIVE_VALUES: Attribute =
    ("sensitive_values", MAP, "What was captured from a POST, or looks like a secret. It is not in values.");
/// The results of a wait. They are unknown in the plan of a wait, and null after one that failed.
pub const RESULTS: [Attribute; 5] = [
    ("waited_id", TEXT, "resource_id, for data sources and outputs. It is unknown until the wait has ended."),
    VALUES,
    SENSITIVE_VALUES,
    ("proof", TEXT, "The least that was seen of any resource: exists, aged, provisioned, state or serving."),
    ("skipped", TEXTS, "The ids that a check found and left out."),
];

/// azurerm's arguments, each with its type and the variable that it takes the place of.
pub const SIGN_IN: [(&str, &str, &str); 17] = [
    ("subscription_id", TEXT, "ARM_SUBSCRIPTION_ID"),
    ("tenant_id", TEXT, "ARM_TENANT_ID"),
    ("environment", TEXT, "ARM_ENVIRONMENT"),
    ("client_id", TEXT, "ARM_CLIENT_ID"),
    ("client_id_file_path", TEXT, "ARM_CLIENT_ID_FILE_PATH"),
    ("client_secret", TEXT, "ARM_CLIENT_SECRET"),
    ("client_secret_file_path", TEXT, "ARM_CLIENT_SECRET_FILE_PATH"),
    ("use_oidc", SWITCH, "ARM_USE_OIDC"),
    ("oidc_token", TEXT, "ARM_OIDC_TOKEN"),
    ("oidc_token_file_path", TEXT, "ARM_OIDC_TOKEN_FILE_PATH"),
    ("oidc_request_url", TEXT, "ARM_OIDC_REQUEST_URL"),
    ("oidc_request_token", TEXT, "ARM_OIDC_REQUEST_TOKEN"),
    ("ado_pipeline_service_connection_id", TEXT, "ARM_ADO_PIPELINE_SERVICE_CONNECTION_ID"),
    ("use_msi", SWITCH, "ARM_USE_MSI"),
    ("msi_endpoint", TEXT, "ARM_MSI_ENDPOINT"),
    ("use_aks_workload_identity", SWITCH, "ARM_USE_AKS_WORKLOAD_IDENTITY"),
    ("use_cli", SWITCH, "ARM_USE_CLI"),
];

/// The attributes that the resource and the data source both have.
pub fn shared() -> impl Iterator<Item = Attribute> {
    OF_THE_RESOURCE.into_iter().chain(OF_ALL_CHECKS).chain(OF_WAITING).chain([CHECKS])
}

pub fn all() -> Schemas {
    let sign_in = SIGN_IN.map(|(name, kind, variable)| SchemaAttribute {
        description: format!("As for azurerm. The default is {variable}."),
        sensitive: name.ends_with("_secret") || name.ends_with("_token"),
        ..argument((name, kind, ""))
    });
    let provider = sign_in.into_iter().chain(SECRETS.map(|attribute| secret(attribute, "host")));

    let arguments = shared().chain([DESTROY_CHECKS, TRIGGERS]).map(argument);
    let secrets = SECRETS.map(|attribute| SchemaAttribute { write_only: true, ..secret(attribute, "check name") });
    let wait = arguments.chain(secrets).chain([result(READY_ID)]).chain(RESULTS.map(result));

    let answers = [("ready", SWITCH, "Whether every check is ready."), ("reason", TEXT, "Why, or why not.")];
    let ready = shared().map(argument).chain(answers.map(result)).chain([VALUES, SENSITIVE_VALUES].map(result));

    let named = |name: &str, schema| vec![NamedSchema { name: name.to_owned(), schema }];
    Schemas {
        provider: schema(0, "Signs in as azurerm does.", provider),
        resources: named("statecheck_wait", schema(STATE_VERSION, "Waits until resources are really ready.", wait)),
        data_sources: named("statecheck_ready", schema(0, "Says whether resources are ready now.", ready)),
        capabilities: Some(ServerCapabilities { answers_moves: true }),
    }
}

fn schema(version: i64, description: &str, attributes: impl Iterator<Item = SchemaAttribute>) -> Option<Schema> {
    let block = SchemaBlock { attributes: attributes.collect(), description: description.to_owned() };
    Some(Schema { version, block: Some(block) })
}

fn argument((name, kind, description): Attribute) -> SchemaAttribute {
    let (name, kind, description) = (name.to_owned(), kind.to_owned(), description.to_owned());
    SchemaAttribute { name, kind, description, optional: true, ..SchemaAttribute::default() }
}

fn secret(attribute: Attribute, keyed_by: &str) -> SchemaAttribute {
    let description = format!("{}, by {keyed_by}.", attribute.2);
    SchemaAttribute { sensitive: true, description, ..argument(attribute) }
}

fn result(attribute: Attribute) -> SchemaAttribute {
    SchemaAttribute { optional: false, computed: true, sensitive: attribute == SENSITIVE_VALUES, ..argument(attribute) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::input::declared_options;
    use crate::text::{Shape, camel_case};

    /// The types are spelled out above because saved states depend on them. They must still agree with the options.
    #[test]
    fn each_argument_is_an_option_of_the_same_shape() {
        for (name, kind, _) in shared().filter(|(_, kind, _)| *kind != ANY) {
            let option = declared_options().iter().find(|option| option.key == camel_case(name)).expect(name);
            let expected = match option.shape {
                Shape::Switch => SWITCH,
                Shape::Text | Shape::Number => TEXT,
                Shape::List => TEXTS,
                Shape::Map => MAP,
            };
            assert_eq!(kind, expected, "{name}");
        }
    }
}
