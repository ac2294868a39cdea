//! Turns values into sentences.

mod check;
pub mod evidence;
pub mod finding;
mod label;
mod latest;
pub mod part;
mod sentence;
pub mod status;
mod trouble;

pub use check::{hint_while_waiting, in_full, reason, reason_above_parts};
pub use label::Label;

use crate::model::event::{Mistyped, TargetKind, Warning};
use crate::model::listing::SkipReason;
use crate::model::outcome::RunError;
use crate::model::plan::too_many_checks;
use crate::text::duration::display;
use crate::text::{Message, Problem, first_few, message, printable, quoted};

pub fn warning(warning: &Warning) -> Message {
    match warning {
        Warning::HoldCannotBeMet { timeout } => message!(
            "--stable-for cannot be met: it needs two looks, that far apart, within the timeout of {}",
            display(*timeout)
        ),
        Warning::IncompleteWhatIf(gap) => message!("{}; its deletions are left out", gap.reason),
        Warning::NotDeep(names) => message!(
            "--depth deep does not apply to {}, as own conditions replace the rule; --also keeps it",
            first_few(names.iter().map(|name| quoted(name)), ", ")
        ),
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
            Problem::new(message!("--strict allows no gap, and {} is not checked: {}", quoted(&skipped.id), why))
                .hint("to leave it out on purpose, add --exclude")
        }
    }
}

pub fn why_skipped(why: &SkipReason) -> Message {
    let words = match why {
        SkipReason::Seen(finding) => return finding::explain(finding).on_one_line(),
        SkipReason::Unreadable(why) => return printable(why).into(),
        SkipReason::OnlyInState => "Azure has no read that shows it",
        SkipReason::NotTried => "--depth shallow tries nothing in Entra",
        SkipReason::LeftOut => "the spec leaves it out",
        SkipReason::Excluded => "it is excluded",
        SkipReason::NoId => "it has no resource id",
        SkipReason::Expression => "its id is an unevaluated expression",
        SkipReason::NotEvaluated => "what-if could not evaluate it",
        SkipReason::MayNotChange => "what-if could not tell whether it changes",
        SkipReason::DoubtfulDeletion => "an incomplete what-if result may list a deletion wrongly",
    };
    words.into()
}
