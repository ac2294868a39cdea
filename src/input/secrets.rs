//! The parts of requests that must stay out of a spec, by check name.

use std::collections::HashMap;

use serde::Deserialize;

use crate::model::environment::Environment;
use crate::text::Problem;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Secrets {
    pub headers: HashMap<String, HashMap<String, String>>,
    pub queries: HashMap<String, String>,
    /// Text, or JSON.
    pub bodies: HashMap<String, serde_json::Value>,
}

impl Secrets {
    pub fn of(environment: &Environment) -> Result<Self, Problem> {
        // The parser's own message could quote a secret.
        environment.get("STATECHECK_SECRETS").map_or(Ok(Self::default()), |text| {
            serde_json::from_str(text).map_err(|error| {
                Problem::new(format!("STATECHECK_SECRETS has a mistake at line {} column {}", error.line(), error.column()))
                    .hint(r#"write {"headers": {"CHECK": {"NAME": "VALUE"}}, "queries": {"CHECK": "sig=..."}, "bodies": {"CHECK": {}}}"#)
            })
        })
    }

    /// Of two for one check, the later counts.
    pub fn extend(&mut self, more: Self) {
        self.headers.extend(more.headers);
        self.queries.extend(more.queries);
        self.bodies.extend(more.bodies);
    }

    pub fn for_checks(&self, names: &[&str]) -> Self {
        Self {
            headers: only(names, &self.headers),
            queries: only(names, &self.queries),
            bodies: only(names, &self.bodies),
        }
    }
}

fn only<T: Clone>(names: &[&str], by_name: &HashMap<String, T>) -> HashMap<String, T> {
    names.iter().filter_map(|name| Some(((*name).to_owned(), by_name.get(*name)?.clone()))).collect()
}
