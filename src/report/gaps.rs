//! What a run did not see. What leaves doubt is a warning, wherever the run reports. The closing lines mention the rest.

use super::console::Console;
use super::words::{self, Label};
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::outcome::{CheckOutcome, Outcome};
use crate::text::{OptionNames, cut, message, printable, quoted};

const MOST_IN_A_LOG: usize = 15;
/// A pipeline keeps no more of a step's warnings.
const MOST_IN_A_PIPELINE: usize = 10;
const LONGEST: usize = 400;

pub fn print(outcome: &Outcome, console: &Console) {
    let most = if console.is_verbose { usize::MAX } else { MOST_IN_A_LOG };
    at_most(most, outcome, console.is_verbose, console.option_names).iter().for_each(|gap| console.loud_warning(gap));
}

/// Prints what was skipped or not seen, and is no warning.
pub fn mention_the_rest(outcome: &Outcome, console: &Console) {
    let names = console.option_names;
    let skipped = outcome.skipped.iter().filter(|each| !each.is_a_warning);
    let unchecked = unchecked_parts(outcome).filter(|(_, part)| !part.is_a_warning);
    let total = skipped.clone().count() + unchecked.clone().count();
    let most = if console.is_verbose { usize::MAX } else { MOST_IN_A_LOG };
    let skipped = skipped.map(|each| of_skipped(each, console.is_verbose, names));
    for line in skipped.chain(unchecked.map(|(state, part)| of_a_part(state, part, names))).take(most) {
        console.progress(&format!("  {}", printable(&line)));
    }
    if total > most {
        console.progress(&format!("  {}", count_of_the_others(total - most, names)));
    }
}

pub fn for_a_pipeline(outcome: &Outcome, names: OptionNames) -> Vec<String> {
    at_most(MOST_IN_A_PIPELINE, outcome, false, names)
}

/// If there are more, the last one counts them.
fn at_most(most: usize, outcome: &Outcome, has_whole_ids: bool, names: OptionNames) -> Vec<String> {
    let mut skipped: Vec<&NotSeen> = outcome.skipped.iter().filter(|each| each.is_a_warning).collect();
    // A resource that was read and then skipped is the most surprising, so it comes first.
    skipped.sort_by_key(|each| !matches!(each.why, WhyNotSeen::Answered(_)));
    let unchecked = unchecked_parts(outcome).filter(|(_, part)| part.is_a_warning);
    let total = skipped.len() + unchecked.clone().count();
    let of_parts = unchecked.map(|(state, part)| of_a_part(state, part, names));
    let all = skipped.into_iter().map(|each| of_skipped(each, has_whole_ids, names)).chain(of_parts);
    let mut gaps: Vec<String> = all.take(if total > most { most - 1 } else { most }).collect();
    if total > most {
        gaps.push(count_of_the_others(total - gaps.len(), names));
    }
    gaps
}

fn count_of_the_others(count: usize, names: OptionNames) -> String {
    message!("{} more are skipped or not seen; --output json has them all", count).render(names)
}

fn unchecked_parts(outcome: &Outcome) -> impl Iterator<Item = (&CheckOutcome, &NotSeen)> + Clone {
    outcome.checks.iter().flat_map(|state| state.seen.unchecked.iter().map(move |part| (state, part)))
}

fn of_a_part(state: &CheckOutcome, unchecked: &NotSeen, names: OptionNames) -> String {
    let (part, why) = (words::part::name(&unchecked.what), words::part::why_not_seen(&unchecked.why).reason);
    cut(&format!("not seen: the {part} of {}, as {}", Label::of(state), why.render(names)), LONGEST)
}

fn of_skipped(skipped: &NotSeen, has_whole_id: bool, names: OptionNames) -> String {
    let (what, why) =
        (if has_whole_id { quoted(skipped.target()) } else { Label::of_skipped(skipped).to_string() }, &skipped.why);
    cut(&format!("skipped {what}: {}", words::why_skipped(why).render(names)), LONGEST)
}
