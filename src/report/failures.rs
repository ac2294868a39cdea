//! The errors that end a run: what was watched, what was last seen, and what to do.

use std::collections::HashSet;

use super::alike;
use super::console::Console;
use super::words::{self, Label};
use crate::model::finding::Access;
use crate::model::outcome::{CheckOutcome, Outcome, Status};
use crate::model::read::Read;
use crate::model::resource_id::ResourceId;
use crate::text::duration::display;
use crate::text::{Message, OptionNames, Problem, counted, first_few, message, shell_word};

const FAILURES_IN_FULL: usize = 3;
const ERRORS_IN_A_PIPELINE: usize = 10;

pub fn print(outcome: &Outcome, console: &Console) {
    let most = if console.in_script { 1 } else { FAILURES_IN_FULL };
    let least = if outcome.signal.is_some() { Status::Pending } else { Status::TimedOut };
    let groups = alike::groups(outcome.unready().filter(|state| state.status >= least));
    let mut problems: Vec<Problem> = outcome.error.iter().map(words::run_error).collect();
    problems.extend(groups.iter().take(most).map(|group| explain_all(group, outcome)));
    let told_last = groups.iter().take(most).next_back().map(|group| group[0]);
    if let (Some(state), Some(problem)) =
        (told_last.filter(|state| state.status == Status::TimedOut), problems.last_mut())
        && matches!(console.option_names, OptionNames::Flags)
        && !console.in_script
        // A hint that asks "did you mean ...?" has already found the likely cause.
        && !problem.hint.as_ref().is_some_and(|hint| hint.with_flags().contains("`?"))
    {
        *problem = std::mem::take(problem).add_to_hint(if_the_verdict_is_wrong(state, console.has_a_trace));
    }
    let untold: usize = groups.iter().skip(most).map(Vec::len).sum();
    if let Some(last) = problems.last_mut().filter(|_| untold > 0) {
        last.reason += format!(" (and {} not ready)", counted(untold, "more check"));
    }
    console.problems(&problems);
}

/// Returns None if nothing was seen, if the resource is plainly stopped, or if the run did not wait.
fn if_the_verdict_is_wrong(state: &CheckOutcome, has_a_trace: bool) -> Option<Message> {
    let finding = state.latest.last_poll.as_ref()?;
    if finding.rest().is_some() || state.check.policy.timing.once {
        return None;
    }
    let id = shell_word(&state.check.read.target());
    let leave_out = state.can_be_excluded.then(|| message!(", or leave it out with --exclude {}", id));
    let report =
        if has_a_trace { "attach the trace to a report" } else { "record the run with --trace FILE for a report" };
    Some(message!("if it is in fact ready, {}{}", Message::from(report), leave_out.unwrap_or_default()))
}

/// As many as a pipeline keeps of a step's errors, each with a title. If there are more, the last one counts them.
pub fn for_a_pipeline(outcome: &Outcome) -> Vec<(String, Problem)> {
    let mut kept = Vec::from_iter(outcome.error.iter().map(|error| ("the run".to_owned(), words::run_error(error))));
    let (groups, room) = (alike::groups(outcome.unready()), ERRORS_IN_A_PIPELINE - kept.len());
    kept.extend(groups.iter().take(room).map(|group| (title(group), explain_all(group, outcome))));
    let untold: usize = groups.iter().skip(room).map(Vec::len).sum();
    if let Some((_, last)) = kept.last_mut().filter(|_| untold > 0) {
        last.details.insert(0, message!("and {} not ready, in the summary", counted(untold, "more check")));
    }
    kept
}

/// One for each check that the user wrote, and for each trouble of what those found. Never none for a run that failed.
pub fn each(outcome: &Outcome) -> Vec<Problem> {
    let (found, named): (Vec<_>, Vec<_>) = outcome.unready().partition(|state| state.check.is_found());
    let mut problems: Vec<Problem> = outcome.error.iter().map(words::run_error).collect();
    problems.extend(named.into_iter().map(|state| explain(state, outcome)));
    problems.extend(alike::groups(found).iter().map(|group| explain_all(group, outcome)));
    if problems.is_empty() {
        problems.push(Problem::new(format!("the run ended as {}", outcome.status().word())));
    }
    problems
}

/// Why the check is ready or not. The text has no time in it, so that it stays the same from one poll to the next.
pub fn in_a_sentence(outcome: &Outcome) -> Message {
    let checks = outcome.worst_first();
    if checks.is_empty() {
        return "there was nothing to check".into();
    }
    let telling = checks.iter().filter(|state| state.status != Status::Ready || outcome.status() == Status::Ready);
    let told: Vec<Message> = telling.map(|state| message!("{}: {}", Label::of(state), words::reason(state))).collect();
    Message::first_few(told, "; ")
}

pub fn explain(state: &CheckOutcome, outcome: &Outcome) -> Problem {
    explain_all(&[state], outcome)
}

/// For checks that are alike, of which the first stands for all.
fn explain_all(group: &[&CheckOutcome], outcome: &Outcome) -> Problem {
    let (first, is_one) = (group[0], group.len() == 1);
    let (is, was) = if is_one { ("is", "was") } else { ("are", "were") };
    let what = match first.status {
        Status::Failed => "failed".to_owned(),
        Status::Error => "could not be checked".to_owned(),
        Status::Pending if outcome.signal.is_some() => format!("{was} still pending when the run was interrupted"),
        Status::Pending => format!("{was} still pending when the run ended"),
        _ => format!("{is} not ready"),
    };
    let heading = format!("{} {what} after {}", title(group), display(first.elapsed));
    let mut problem = in_detail(first, outcome);
    if is_one {
        return problem.within(heading);
    }
    let others = group[1..].iter().map(|state| Label::of(state).to_string());
    problem.details.push(message!("the others: {}", first_few(others, ", ")));
    problem.hint = one_role_for_all(group).map(Message::from).or(problem.hint);
    problem.within(format!("{heading}, such as {}", Label::of(first)))
}

fn title(group: &[&CheckOutcome]) -> String {
    if let [only] = group {
        return Label::of(only).to_string();
    }
    match resource_groups(group) {
        0 => counted(group.len(), "check"),
        groups => format!("{} in {}", counted(group.len(), "resource"), counted(groups, "group")),
    }
}

fn resource_groups(group: &[&CheckOutcome]) -> usize {
    let ids = group.iter().filter_map(|state| state.check.read.id()).filter(|id| id.resource_group().is_some());
    ids.map(|id| id.role_scope().to_lowercase()).collect::<HashSet<_>>().len()
}

/// A role on the first check's group would not give access to the other resources.
fn one_role_for_all(group: &[&CheckOutcome]) -> Option<String> {
    let latest = &group[0].latest;
    let (answer, access) = latest.earlier_denial.as_deref().or(latest.finding())?.refusal()?;
    let subscription = group[0].check.read.id()?.subscription().filter(|_| resource_groups(group) > 1)?;
    let access = Access { scope: format!("/subscriptions/{subscription}"), ..access.clone() };
    Some(words::status::grant(&access, answer.caller.principal.as_deref()))
}

/// az reads the log of its default subscription, whichever one the id names.
fn activity_log_command(id: &ResourceId) -> String {
    let path = shell_word(id.path());
    match id.subscription().map(shell_word) {
        Some(subscription) => {
            format!("az monitor activity-log list --resource-id {path} --subscription {subscription}")
        }
        None => format!("az monitor activity-log list --resource-id {path}"),
    }
}

/// For a place that names the check already.
pub fn in_detail(state: &CheckOutcome, outcome: &Outcome) -> Problem {
    let hint = match (state.status, &*state.check.read) {
        (Status::Failed, Read::Arm(resource)) => message!(
            "find the cause with `{}`; if this state heals, add --tolerate-failure",
            activity_log_command(&resource.id)
        ),
        (Status::Failed, _) => {
            "fix the cause; if the resource can recover from this state, add --tolerate-failure".into()
        }
        (Status::Error, _) => "run again with --verbose to see each request".into(),
        (Status::Pending, _) if outcome.signal.is_some() => "run the same command again to go on waiting".into(),
        (Status::Pending, _) => "to let it finish after another has failed, add --keep-going".into(),
        _ => "allow a longer --timeout".into(),
    };
    let mut problem = words::in_full(state).or_hint(hint);
    let label = Label::of(state);
    let target = state.check.read.target();
    if target != label.name {
        problem.details.push(message!("target: {}", target));
    }
    // With these two values the request can be found in the activity log, or by Azure's support.
    let request = state.request_id.as_ref().map(|id| format!(", request id {id}")).unwrap_or_default();
    problem.details.push(format!("at {:.0}{request}", outcome.time_of(state)).into());
    problem
}
