//! Words for a whole check.

use super::{Label, part, standing};
use crate::model::finding::Fact;
use crate::model::outcome::CheckOutcome;
use crate::model::related::{Cause, Related};
use crate::model::verdict::State;
use crate::text::{Problem, counted, first_few};

const MOST_PARTS: usize = 3;
const MOST_CAUSES: usize = 10;

/// Where it stands, for a row or a line of the log.
pub fn reason(state: &CheckOutcome) -> String {
    let mut problem = standing::explain(&state.standing);
    problem.details.extend(explanations(state));
    problem.on_one_line()
}

/// The same, for a line that has the rows of its parts below it.
pub fn reason_above_parts(state: &CheckOutcome) -> String {
    let latest = state.standing.trouble.as_ref().or(state.standing.last_look.as_ref());
    match latest.map(|finding| &finding.fact) {
        Some(Fact::Part { part, state: part_state, finding }) if *part_state != State::Ready => {
            let headline = Problem::new(part::headline(part::last_step(part, finding), *part_state));
            Problem { details: explanations(state).collect(), ..headline }.on_one_line()
        }
        _ => reason(state),
    }
}

/// Where it stands, with its causes and the other parts that are not ready.
pub fn in_full(state: &CheckOutcome) -> Problem {
    let mut problem = standing::explain(&state.standing);
    let told = [&state.standing.trouble, &state.standing.last_look];
    let is_told = |related: &Related| told.iter().copied().flatten().any(|finding| finding.is_about(&related.part));
    let others = state.related.iter().filter(|related| related.state != State::Ready && !is_told(related));
    for related in others.take(MOST_PARTS) {
        problem.details.push(format!("{}: {}", part::name(&related.part), part::reason(related)));
    }
    problem.details.extend(explanations(state));
    let mut causes: Vec<&Cause> = state.causes.iter().collect();
    // What was only cancelled is the result of another failure, which should be read first.
    causes.sort_by_key(|cause| cause.error.codes().any(|code| code.to_ascii_lowercase().contains("cancel")));
    problem.details.extend(causes.iter().take(MOST_CAUSES).map(|each| cause(each)));
    if causes.len() > MOST_CAUSES {
        problem
            .details
            .push(format!("and {}, in the result's `causes`", counted(causes.len() - MOST_CAUSES, "more cause")));
    }
    problem
}

fn explanations(state: &CheckOutcome) -> impl Iterator<Item = String> {
    state.explanations.iter().take(MOST_PARTS).map(|explanation| {
        let said = first_few(explanation.said.iter().map(ToString::to_string), "; ");
        format!("Azure says of its {}: {said}", explanation.called)
    })
}

fn cause(cause: &Cause) -> String {
    let why = if cause.error.is_empty() { "Azure gives no reason".to_owned() } else { cause.error.to_string() };
    if cause.is_summary {
        format!("Azure says: {why}")
    } else {
        format!("{} failed: {why}", Label::of_id(&cause.target))
    }
}
