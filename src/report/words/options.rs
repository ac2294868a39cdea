//! What an option is called where the user is.

use std::ffi::OsString;

use crate::model::environment::Environment;
use crate::text::{Flag, rename_flags};

/// Those of the Bicep modules that are named as a spec's keys are. Any other key belongs in one of `checks`.
const PARAMETERS: [&str; 18] = [
    "resourceId",
    "property",
    "desired",
    "also",
    "until",
    "failOn",
    "apiVersion",
    "depth",
    "idle",
    "deleted",
    "purged",
    "deletable",
    "settle",
    "onStopped",
    "strict",
    "recheckAfter",
    "keepGoing",
    "verbose",
];

#[derive(Clone, Copy, Default)]
pub enum OptionNames {
    #[default]
    Flags,
    /// A Bicep module runs it.
    Parameters,
    /// Something else gives it a spec and no flags, as the Terraform module does.
    Keys,
    /// The Terraform provider names them itself.
    Named(fn(&Flag<'_>) -> String),
}

impl OptionNames {
    pub fn of(arguments: &[OsString], environment: &Environment) -> Self {
        let has_flags = arguments.iter().skip(1).any(|argument| argument != "--output=text");
        let is_in_a_module = environment.first(&["AZ_SCRIPTS_OUTPUT_PATH", "STATECHECK_SPEC_BASE64"]).is_some();
        match environment.first(&["STATECHECK_SPEC", "STATECHECK_SPEC_BASE64"]) {
            Some(_) if !has_flags && is_in_a_module => Self::Parameters,
            Some(_) if !has_flags => Self::Keys,
            _ => Self::Flags,
        }
    }

    /// Messages are written with flags.
    pub fn reword(self, text: String) -> String {
        let name = match self {
            Self::Flags => return text,
            Self::Parameters => as_a_parameter,
            Self::Keys => as_a_key,
            Self::Named(name) => name,
        };
        text.split('\n').map(|line| rename_flags(line, name)).collect::<Vec<_>>().join("\n")
    }
}

fn as_a_key(flag: &Flag<'_>) -> String {
    flag.value.map_or_else(|| format!("`{}`", flag.key()), |value| format!("`{}: '{value}'`", flag.key()))
}

fn as_a_parameter(flag: &Flag<'_>) -> String {
    match flag.name {
        "timeout" => "`timeoutMinutes`".to_owned(),
        "identity" | "auth" => "`identityId`".to_owned(),
        "help" => "the manual".to_owned(),
        "output" => "the result".to_owned(),
        _ if PARAMETERS.contains(&flag.key().as_str()) => as_a_key(flag),
        _ => format!("a check's {}", as_a_key(flag)),
    }
}
