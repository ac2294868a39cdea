//! A limit on the work spent on one answer, so that no condition can keep a run going past its deadline.

use std::cell::Cell;

use serde_json::Value;

/// This many steps are enough to walk the largest allowed answer, and take well under a second.
const STEPS_PER_ANSWER: usize = 12_000_000;

#[derive(Debug, PartialEq, Eq)]
pub struct TooCostly;

pub struct Budget(Cell<usize>);

impl Budget {
    pub fn for_one_answer() -> Self {
        Self(Cell::new(STEPS_PER_ANSWER))
    }

    pub(super) fn spend(&self, steps: usize) -> Result<(), TooCostly> {
        self.0.set(self.0.get().checked_sub(steps).ok_or(TooCostly)?);
        Ok(())
    }

    /// Charges the budget for one pass over `text`. Folding the case of anything but ASCII is slow.
    pub(super) fn read(&self, text: &str) -> Result<(), TooCostly> {
        self.spend(1 + text.len() / if text.is_ascii() { 8 } else { 2 })
    }

    /// Charges for judging one element of a list. Judging also builds messages, which the walk does not count.
    pub fn spend_on_element(&self) -> Result<(), TooCostly> {
        self.spend(100)
    }

    pub fn spend_on_copy(&self, value: &Value) -> Result<(), TooCostly> {
        self.spend(4)?;
        match value {
            Value::String(text) => self.read(text),
            Value::Array(elements) => elements.iter().try_for_each(|element| self.spend_on_copy(element)),
            Value::Object(members) => {
                // Even a small object takes 640 bytes, and 640 bytes of text cost 80 steps.
                self.spend(80)?;
                members.iter().try_for_each(|(key, value)| self.read(key).and(self.spend_on_copy(value)))
            }
            _ => Ok(()),
        }
    }
}
