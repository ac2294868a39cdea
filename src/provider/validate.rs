//! Validates the arguments that are known while Terraform plans. Nothing is read from Azure.

use serde_json::{Value as Json, json};

use super::arguments::{Arguments, WrittenKey};
use super::block::{self, Block};
use super::diagnostic::{self, Place};
use super::protocol::Diagnostic;
use super::schema::arguments_for;
use super::secrets;
use crate::catalogue::Catalogue;
use crate::input::job::Job;
use crate::input::{ProviderUse, Secrets, validate_one_key};
use crate::model::environment::Environment;
use crate::text::Problem;

const PLACEHOLDER_SUBSCRIPTION: &str = "00000000-0000-0000-0000-000000000000";
/// A deployment's id accepts every option that any other id accepts.
const PLACEHOLDER_DEPLOYMENT: &str =
    "/subscriptions/00000000-0000-0000-0000-000000000000/resourceGroups/g/providers/Microsoft.Resources/deployments/d";
/// A target that is not known yet is checked as if it were one of these, so that the rest of its check can be
/// validated.
const PLACEHOLDER_TARGETS: [(&str, &str); 7] = [
    ("resourceId", PLACEHOLDER_DEPLOYMENT),
    ("ids", PLACEHOLDER_DEPLOYMENT),
    ("deployment", PLACEHOLDER_DEPLOYMENT),
    ("scope", "/subscriptions/00000000-0000-0000-0000-000000000000"),
    ("url", "https://later.invalid"),
    ("dns", "later.invalid"),
    ("tcp", "later.invalid:1"),
];
/// Under these keys `-` means standard input, which a provider does not have.
const FILE_KEYS: [&str; 5] = ["ids", "whatIf", "terraformState", "fromFile", "body"];

/// Fails if the block has nothing to wait for, or has an argument for `resource_id` without that id. `others` names the
/// arguments that count as targets besides `resource_id` and `checks`.
pub fn require_target(block: &Block, others: &[&str]) -> Result<(), Vec<Diagnostic>> {
    if let Some((name, ..)) = arguments_for(ProviderUse::ResourceCheck).find(|(name, ..)| block.has(name))
        && !block.has("resource_id")
    {
        let problem = Problem::new("it applies to `resource_id`, which is not set");
        return Err(vec![
            Place::of(name).error(problem.hint("set `resource_id`, or move this argument into one of `checks`")),
        ]);
    }
    // An empty list is accepted, as it may come from a `for` expression over an empty collection.
    if !["resource_id", "checks"].iter().chain(others).any(|name| block.has(name)) {
        let problem = Problem::new("there is nothing to wait for").hint("set `resource_id` or `checks`");
        return Err(vec![diagnostic::error(problem)]);
    }
    Ok(())
}

pub fn arguments(arguments: &Arguments<'_>) -> Result<(), Vec<Diagnostic>> {
    let mut mistakes: Vec<Diagnostic> = arguments.shared.iter().flat_map(mistakes_in).collect();
    for check in arguments.checks.iter().filter(|check| !check.is_unknown) {
        match &check.keys {
            Some(keys) => mistakes.extend(keys.iter().flat_map(mistakes_in)),
            None => {
                mistakes.push(check.place.error(Problem::new("it is not an object").hint("write { resourceId = ... }")))
            }
        }
    }
    if mistakes.is_empty() && !arguments.checks.is_empty() {
        mistakes = conflicts_between_options(arguments);
    }
    if mistakes.is_empty() { Ok(()) } else { Err(mistakes) }
}

/// Returns the mistakes in one key that do not depend on the other keys.
fn mistakes_in(key: &WrittenKey<'_>) -> Vec<Diagnostic> {
    if let Some(problem) = secrets::refuse_plain_secret(key) {
        return vec![key.place.error(problem)];
    }
    let is_standard_input = |value: &&rmpv::Value| matches!(value.as_str().map(str::trim), Some("-" | "@-"));
    if FILE_KEYS.contains(&key.name.as_str()) && block::elements(key.value).iter().any(is_standard_input) {
        return vec![key.place.error(Problem::new("a provider has no standard input"))];
    }
    let at = |place: &Place, value: Json| -> Vec<Diagnostic> {
        let problems = match key.with_azure_ids(value) {
            Ok(value) => validate_one_key(&key.name, value),
            Err(problem) => vec![problem],
        };
        problems.into_iter().map(|problem| place.error(problem)).collect()
    };
    // With no value, only the key's spelling is checked.
    let mut mistakes = at(&key.place, Json::Null);
    match key.value {
        _ if !mistakes.is_empty() => {}
        rmpv::Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                mistakes
                    .extend(block::known(item).into_iter().flat_map(|item| at(&key.place.index(index), json!([item]))));
            }
        }
        value => mistakes.extend(block::known(value).into_iter().flat_map(|value| at(&key.place, value))),
    }
    mistakes
}

/// Finds options that conflict. While an option is unknown, this is left until Terraform validates again during the
/// apply.
fn conflicts_between_options(arguments: &Arguments<'_>) -> Vec<Diagnostic> {
    let placeholder = |key: &WrittenKey<'_>| {
        PLACEHOLDER_TARGETS.iter().find(|(name, _)| *name == key.name).map(|(_, target)| json!(target))
    };
    let Some(spec) = arguments.spec(|key| block::known(key.value).or_else(|| placeholder(key))) else {
        return Vec::new();
    };
    let spec_problems = problems_of(&spec);
    if spec_problems.is_empty() {
        return Vec::new();
    }
    // A problem is attributed to a check if that check has the same problem when validated alone.
    let mut mistakes = Vec::new();
    for (index, check) in arguments.checks.iter().enumerate() {
        let mut alone = spec.clone();
        alone["checks"] = json!([spec["checks"][index]]);
        let is_also_in_spec = |own: &Problem| spec_problems.iter().any(|problem| problem.reason.ends_with(&own.reason));
        mistakes
            .extend(problems_of(&alone).into_iter().filter(is_also_in_spec).map(|problem| check.place.error(problem)));
    }
    if mistakes.is_empty() { spec_problems.into_iter().map(diagnostic::error).collect() } else { mistakes }
}

fn problems_of(spec: &Json) -> Vec<Problem> {
    // The provider's own block is not known yet. A placeholder subscription keeps the validation from asking az for
    // one.
    let environment = Environment::from_iter([("ARM_SUBSCRIPTION_ID", PLACEHOLDER_SUBSCRIPTION.to_owned())]);
    Job::from_spec(spec, Secrets::default(), &environment, &Catalogue::built_in()).err().unwrap_or_default()
}
