//! How messages name an option when the binary runs from a spec, as it does in the Bicep and Terraform modules.

use std::ffi::OsString;

use crate::input::{FrontEnd, declared_options};
use crate::model::environment::Environment;
use crate::text::{DeclaredOption, Language, OptionNames, Shape, duration};

/// Chooses the names from how the binary was started. A user who gave flags gets messages that name flags.
pub fn for_this_run(arguments: &[OsString], environment: &Environment) -> OptionNames {
    let flags = arguments.get(1..).unwrap_or_default();
    let has_a_spec = environment.first(&["STATECHECK_SPEC", "STATECHECK_SPEC_BASE64"]).is_some();
    // Terraform's provisioner needs a command, so the Terraform module gives this flag, which changes nothing.
    if !has_a_spec || flags.iter().any(|flag| flag != "--output=text") {
        return OptionNames::Flags;
    }
    let name = if environment.is_inside_a_deployment() {
        in_a_bicep_module
    } else if flags.is_empty() {
        in_a_spec
    } else {
        in_the_terraform_module
    };
    OptionNames::Other { declared: declared_options, name }
}

fn in_a_spec(option: &DeclaredOption, values: &[String]) -> String {
    as_a_key(Language::Bicep, option, values)
}

fn in_the_terraform_module(option: &DeclaredOption, values: &[String]) -> String {
    as_a_key(Language::Hcl, option, values)
}

fn as_a_key(language: Language, option: &DeclaredOption, values: &[String]) -> String {
    match option.key.as_str() {
        "help" => "the manual".to_owned(),
        key => language.assignment(key, option.shape, values),
    }
}

fn in_a_bicep_module(option: &DeclaredOption, values: &[String]) -> String {
    let assignment = as_a_key(Language::Bicep, option, values);
    match option.key.as_str() {
        "timeout" => {
            let times = values.iter().filter_map(|value| duration::parse(value).ok());
            let minutes: Vec<String> = times.map(|time| time.as_secs().div_ceil(60).to_string()).collect();
            Language::Bicep.assignment("timeoutMinutes", Shape::Number, &minutes)
        }
        "identity" | "auth" => "`identityId`".to_owned(),
        "output" => "the result".to_owned(),
        key if key == "help" || FrontEnd::Bicep.offers(&option.field) => assignment,
        _ if option.applies_to_whole_run || option.needs_a_file => option.on_the_command_line(),
        _ => format!("a check's {assignment}"),
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashMap;

    use super::*;

    fn file(path: &str) -> String {
        std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
    }

    /// Reads declarations such as `param until string[]?` or `until: string[]?`.
    fn shapes<'a>(lines: impl Iterator<Item = &'a str>, separator: &str) -> HashMap<&'a str, Shape> {
        let shape = |kind: &str| match kind {
            _ if kind.starts_with("bool") => Shape::Switch,
            _ if kind.starts_with("int") => Shape::Number,
            _ if kind.starts_with('{') => Shape::Map,
            _ if kind.contains("[]") => Shape::List,
            _ => Shape::Text,
        };
        lines.filter_map(|line| line.trim().split_once(separator)).map(|(name, kind)| (name, shape(kind))).collect()
    }

    #[test]
    fn each_option_is_named_by_what_the_bicep_modules_have() {
        let types = file("bicep/parts/types.bicep");
        let check_type = types.lines().skip_while(|line| !line.starts_with("type checkType"));
        let keys = shapes(check_type.take_while(|line| *line != "}"), ": ");
        for module in ["bicep/main.bicep", "bicep/task.bicep"].map(file) {
            let parameters = shapes(module.lines().filter_map(|line| line.strip_prefix("param ")), " ");
            for option in declared_options() {
                let (key, words) = (option.key.as_str(), in_a_bicep_module(option, &[]));
                // The parameter `name` is the module's own, and not a check's.
                let parameter = parameters.get(key).filter(|_| key != "name");
                match words.split('`').collect::<Vec<_>>()[..] {
                    ["", name, ""] if name == key => assert_eq!(parameter, Some(&option.shape), "{key}"),
                    ["", name, ""] => assert!(parameters.contains_key(name), "{words}"),
                    ["a check's ", name, ""] => {
                        assert_eq!((keys.get(name), parameter), (Some(&option.shape), None), "{key}")
                    }
                    _ => assert_eq!((keys.get(key), parameter), (None, None), "{key}"),
                }
            }
        }
    }

    #[test]
    fn each_option_is_named_by_a_key_that_the_terraform_module_takes() {
        let known_keys = file("terraform/keys.tf");
        for option in declared_options().iter().filter(|option| option.key != "help") {
            let words = in_the_terraform_module(option, &[]);
            assert!(known_keys.contains(&words.replace('`', "\"")), "{words}");
            assert_eq!(in_a_spec(option, &[]), words);
        }
    }

    #[test]
    fn a_timeout_is_given_in_minutes_in_bicep() {
        let names = OptionNames::Other { declared: declared_options, name: in_a_bicep_module };
        assert_eq!(crate::text::Message::from("use --timeout 1h30s").render(names), "use `timeoutMinutes: 61`");
    }
}
