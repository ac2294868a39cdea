//! Compares one JSON value with an operand's text. A value that cannot be compared satisfies no operator, `!=`
//! included.

use std::cmp::Ordering;

use serde_json::{Number, Value};

use super::Operator;
use crate::text::eq_ignoring_case;
use crate::text::time::instant;

pub fn holds(value: &Value, operator: Operator, operand: &str) -> bool {
    let order = match (value, operator) {
        (Value::String(text), Operator::Contains) => return text.to_lowercase().contains(&operand.to_lowercase()),
        (Value::String(text), Operator::StartsWith) => return text.to_lowercase().starts_with(&operand.to_lowercase()),
        (Value::String(text), Operator::Equal) => return eq_ignoring_case(text, operand),
        (Value::String(text), Operator::NotEqual) => return !eq_ignoring_case(text, operand),
        (Value::String(text), _) => order_texts(text, operand),
        (Value::Number(value), _) => number(operand).and_then(|operand| order_numbers(value, &operand)),
        (Value::Bool(value), Operator::Equal | Operator::NotEqual) => {
            operand.to_ascii_lowercase().parse::<bool>().ok().map(|operand| value.cmp(&operand))
        }
        _ => None,
    };
    order.is_some_and(|order| accepts(operator, order))
}

pub fn accepts(operator: Operator, order: Ordering) -> bool {
    match operator {
        Operator::Equal => order.is_eq(),
        Operator::NotEqual => order.is_ne(),
        Operator::AtLeast => order.is_ge(),
        Operator::AtMost => order.is_le(),
        Operator::Greater => order.is_gt(),
        Operator::Less => order.is_lt(),
        Operator::Contains | Operator::StartsWith => false,
    }
}

pub fn can_be_ordered(text: &str) -> bool {
    number(text).is_some() || instant(text).is_some()
}

pub fn number(text: &str) -> Option<Number> {
    let whole = text.parse().ok().and_then(Number::from_i128);
    whole.or_else(|| Number::from_f64(text.parse().ok()?))
}

/// Integers are compared exactly, even beyond the 53 bits of a float's precision.
pub fn order_numbers(left: &Number, right: &Number) -> Option<Ordering> {
    match (left.as_i128(), right.as_i128()) {
        (Some(left), Some(right)) => Some(left.cmp(&right)),
        _ => left.as_f64()?.partial_cmp(&right.as_f64()?),
    }
}

/// Texts are compared as numbers if possible, since headers and some of Azure's sizes are numbers written as text.
fn order_texts(left: &str, right: &str) -> Option<Ordering> {
    match (number(left), number(right)) {
        (Some(left), Some(right)) => order_numbers(&left, &right),
        _ => Some(instant(left)?.cmp(&instant(right)?)),
    }
}
