//! Messages for a whole check.

use super::{Label, finding, latest, part};
use crate::model::finding::{Fact, Finding};
use crate::model::outcome::{CheckOutcome, Status};
use crate::model::related::{Cause, CauseKind, Related};
use crate::model::verdict::State;
use crate::text::{Message, Problem, counted, first_few, message, shell_word};

const MOST_PARTS: usize = 3;
const MOST_CAUSES: usize = 10;

/// The check's current state, for a table row or a line of the log.
pub fn reason(state: &CheckOutcome) -> Message {
    let mut problem = latest::explain(&state.latest);
    problem.details.extend(explanations(state).chain(under_way(state)));
    if state.status == Status::Pending && !state.causes.is_empty() {
        let failed = state.causes.iter().map(|cause| Label::of_id(cause.culprit()).to_string());
        problem.details.push(message!("already failed: {}", first_few(failed, ", ")));
    }
    problem.on_one_line()
}

/// Like [`reason`], for a line that has the rows of the check's parts below it.
pub fn reason_above_parts(state: &CheckOutcome) -> Message {
    match state.latest.finding().map(|finding| &finding.fact) {
        Some(Fact::Part { part, state: part_state, finding }) if *part_state != State::Ready => {
            let headline = Problem::new(part::headline(part::innermost(part, finding), *part_state));
            Problem { details: explanations(state).collect(), ..headline }.on_one_line()
        }
        _ => reason(state),
    }
}

/// The check's current state, with its causes and the other parts that are not ready.
pub fn explain_check(state: &CheckOutcome) -> Problem {
    let mut problem = with_exclude_hint(latest::explain(&state.latest), state);
    let reported = [&state.latest.trouble, &state.latest.last_poll];
    let is_reported =
        |related: &Related| reported.iter().copied().flatten().any(|finding| finding.is_about(&related.part));
    let others = state.related.iter().filter(|related| related.state != State::Ready && !is_reported(related));
    for related in others.take(MOST_PARTS) {
        problem.details.push(message!("{}: {}", part::name(&related.part), part::reason(related)));
    }
    problem.details.extend(explanations(state).chain(under_way(state)));
    let mut causes: Vec<&Cause> = state.causes.iter().collect();
    // A cancellation results from another failure, so cancellations come last.
    causes.sort_by_key(|cause| cause.error.codes().any(|code| code.to_ascii_lowercase().contains("cancel")));
    problem.details.extend(causes.iter().take(MOST_CAUSES).map(|each| cause(each)));
    if causes.len() > MOST_CAUSES {
        problem
            .details
            .push(message!("and {}, in the result's `causes`", counted(causes.len() - MOST_CAUSES, "more cause")));
    }
    problem
}

/// Returns advice that can help before the wait is over. There is none for a transient fault, or for a state that only
/// needs time.
pub fn hint_while_waiting(state: &CheckOutcome) -> Option<Message> {
    let is_a_fault = state.latest.trouble.is_some() && state.latest.role_awaited_until.is_none();
    let only_needs_time =
        |finding: &Finding| matches!(finding.fact, Fact::WaitByTime(_) | Fact::StillExists(_) | Fact::Http { .. });
    let finding = state
        .latest
        .finding()
        .filter(|finding| !is_a_fault && state.latest.hold.is_none() && !only_needs_time(finding))?;
    with_exclude_hint(finding::explain(finding), state).hint
}

/// Adds a hint to use `--exclude`, for a listed resource that is stopped or for the deployment that fails a group. The
/// hint gives the whole id, since other resources may have the same name.
fn with_exclude_hint(problem: Problem, state: &CheckOutcome) -> Problem {
    let Some(finding) = &state.latest.last_poll else {
        return problem;
    };
    let id = match &finding.fact {
        Fact::Part { part, state: State::Failed, .. } if state.check.is_scope() => part.target.clone(),
        _ if state.can_be_excluded && finding.stopped_kind().is_some() => state.check.read.target(),
        _ => return problem,
    };
    let advice = problem.hint.clone().map(|hint| message!("{}; or ", hint)).unwrap_or_default();
    problem.hint(message!("{}to go on without it, add --exclude {}", advice, shell_word(&id)))
}

fn explanations(state: &CheckOutcome) -> impl Iterator<Item = Message> {
    state.explanations.iter().take(MOST_PARTS).map(|explanation| {
        let said = first_few(explanation.said.iter().map(ToString::to_string), "; ");
        message!("Azure says of its {}: {}", explanation.called, said)
    })
}

fn under_way(state: &CheckOutcome) -> Option<Message> {
    let names = state.under_way.iter().map(|id| Label::of_id(id).to_string());
    // A failed deployment is not still deploying, although the list may have been read before the failure.
    (!state.under_way.is_empty() && state.status != Status::Failed)
        .then(|| message!("still deploying {}", first_few(names, ", ")))
}

fn cause(cause: &Cause) -> Message {
    let why = if cause.error.is_empty() { "Azure gives no reason".to_owned() } else { cause.error.to_string() };
    if cause.kind == CauseKind::Summary && cause.culprit().eq_ignore_ascii_case(&cause.target) {
        return message!("Azure says: {}", why);
    }
    message!("{} failed: {}", Label::of_id(cause.culprit()), why)
}
