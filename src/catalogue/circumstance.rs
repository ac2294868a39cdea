//! Facts that a link or a variant can depend on, but that a condition on the response cannot test.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Circumstance {
    /// The resource is new, or was earlier in this run.
    New,
    /// The resource is new, was new earlier in this run, or has no timestamp.
    NotKnownToBeOld,
    /// The resource is not closed to public network access.
    Open,
    /// The resource is an element of a list that the user named.
    InANamedList,
}

impl Circumstance {
    /// Describes the circumstances, for example "it is new and it is not closed to public networks".
    pub fn in_words(all: &[Self]) -> String {
        let words = all.iter().map(|circumstance| match circumstance {
            Self::New => "it is new",
            Self::NotKnownToBeOld => "it is not known to be old",
            Self::Open => "it is not closed to public networks",
            Self::InANamedList => "it is in a list that you named",
        });
        words.collect::<Vec<_>>().join(" and ")
    }
}
