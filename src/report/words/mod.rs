//! Turns values into sentences.

mod by_time;
mod check;
pub mod evidence;
pub mod finding;
mod label;
mod latest;
pub mod part;
mod rule_doubt;
mod sentence;
pub mod status;
mod trouble;

pub use by_time::{assumed_ready_at, waits_by_time_in_groups};
pub use check::{explain_check, hint_while_waiting, reason, reason_above_parts};
pub use label::Label;

use crate::catalogue::UnusedKey;
use crate::model::event::{Mistyped, TargetKind, Warning};
use crate::model::not_seen::WhyNotSeen;
use crate::model::outcome::RunError;
use crate::model::plan::too_many_checks;
use crate::text::duration::display;
use crate::text::{Message, Problem, first_few, message, quoted};

pub fn warning(warning: &Warning) -> Message {
    match warning {
        Warning::HoldCannotBeMet { timeout } => message!(
            "--stable-for cannot be met: it needs two polls, that far apart, within the timeout of {}",
            display(*timeout)
        ),
        Warning::IncompleteWhatIf(gap) => message!("{}; its deletions are left out", gap.reason),
        Warning::Unfinished(names) => message!(
            "Pulumi did not finish its last change to {}, so Azure may not have what the program asks for",
            first_few(names.iter().map(|name| quoted(name)), ", ")
        ),
        Warning::NotDeep(names) => message!(
            "--depth deep does not apply to {}, as your own conditions replace the rule; --also keeps it",
            first_few(names.iter().map(|name| quoted(name)), ", ")
        ),
        Warning::UnusedKey(UnusedKey { resource_type, place, key, why }) => {
            let inside = if place.is_empty() { String::new() } else { format!(" in {place}") };
            message!("the rule for {}: `{}`{} has no effect: {}", quoted(resource_type), key, inside, why)
        }
        Warning::Rule(resource_type, doubt) => rule_doubt::explain(resource_type, doubt),
        Warning::MoreAboutRules(count) => message!("there are more warnings about your rules ({} not listed)", count),
        Warning::Mistyped(Mistyped { is_capture, path, closest_key }) => {
            let (flag, effect) = if *is_capture { ("--capture", "gives null") } else { ("--fail-on", "never holds") };
            message!("{} finds no `{}`, and so {}; did you mean `{}`?", Message::from(flag), path, effect, closest_key)
        }
        Warning::MixedTargets(kinds) => message!(
            "the same condition is given to targets of different kinds ({}); a spec can give each its own",
            first_few(kinds.iter().map(target_kind), ", ")
        ),
        Warning::PassedOver { flag, targets } => message!(
            "{} is for a resource's id, and does not apply to {}, for which the run waits until ready",
            Message::from(*flag),
            first_few(targets.iter().map(|target| quoted(target)), ", ")
        ),
    }
}

fn target_kind(kind: &TargetKind) -> String {
    match kind {
        TargetKind::Resource(kind) => kind.as_deref().unwrap_or("a resource"),
        TargetKind::Url => "a URL",
        TargetKind::Name => "a DNS name",
        TargetKind::Port => "a port",
        TargetKind::Gate => "a deployment, a group or a file, which ignores it",
    }
    .to_owned()
}

pub fn run_error(error: &RunError) -> Problem {
    match error {
        RunError::Input(problem) | RunError::Unsaved(problem) => problem.clone(),
        RunError::BadInput(problems) => {
            let mut first = problems.first().cloned().unwrap_or_default();
            first.details.extend(problems.iter().skip(1).map(Problem::on_one_line));
            first
        }
        RunError::Unfinished => Problem::new("the run has not ended, or was killed before it could write its result"),
        RunError::TooManyChecks => too_many_checks(),
        RunError::Skipped(skipped) => {
            let why = why_skipped(&skipped.why);
            Problem::new(message!(
                "--strict requires everything to be checked, and {} is not checked: {}",
                quoted(skipped.target()),
                why
            ))
            .hint("to leave it out on purpose, add --exclude")
        }
    }
}

pub fn why_skipped(why: &WhyNotSeen) -> Message {
    part::why_not_seen(why).on_one_line()
}
