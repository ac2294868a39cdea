//! Messages for what a condition saw, and what it waits for.

use crate::condition::Operator;
use crate::condition::evidence::{Evidence, NearMiss, Sample, Seen, Term, Wanted};
use crate::text::{counted, first_few, first_few_of, printable, shown};

/// Such as `routingState is Provisioning`.
pub fn seen(evidence: &Evidence) -> String {
    let path = printable(&evidence.path);
    match &evidence.seen {
        Seen::Missing(None) => format!("there is no `{path}`"),
        Seen::Missing(Some(near)) => format!("there is no `{path}` (the closest key is `{}`)", printable(&near.key)),
        Seen::NoElements => format!("{path} has no elements"),
        Seen::Count(count) => format!("{path} has {}", counted(*count, "element")),
        Seen::Present => format!("{path} exists"),
        Seen::Empty => format!("{path} is empty"),
        Seen::Private if evidence.holds => format!("{path} matches"),
        Seen::Private => format!("{path} does not match"),
        Seen::Values { first, total, gaps } => {
            let values = first_few_of(*total, first.iter().map(sample), ", ");
            match gaps {
                0 => format!("{path} is {values}"),
                gaps => format!("{path} is {values}, and missing in {}", counted(*gaps, "element")),
            }
        }
    }
}

/// Such as `routingState is Provisioning, waiting for Provisioned`.
pub fn unmet(evidence: &Evidence) -> String {
    // The condition holds although it should not, so there is no wanted value to name.
    if evidence.holds {
        return seen(evidence);
    }
    let wanted = match &evidence.wanted {
        Wanted::Presence => "a value".to_owned(),
        Wanted::Absence => "it to go".to_owned(),
        Wanted::Count(operator, number) => format!("{}{number}", relation(*operator)),
        Wanted::Comparison(operator, terms) => {
            format!("{}{}", relation(*operator), first_few(terms.iter().map(term), " or "))
        }
    };
    format!("{}, waiting for {wanted}", seen(evidence))
}

/// What to change, where a user's condition looks mistaken.
pub fn suggestion(evidence: &Evidence) -> Option<String> {
    match (&evidence.seen, &evidence.wanted) {
        (Seen::Missing(None), _) => {
            Some("check the path's spelling, and that this api-version has the property".to_owned())
        }
        (Seen::Missing(Some(NearMiss { key, value })), _) => {
            let value = value.as_ref().map(|value| format!(" It is {}.", sample(value))).unwrap_or_default();
            Some(format!("did you mean `{}`?{value}", printable(key)))
        }
        (Seen::Values { first, .. }, Wanted::Comparison(..)) if first.contains(&Sample::Object) => {
            Some("an object cannot be compared: name one of its members".to_owned())
        }
        _ => None,
    }
}

fn relation(operator: Operator) -> &'static str {
    match operator {
        Operator::Equal => "",
        Operator::NotEqual => "anything but ",
        Operator::AtLeast => "at least ",
        Operator::AtMost => "at most ",
        Operator::Greater => "more than ",
        Operator::Less => "less than ",
        Operator::Contains => "text that contains ",
        Operator::StartsWith => "text that starts with ",
    }
}

fn term(term: &Term) -> String {
    match term {
        Term::Text(text) => shown(text),
        Term::Path(path, Some(value)) => format!("{} ({})", sample(value), printable(path)),
        Term::Path(path, None) => format!("the one value of {}", printable(path)),
    }
}

fn sample(sample: &Sample) -> String {
    match sample {
        Sample::Text(text) => shown(text),
        Sample::Scalar(text) => text.clone(),
        Sample::EmptyList => "an empty list".to_owned(),
        Sample::List => "a list".to_owned(),
        Sample::Object => "an object".to_owned(),
    }
}
