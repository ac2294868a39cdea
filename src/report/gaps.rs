//! Reports what a run skipped or did not see. A gap that leaves doubt about readiness is a warning in every report.
//! Other gaps are only noted in the closing lines.

use super::console::Console;
use super::words::{self, Label};
use crate::model::not_seen::{NotSeen, WhyNotSeen};
use crate::model::outcome::{CheckOutcome, Outcome};
use crate::text::{OptionNames, cut, message, printable, quoted};

const MOST_IN_A_LOG: usize = 15;
/// A pipeline keeps only this many of a step's warnings.
const MOST_IN_A_PIPELINE: usize = 10;
const LONGEST: usize = 400;

pub fn print(outcome: &Outcome, console: &Console) {
    let most = if console.is_verbose { usize::MAX } else { MOST_IN_A_LOG };
    warnings(most, outcome, console.is_verbose, console.option_names).iter().for_each(|gap| console.loud_warning(gap));
}

/// Prints the gaps that are not warnings.
pub fn print_notes(outcome: &Outcome, console: &Console) {
    let names = console.option_names;
    let skipped = outcome.skipped.iter().filter(|each| !each.is_a_warning);
    let unchecked = unchecked_parts(outcome).filter(|(_, part)| !part.is_a_warning);
    let total = skipped.clone().count() + unchecked.clone().count();
    let most = if console.is_verbose { usize::MAX } else { MOST_IN_A_LOG };
    let skipped = skipped.map(|each| describe_skipped(each, console.is_verbose, names));
    for line in skipped.chain(unchecked.map(|(state, part)| describe_part(state, part, names))).take(most) {
        console.progress(&format!("  {}", printable(&line)));
    }
    if total > most {
        console.progress(&format!("  {}", overflow_line(total - most, names)));
    }
}

pub fn for_a_pipeline(outcome: &Outcome, names: OptionNames) -> Vec<String> {
    warnings(MOST_IN_A_PIPELINE, outcome, false, names)
}

/// Returns at most `most` warnings. If there are more, the last line counts those that were left out.
fn warnings(most: usize, outcome: &Outcome, has_whole_ids: bool, names: OptionNames) -> Vec<String> {
    let mut skipped: Vec<&NotSeen> = outcome.skipped.iter().filter(|each| each.is_a_warning).collect();
    // A resource that was read and then skipped is the most surprising, so it comes first.
    skipped.sort_by_key(|each| !matches!(each.why, WhyNotSeen::Answered(_)));
    let unchecked = unchecked_parts(outcome).filter(|(_, part)| part.is_a_warning);
    let total = skipped.len() + unchecked.clone().count();
    let part_lines = unchecked.map(|(state, part)| describe_part(state, part, names));
    let all = skipped.into_iter().map(|each| describe_skipped(each, has_whole_ids, names)).chain(part_lines);
    let mut gaps: Vec<String> = all.take(if total > most { most - 1 } else { most }).collect();
    if total > most {
        gaps.push(overflow_line(total - gaps.len(), names));
    }
    gaps
}

fn overflow_line(count: usize, names: OptionNames) -> String {
    message!("{} more are skipped or not seen; --output json has them all", count).render(names)
}

fn unchecked_parts(outcome: &Outcome) -> impl Iterator<Item = (&CheckOutcome, &NotSeen)> + Clone {
    outcome.checks.iter().flat_map(|state| state.seen.unchecked.iter().map(move |part| (state, part)))
}

fn describe_part(state: &CheckOutcome, unchecked: &NotSeen, names: OptionNames) -> String {
    let (part, why) = (words::part::name(&unchecked.what), words::part::why_not_seen(&unchecked.why).reason);
    cut(&format!("not seen: the {part} of {}, as {}", Label::of(state), why.render(names)), LONGEST)
}

fn describe_skipped(skipped: &NotSeen, has_whole_id: bool, names: OptionNames) -> String {
    let (what, why) =
        (if has_whole_id { quoted(skipped.target()) } else { Label::of_skipped(skipped).to_string() }, &skipped.why);
    cut(&format!("skipped {what}: {}", words::why_skipped(why).render(names)), LONGEST)
}
