//! Detects which tool wrote a file, in order to pick its reader or to say what a wrong file looks like.

use serde_json::value::RawValue;

use super::raw_json::{Object, is_an_object, parsed};
use super::{az, variables};
use crate::input::json_file;
use crate::model::resource_id::ResourceId;
use crate::text::{Message, Problem, message};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Format {
    Resources,
    AzdResources,
    AzdServices,
    PulumiStack,
    PulumiPreview,
    /// Each output is an object with a `value`, as Terraform and a deployment write them.
    TypedOutputs,
    TerraformState,
    TerraformPlan,
    TerraformLog,
    WhatIf,
    StackWhatIf,
    Template,
    Spec,
    AzureError,
    /// Any other object. Pulumi's and azd's outputs belong here, since they have no distinguishing keys.
    OtherObject,

    IdLines,
    Variables,
    TerraformText,
    WhatIfText,
    Table,
    Yaml,
    Markup,
    OtherText,
}

impl Format {
    /// Returns None for a file that is empty or is broken JSON, since the parser says more about those.
    pub fn detect(text: &str) -> Option<Self> {
        if !json_file::starts_like_json(text) {
            return (!text.trim().is_empty()).then(|| Self::detect_text(text));
        }
        let mut first = None;
        let read = json_file::skim_secret_documents(text, |json: Box<RawValue>| {
            first.get_or_insert_with(|| Self::detect_json(&json));
            Ok(())
        });
        read.ok().and(first)
    }

    /// An output may have any name, so one key alone is not enough to identify a format.
    pub fn detect_json(json: &RawValue) -> Self {
        if !is_an_object(json) {
            let first = parsed::<Vec<&RawValue>>(json).and_then(|elements| elements.first().copied());
            return match first.filter(|first| is_an_object(first)).map(Self::detect_json) {
                Some(terraform @ (Self::TerraformState | Self::TerraformPlan)) => terraform,
                _ => Self::Resources,
            };
        }
        let object = Object::of(json);
        let has = |name| object.get(name).is_some();
        let has_text = |name| object.text(name).is_some();
        let properties = object.object("properties");
        match () {
            () if has_typed_outputs(&object) => Self::TypedOutputs,
            () if has_text("format_version") && has("planned_values") => Self::TerraformPlan,
            () if has_text("format_version") => Self::TerraformState,
            () if has_text("terraform_version") && (has("lineage") || object.list("resources").is_some()) => {
                Self::TerraformState
            }
            () if has_text("@level") && has_text("@message") => Self::TerraformLog,
            () if is_a_pulumi_stack(&object) => Self::PulumiStack,
            () if object.list("steps").is_some() && has("changeSummary") => Self::PulumiPreview,
            () if is_a_stack_what_if(&object) || is_a_stack_what_if(&properties) => Self::StackWhatIf,
            () if az::is_a_resource(&object) => Self::Resources,
            () if is_a_what_if(&object) => Self::WhatIf,
            () if object.has_only(&["error"]) && object.object("error").has_key("code") => Self::AzureError,
            () if has_text("contentVersion") && has_text("$schema") => Self::Template,
            () if is_a_spec(&object) => Self::Spec,
            () if is_azd_deployment(&object) => Self::AzdResources,
            () if is_azd_project(&object) => Self::AzdServices,
            () if az::holds_resources(&object) => Self::Resources,
            () => Self::OtherObject,
        }
    }

    pub fn detect_text(text: &str) -> Self {
        let lines = || text.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
        let first = lines().next().unwrap_or_default();
        let has_a_line = |starts: &[&str]| lines().any(|line| starts.iter().any(|start| line.contains(start)));
        let is_a_table_divider =
            |line: &str| line.starts_with("--") && line.chars().all(|each| matches!(each, '-' | ' '));
        let is_a_yaml_key = |line: &str| {
            let key = line.trim_start_matches("- ").split_once(':').filter(|(_, rest)| !rest.starts_with('/'));
            key.is_some_and(|(key, _)| key.starts_with(char::is_lowercase) && key.chars().all(char::is_alphanumeric))
        };
        match () {
            () if ResourceId::read(first).is_ok() => Self::IdLines,
            () if variables::looks_like_variables(text) => Self::Variables,
            () if has_a_line(&["resource \"", "Apply complete!", "will perform the following"]) => Self::TerraformText,
            () if has_a_line(&["Resource and property changes", "Resource changes:"]) => Self::WhatIfText,
            () if first.starts_with('<') => Self::Markup,
            () if lines().take(3).any(is_a_table_divider) && first != "---" => Self::Table,
            () if lines().take(2).any(is_a_yaml_key) => Self::Yaml,
            () => Self::OtherText,
        }
    }

    /// `wanted` is what the file should have been, such as "a Terraform state".
    pub fn refusal(self, wanted: &'static str) -> Problem {
        let (looks_like, hint) = self.description();
        let reason = message!("it is not {}: it looks like {}", wanted, looks_like);
        Problem { hint: hint.map(Message::from), ..Problem::new(reason) }
    }

    fn description(self) -> (&'static str, Option<&'static str>) {
        let for_ids = Some("pipe it to --ids -");
        match self {
            Self::Resources => ("a resource or a list in JSON", for_ids),
            Self::AzdResources => ("the output of `azd env refresh`", for_ids),
            Self::AzdServices => ("the output of `azd show`", for_ids),
            Self::PulumiStack => ("a Pulumi stack", for_ids),
            Self::PulumiPreview => {
                ("a Pulumi preview", Some("after `pulumi up`, pipe `pulumi stack export` to --ids -"))
            }
            Self::TypedOutputs => ("the outputs of Terraform or of a deployment", for_ids),
            Self::TerraformState => ("a Terraform state", Some("give it to --terraform-state")),
            Self::TerraformPlan => ("a Terraform plan", Some(AFTER_THE_APPLY)),
            Self::TerraformLog => ("Terraform's log in JSON", Some(AFTER_THE_APPLY)),
            Self::TerraformText => ("Terraform's text for people to read", Some(AFTER_THE_APPLY)),
            Self::WhatIf => ("a what-if result", Some("give it to --what-if")),
            Self::StackWhatIf => ("a deployment stack's what-if result", Some("give it to --what-if")),
            Self::WhatIfText => (
                "what-if's text for people to read",
                Some("run what-if again with `--no-pretty-print`, and give the result to --what-if"),
            ),
            Self::Template => ("an ARM template or its parameters", Some("deploy it, and wait with --deployment")),
            Self::Spec => ("a spec", Some("give it to --spec")),
            Self::AzureError => ("an error from Azure", Some("check the command that wrote it")),
            Self::IdLines => ("a list of ids", for_ids),
            Self::Variables => ("a list of outputs or variables", for_ids),
            Self::OtherObject => ("a JSON object of another kind", None),
            Self::Table => ("a table", Some("ask the tool for JSON")),
            Self::Yaml => ("YAML", Some("ask the tool for JSON")),
            Self::Markup => ("HTML or XML", None),
            Self::OtherText => ("plain text", None),
        }
    }
}

const AFTER_THE_APPLY: &str = "after the apply, give the output of `terraform show -json` to --terraform-state";

fn has_typed_outputs(object: &Object<'_>) -> bool {
    let is_typed = |(_, output)| {
        let output = Object::of(output);
        output.has_key("type") && output.has_only(&["type", "value", "sensitive", "deprecated"])
    };
    object.members().len() > 0 && object.members().all(is_typed)
}

fn is_a_pulumi_stack(object: &Object<'_>) -> bool {
    let has_any = |name, keys: &[&str]| {
        let inner = object.object(name);
        keys.iter().any(|key| inner.has_key(key))
    };
    object.has_key("version")
        && (has_any("deployment", &["manifest", "resources", "pending_operations"])
            || has_any("checkpoint", &["stack", "latest"]))
}

fn is_a_stack_what_if(object: &Object<'_>) -> bool {
    let has_what_if_type = |kind: String| kind.to_ascii_lowercase().ends_with("/deploymentstackswhatifresults");
    object.text("type").is_some_and(has_what_if_type) || object.object("changes").has_key("resourceChanges")
}

/// A what-if that failed has only a status and an error.
fn is_a_what_if(object: &Object<'_>) -> bool {
    let has_changes = |object: &Object<'_>| object.get("changes").is_some() && object.text("changes").is_none();
    let is_bare = object.has_only(&["status", "error", "properties", "changes", "potentialChanges", "diagnostics"]);
    has_changes(object) || has_changes(&object.object("properties")) || (is_bare && object.text("status").is_some())
}

fn is_a_spec(object: &Object<'_>) -> bool {
    object.list("checks").is_some_and(|checks| checks.first().is_some_and(|check| is_an_object(check)))
}

fn is_azd_deployment(object: &Object<'_>) -> bool {
    let resources = object.list("resources").unwrap_or_default();
    object.has_key("resources")
        && (object.has_key("outputs") || object.has_only(&["resources"]))
        && resources.iter().all(|resource| Object::of(resource).has_key("id"))
}

fn is_azd_project(object: &Object<'_>) -> bool {
    let is_a_service = |(_, service)| {
        let service = Object::of(service);
        service.object("target").has_key("resourceIds") || service.object("project").has_key("language")
    };
    object.object("services").members().any(is_a_service)
}
