//! Problems as Terraform shows them, with arguments in place of flags.

use std::fmt;

use super::protocol::{AttributePath, Diagnostic, ERROR, StateResponse, Step, WARNING};
use super::schema;
use crate::text::{Flag, Problem, printable, rename_flags};

/// An argument, or a part of one, such as `checks[0].until[1]`.
#[derive(Clone)]
pub struct Place(Vec<Step>);

impl Place {
    pub fn of(attribute: &str) -> Self {
        Self(Vec::new()).key(attribute)
    }

    pub fn key(&self, name: &str) -> Self {
        self.then(Step { attribute: Some(name.to_owned()), index: None })
    }

    pub fn index(&self, index: usize) -> Self {
        self.then(Step { attribute: None, index: index.try_into().ok() })
    }

    fn then(&self, step: Step) -> Self {
        Self([self.0.clone(), vec![step]].concat())
    }

    pub fn to_path(&self) -> AttributePath {
        AttributePath { steps: self.0.clone() }
    }

    /// Terraform points at the argument's line, and the summary has the rest of the way.
    pub fn error(&self, problem: Problem) -> Diagnostic {
        Diagnostic { attribute: Some(self.to_path()), ..error(problem.within(&self.to_string())) }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (position, step) in self.0.iter().enumerate() {
            match (&step.attribute, step.index) {
                (Some(name), _) => write!(out, "{}{name}", if position == 0 { "" } else { "." })?,
                (None, index) => write!(out, "[{}]", index.unwrap_or_default())?,
            }
        }
        Ok(())
    }
}

pub fn error(problem: Problem) -> Diagnostic {
    let hint = problem.hint.as_deref().map(in_terraforms_words);
    let details = problem.details.iter().map(|detail| printable(detail)).collect::<Vec<_>>().join("\n");
    let paragraphs: Vec<String> = hint.into_iter().chain([details]).filter(|text| !text.is_empty()).collect();
    let summary = in_terraforms_words(&problem.reason);
    Diagnostic { severity: ERROR, summary, detail: paragraphs.join("\n\n"), attribute: None }
}

/// For a call that returns no state.
pub fn refusal(problem: Problem) -> StateResponse {
    StateResponse { state: None, diagnostics: vec![error(problem)] }
}

pub fn warning(text: &str) -> Diagnostic {
    Diagnostic { severity: WARNING, ..error(Problem::new(text)) }
}

pub fn in_terraforms_words(text: &str) -> String {
    printable(&rename_flags(text, name_of))
}

/// What the user of the provider writes in place of a flag.
pub fn name_of(flag: &Flag<'_>) -> String {
    let argument = flag.name.replace('-', "_");
    let name = match flag.name {
        "verbose" => return "TF_LOG=DEBUG".to_owned(),
        "help" => return "the manual's page on Terraform".to_owned(),
        "output" => return "`skipped`".to_owned(),
        "auth" => return way_to_sign_in(flag.value).to_owned(),
        "header" => "secret_headers".to_owned(),
        "identity" => "client_id".to_owned(),
        "subscription" => "subscription_id".to_owned(),
        "cloud" => "environment".to_owned(),
        "endpoint" => "STATECHECK_ENDPOINT".to_owned(),
        _ if schema::shared().any(|(name, ..)| name == argument) => argument,
        _ => return format!("a check's {}", assignment(&flag.key(), flag.value)),
    };
    assignment(&name, flag.value)
}

fn way_to_sign_in(way: Option<&str>) -> &'static str {
    match way {
        Some("managed-identity") => "`use_msi = true`",
        Some("oidc") => "`use_oidc = true`",
        Some("cli") => "`az login` with `use_msi = false`",
        _ => "the provider's arguments",
    }
}

fn assignment(name: &str, value: Option<&str>) -> String {
    value.map_or_else(|| format!("`{name}`"), |value| format!("`{name} = \"{value}\"`"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_names_an_argument_a_key_of_a_check_or_a_variable() {
        for (hint, expected) in [
            ("add --on-stopped accept, or --access-grace", "add `on_stopped = \"accept\"`, or `access_grace`"),
            ("give --auth managed-identity, and --identity", "give `use_msi = true`, and `client_id`"),
            ("add --method POST, or --header", "add a check's `method = \"POST\"`, or `secret_headers`"),
            ("run again with --verbose", "run again with TF_LOG=DEBUG"),
        ] {
            assert_eq!(in_terraforms_words(hint), expected);
        }
    }
}
