//! The errors printed at the end of a run. Each says what was checked, what was last seen, and what to do.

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

const MAX_PRINTED_FAILURES: usize = 3;
const MAX_PIPELINE_ERRORS: usize = 10;

pub fn print(outcome: &Outcome, console: &Console) {
    let max_printed = if console.in_script { 1 } else { MAX_PRINTED_FAILURES };
    let min_status = if outcome.signal.is_some() { Status::Pending } else { Status::TimedOut };
    let groups = alike::groups(outcome.unready().filter(|state| state.status >= min_status));
    let mut problems: Vec<Problem> = outcome.error.iter().map(words::run_error).collect();
    problems.extend(groups.iter().take(max_printed).map(|group| explain_group(group, outcome)));
    let last_printed = groups.iter().take(max_printed).next_back().map(|group| group[0]);
    if let (Some(state), Some(problem)) =
        (last_printed.filter(|state| state.status == Status::TimedOut), problems.last_mut())
        && matches!(console.option_names, OptionNames::Flags)
        && !console.in_script
        // A hint that asks "did you mean ...?" has already found the likely cause.
        && !problem.hint.as_ref().is_some_and(|hint| hint.with_flags().contains("`?"))
    {
        *problem = std::mem::take(problem).add_to_hint(wrong_verdict_hint(state, console.has_a_trace));
    }
    let omitted: usize = groups.iter().skip(max_printed).map(Vec::len).sum();
    if let Some(last) = problems.last_mut().filter(|_| omitted > 0) {
        last.reason += format!(" (and {} not ready)", counted(omitted, "more check"));
    }
    console.problems(&problems);
}

/// Returns advice for a user who believes that a timed-out resource is in fact ready. Returns None if no poll
/// completed, if the resource is clearly stopped, or if the run did not wait.
fn wrong_verdict_hint(state: &CheckOutcome, has_a_trace: bool) -> Option<Message> {
    let finding = state.latest.last_poll.as_ref()?;
    if finding.stopped_kind().is_some() || state.check.policy.timing.once {
        return None;
    }
    let id = shell_word(&state.check.read.target());
    let leave_out = state.can_be_excluded.then(|| message!(", or leave it out with --exclude {}", id));
    let report = if has_a_trace {
        "attach the trace to a bug report"
    } else {
        "record the run with --trace FILE for a bug report"
    };
    Some(message!("if it is in fact ready, {}{}", Message::from(report), leave_out.unwrap_or_default()))
}

/// Returns the errors with their titles, up to the number that a pipeline keeps for one step. If there are more, the
/// last error says how many checks were left out.
pub fn for_a_pipeline(outcome: &Outcome) -> Vec<(String, Problem)> {
    let mut kept = Vec::from_iter(outcome.error.iter().map(|error| ("the run".to_owned(), words::run_error(error))));
    let (groups, room) = (alike::groups(outcome.unready()), MAX_PIPELINE_ERRORS - kept.len());
    kept.extend(groups.iter().take(room).map(|group| (title(group), explain_group(group, outcome))));
    let omitted: usize = groups.iter().skip(room).map(Vec::len).sum();
    if let Some((_, last)) = kept.last_mut().filter(|_| omitted > 0) {
        last.details.insert(0, message!("and {} not ready, in the summary", counted(omitted, "more check")));
    }
    kept
}

/// Returns one problem for each unready check that the user named, and one for each group of similar checks that gates
/// found. The list is never empty.
pub fn each(outcome: &Outcome) -> Vec<Problem> {
    let (found, named): (Vec<_>, Vec<_>) = outcome.unready().partition(|state| state.check.is_found());
    let mut problems: Vec<Problem> = outcome.error.iter().map(words::run_error).collect();
    problems.extend(named.into_iter().map(|state| explain(state, outcome)));
    problems.extend(alike::groups(found).iter().map(|group| explain_group(group, outcome)));
    if problems.is_empty() {
        problems.push(Problem::new(format!("the run ended as {}", outcome.status().word())));
    }
    problems
}

/// Says why the checks are ready or not. The text has no time in it, so that it stays the same from one poll to the
/// next.
pub fn summarize(outcome: &Outcome) -> Message {
    let checks = outcome.worst_first();
    if checks.is_empty() {
        return "there was nothing to check".into();
    }
    let relevant = checks.iter().filter(|state| state.status != Status::Ready || outcome.status() == Status::Ready);
    let reasons: Vec<Message> =
        relevant.map(|state| message!("{}: {}", Label::of(state), words::reason(state))).collect();
    Message::first_few(reasons, "; ")
}

pub fn explain(state: &CheckOutcome, outcome: &Outcome) -> Problem {
    explain_group(&[state], outcome)
}

/// Explains a group of checks that have the same problem, with the first check as the example.
fn explain_group(group: &[&CheckOutcome], outcome: &Outcome) -> Problem {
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
    let mut problem = explain_without_heading(first, outcome);
    if is_one {
        return problem.within(heading);
    }
    let others = group[1..].iter().map(|state| Label::of(state).to_string());
    problem.details.push(message!("the others: {}", first_few(others, ", ")));
    problem.hint = subscription_role_hint(group).map(Message::from).or(problem.hint);
    problem.within(format!("{heading}, such as {}", Label::of(first)))
}

fn title(group: &[&CheckOutcome]) -> String {
    if let [only] = group {
        return Label::of(only).to_string();
    }
    match count_resource_groups(group) {
        0 => counted(group.len(), "check"),
        groups => format!("{} in {}", counted(group.len(), "resource"), counted(groups, "group")),
    }
}

fn count_resource_groups(group: &[&CheckOutcome]) -> usize {
    let ids = group.iter().filter_map(|state| state.check.read.id()).filter(|id| id.resource_group().is_some());
    ids.map(|id| id.role_scope().to_lowercase()).collect::<HashSet<_>>().len()
}

/// If access was denied in several resource groups, returns a hint to grant a role on the subscription. A role on the
/// first check's group would not give access to the other resources.
fn subscription_role_hint(group: &[&CheckOutcome]) -> Option<String> {
    let latest = &group[0].latest;
    let (answer, access) = latest.earlier_denial.as_deref().or(latest.finding())?.refusal()?;
    let subscription = group[0].check.read.id()?.subscription().filter(|_| count_resource_groups(group) > 1)?;
    let access = Access { scope: format!("/subscriptions/{subscription}"), ..access.clone() };
    Some(words::status::grant(&access, answer.caller.principal.as_deref()))
}

/// The command includes `--subscription`, since az otherwise reads the log of its default subscription, whichever
/// subscription the id names.
fn activity_log_command(id: &ResourceId) -> String {
    let path = shell_word(id.path());
    match id.subscription().map(shell_word) {
        Some(subscription) => {
            format!("az monitor activity-log list --resource-id {path} --subscription {subscription}")
        }
        None => format!("az monitor activity-log list --resource-id {path}"),
    }
}

/// Explains one check without a heading, for a report that already names the check.
pub fn explain_without_heading(state: &CheckOutcome, outcome: &Outcome) -> Problem {
    let hint = match (state.status, &*state.check.read) {
        (Status::Failed, Read::Arm(resource)) => message!(
            "find the cause with `{}`; if the resource can recover from this state, add --tolerate-failure",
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
    let mut problem = words::explain_check(state).or_hint(hint);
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
