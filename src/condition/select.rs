//! Evaluates a JSONPath query on a document as RFC 9535 specifies, except that member names ignore case.

use std::borrow::Cow;
use std::cell::RefCell;
use std::cmp::Ordering;

use serde_json::Value;

use super::budget::{Budget, TooCostly};
use super::jsonpath::{Filter, Query, Segment, Selector, Term};
use super::{Operator, compare};
use crate::text::{closest, eq_ignoring_case};

/// The values that a path selected, and details of where it selected nothing.
#[derive(Debug, Default)]
pub struct Selection<'a> {
    pub values: Vec<&'a Value>,
    /// How many elements lack the rest of the path.
    pub gaps: usize,
    /// True if the path does not exist. False for an empty array, or for a filter that selects nothing.
    pub missing: bool,
    /// Names that were not found, each with the object that lacks it.
    pub missing_names: Vec<(&'a str, &'a Value)>,
}

/// Finds an object's member by name, ignoring case. An exact match is preferred.
pub fn member<'a>(object: &'a Value, name: &str) -> Option<&'a Value> {
    let members = object.as_object()?;
    members.get(name).or_else(|| members.iter().find(|(key, _)| eq_ignoring_case(key, name)).map(|(_, value)| value))
}

/// Like [`member`], but returns the member only if it is a string.
pub fn text_member<'a>(object: &'a Value, name: &str) -> Option<&'a str> {
    member(object, name)?.as_str()
}

/// Returns the values, with each array replaced by its elements.
pub fn flatten_arrays(values: Vec<&Value>) -> impl Iterator<Item = &Value> {
    values.into_iter().flat_map(|value| value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice))
}

impl<'a> Selection<'a> {
    /// If the path does not exist, returns the name that is missing, and the member that is spelt most like it.
    pub fn near_miss(&self) -> Option<(&'a str, &'a str, &'a Value)> {
        self.missing_names.iter().filter(|_| self.missing).find_map(|(name, parent)| {
            let members = parent.as_object()?;
            let key = closest(name, members.keys().map(String::as_str))?;
            Some((*name, key, members.get(key)?))
        })
    }
}

/// One access that a path or a condition made to a document. A trace keeps only what was accessed.
pub enum Touch<'a> {
    /// The value was selected, or is an ancestor of a selected value.
    Reached(&'a Value),
    /// The value has no member of this name.
    Missing(&'a Value, &'a str),
    /// The result depends on every member of the value.
    Listed(&'a Value),
    /// The value was compared. If it matched a literal, that literal is given too.
    Compared(&'a Value, Option<&'a str>),
    /// The text was searched for a pattern. The second field is the match, if there was one.
    Searched(&'a Value, Option<&'a str>),
}

pub struct Walker<'a, 'b> {
    pub root: &'a Value,
    pub budget: &'b Budget,
    pub touches: Option<&'b RefCell<Vec<Touch<'a>>>>,
}

impl<'a> Walker<'a, '_> {
    fn note(&self, touch: Touch<'a>) {
        if let Some(touches) = self.touches {
            touches.borrow_mut().push(touch);
        }
    }

    pub fn member(&self, parent: &'a Value, name: &'a str) -> Option<&'a Value> {
        let found = member(parent, name);
        self.note(found.map_or(Touch::Missing(parent, name), Touch::Reached));
        found
    }

    pub fn walk(&self, start: &'a Value, segments: &'a [Segment]) -> Result<Selection<'a>, TooCostly> {
        self.budget.spend(4)?;
        let mut selection = Selection { values: vec![start], ..Selection::default() };
        for segment in segments {
            let parents = std::mem::take(&mut selection.values);
            for parent in &parents {
                let before = selection.values.len();
                self.apply(segment, parent, &mut selection.values)?;
                selection.gaps += usize::from(selection.values.len() == before);
            }
            if selection.values.is_empty() {
                selection.missing = !parents.iter().any(|parent| enumerates(segment, parent));
                if let ([Selector::Name(name), ..], Some(parent)) = (&segment.selectors[..], parents.first()) {
                    selection.missing_names.push((name, parent));
                }
                break;
            }
        }
        Ok(selection)
    }

    fn apply(&self, segment: &'a Segment, parent: &'a Value, found: &mut Vec<&'a Value>) -> Result<(), TooCostly> {
        for selector in &segment.selectors {
            let before = found.len();
            self.select(selector, parent, found)?;
            self.budget.spend(1 + found.len() - before)?;
            if self.touches.is_some() && !matches!(selector, Selector::Name(_)) {
                self.note(Touch::Listed(parent));
                found[before..].iter().for_each(|value| self.note(Touch::Reached(value)));
            }
        }
        if segment.descends {
            self.note(Touch::Listed(parent));
            children(parent).try_for_each(|child| self.apply(segment, child, found))?;
        }
        Ok(())
    }

    fn select(&self, selector: &'a Selector, parent: &'a Value, found: &mut Vec<&'a Value>) -> Result<(), TooCostly> {
        let elements = parent.as_array().map_or(&[][..], Vec::as_slice);
        match selector {
            Selector::Name(name) => {
                if let Some(members) = parent.as_object().filter(|members| !members.contains_key(name)) {
                    self.budget.spend(members.len().saturating_mul(1 + name.len() / 32))?;
                }
                found.extend(self.member(parent, name));
            }
            Selector::Index(index) => found.extend(element(elements, from_start(*index, elements))),
            Selector::Wildcard => found.extend(children(parent)),
            Selector::Slice { start, end, step } => found.extend(slice(elements, *start, *end, *step)),
            Selector::Filter(filter) => {
                for child in children(parent) {
                    if self.passes(filter, child)? {
                        found.push(child);
                    }
                }
            }
        }
        Ok(())
    }

    fn passes(&self, filter: &'a Filter, current: &'a Value) -> Result<bool, TooCostly> {
        self.budget.spend(1)?;
        Ok(match filter {
            Filter::Any(parts) => self.some_part_is(true, parts, current)?,
            Filter::All(parts) => !self.some_part_is(false, parts, current)?,
            Filter::Not(inner) => !self.passes(inner, current)?,
            Filter::Exists(query) => !self.nodes(query, current)?.is_empty(),
            Filter::Compare(left, operator, right) => {
                let literal = [left, right].into_iter().find_map(|term| match term {
                    Term::Literal(value) => value.as_str(),
                    _ => None,
                });
                let (left, right) = (self.value(left, current)?, self.value(right, current)?);
                self.note_comparison(&left, literal);
                self.note_comparison(&right, literal);
                self.compare(left.as_deref(), *operator, right.as_deref())?
            }
            Filter::Matches(term, pattern) => match self.value(term, current)? {
                Some(Cow::Borrowed(value @ Value::String(text))) => {
                    self.budget.spend((1 + text.len()).saturating_mul(pattern.weight))?;
                    let found = pattern.regex.find(text).map(|found| found.as_str());
                    self.note(Touch::Searched(value, found));
                    found.is_some()
                }
                _ => false,
            },
        })
    }

    /// Records that a value was compared. A count or a length is computed, not part of the document, so it is not
    /// recorded.
    fn note_comparison(&self, term: &Option<Cow<'a, Value>>, literal: Option<&'a str>) {
        if let Some(Cow::Borrowed(value)) = term {
            self.note(Touch::Compared(value, literal.filter(|text| *value == *text)));
            self.note(Touch::Listed(value));
        }
    }

    fn some_part_is(&self, wanted: bool, parts: &'a [Filter], current: &'a Value) -> Result<bool, TooCostly> {
        for part in parts {
            if self.passes(part, current)? == wanted {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn nodes(&self, query: &'a Query, current: &'a Value) -> Result<Vec<&'a Value>, TooCostly> {
        Ok(self.walk(if query.from_root { self.root } else { current }, &query.segments)?.values)
    }

    fn value(&self, term: &'a Term, current: &'a Value) -> Result<Option<Cow<'a, Value>>, TooCostly> {
        let number = |count: usize| Some(Cow::Owned(count.into()));
        Ok(match term {
            Term::Literal(value) => Some(Cow::Borrowed(value)),
            Term::Value(query) => match self.nodes(query, current)?[..] {
                [only] => Some(Cow::Borrowed(only)),
                _ => None,
            },
            Term::Count(query) => number(self.nodes(query, current)?.len()),
            Term::Length(inner) => {
                let inner = self.value(inner, current)?;
                self.note_comparison(&inner, None);
                match inner.as_deref() {
                    Some(Value::String(text)) => self.budget.read(text).map(|()| number(text.chars().count()))?,
                    Some(Value::Array(elements)) => number(elements.len()),
                    Some(Value::Object(members)) => number(members.len()),
                    _ => None,
                }
            }
        })
    }

    fn compare(&self, left: Option<&Value>, operator: Operator, right: Option<&Value>) -> Result<bool, TooCostly> {
        let equal = match (left, right) {
            (Some(left), Some(right)) => self.equal(left, right)?,
            _ => left.is_none() && right.is_none(),
        };
        let order = match (left, right) {
            _ if equal => Some(Ordering::Equal),
            (Some(Value::String(left)), Some(Value::String(right))) => Some(left.cmp(right)),
            (Some(Value::Number(left)), Some(Value::Number(right))) => compare::order_numbers(left, right),
            _ => None,
        };
        Ok(order.map_or(operator == Operator::NotEqual, |order| compare::accepts(operator, order)))
    }

    fn equal(&self, left: &Value, right: &Value) -> Result<bool, TooCostly> {
        self.budget.read(left.as_str().unwrap_or_default())?;
        let same_shape = match (left, right) {
            (Value::Number(left), Value::Number(right)) => {
                return Ok(compare::order_numbers(left, right) == Some(Ordering::Equal));
            }
            (Value::Array(left), Value::Array(right)) => left.len() == right.len(),
            (Value::Object(left), Value::Object(right)) => {
                left.keys().try_for_each(|key| self.budget.read(key))?;
                left.keys().eq(right.keys())
            }
            _ => return Ok(left == right),
        };
        children(left)
            .zip(children(right))
            .try_fold(same_shape, |same, (left, right)| Ok(same && self.equal(left, right)?))
    }
}

/// Whether an empty result of this segment means an empty collection, rather than a path that does not exist.
fn enumerates(segment: &Segment, parent: &Value) -> bool {
    segment.selectors.iter().any(|selector| match selector {
        Selector::Name(_) | Selector::Index(_) => false,
        Selector::Slice { .. } => parent.is_array(),
        Selector::Wildcard | Selector::Filter(_) => parent.is_array() || parent.is_object(),
    })
}

fn children(parent: &Value) -> impl Iterator<Item = &Value> {
    let members = parent.as_object().into_iter().flat_map(|members| members.values());
    parent.as_array().into_iter().flatten().chain(members)
}

fn length(elements: &[Value]) -> i64 {
    i64::try_from(elements.len()).unwrap_or(i64::MAX)
}

fn from_start(index: i64, elements: &[Value]) -> i64 {
    if index < 0 { index.saturating_add(length(elements)) } else { index }
}

fn element(elements: &[Value], index: i64) -> Option<&Value> {
    elements.get(usize::try_from(index).ok()?)
}

fn slice(elements: &[Value], start: Option<i64>, end: Option<i64>, step: i64) -> impl Iterator<Item = &Value> {
    let (low, high) = if step < 0 { (-1, length(elements) - 1) } else { (0, length(elements)) };
    let bound =
        |given: Option<i64>, default| given.map_or(default, |index| from_start(index, elements).clamp(low, high));
    let (first, stop) =
        if step < 0 { (bound(start, high), bound(end, low)) } else { (bound(start, low), bound(end, high)) };
    std::iter::successors(Some(first), move |index| index.checked_add(step))
        .take_while(move |index| (step > 0 && *index < stop) || (step < 0 && *index > stop))
        .filter_map(|index| element(elements, index))
}
