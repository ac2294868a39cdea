//! Converts problems to Terraform diagnostics, which name the provider's arguments in place of flags.

use std::fmt;

use super::option_names::PROVIDER_OPTION_NAMES;
use super::protocol::{AttributePath, Diagnostic, ERROR, StateResponse, Step, WARNING};
use crate::text::{Message, Problem, printable};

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

    /// Builds an error for this place. Terraform shows only the argument's line, so the summary includes the full path.
    pub fn error(&self, problem: Problem) -> Diagnostic {
        Diagnostic { attribute: Some(self.to_path()), ..error(problem.within(self.to_string())) }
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
    let hint = problem.hint.as_ref().map(render);
    let details = problem.details.iter().map(render).collect::<Vec<_>>().join("\n");
    let paragraphs: Vec<String> = hint.into_iter().chain([details]).filter(|text| !text.is_empty()).collect();
    let summary = render(&problem.reason);
    Diagnostic { severity: ERROR, summary, detail: paragraphs.join("\n\n"), attribute: None }
}

/// The error response for a call that returns no state.
pub fn refusal(problem: Problem) -> StateResponse {
    StateResponse { state: None, diagnostics: vec![error(problem)] }
}

pub fn warning(text: String) -> Diagnostic {
    Diagnostic { severity: WARNING, ..error(Problem::new(text)) }
}

pub fn render(message: &Message) -> String {
    printable(&message.render(PROVIDER_OPTION_NAMES))
}
