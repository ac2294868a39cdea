//! Decides whether two differently written conditions mean the same.

use super::jsonpath::{Segment, Selector};
use super::{Condition, Operand, Operator, Path, Quantifier, Test};
use crate::text::eq_ignoring_case;

impl Condition {
    /// Spacing, case, quotes, the order of a list and an explicit `properties` prefix make no difference. `default` is
    /// the quantifier to use for a condition that has none.
    pub fn is_same_as(&self, other: &Self, default: Quantifier) -> bool {
        self.quantifier.unwrap_or(default) == other.quantifier.unwrap_or(default)
            && same_path(&self.path, &other.path)
            && self.has_same_test_as(other)
    }

    fn has_same_test_as(&self, other: &Self) -> bool {
        let is_equality = |test: &Test| matches!(test, Test::In(_) | Test::Compare(Operator::Equal, _));
        match (&self.test, &other.test) {
            (left, right) if is_equality(left) && is_equality(right) => {
                all_among(self.operands(), other.operands()) && all_among(other.operands(), self.operands())
            }
            (Test::Compare(operator, operand), Test::Compare(other_operator, other_operand)) => {
                operator == other_operator && same_operand(operand, other_operand)
            }
            (left, right) => left == right,
        }
    }
}

fn all_among(operands: &[Operand], others: &[Operand]) -> bool {
    operands.iter().all(|operand| others.iter().any(|other| same_operand(operand, other)))
}

fn same_operand(left: &Operand, right: &Operand) -> bool {
    match (left, right) {
        (Operand::Literal(left), Operand::Literal(right)) => eq_ignoring_case(left, right),
        (Operand::Path(left), Operand::Path(right)) => same_path(left, right),
        _ => false,
    }
}

fn same_path(left: &Path, right: &Path) -> bool {
    same_segments(left.segments(), right.segments()) || is_short_for(left, right) || is_short_for(right, left)
}

fn is_short_for(short: &Path, long: &Path) -> bool {
    let properties = Segment::child(Selector::Name("properties".to_owned()));
    let Some((first, rest)) = long.segments().split_first() else {
        return false;
    };
    short.is_short() && same_segment(first, &properties) && same_segments(short.segments(), rest)
}

fn same_segments(left: &[Segment], right: &[Segment]) -> bool {
    left.len() == right.len() && left.iter().zip(right).all(|(left, right)| same_segment(left, right))
}

/// A filter may hold a compiled regex, which is not `PartialEq`, so the segments' `Debug` output is compared.
fn same_segment(left: &Segment, right: &Segment) -> bool {
    eq_ignoring_case(&format!("{left:?}"), &format!("{right:?}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn conditions_are_the_same_if_only_their_notation_differs() {
        for (left, right, is_same) in [
            ("a.b == Up", "A['b']=='up'", true),
            ("a == Up", "all $.properties.a in [Up]", true),
            ("a in [X, Y]", "properties.a IN [y,x]", true),
            ("$.a[?@.b == 'c'].d exists", "$.a[?@.b=='c'].d EXISTS", true),
            ("count(a) > 0", "COUNT( a )>0.0", true),
            ("a == Up", "any a == Up", false),
            ("a == Up", "a != Up", false),
            ("a in [X, Y]", "a == X", false),
            ("$.a exists", "$.properties.a exists", false),
            ("$.a[?@.b == 'c'] exists", "$.a[?@.b == 'd'] exists", false),
        ] {
            let (one, other) = (Condition::parse(left).unwrap(), Condition::parse(right).unwrap());
            assert_eq!(one.is_same_as(&other, Quantifier::All), is_same, "{left} and {right}");
            assert_eq!(other.is_same_as(&one, Quantifier::All), is_same, "{right} and {left}");
        }
    }
}
