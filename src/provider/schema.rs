//! The attributes of the provider, its resource and its data source.

use super::protocol::{NamedSchema, Schema, SchemaAttribute, SchemaBlock, Schemas, ServerCapabilities};
use crate::input::ProviderUse::{self, EveryCheck, ResourceCheck, Waiting};
use crate::input::{FrontEnd, declared_options};
use crate::text::{DeclaredOption, Shape};

/// The version of `statecheck_wait`'s state. A schema that cannot read the states saved so far needs a new version, and
/// a step in `upgrade`.
pub const STATE_VERSION: i64 = 2;

pub const TEXT: &str = r#""string""#;
pub const SWITCH: &str = r#""bool""#;
const NUMBER: &str = r#""number""#;
const TEXTS: &str = r#"["list","string"]"#;
const MAP: &str = r#"["map","string"]"#;
/// This type is used in place of an object type, from which Terraform would silently drop a misspelt key.
const ANY: &str = r#""dynamic""#;

/// A name, a type and a description.
pub type Attribute = (&'static str, &'static str, &'static str);

/// The flag `--rules` names a file, whereas this argument holds the rules themselves.
pub const RULES: Attribute =
    ("rules", ANY, "Your own rules, which replace the built-in ones for their types, or with extends patch them.");
pub const CHECKS: Attribute =
    ("checks", ANY, "A list of checks, in a spec's keys, such as [{ url = \"https://...\" }].");
pub const DESTROY_CHECKS: Attribute = (
    "destroy_checks",
    ANY,
    "Checks to wait for on destroy: after this wait's dependents are destroyed, and before its dependencies are.",
);
pub const TRIGGERS: Attribute = ("triggers", ANY, "Values whose change starts a new wait.");

/// In a wait, the keys of these maps are the names of checks. In the provider's block, the keys are hosts.
pub const SECRETS: [Attribute; 3] = [
    ("secret_headers", r#"["map",["map","string"]]"#, "Headers that stay out of the state"),
    ("secret_queries", MAP, "Query strings that stay out of the state"),
    ("secret_bodies", MAP, "Request bodies that stay out of the state"),
];

const READY_ID: Attribute = (
    "ready_id",
    TEXT,
    "resource_id, for resources that must come after the wait. It is known as soon as resource_id is.",
);
const VALUES: Attribute = ("values", MAP, "What was captured: text as it is, and anything else as JSON.");
const SENSITIVE_VALUES: Attribute =
    ("sensitive_values", MAP, "What was captured from a POST, or looks like a secret. It is not in values.");
/// The results of a wait. They are unknown in a plan that will wait, and null after a wait that failed.
pub const RESULTS: [Attribute; 5] = [
    ("waited_id", TEXT, "resource_id, for data sources and outputs. It is unknown until the wait has ended."),
    VALUES,
    SENSITIVE_VALUES,
    (
        "proof",
        TEXT,
        "The weakest evidence of readiness among the resources: exists, aged, provisioned, state or serving.",
    ),
    ("skipped", TEXTS, "The ids that a check found and left out."),
];

/// The sign-in arguments, named as in azurerm, each with its type and the environment variable that it overrides.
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

/// The arguments that `options.rs` gives the provider for this use.
pub fn arguments_for(purpose: ProviderUse) -> impl Iterator<Item = Attribute> {
    let options = declared_options().iter().filter(move |option| FrontEnd::Provider(purpose).offers(&option.field));
    options.map(|option| (option.field.as_str(), type_of(option), option.help.trim_end_matches(" (repeatable)")))
}

pub fn type_of(option: &DeclaredOption) -> &'static str {
    match option.shape {
        Shape::Switch => SWITCH,
        Shape::Text => TEXT,
        Shape::Number => NUMBER,
        Shape::List => TEXTS,
        Shape::Map => MAP,
    }
}

/// The arguments that define when the checks are ready.
pub fn readiness_arguments() -> impl Iterator<Item = Attribute> {
    arguments_for(ResourceCheck).chain(arguments_for(EveryCheck)).chain([RULES, CHECKS])
}

/// The arguments that the resource and the data source both have.
pub fn shared() -> impl Iterator<Item = Attribute> {
    readiness_arguments().chain(arguments_for(Waiting))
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

    let answers = [
        ("ready", SWITCH, "Whether every check is ready."),
        ("reason", TEXT, "Why the checks are ready, or why they are not."),
    ];
    let timeout = ("timeout", TEXT, "How long to wait, such as 45m. Without it, the data source polls once.");
    let arguments = shared().filter(|(name, ..)| *name != timeout.0).chain([timeout]).map(argument);
    let ready = arguments.chain(answers.map(result)).chain([VALUES, SENSITIVE_VALUES].map(result));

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

    fn wait_attributes() -> Vec<SchemaAttribute> {
        all().resources.remove(0).schema.unwrap().block.unwrap().attributes
    }

    /// The arguments come from `options.rs`, so an edit there could otherwise make saved states unreadable.
    #[test]
    fn each_attribute_of_a_saved_state_keeps_its_type() {
        assert_eq!(STATE_VERSION, 2, "list the attributes of the new version here");
        let attributes = wait_attributes();
        for (kind, names) in [
            (TEXT, "resource_id api_version depth settle stable_for on_stopped timeout interval access_grace"),
            (TEXT, "ready_id waited_id proof"),
            (SWITCH, "idle tolerate_failure strict keep_going"),
            (TEXTS, "also until fail_on retry_on skipped"),
            (MAP, "capture values sensitive_values"),
            (ANY, "rules checks destroy_checks triggers"),
        ] {
            for name in names.split(' ') {
                let attribute = attributes.iter().find(|attribute| attribute.name == name).expect(name);
                assert_eq!(attribute.kind, kind, "{name}");
            }
        }
    }

    #[test]
    fn no_description_mentions_the_command_line() {
        for SchemaAttribute { name, description, .. } in wait_attributes() {
            let mentions_flags = description.contains("--") || description.contains("repeatable");
            assert!(!description.is_empty() && !mentions_flags, "{name}: {description}");
        }
    }
}
