//! Reads a response that was saved in a file.

use std::rc::Rc;

use super::arm::next_link;
use crate::condition::member;
use crate::model::observation::{Content, Fault, Observation, StatusAnswer};
use crate::model::read::Saved;
use crate::model::service_error::ServiceError;
use crate::model::trouble::Trouble;

/// A saved response has no HTTP status, so an error is recognised by the shape of its JSON.
pub fn observe(saved: &Saved) -> Observation {
    let document = &saved.document;
    let is_error =
        document.as_object().is_some_and(|members| members.len() == 1) && member(document, "error").is_some();
    let error = ServiceError::from_json(document);
    match (is_error, next_link(document)) {
        (true, _) if error.says_absent(saved.resource_type.as_deref().unwrap_or_default()) => {
            Ok(Content::Status(Box::new(StatusAnswer { status: 404, error, ..StatusAnswer::default() })).into())
        }
        (true, _) => Err(Fault::permanent(Trouble::SavedError(Box::new(error)))),
        (_, Some(_)) => Err(Fault::permanent(Trouble::SavedPage)),
        _ => Ok(Content::Document(Rc::clone(document), None).into()),
    }
}
