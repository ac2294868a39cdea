//! Upgrades the state of a `statecheck_wait` that an earlier release saved.

use serde_json::{Map, Value as Json, json};

use super::protocol::{DynamicValue, StateResponse, UpgradeRequest};
use super::schema::STATE_VERSION;
use super::{diagnostic, results};
use crate::input::secret_captures;
use crate::text::Problem;

/// Terraform treats an attribute that is missing from a saved state as null, so a new argument needs no step here.
pub fn upgrade(request: UpgradeRequest) -> StateResponse {
    let saved = request.saved.unwrap_or_default().json;
    let upgraded = match request.version {
        STATE_VERSION => Ok(saved),
        ..STATE_VERSION => from_version_1(&saved),
        _ => Err(Problem::new("a newer statecheck wrote this state").hint("install that version of the provider")),
    };
    match upgraded {
        Ok(json) => StateResponse { state: Some(DynamicValue { msgpack: Vec::new(), json }), diagnostics: Vec::new() },
        Err(problem) => diagnostic::refusal(problem),
    }
}

/// Version 1 had no `waited_id`, and kept all that was captured in `values`.
fn from_version_1(saved: &[u8]) -> Result<Vec<u8>, Problem> {
    let mut state: Map<String, Json> = serde_json::from_slice(saved).map_err(|_| {
        Problem::new("the saved state of this wait is not a JSON object").hint("restore the state from its backup")
    })?;
    let attribute = |name: &str| state.get(name).cloned().unwrap_or_default();
    // A wait that failed has no values, and gets no other results either.
    if let Json::Object(captured) = attribute("values") {
        // A `dynamic` attribute is saved as an object that holds its value and its type.
        let checks = attribute("checks")["value"].take();
        let mut checks = checks.as_array().cloned().unwrap_or_else(|| vec![checks]);
        checks.push(json!({"capture": attribute("capture")}));
        let secret = secret_captures(&checks);
        let (sensitive, plain): (Map<_, _>, Map<_, _>) =
            captured.into_iter().partition(|(name, value)| results::is_sensitive(name, value, &secret));
        state.insert("waited_id".to_owned(), attribute("ready_id"));
        state.insert("values".to_owned(), plain.into());
        state.insert("sensitive_values".to_owned(), sensitive.into());
    }
    Ok(Json::Object(state).to_string().into_bytes())
}
