//! Prunes a document to the fields that the judge reads, and decides whether a pruned document can answer a query.
//!
//! A value that is left out becomes `(removed)`. An object that loses members gets a member named `(removed)`, which
//! holds a digest of each lost name. A replay can thus distinguish a field that Azure never sent from one that the
//! trace did not keep.

use std::collections::{BTreeSet, HashMap};
use std::ptr;

use serde_json::{Map, Value, json};

use super::fields::{Query, Reading, Use, readings, user_conditions};
use super::format::{REMOVED, short_digest};
use super::stand_ins::{StandIns, is_secret_name, may_answer_with_secrets};
use crate::catalogue::Catalogue;
use crate::condition::{Budget, Condition, Quantifier, TooCostly, Touch, flatten_arrays, member, scalar_text};
use crate::model::check::Check;
use crate::model::resource_id::ResourceId;
use crate::model::service_error::{ServiceError, looks_like_a_code};
use crate::model::states;
use crate::text::{eq_ignoring_case, json};

/// A key that ends in one of these words holds free text, which may quote anything, even a secret.
const FREE_TEXT: [&str; 6] = ["message", "description", "detail", "details", "title", "body"];
const INNER_ERRORS: [&str; 4] = ["error", "odata.error", "innerError", "details"];

/// How the judge reads one value of the document. If no field is set, only the value's presence matters.
#[derive(Default)]
struct Mark<'a> {
    is_needed: bool,
    /// A verdict or a further read depends on the value, so it is kept even if it is free text.
    affects_result: bool,
    is_error_text: bool,
    is_captured: bool,
    /// `literals` has the literals that the value matched, and `found` has the substrings that patterns matched in it.
    literals: Vec<&'a str>,
    found: Vec<&'a str>,
}

/// Returns the pruned document, and the ids of the queries that read something removed but still give the same result.
pub fn prune(
    check: &Check,
    document: &Value,
    catalogue: &Catalogue,
    stand_ins: &StandIns,
) -> (Value, BTreeSet<String>) {
    let budget = Budget::for_one_answer();
    let whole_readings = readings(check, document, catalogue);
    let mut pruner = Pruner { marks: HashMap::new(), stand_ins, holds_secrets: may_answer_with_secrets(check) };
    pruner.mark(document);
    // If the budget runs out, the remaining fields are not kept, and a replay reports them as missing.
    whole_readings.iter().try_for_each(|reading| pruner.mark_reading(reading, &budget)).ok();
    for member in user_conditions(&check.policy).filter_map(|each| each.path().nearest_member(document, &budget)) {
        pruner.mark(member);
    }
    let captured =
        check.policy.captures.iter().flat_map(|(_, path)| path.values(document, &budget).unwrap_or_default());
    let captured: Vec<*const Value> = captured.map(ptr::from_ref).collect();
    captured.iter().for_each(|value| pruner.marks.entry(*value).or_default().is_captured = true);
    let pruned = pruner.reduce(document, &mut Vec::new(), false).unwrap_or_default();

    let (pruned_readings, budget) = (readings(check, &pruned, catalogue), Budget::for_one_answer());
    let mut affected_queries: Vec<Query<'_>> = Vec::new();
    for reading in &pruned_readings {
        if !affected_queries.iter().any(|query| is_same_query(*query, reading.query))
            && reads_removed_data(reading, &budget) == Ok(true)
        {
            affected_queries.push(reading.query);
        }
    }
    let mut vouched_for = BTreeSet::new();
    for query in affected_queries {
        let stored = match query {
            Query::Condition(condition) => Condition::parse(&stand_ins.condition(condition)).ok(),
            Query::Path(..) => None,
        };
        let stored = stored.as_ref().map_or(query, Query::Condition);
        let results = |all: &[Reading<'_>], asked| -> Result<Vec<_>, TooCostly> {
            all.iter()
                .filter(|each| is_same_query(each.query, query))
                .map(|each| result(asked, each.on, &budget))
                .collect()
        };
        if let (Ok(before), Ok(after)) = (results(&whole_readings, query), results(&pruned_readings, stored))
            && before == after
        {
            vouched_for.insert(id_of(stored));
        }
    }
    (pruned, vouched_for)
}

/// Returns the path of the first query that this pruned document cannot answer.
pub fn first_missing_field(
    check: &Check,
    pruned: &Value,
    vouched_for: &BTreeSet<String>,
    catalogue: &Catalogue,
) -> Option<String> {
    let budget = Budget::for_one_answer();
    let is_unanswerable = |reading: &Reading<'_>| {
        reads_removed_data(reading, &budget) == Ok(true) && !vouched_for.contains(&id_of(reading.query))
    };
    Some(match readings(check, pruned, catalogue).into_iter().find(is_unanswerable)?.query {
        Query::Condition(condition) => condition.path().text().to_owned(),
        Query::Path(path, _) => path.text().to_owned(),
    })
}

/// Keeps an error's codes, and reduces its message to `pieces`.
pub fn prune_error(error: &ServiceError, pieces: &[String], stand_ins: &StandIns) -> ServiceError {
    let code = |code: &String| if is_a_code(code) { stand_ins.text(code) } else { REMOVED.to_owned() };
    let text = pieces.iter().map(String::as_str).chain([REMOVED]).collect::<Vec<_>>().join(" ");
    ServiceError {
        code: error.code.as_ref().map(code),
        inner_code: error.inner_code.as_ref().map(code),
        message: if error.message.is_empty() { String::new() } else { text },
        details: error.details.iter().map(|detail| prune_error(detail, &[], stand_ins)).collect(),
        target: error.target.as_deref().and_then(|target| Some(stand_ins.text(ResourceId::read(target).ok()?.path()))),
        is_worded: false,
    }
}

fn is_a_code(text: &str) -> bool {
    looks_like_a_code(&text.replace(['-', '/'], ""))
}

fn is_same_query(one: Query<'_>, other: Query<'_>) -> bool {
    match (one, other) {
        (Query::Condition(one), Query::Condition(other)) => ptr::eq(one, other),
        (Query::Path(one, _), Query::Path(other, _)) => ptr::eq(one, other),
        _ => false,
    }
}

fn id_of(query: Query<'_>) -> String {
    match query {
        Query::Condition(condition) => short_digest(&condition.to_string(), 4),
        Query::Path(path, usage) => short_digest(&format!("{} {}", path.text(), usage == Use::Value), 4),
    }
}

/// Returns the aspects of a query's result that must be the same before and after pruning.
fn result(query: Query<'_>, on: &Value, budget: &Budget) -> Result<(usize, bool, bool), TooCostly> {
    Ok(match query {
        Query::Condition(condition) => {
            let holds = |quantifier| condition.evaluate(on, quantifier, budget).map(|evaluation| evaluation.holds);
            (0, holds(Quantifier::All)?, holds(Quantifier::Any)?)
        }
        Query::Path(path, usage) => {
            let values: Vec<&Value> = flatten_arrays(path.values(on, budget)?).collect();
            (values.len(), usage == Use::Value && values.into_iter().any(is_removed), false)
        }
    })
}

fn is_removed(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains(REMOVED) || text.contains("[hidden]"))
}

fn name_digest(name: &str) -> String {
    short_digest(&name.to_lowercase(), 2)
}

/// Whether the query reads something that was removed. Values that only appear in a message are ignored, since they
/// change no verdict.
fn reads_removed_data(reading: &Reading<'_>, budget: &Budget) -> Result<bool, TooCostly> {
    let touches = match reading.query {
        Query::Condition(condition) => condition.touches(reading.on, budget)?,
        Query::Path(_, Use::Shown | Use::Error) => return Ok(false),
        Query::Path(path, usage) => {
            let (values, mut touches) = path.touches(reading.on, budget)?;
            touches.extend(
                flatten_arrays(values).filter(|_| usage == Use::Value).map(|value| Touch::Compared(value, None)),
            );
            touches
        }
    };
    let lost_names = |object: &Value| object.get(REMOVED).and_then(Value::as_str).map(str::to_owned);
    Ok(touches.into_iter().any(|touch| match touch {
        Touch::Reached(_) => false,
        Touch::Missing(object, name) => lost_names(object).is_some_and(|lost| lost.contains(&name_digest(name))),
        Touch::Listed(object) => object.get(REMOVED).is_some(),
        Touch::Compared(value, _) | Touch::Searched(value, _) => is_removed(value),
    }))
}

struct Pruner<'a> {
    /// The marks, keyed by the memory address of each value in the document.
    marks: HashMap<*const Value, Mark<'a>>,
    stand_ins: &'a StandIns,
    holds_secrets: bool,
}

impl<'a> Pruner<'a> {
    fn mark(&mut self, value: &Value) -> &mut Mark<'a> {
        self.marks.entry(ptr::from_ref(value)).or_default()
    }

    fn mark_reading(&mut self, reading: &Reading<'a>, budget: &Budget) -> Result<(), TooCostly> {
        let touches = match reading.query {
            Query::Condition(condition) => condition.touches(reading.on, budget)?,
            Query::Path(path, usage) => {
                let (values, touches) = path.touches(reading.on, budget)?;
                for value in flatten_arrays(values) {
                    match usage {
                        Use::Error => self.mark_error(value, path.text()),
                        Use::Value => self.mark(value).affects_result = true,
                        _ => self.mark(value).is_needed |= usage == Use::Shown,
                    }
                }
                touches
            }
        };
        for touch in touches {
            match touch {
                Touch::Reached(value) => drop(self.mark(value)),
                Touch::Compared(value, literal) => {
                    self.mark(value).is_needed = true;
                    self.mark(value).literals.extend(literal);
                }
                Touch::Searched(value, Some(found)) => self.mark(value).found.push(found),
                Touch::Missing(..) | Touch::Listed(_) | Touch::Searched(_, None) => {}
            }
        }
        Ok(())
    }

    /// Marks the parts of an error that may be kept. `name` is the value's key, or a path that ends in that key.
    fn mark_error(&mut self, value: &Value, name: &str) {
        self.mark(value);
        let text = scalar_text(value).unwrap_or_default();
        match value {
            Value::Array(errors) => errors.iter().for_each(|error| self.mark_error(error, name)),
            Value::Object(_) => {
                for name in ["code", "target", "message", "error_description"].into_iter().chain(INNER_ERRORS) {
                    member(value, name).into_iter().for_each(|inner| self.mark_error(inner, name));
                }
            }
            _ if name.to_lowercase().ends_with("code") => self.mark(value).is_needed |= is_a_code(&text),
            _ if name == "target" => self.mark(value).is_needed |= ResourceId::read(&text).is_ok(),
            _ => self.mark(value).is_error_text = true,
        }
    }

    /// Returns None if nothing in the value is kept. `keys` is the path from the document's root to the value.
    fn reduce(&self, value: &'a Value, keys: &mut Vec<&'a str>, is_captured: bool) -> Option<Value> {
        let mark = self.marks.get(&ptr::from_ref(value));
        let is_captured = is_captured || mark.is_some_and(|mark| mark.is_captured);
        match value {
            Value::Object(members) => {
                let (mut kept, mut lost) = (Map::new(), Vec::new());
                for (key, member) in members {
                    keys.push(key);
                    match self.reduce(member, keys, is_captured) {
                        Some(member) => drop(kept.insert(self.stand_ins.text(key), member)),
                        None => lost.push(key),
                    }
                    keys.pop();
                }
                (mark.is_some() || !kept.is_empty()).then(|| with_lost_names(kept, &lost))
            }
            Value::Array(elements) => {
                let kept: Vec<_> = elements.iter().map(|element| self.reduce(element, keys, is_captured)).collect();
                let is_kept = mark.is_some() || kept.iter().any(Option::is_some);
                is_kept.then(|| {
                    kept.into_iter().zip(elements).map(|(kept, whole)| kept.unwrap_or_else(|| outline(whole))).collect()
                })
            }
            _ => self.reduce_scalar(value, mark, keys, is_captured),
        }
    }

    fn reduce_scalar(&self, value: &Value, mark: Option<&Mark<'_>>, keys: &[&str], is_captured: bool) -> Option<Value> {
        let name = keys.last().map(|key| key.to_lowercase()).unwrap_or_default();
        let is_a_state = states::is_state_path(keys) || name.ends_with("defaultaction");
        let is_plain = value.as_str().is_some_and(states::is_plain_words);
        let unread = Mark::default();
        let mark = mark.or(is_a_state.then_some(&unread))?;
        let text = scalar_text(value).unwrap_or_default();
        let is_secret = match value {
            Value::String(_) => keys.iter().any(|key| is_secret_name(key)) || (self.holds_secrets && !is_plain),
            Value::Number(_) => is_secret_name(&name),
            _ => false,
        };
        let is_prose = (FREE_TEXT.iter().any(|end| name.ends_with(end)) && !mark.affects_result) || mark.is_error_text;
        let is_wanted = mark.is_needed || mark.affects_result || (is_plain && !mark.found.is_empty());
        if (is_a_state && is_plain) || (is_wanted && !is_secret && !is_prose && !is_captured) {
            return Some(if value.is_string() { self.stand_ins.text(&text).into() } else { value.clone() });
        }
        // The user's own literal is in the trace anyway, or has a stand-in.
        if let Some(literal) = mark.literals.iter().find(|literal| eq_ignoring_case(literal, &text)) {
            return Some(self.stand_ins.text(literal).into());
        }
        let found = mark.found.iter().filter(|_| !is_secret && !is_captured);
        let mut pieces: Vec<String> =
            mark.literals.iter().chain(found).map(|piece| self.stand_ins.text(piece)).collect();
        pieces.dedup();
        Some(match json::parse(text.as_bytes()) {
            // A deployment gives a provider's error as JSON inside its own message.
            Ok(inner @ Value::Object(_)) if mark.is_error_text && pieces.is_empty() => {
                to_azure_error_json(&prune_error(&ServiceError::from_json(&inner), &[], self.stand_ins))
                    .to_string()
                    .into()
            }
            _ if pieces.is_empty() => outline(value),
            _ => format!("{} {REMOVED}", pieces.join(" ")).into(),
        })
    }
}

fn to_azure_error_json(error: &ServiceError) -> Value {
    let details: Vec<Value> = error.details.iter().map(to_azure_error_json).collect();
    let code = error.inner_code.as_ref().or(error.code.as_ref());
    json!({"code": code, "message": REMOVED, "target": error.target, "details": details})
}

/// Returns a placeholder that shows only the value's shape, and whether it is empty.
fn outline(value: &Value) -> Value {
    match value {
        Value::Object(members) => with_lost_names(Map::new(), &members.keys().collect::<Vec<_>>()),
        Value::Array(elements) => elements.iter().map(outline).collect(),
        _ if value.is_null() || value == "" => value.clone(),
        _ => REMOVED.into(),
    }
}

fn with_lost_names(mut kept: Map<String, Value>, lost: &[&String]) -> Value {
    if !lost.is_empty() {
        let digests: Vec<String> = lost.iter().map(|name| name_digest(name)).collect();
        kept.insert(REMOVED.to_owned(), digests.join(" ").into());
    }
    Value::Object(kept)
}
