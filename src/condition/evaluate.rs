//! Evaluates a condition on a document.

use serde_json::Value;

use super::budget::{Budget, TooCostly};
use super::select::{Selection, Touch, flatten_arrays};
use super::{Condition, Operand, Operator, Quantifier, Test, compare};

pub struct Evaluation<'a> {
    pub holds: bool,
    pub condition: &'a Condition,
    quantifier: Quantifier,
    pub(super) selection: Selection<'a>,
    /// The value that a `$` operand selected, if it selected exactly one.
    pub(super) compared_with: Option<&'a Value>,
}

/// Whether the value is a word that means failure, whichever property the user is waiting on.
fn is_failure_word(value: &Value) -> bool {
    value
        .as_str()
        .is_some_and(|text| ["Failed", "Canceled", "Cancelled"].iter().any(|word| text.eq_ignore_ascii_case(word)))
}

impl Condition {
    /// `default` is the quantifier to use if the condition has no `all` or `any` prefix.
    pub fn evaluate<'a>(
        &'a self,
        document: &'a Value,
        default: Quantifier,
        budget: &Budget,
    ) -> Result<Evaluation<'a>, TooCostly> {
        let mut selection = self.path.select(document, budget)?;
        if !self.path.is_short() {
            selection.gaps = 0;
        }
        let quantifier = self.quantifier.unwrap_or(default);
        let mut evaluation = Evaluation { holds: false, condition: self, quantifier, selection, compared_with: None };
        evaluation.holds = match &self.test {
            Test::Count(operator, wanted) => {
                let order = evaluation.count().and_then(|count| (count as f64).partial_cmp(wanted));
                order.is_some_and(|order| compare::accepts(*operator, order))
            }
            Test::Exists => {
                evaluation.quantify(evaluation.selection.values.iter().copied(), |value| Ok(is_present(value)))?
            }
            Test::Absent => evaluation.is_absent(),
            Test::Compare(operator, operand) => {
                evaluation.compare(*operator, std::slice::from_ref(operand), document, budget)?
            }
            Test::In(operands) => evaluation.compare(Operator::Equal, operands, document, budget)?,
        };
        Ok(evaluation)
    }

    /// Returns every part of the document that evaluating the condition reads.
    pub fn touches<'a>(&'a self, document: &'a Value, budget: &Budget) -> Result<Vec<Touch<'a>>, TooCostly> {
        let operator = match self.test {
            Test::Compare(operator, _) if operator.needs_text() => operator,
            _ => Operator::Equal,
        };
        let mut all = Vec::new();
        for path in self.paths() {
            let (values, touches) = path.touches(document, budget)?;
            all.extend(touches);
            for value in flatten_arrays(values).filter(|_| !self.tests_only_presence_or_count()) {
                budget.read(value.as_str().unwrap_or_default())?;
                all.push(Touch::Compared(value, self.literals().find(|text| compare::holds(value, operator, text))));
            }
        }
        Ok(all)
    }
}

impl<'a> Evaluation<'a> {
    fn compare(
        &mut self,
        operator: Operator,
        operands: &'a [Operand],
        document: &'a Value,
        budget: &Budget,
    ) -> Result<bool, TooCostly> {
        let mut texts = Vec::new();
        for operand in operands {
            match operand {
                Operand::Literal(text) => texts.push(text.clone()),
                Operand::Path(path) => {
                    if let [only] = path.values(document, budget)?[..] {
                        budget.read(only.as_str().unwrap_or_default())?;
                        self.compared_with = Some(only);
                        texts.extend(scalar_text(only));
                    }
                }
            }
        }
        // The budget is charged in advance, because describing the elements walks them again.
        budget.spend(self.selection.values.iter().filter_map(|value| value.as_array()).map(Vec::len).sum())?;
        self.quantify(self.elements(), |value| {
            for text in &texts {
                budget.read(text)?;
                budget.read(value.as_str().unwrap_or_default())?;
                if compare::holds(value, operator, text) {
                    return Ok(true);
                }
            }
            Ok(false)
        })
    }

    fn quantify(
        &self,
        values: impl Iterator<Item = &'a Value>,
        passes: impl Fn(&Value) -> Result<bool, TooCostly>,
    ) -> Result<bool, TooCostly> {
        let (mut passed, mut failed) = (0, self.selection.gaps);
        for value in values {
            if passes(value)? { passed += 1 } else { failed += 1 }
        }
        Ok(passed > 0 && (failed == 0 || self.quantifier == Quantifier::Any))
    }

    /// With `all`, the path is absent if no element has it. With `any`, it is absent if some element lacks it.
    fn is_absent(&self) -> bool {
        let present = self.selection.values.iter().filter(|value| is_present(value)).count();
        let is_any_absent = present < self.selection.values.len() + self.selection.gaps;
        present == 0 || (self.quantifier == Quantifier::Any && is_any_absent)
    }

    /// Returns the selected values, with each array replaced by its elements. An empty array is kept, so that it fails
    /// every comparison.
    pub(super) fn elements(&self) -> impl Iterator<Item = &'a Value> {
        self.selection.values.iter().flat_map(|value| match value {
            Value::Array(elements) if !elements.is_empty() => elements.as_slice(),
            other => std::slice::from_ref(*other),
        })
    }

    pub(super) fn count(&self) -> Option<usize> {
        match self.selection.values[..] {
            [] => (!self.selection.missing).then_some(0),
            [Value::Array(elements)] => Some(elements.len()),
            _ => Some(self.selection.values.iter().filter(|value| !value.is_null()).count()).filter(|count| *count > 0),
        }
    }

    /// Whether the condition is an `==` or `in` that does not hold because the value is Failed or Canceled.
    pub fn found_failure_state(&self) -> bool {
        let is_equality = matches!(self.condition.test, Test::Compare(Operator::Equal, _) | Test::In(_));
        let has_failed = match self.quantifier {
            Quantifier::All => self.elements().any(|value| is_failure_word(value) && !self.wants(value)),
            Quantifier::Any => !self.selection.values.is_empty() && self.elements().all(is_failure_word),
        };
        !self.holds && is_equality && has_failed
    }

    fn wants(&self, value: &Value) -> bool {
        self.condition
            .operands()
            .iter()
            .any(|operand| matches!(operand, Operand::Literal(text) if compare::holds(value, Operator::Equal, text)))
    }

    /// Whether the condition read this node of the document. Nodes are compared by address, not by value.
    pub fn reads_node(&self, node: &Value) -> bool {
        self.selection.values.iter().chain(&self.compared_with).any(|value| std::ptr::eq(*value, node))
    }
}

fn is_present(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(elements) => !elements.is_empty(),
        Value::Object(members) => !members.is_empty(),
        Value::Bool(_) | Value::Number(_) => true,
    }
}

pub fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Bool(_) | Value::Number(_) => Some(value.to_string()),
        _ => None,
    }
}
