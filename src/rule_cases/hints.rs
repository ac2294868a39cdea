//! A hint's command must reach its resource whatever az's default subscription and group are.
//!
//! Whether az knows the command and its flags is checked by `scripts/check-az.sh`.

use serde_json::Value;

use super::{assert_none, rule_files};

/// With these flags, az takes the subscription from the id that follows.
const TAKE_AN_ID: [&str; 3] = ["--ids", "--id", "--url"];

/// These commands take no resource group: they act on a whole subscription, on a soft-deleted resource, or on the
/// resource's own host.
const TAKE_NO_GROUP: [&str; 7] = [
    "az apim deletedservice purge",
    "az appconfig purge",
    "az keyvault purge",
    "az provider register",
    "az feature register",
    "az keyvault security-domain download",
    "az appconfig snapshot recover",
];

/// The az commands in the hints of a rule, and in those of its variants and links.
fn commands_in(part: &Value) -> Vec<&str> {
    match part {
        Value::Object(members) => {
            let hint = part["then"].as_str().unwrap_or_default();
            let own = hint.split('`').skip(1).step_by(2).filter(|code| code.starts_with("az "));
            own.chain(members.values().flat_map(commands_in)).collect()
        }
        Value::Array(items) => items.iter().flat_map(commands_in).collect(),
        _ => Vec::new(),
    }
}

fn missing_from(command: &str) -> Option<&'static str> {
    if TAKE_AN_ID.iter().any(|flag| command.contains(&format!(" {flag} {{"))) {
        return None;
    }
    // The vault's name alone gives its host.
    if command.contains(" purge --vault-name {") {
        return None;
    }
    let takes_a_group = !TAKE_NO_GROUP.iter().any(|name| command.starts_with(name));
    let group = takes_a_group.then_some("--resource-group {resourceGroup}");
    group.into_iter().chain(["--subscription {subscription}"]).find(|needed| !command.contains(needed))
}

#[test]
fn every_command_has_an_id_or_else_the_group_and_the_subscription() {
    let mut complaints = Vec::new();
    for rule in rule_files().iter().flat_map(|(_, rules)| rules) {
        for command in commands_in(rule) {
            complaints.extend(missing_from(command).map(|flag| format!("{}: `{command}` lacks {flag}", rule["type"])));
        }
    }
    assert_none(&complaints);
}

#[test]
fn a_command_that_relies_on_a_default_is_found_anywhere_in_a_rule() {
    let rule = serde_json::json!({
        "hints": [{"then": "set `enabled`, then `az vm start --ids {id}`"}],
        "variants": [{"hints": [{"then": "`az aks start --resource-group {resourceGroup} --name {name}`"}]}],
        "links": [{"rule": {"hints": [{"then": "`az acr task logs --registry {name} --subscription {subscription}`"}]}}],
    });
    let mut missing: Vec<_> = commands_in(&rule).into_iter().map(missing_from).collect();
    missing.sort_unstable();
    assert_eq!(missing, [None, Some("--resource-group {resourceGroup}"), Some("--subscription {subscription}")]);
}
