//! What a link or a variant can depend on that no condition on the answer can test.

use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Circumstance {
    /// The resource is new, or was earlier in this run.
    New,
    /// The same, or it has no timestamp.
    NotKnownToBeOld,
    /// It is not closed to the public.
    Open,
    /// It is an element of a list that the user named.
    InANamedList,
}

impl Circumstance {
    /// Such as "it is new and it is not closed".
    pub fn in_words(all: &[Self]) -> String {
        let words = all.iter().map(|circumstance| match circumstance {
            Self::New => "it is new",
            Self::NotKnownToBeOld => "it is not known to be old",
            Self::Open => "it is not closed",
            Self::InANamedList => "its list is named",
        });
        words.collect::<Vec<_>>().join(" and ")
    }
}
