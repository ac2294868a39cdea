//! How the provider's messages name each option: by the argument, key or variable that replaces its flag.

use super::schema;
use crate::input::declared_options;
use crate::text::{DeclaredOption, Language, OptionNames, camel_case};

pub const PROVIDER_OPTION_NAMES: OptionNames = OptionNames::Other { declared: declared_options, name };

fn name(option: &DeclaredOption, values: &[String]) -> String {
    let assignment = |name: &str| Language::Hcl.assignment(name, option.shape, values);
    if let Some((argument, ..)) = schema::shared().find(|(argument, ..)| camel_case(argument) == option.key) {
        return assignment(argument);
    }
    match option.key.as_str() {
        "verbose" => "TF_LOG=DEBUG".to_owned(),
        "help" => "the manual's page on Terraform".to_owned(),
        "output" => "`skipped`".to_owned(),
        "auth" => way_to_sign_in(values.first().map(String::as_str)).to_owned(),
        "headers" if values.is_empty() => assignment("secret_headers"),
        "identity" => assignment("client_id"),
        "subscription" => assignment("subscription_id"),
        // These two are named without a value: `environment` uses different names for the clouds, and the endpoint is
        // set by an environment variable.
        "cloud" => "`environment`".to_owned(),
        "endpoint" => "`STATECHECK_ENDPOINT`".to_owned(),
        _ if option.applies_to_whole_run => option.on_the_command_line(),
        key => format!("a check's {}", assignment(key)),
    }
}

fn way_to_sign_in(way: Option<&str>) -> &'static str {
    match way {
        Some("managed-identity") => "`use_msi = true`",
        Some("oidc") => "`use_oidc = true`",
        Some("cli") => "`az login` with `use_msi = false`",
        _ => "the provider's arguments",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::input::validate_one_key;
    use crate::text::Message;

    #[test]
    fn a_hint_names_an_argument_a_key_of_a_check_or_a_variable() {
        for (hint, expected) in [
            ("add --on-stopped accept, or --access-grace", "add `on_stopped = \"accept\"`, or `access_grace`"),
            ("give --auth managed-identity, and --identity", "give `use_msi = true`, and `client_id`"),
            ("add --method POST, or --header", "add a check's `method = \"POST\"`, or `secret_headers`"),
            (
                "add --retry-on 409, or --until 'x == VALUE'",
                "add `retry_on = [\"409\"]`, or `until = [\"x == VALUE\"]`",
            ),
            ("run again with --verbose", "run again with TF_LOG=DEBUG"),
            ("leave out --junit", "leave out the command line's --junit"),
        ] {
            assert_eq!(Message::from(hint).render(PROVIDER_OPTION_NAMES), expected);
        }
    }

    #[test]
    fn each_option_name_refers_to_something_that_the_provider_has() {
        let schemas = schema::all();
        let blocks = [&schemas.provider, &schemas.resources[0].schema].map(|schema| schema.as_ref().unwrap());
        let attributes: Vec<_> = blocks.iter().flat_map(|schema| &schema.block.as_ref().unwrap().attributes).collect();
        let kind_of = |name: &str| attributes.iter().find(|each| each.name == name).map(|each| each.kind.as_str());
        for option in declared_options() {
            let words = name(option, &[]);
            match words.split('`').collect::<Vec<_>>()[..] {
                ["", "rules" | "secret_headers" | "skipped", ""] => assert!(kind_of(words.trim_matches('`')).is_some()),
                ["", "STATECHECK_ENDPOINT", ""] => assert_eq!(option.key, "endpoint"),
                ["", argument, ""] => assert_eq!(kind_of(argument), Some(schema::type_of(option)), "{argument}"),
                ["a check's ", key, ""] => {
                    assert!(!option.applies_to_whole_run && validate_one_key(key, Value::Null).is_empty(), "{key}");
                }
                _ => assert!(option.applies_to_whole_run || option.key == "help", "{words}"),
            }
        }
        for way in ["managed-identity", "oidc", "cli"] {
            let (before, _) = way_to_sign_in(Some(way)).split_once(" = ").unwrap();
            assert_eq!(kind_of(before.rsplit('`').next().unwrap()), Some(schema::SWITCH));
        }
    }
}
