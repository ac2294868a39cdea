//! The errors that end a run: what was watched, what was last seen, and what to do.

use super::console::Console;
use super::words::{self, Label};
use crate::model::outcome::{CheckOutcome, Outcome, Status};
use crate::model::read::Read;
use crate::model::resource_id::ResourceId;
use crate::text::duration::display;
use crate::text::{Problem, counted, first_few, shell_word};

const FAILURES_IN_FULL: usize = 3;
const ERRORS_IN_A_PIPELINE: usize = 10;

pub fn print(outcome: &Outcome, console: &Console) {
    let most = if console.in_script { 1 } else { FAILURES_IN_FULL };
    let least = if outcome.signal.is_some() { Status::Pending } else { Status::TimedOut };
    let mut unready = outcome.worst_first();
    unready.retain(|state| state.status >= least);
    let mut problems: Vec<Problem> = outcome.error.iter().map(words::run_error).collect();
    problems.extend(unready.iter().take(most).map(|state| explain(state, outcome)));
    if let Some(last) = problems.last_mut().filter(|_| unready.len() > most) {
        last.reason += &format!(" (and {} not ready)", counted(unready.len() - most, "more check"));
    }
    console.problems(&problems);
}

/// The run's own error, and then every check that is not ready, the worst first. Each has a title.
fn all(outcome: &Outcome) -> impl Iterator<Item = (String, Problem)> {
    let of_the_run = outcome.error.iter().map(|error| ("the run".to_owned(), words::run_error(error)));
    let unready = outcome.worst_first().into_iter().filter(|state| state.status != Status::Ready);
    of_the_run.chain(unready.map(|state| (Label::of(&state.check).to_string(), explain(state, outcome))))
}

/// As many as a pipeline keeps of a step's errors. If there are more, the last one counts them.
pub fn for_a_pipeline(outcome: &Outcome) -> Vec<(String, Problem)> {
    let unready = outcome.checks.iter().filter(|state| state.status != Status::Ready).count();
    let mut kept: Vec<_> = all(outcome).take(ERRORS_IN_A_PIPELINE).collect();
    let left_out = unready + usize::from(outcome.error.is_some()) - kept.len();
    if let Some((_, last)) = kept.last_mut().filter(|_| left_out > 0) {
        last.details.insert(0, format!("and {} not ready, in the summary", counted(left_out, "more check")));
    }
    kept
}

/// One for each check that is not ready. It is never empty for a run that is not.
pub fn each(outcome: &Outcome) -> Vec<Problem> {
    let problems: Vec<Problem> = all(outcome).map(|(_, problem)| problem).collect();
    if problems.is_empty() {
        vec![Problem::new(format!("the run ended as {}", outcome.status().word()))]
    } else {
        problems
    }
}

/// Why it is ready or is not, with no time in it, so that it stays the same from one look to the next.
pub fn in_a_sentence(outcome: &Outcome) -> String {
    let checks = outcome.worst_first();
    let telling = checks.iter().filter(|state| state.status != Status::Ready || outcome.status() == Status::Ready);
    let told: Vec<String> =
        telling.map(|state| format!("{}: {}", Label::of(&state.check), words::reason(state))).collect();
    first_few(told.into_iter(), "; ")
}

pub fn explain(state: &CheckOutcome, outcome: &Outcome) -> Problem {
    let what = match state.status {
        Status::Failed => "failed",
        Status::Error => "could not be checked",
        Status::Pending if outcome.signal.is_some() => "was still pending when the run was interrupted",
        Status::Pending => "was still pending when the run ended",
        _ => "is not ready",
    };
    in_detail(state, outcome).within(&format!("{} {what} after {}", Label::of(&state.check), display(state.elapsed)))
}

/// az reads the log of its default subscription, whichever one the id names.
fn activity_log_command(id: &ResourceId) -> String {
    let command = format!("az monitor activity-log list --resource-id {}", shell_word(id.path()));
    match id.subscription() {
        Some(subscription) => format!("{command} --subscription {}", shell_word(subscription)),
        None => command,
    }
}

/// For a place that names the check already.
pub fn in_detail(state: &CheckOutcome, outcome: &Outcome) -> Problem {
    let hint = match (state.status, &*state.check.read) {
        (Status::Failed, Read::Arm(resource)) => format!(
            "find the cause with `{}`; if this state heals, add --tolerate-failure",
            activity_log_command(&resource.id)
        ),
        (Status::Failed, _) => "mend the cause; if this state heals, add --tolerate-failure".to_owned(),
        (Status::Error, _) => "run again with --verbose to see each request".to_owned(),
        (Status::Pending, _) if outcome.signal.is_some() => "run the same command again to go on waiting".to_owned(),
        (Status::Pending, _) => "to let it finish after another has failed, add --keep-going".to_owned(),
        _ => "allow a longer --timeout".to_owned(),
    };
    let mut problem = words::in_full(state).or_hint(hint);
    let label = Label::of(&state.check);
    let target = state.check.read.target();
    if target != label.name {
        problem.details.push(format!("target: {target}"));
    }
    // With these two it can be found in the activity log, or by Azure's support.
    let request = state.request_id.as_ref().map(|id| format!(", request id {id}")).unwrap_or_default();
    problem.details.push(format!("at {:.0}{request}", outcome.time_of(state)));
    problem
}
