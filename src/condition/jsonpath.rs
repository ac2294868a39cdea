//! Turns jsonpath-rust's syntax tree into a query that is known to be well typed.
//!
//! That crate's own evaluator is not used: it returns "no match" for ill-typed queries and invalid patterns, misses
//! filters applied directly to `@`, and cannot be interrupted.

use std::num::NonZeroUsize;

use jsonpath_rust::parser::errors::JsonPathError;
use jsonpath_rust::parser::{model, parse_json_path};
use regex_lite::{Regex, RegexBuilder};
use serde_json::Value;

use super::Operator;

/// The parser backtracks, so without this limit nested function calls would take exponential time.
const PARSER_STEPS: Option<NonZeroUsize> = NonZeroUsize::new(300_000);

#[derive(Debug)]
pub struct Segment {
    pub descends: bool,
    pub selectors: Vec<Selector>,
}

#[derive(Debug)]
pub enum Selector {
    Name(String),
    Index(i64),
    Wildcard,
    Slice { start: Option<i64>, end: Option<i64>, step: i64 },
    Filter(Filter),
}

#[derive(Debug)]
pub enum Filter {
    Any(Vec<Filter>),
    All(Vec<Filter>),
    Not(Box<Filter>),
    Exists(Query),
    Compare(Term, Operator, Term),
    Matches(Term, Regexp),
}

#[derive(Debug)]
pub struct Query {
    pub from_root: bool,
    pub segments: Vec<Segment>,
}

/// An expression that yields one value or nothing.
#[derive(Debug)]
pub enum Term {
    Literal(Value),
    Value(Query),
    Count(Query),
    Length(Box<Term>),
}

#[derive(Debug)]
pub struct Regexp {
    pub regex: Regex,
    /// The cost of matching is proportional to the text's length times this weight.
    pub weight: usize,
}

impl Segment {
    pub fn child(selector: Selector) -> Self {
        Self { descends: false, selectors: vec![selector] }
    }

    fn is_singular(&self) -> bool {
        !self.descends && matches!(self.selectors[..], [Selector::Name(_) | Selector::Index(_)])
    }
}

/// Compiles a JSONPath. An error holds the byte offset of the mistake and its description.
pub fn compile(text: &str) -> Result<Vec<Segment>, (usize, String)> {
    pest::set_call_limit(PARSER_STEPS);
    let query = parse_json_path(text).map_err(|error| match error {
        JsonPathError::PestError(error) => {
            let (pest::error::InputLocation::Pos(at) | pest::error::InputLocation::Span((at, _))) = error.location;
            match error.variant {
                pest::error::ErrorVariant::CustomError { .. } => (0, "this JSONPath is nested too deeply".to_owned()),
                _ => (at, "this is not valid JSONPath".to_owned()),
            }
        }
        other => (0, other.to_string()),
    })?;
    segments(query.segments).map_err(|message| (0, message))
}

type Checked<T> = Result<T, String>;

fn segments(parsed: Vec<model::Segment>) -> Checked<Vec<Segment>> {
    parsed.into_iter().map(segment).collect()
}

fn segment(parsed: model::Segment) -> Checked<Segment> {
    Ok(match parsed {
        model::Segment::Descendant(inner) => Segment { descends: true, ..segment(*inner)? },
        model::Segment::Selector(one) => Segment::child(selector(one)?),
        model::Segment::Selectors(several) => {
            Segment { descends: false, selectors: several.into_iter().map(selector).collect::<Checked<_>>()? }
        }
    })
}

fn selector(parsed: model::Selector) -> Checked<Selector> {
    Ok(match parsed {
        model::Selector::Name(name) => Selector::Name(name),
        model::Selector::Index(index) => Selector::Index(index),
        model::Selector::Wildcard => Selector::Wildcard,
        model::Selector::Slice(start, end, step) => Selector::Slice { start, end, step: step.unwrap_or(1) },
        model::Selector::Filter(inner) => Selector::Filter(filter(inner)?),
    })
}

fn filter(parsed: model::Filter) -> Checked<Filter> {
    let each = |parts: Vec<model::Filter>| parts.into_iter().map(filter).collect::<Checked<_>>();
    let (inner, negated) = match parsed {
        model::Filter::Or(parts) => (Filter::Any(each(parts)?), false),
        model::Filter::And(parts) => (Filter::All(each(parts)?), false),
        model::Filter::Atom(model::FilterAtom::Filter { expr, not }) => (filter(*expr)?, not),
        model::Filter::Atom(model::FilterAtom::Test { expr, not }) => (test(*expr)?, not),
        model::Filter::Atom(model::FilterAtom::Comparison(both)) => (comparison(*both)?, false),
    };
    Ok(if negated { Filter::Not(Box::new(inner)) } else { inner })
}

fn test(parsed: model::Test) -> Checked<Filter> {
    let model::Test::Function(function) = parsed else {
        return Ok(Filter::Exists(query(model::FnArg::Test(Box::new(parsed)))?));
    };
    match *function {
        model::TestFunction::Match(text, regex) => Ok(Filter::Matches(argument(text)?, pattern(regex, true)?)),
        model::TestFunction::Search(text, regex) => Ok(Filter::Matches(argument(text)?, pattern(regex, false)?)),
        model::TestFunction::Custom(name, _) => Err(format!("JSONPath has no function {name}()")),
        _ => Err("the result of length(), count() or value() must be compared with something".to_owned()),
    }
}

fn comparison(parsed: model::Comparison) -> Checked<Filter> {
    let (left, operator, right) = match parsed {
        model::Comparison::Eq(left, right) => (left, Operator::Equal, right),
        model::Comparison::Ne(left, right) => (left, Operator::NotEqual, right),
        model::Comparison::Gt(left, right) => (left, Operator::Greater, right),
        model::Comparison::Gte(left, right) => (left, Operator::AtLeast, right),
        model::Comparison::Lt(left, right) => (left, Operator::Less, right),
        model::Comparison::Lte(left, right) => (left, Operator::AtMost, right),
    };
    Ok(Filter::Compare(comparable(left)?, operator, comparable(right)?))
}

fn comparable(parsed: model::Comparable) -> Checked<Term> {
    let (from_root, steps) = match parsed {
        model::Comparable::Literal(value) => return Ok(literal(value)),
        model::Comparable::Function(call) => return function(call),
        model::Comparable::SingularQuery(model::SingularQuery::Root(steps)) => (true, steps),
        model::Comparable::SingularQuery(model::SingularQuery::Current(steps)) => (false, steps),
    };
    let segments = steps.into_iter().map(|step| match step {
        model::SingularQuerySegment::Index(index) => Segment::child(Selector::Index(index)),
        model::SingularQuerySegment::Name(name) => Segment::child(Selector::Name(name)),
    });
    Ok(Term::Value(Query { from_root, segments: segments.collect() }))
}

fn literal(parsed: model::Literal) -> Term {
    Term::Literal(match parsed {
        model::Literal::Int(number) => number.into(),
        model::Literal::Float(number) => number.into(),
        model::Literal::String(text) => text.into(),
        model::Literal::Bool(truth) => truth.into(),
        model::Literal::Null => Value::Null,
    })
}

fn function(parsed: model::TestFunction) -> Checked<Term> {
    match parsed {
        model::TestFunction::Length(value) => Ok(Term::Length(Box::new(argument(*value)?))),
        model::TestFunction::Count(nodes) => Ok(Term::Count(query(nodes)?)),
        model::TestFunction::Value(nodes) => Ok(Term::Value(query(nodes)?)),
        _ => Err("only length(), count() and value() give a value to compare".to_owned()),
    }
}

fn argument(parsed: model::FnArg) -> Checked<Term> {
    let nodes = match parsed {
        model::FnArg::Literal(value) => return Ok(literal(value)),
        model::FnArg::Test(inner) => match *inner {
            model::Test::Function(call) => return function(*call),
            path => query(model::FnArg::Test(Box::new(path)))?,
        },
        other => query(other)?,
    };
    if nodes.segments.iter().all(Segment::is_singular) {
        Ok(Term::Value(nodes))
    } else {
        Err("length(), match() and search() take one value, not a path with several matches".to_owned())
    }
}

fn query(parsed: model::FnArg) -> Checked<Query> {
    if let model::FnArg::Test(inner) = parsed {
        match *inner {
            model::Test::RelQuery(steps) => return Ok(Query { from_root: false, segments: segments(steps)? }),
            model::Test::AbsQuery(root) => return Ok(Query { from_root: true, segments: segments(root.segments)? }),
            model::Test::Function(_) => {}
        }
    }
    Err("this function takes a path".to_owned())
}

fn pattern(parsed: model::FnArg, whole: bool) -> Checked<Regexp> {
    let model::FnArg::Literal(model::Literal::String(source)) = parsed else {
        return Err("the pattern of match() or search() must be a quoted string".to_owned());
    };
    let unusable = |error| format!("the pattern cannot be used: {error}");
    // The pattern is first compiled by itself, since wrapping it in a group could hide an unbalanced parenthesis.
    let build = |source: &str, size| RegexBuilder::new(source).crlf(true).size_limit(size).build();
    build(&source, 1 << 17).map_err(unusable)?;
    let source = if whole { format!("^(?:{source})$") } else { source };
    let sized = |size: usize| build(&source, size).map(|regex| Regexp { regex, weight: size / 128 });
    sized(1 << 11).or_else(|_| sized(1 << 14)).or_else(|_| sized(1 << 17)).map_err(unusable)
}
