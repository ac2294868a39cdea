//! What a run did not see, though the user did not leave it out. Each is a warning, wherever the run reports.

use super::console::Console;
use super::words::{self, Label};
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::outcome::Outcome;
use crate::text::{OptionNames, cut, message, quoted};

const MOST_IN_A_LOG: usize = 15;
/// A pipeline keeps no more of a step's warnings.
const MOST_IN_A_PIPELINE: usize = 10;
const LONGEST: usize = 400;

pub fn print(outcome: &Outcome, console: &Console) {
    let most = if console.is_verbose { usize::MAX } else { MOST_IN_A_LOG };
    at_most(most, outcome, console.is_verbose, console.option_names).iter().for_each(|gap| console.loud_warning(gap));
}

pub fn for_a_pipeline(outcome: &Outcome, names: OptionNames) -> Vec<String> {
    at_most(MOST_IN_A_PIPELINE, outcome, false, names)
}

/// If there are more, the last one counts them.
fn at_most(most: usize, outcome: &Outcome, has_whole_ids: bool, names: OptionNames) -> Vec<String> {
    let mut skipped: Vec<&NotSeen> = outcome.skipped.iter().filter(|each| each.is_a_warning).collect();
    // What was read and then passed over is news, so it comes first.
    skipped.sort_by_key(|each| !matches!(each.why, WhyNotSeen::Answered(_)));
    let unchecked = outcome.checks.iter().flat_map(|state| state.seen.unchecked.iter().map(move |part| (state, part)));
    let unchecked = unchecked.filter(|(_, part)| part.is_a_warning);
    let total = skipped.len() + unchecked.clone().count();
    let of_parts = unchecked.map(|(state, unchecked)| {
        let (part, why) =
            (words::part::name(&unchecked.what), words::part::why_not_seen(&unchecked.why).reason.render(names));
        cut(&format!("not seen: the {part} of {}, as {why}", Label::of(state)), LONGEST)
    });
    let all = skipped.into_iter().map(|each| of_skipped(each, has_whole_ids, names)).chain(of_parts);
    let mut gaps: Vec<String> = all.take(if total > most { most - 1 } else { most }).collect();
    if total > most {
        gaps.push(
            message!("{} more are skipped or not seen; --output json has them all", total - gaps.len()).render(names),
        );
    }
    gaps
}

pub fn of_skipped(skipped: &NotSeen, has_whole_id: bool, names: OptionNames) -> String {
    let (what, why) =
        (if has_whole_id { quoted(skipped.target()) } else { Label::of_skipped(skipped).to_string() }, &skipped.why);
    cut(&format!("skipped {what}: {}", words::why_skipped(why).render(names)), LONGEST)
}
