//! The values that a condition found and expected, copied so that they outlive the answer.

use serde_json::Value;

use super::{Evaluation, Operand, Operator, Test};
use crate::text::{FEW, VALUE_LENGTH, cut, excerpt};

#[derive(Clone, Debug, PartialEq)]
pub struct Evidence {
    pub path: String,
    pub seen: Seen,
    pub wanted: Wanted,
    pub holds: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Seen {
    /// The path does not exist in the document.
    Missing(Option<NearMiss>),
    NoElements,
    Count(usize),
    Present,
    Empty,
    /// The value was tested, but may not be shown.
    Private,
    /// The first few of `total` values. `gaps` counts the elements that have no value at the path.
    Values {
        first: Vec<Sample>,
        total: usize,
        gaps: usize,
    },
}

/// A key that is spelt much like the missing one.
#[derive(Clone, Debug, PartialEq)]
pub struct NearMiss {
    pub key: String,
    /// The key's value, kept only if it is a state. The user did not ask for this key, and it may hold a secret.
    pub value: Option<Sample>,
}

/// The part of a value that may be shown. An object's contents are never shown, since they may hold keys and passwords.
#[derive(Clone, Debug, PartialEq)]
pub enum Sample {
    Text(String),
    /// A number, a boolean or null.
    Scalar(String),
    EmptyList,
    List,
    Object,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    Presence,
    Absence,
    Count(Operator, f64),
    /// Any one of the terms may match.
    Comparison(Operator, Vec<Term>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Term {
    Text(String),
    /// Another path in the answer, with its value if it selects exactly one.
    Path(String, Option<Sample>),
}

impl Evaluation<'_> {
    /// `private` names a top-level member that may be tested, but not shown in full.
    pub fn evidence(&self, private: Option<&str>) -> Evidence {
        let is_private = private.is_some_and(|name| self.condition.may_read(name));
        let seen = match (&self.condition.test, self.count()) {
            _ if self.selection.missing => Seen::Missing(self.near_miss()),
            (Test::Count(..), Some(count)) => Seen::Count(count),
            _ if self.selection.values.is_empty() => Seen::NoElements,
            (Test::Exists, _) if self.holds => Seen::Present,
            (Test::Absent, _) if !self.holds => Seen::Present,
            (Test::Exists | Test::Absent, _) => Seen::Empty,
            _ if is_private => Seen::Private,
            _ => Seen::Values {
                first: self.elements().take(FEW).map(Sample::new).collect(),
                total: self.elements().count(),
                gaps: self.selection.gaps,
            },
        };
        Evidence { path: self.condition.path.brief(), seen, wanted: self.wanted(is_private), holds: self.holds }
    }

    fn wanted(&self, is_private: bool) -> Wanted {
        let term = |operand: &Operand, value: Option<&Value>| match operand {
            Operand::Literal(text) => Term::Text(text.clone()),
            Operand::Path(path) => Term::Path(path.brief(), value.filter(|_| !is_private).map(Sample::new)),
        };
        match &self.condition.test {
            Test::Exists => Wanted::Presence,
            Test::Absent => Wanted::Absence,
            Test::Count(operator, number) => Wanted::Count(*operator, *number),
            Test::Compare(operator, operand) => Wanted::Comparison(*operator, vec![term(operand, self.compared_with)]),
            Test::In(operands) => {
                Wanted::Comparison(Operator::Equal, operands.iter().map(|operand| term(operand, None)).collect())
            }
        }
    }

    fn near_miss(&self) -> Option<NearMiss> {
        let (_, key, value) = self.selection.near_miss()?;
        let is_a_state = ["state", "status"].iter().any(|end| key.to_ascii_lowercase().ends_with(end));
        Some(NearMiss { key: cut(key, 80), value: is_a_state.then(|| Sample::new(value)) })
    }
}

impl Evidence {
    /// Whether the answer has no value at all for the path.
    pub fn saw_nothing(&self) -> bool {
        match &self.seen {
            Seen::Missing(_) | Seen::NoElements | Seen::Empty => true,
            Seen::Values { first, .. } => {
                first.iter().all(|sample| matches!(sample, Sample::Scalar(text) if text == "null"))
            }
            Seen::Count(_) | Seen::Present | Seen::Private => false,
        }
    }
}

impl Sample {
    fn new(value: &Value) -> Self {
        match value {
            Value::String(text) => Self::Text(excerpt(text, VALUE_LENGTH)),
            Value::Array(elements) if elements.is_empty() => Self::EmptyList,
            Value::Array(_) => Self::List,
            Value::Object(_) => Self::Object,
            scalar => Self::Scalar(scalar.to_string()),
        }
    }
}
