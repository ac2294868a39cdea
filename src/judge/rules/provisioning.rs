//! Reads `provisioningState`, and lists the values with which providers report that a write has ended.

use std::sync::LazyLock;

use crate::condition::{Condition, Path, Quantifier, TooCostly};
use crate::judge::subject::Subject;
use crate::model::finding::Tested;

pub const NAME: &str = "provisioningState";
pub static SUCCEEDED: LazyLock<Condition> = LazyLock::new(|| Condition::equality(Path::named(NAME), "Succeeded"));

const SUCCESS_STATES: [&str; 11] = [
    "succeeded",
    "success",
    "successful",
    "completed",
    "complete",
    "created",
    "provisioned",
    "ready",
    "active",
    "available",
    "registered",
];
/// These values may be prefixed with the operation's name, as in `DeleteFailed`.
const FAILURE_SUFFIXES: [&str; 3] = ["failed", "canceled", "cancelled"];

/// The state of the last write.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Write {
    Succeeded,
    Failed,
    UnderWay,
}

impl Write {
    pub fn named(word: &str) -> Self {
        let word = word.to_ascii_lowercase();
        if word == "error" || FAILURE_SUFFIXES.iter().any(|ending| word.ends_with(ending)) {
            Self::Failed
        } else if SUCCESS_STATES.contains(&word.as_str()) || (word.ends_with("succeeded") && !word.contains("delet")) {
            Self::Succeeded
        } else {
            Self::UnderWay
        }
    }
}

/// Returns None if the answer has no `provisioningState`, or an empty one.
pub fn last_write(subject: &Subject<'_>) -> Result<Option<Write>, TooCostly> {
    let mut states = subject.elements(SUCCEEDED.path())?.filter(|state| !state.is_null() && **state != "");
    Ok(states.next().map(|state| state.as_str().map_or(Write::UnderWay, Write::named)))
}

/// Returns `provisioningState` in the form that a message shows.
pub fn reading(subject: &Subject<'_>) -> Result<Tested, TooCostly> {
    Ok(subject.evidence(&subject.evaluate(&SUCCEEDED, Quantifier::All)?).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_state_is_classified_as_succeeded_failed_or_under_way() {
        for (words, write) in [
            (["succeeded", "Completed", "Created", "MoveSucceeded"], Write::Succeeded),
            (["Failed", "StorageProvisioningFailed", "Error", "Cancelled"], Write::Failed),
            (["Updating", "NotReady", "Unregistered", "DeleteSucceeded"], Write::UnderWay),
        ] {
            assert_eq!(words.map(Write::named), [write; 4]);
        }
    }
}
