//! Paths: JSONPath from the root, or the short form that looks inside `properties` first.

use std::cell::RefCell;

use serde_json::Value;

use super::budget::{Budget, TooCostly};
use super::jsonpath::{self, Segment, Selector};
use super::parse::{Mistake, within_limit};
use super::select::{Selection, Touch, Walker};
use crate::text::Problem;
use crate::text::{cut, eq_ignoring_case};

#[derive(Debug)]
pub struct Path {
    text: String,
    segments: Vec<Segment>,
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Path {
    pub fn parse(text: &str) -> Result<Self, Problem> {
        let text = within_limit(text)?.trim();
        Self::compile(text).map_err(|mistake| mistake.explain(text))
    }

    /// Builds the short-form path that consists of just this name.
    pub fn named(name: &str) -> Self {
        Self { text: name.to_owned(), segments: vec![Segment::child(Selector::Name(name.to_owned()))] }
    }

    pub(super) fn compile(text: &str) -> Result<Self, Mistake> {
        let segments = if text.starts_with('$') {
            jsonpath::compile(text).map_err(|(at, message)| Mistake::new(at, message))?
        } else {
            short_segments(text)?
        };
        Ok(Self { text: text.to_owned(), segments })
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub(super) fn segments(&self) -> &[Segment] {
        &self.segments
    }

    /// Formats the path for a message. Of a long path, only the end is kept.
    pub(super) fn brief(&self) -> String {
        const LONG: usize = 90;
        let mut starts = self.text.match_indices('.').map(|(dot, _)| dot + 1);
        match starts.find(|start| self.text.len() - start <= LONG / 2) {
            Some(start) if self.text.len() > LONG => format!("…{}", &self.text[start..]),
            _ => cut(&self.text, 2 * LONG),
        }
    }

    pub(super) fn is_short(&self) -> bool {
        !self.text.starts_with('$')
    }

    pub(super) fn is_member(&self, wanted: &str) -> bool {
        let is_wanted = |segment: &Segment| matches!(&segment.selectors[..], [Selector::Name(name)] if eq_ignoring_case(name, wanted));
        matches!(&self.segments[..], [only] if !only.descends && is_wanted(only))
    }

    pub(super) fn is_property(&self, wanted: &str) -> bool {
        match &self.segments[..] {
            [outer, inner] => may_match(outer, "properties") && may_match(inner, wanted),
            _ => self.may_select(wanted),
        }
    }

    /// Whether this path can select the top-level member `wanted` as a whole. A longer path can only reach inside it.
    pub(super) fn may_select(&self, wanted: &str) -> bool {
        matches!(&self.segments[..], [only] if may_match(only, wanted))
    }

    /// Whether this path can reach the top-level member `wanted`, or anything inside it.
    pub fn may_enter(&self, wanted: &str) -> bool {
        self.segments.first().is_none_or(|first| first.descends || may_match(first, wanted))
    }

    /// If the path matches nothing, returns the key that the user probably meant. A correct path may also match nothing
    /// yet, so only a very similar key counts.
    pub fn suggest_key(&self, document: &Value, budget: &Budget) -> Result<Option<String>, TooCostly> {
        let is_close = |(name, key, _): &(&str, &str, &Value)| {
            let (name, key) = (cut(name, 80).to_lowercase(), cut(key, 80).to_lowercase());
            strsim::damerau_levenshtein(&name, &key) <= (name.len() / 4).clamp(1, 3)
        };
        Ok(self.select(document, budget)?.near_miss().filter(is_close).map(|(_, key, _)| cut(key, 80)))
    }

    pub fn values<'a>(&'a self, document: &'a Value, budget: &Budget) -> Result<Vec<&'a Value>, TooCostly> {
        Ok(self.select(document, budget)?.values)
    }

    /// Returns the values that the path selects, and everything that was read to find them.
    pub fn touches<'a>(
        &'a self,
        document: &'a Value,
        budget: &Budget,
    ) -> Result<(Vec<&'a Value>, Vec<Touch<'a>>), TooCostly> {
        let touches = RefCell::default();
        let selection = self.select_with(&Walker { root: document, budget, touches: Some(&touches) })?;
        Ok((selection.values, touches.into_inner()))
    }

    /// If the path matches nothing, returns the value of the similarly named member that a message would suggest.
    pub fn nearest_member<'a>(&'a self, document: &'a Value, budget: &Budget) -> Option<&'a Value> {
        Some(self.select(document, budget).ok()?.near_miss()?.2)
    }

    pub(super) fn select<'a>(&'a self, document: &'a Value, budget: &Budget) -> Result<Selection<'a>, TooCostly> {
        self.select_with(&Walker { root: document, budget, touches: None })
    }

    fn select_with<'a>(&'a self, walker: &Walker<'a, '_>) -> Result<Selection<'a>, TooCostly> {
        let document = walker.root;
        if !self.is_short() {
            return walker.walk(document, &self.segments);
        }
        let mut missing_names = Vec::new();
        for start in walker.member(document, "properties").into_iter().chain([document]) {
            if let Some(value) = walker.member(start, &self.text) {
                return Ok(Selection { values: vec![value], ..Selection::default() });
            }
            let selection = walker.walk(start, &self.segments)?;
            if !selection.missing {
                return Ok(selection);
            }
            missing_names.extend(selection.missing_names);
        }
        Ok(Selection { missing: true, missing_names, ..Selection::default() })
    }
}

fn may_match(segment: &Segment, wanted: &str) -> bool {
    segment.selectors.iter().any(|selector| match selector {
        Selector::Name(name) => eq_ignoring_case(name, wanted),
        _ => true,
    })
}

fn short_segments(text: &str) -> Result<Vec<Segment>, Mistake> {
    let mut segments = Vec::new();
    let mut rest = text;
    loop {
        let at = text.len() - rest.len();
        let (selector, after) = match rest.strip_prefix('[') {
            Some(inside) => bracketed(inside),
            None if at == 0 => name(rest),
            None => rest.strip_prefix('.').ok_or("expected `.` or `[`").and_then(name),
        }
        .map_err(|message| Mistake::new(at, message))?;
        segments.push(Segment::child(selector));
        if after.is_empty() {
            return Ok(segments);
        }
        rest = after;
    }
}

fn name(text: &str) -> Result<(Selector, &str), &'static str> {
    let (name, rest) = text.split_at(text.find(['.', '[']).unwrap_or(text.len()));
    match name {
        "" => Err("expected a property name"),
        "*" => Ok((Selector::Wildcard, rest)),
        _ if name.contains(['(', ')', ']', '\'', '"', '=']) => {
            Err("a name with brackets, quotes or `=` is written ['like this'], and count() is the only function")
        }
        _ => Ok((Selector::Name(name.to_owned()), rest)),
    }
}

fn bracketed(text: &str) -> Result<(Selector, &str), &'static str> {
    for (open, close) in [("'", "']"), ("\"", "\"]")] {
        if let Some((name, rest)) = text.strip_prefix(open).and_then(|name| name.split_once(close)) {
            return Ok((Selector::Name(name.to_owned()), rest));
        }
    }
    let (inside, rest) = text.split_once(']').ok_or("this `[` is never closed")?;
    match inside.trim() {
        "*" => Ok((Selector::Wildcard, rest)),
        filter if filter.starts_with('?') => Err("a filter needs JSONPath: start the path with `$.properties.`"),
        index => {
            index.parse().map(|index| (Selector::Index(index), rest)).map_err(|_| "expected [*], [0] or ['a name']")
        }
    }
}
