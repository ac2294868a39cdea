//! The closing lines of a run: what was seen, how much that proves, and what was not seen.

use jiff::SignedDuration;

use super::console::Console;
use super::words::{self, Label};
use super::{Reporter, failures, gaps, table};
use crate::catalogue::Proof;
use crate::model::check::Origin;
use crate::model::outcome::{CheckOutcome, Outcome, Status};
use crate::model::policy::Goal;
use crate::model::read::Read;
use crate::model::verdict::PointInTime;
use crate::text::duration::{self, display};
use crate::text::{FEW, Message, Problem, cut, message, printable, quoted, shell_word};

const MOST_LINES: usize = 15;

pub struct Closing(pub Console);

impl Reporter for Closing {
    fn finish(&mut self, outcome: &Outcome) -> Result<(), Problem> {
        let console = &self.0;
        match &outcome.checks[..] {
            [only] if outcome.skipped.is_empty() && only.check.is_resource() && only.check.origin == Origin::Named => {
                print_single_check(only, console);
                print_ages(outcome, console);
                print_unchecked_group_contents(outcome, console);
                print_deeper_checks(outcome, console);
                gaps::print_notes(outcome, console);
                gaps::print(outcome, console);
            }
            _ => {
                table::print(outcome, console);
                print_ages(outcome, console);
                print_proofs(outcome, console);
                print_unchecked_group_contents(outcome, console);
                print_deeper_checks(outcome, console);
                print_failed_deployments(outcome, console);
                print_unmatched_excludes(outcome, console);
                gaps::print_notes(outcome, console);
                gaps::print(outcome, console);
                if outcome.has_checked_nothing() {
                    console.warning("nothing was checked, so no resource is known to be ready");
                }
                let status = console.style.paint(outcome.status(), &format!("{}:", outcome.status().word()));
                console.progress(&format!("{status} {}", summary(outcome)));
            }
        }
        failures::print(outcome, console);
        Ok(())
    }
}

fn print_single_check(state: &CheckOutcome, console: &Console) {
    let (Status::Ready, Some(proof)) = (state.status, state.proof()) else {
        return;
    };
    let reason = console.render(&words::reason(state));
    let text = format!("{} after {}: {reason}", Label::of(state), display(state.elapsed));
    console.progress(&format!("{} {}", console.style.paint(Status::Ready, "ready:"), printable(&text)));
    for related in state.related.iter().take(FEW) {
        console.progress(&format!("  {}", printable(&cut(&console.render(&words::part::row(related)), 300))));
    }
    console.progress(&format!("  proof: {}", describe_proof(proof)));
}

/// For a ready check in a report: its reason, its proof, and the parts that were not seen.
pub fn what_was_seen(state: &CheckOutcome) -> Vec<Message> {
    let proof = state.proof().map(|proof| format!(" ({})", describe_proof(proof))).unwrap_or_default();
    let unseen = state.seen.unchecked.iter().take(FEW).map(|unchecked| {
        message!(
            "not seen: its {}, as {}",
            words::part::name(&unchecked.what),
            words::part::why_not_seen(&unchecked.why).reason
        )
    });
    [message!("{}{}", words::reason(state), proof)].into_iter().chain(unseen).collect()
}

fn describe_proof(proof: Proof) -> &'static str {
    match proof {
        Proof::Serving => "seen serving",
        Proof::State => "seen ready by state",
        Proof::Provisioned => "only seen provisioned",
        Proof::Aged => "assumed ready by time alone, and not seen",
        Proof::Exists => "only seen to exist",
    }
}

/// Prints how long ago each named deployment ended, since a deployment with that name may be weeks old.
fn print_ages(outcome: &Outcome, console: &Console) {
    for state in outcome.checks.iter().filter(|state| state.check.origin == Origin::Named).take(MOST_LINES) {
        if let Some(ended) = state.seen.ended {
            console.progress(&printable(&format!("  {} ended {} ago", Label::of(state), age(ended, outcome))));
        }
    }
}

fn age(time: PointInTime, outcome: &Outcome) -> String {
    let age = SignedDuration::try_from(outcome.elapsed).map(|now| now - time.run_offset).unwrap_or_default();
    duration::roughly(age.unsigned_abs())
}

fn print_proofs(outcome: &Outcome, console: &Console) {
    // Gates are left out. A gate only lists resources, so counting it would make the tally look weaker than it is.
    let resources = || outcome.with_status(Status::Ready).filter(|state| state.check.is_resource());
    let mut counts = Vec::new();
    for proof in [Proof::Serving, Proof::State, Proof::Provisioned, Proof::Aged, Proof::Exists] {
        let count = resources().filter(|state| state.proof() == Some(proof)).count();
        if count > 0 {
            counts.push(format!("{count} {}", describe_proof(proof)));
        }
    }
    // Two counts per line fit in 80 columns.
    for (index, some) in counts.chunks(2).enumerate() {
        console.progress(&format!("  {} {}", if index == 0 { "proof:" } else { "      " }, some.join(", ")));
    }
}

/// Points out that a named group's contents were not checked. A group is Succeeded as soon as it exists, whatever the
/// state of its resources.
fn print_unchecked_group_contents(outcome: &Outcome, console: &Console) {
    let named = outcome.with_status(Status::Ready).filter(|state| state.check.origin == Origin::Named);
    for state in named.filter(|state| state.check.policy.goal == Goal::BuiltIn).take(MOST_LINES) {
        if let Read::Arm(read) = &*state.check.read
            && read.id.is_scope()
        {
            let (label, id) = (Label::of(state), shell_word(read.id.path()));
            let line = message!("  what is in {} was not checked; for that, use --scope {}", label, id);
            console.progress(&printable(&console.render(&line)));
        }
    }
}

/// Mentions a group's failed deployments. The resources that they never created are in no list, so the group can pass
/// without those resources.
fn print_failed_deployments(outcome: &Outcome, console: &Console) {
    for state in outcome.with_status(Status::Ready) {
        let failed = &state.seen.failed_deployments;
        for (name, ended) in failed.iter().take(FEW) {
            let (name, group, age) = (quoted(name), Label::of(state), age(*ended, outcome));
            console.progress(&printable(&format!("  deployment {name} of {group} failed {age} ago")));
        }
        if failed.len() > FEW {
            console.progress(&format!("  so did {} more", failed.len() - FEW));
        }
    }
}

fn print_unmatched_excludes(outcome: &Outcome, console: &Console) {
    for pattern in outcome.unmatched_excludes.iter().take(MOST_LINES) {
        let line = message!("  --exclude {} matched nothing", shell_word(&pattern.to_string()));
        console.progress(&printable(&console.render(&line)));
    }
}

/// Suggests `--depth deep` for new resources. A new resource may not be serving yet, and a user who names it is about
/// to use it.
fn print_deeper_checks(outcome: &Outcome, console: &Console) {
    let named = outcome.with_status(Status::Ready).filter(|state| state.check.origin == Origin::Named);
    let with_more: Vec<&CheckOutcome> = named.filter(|state| state.seen.has_deeper_checks).collect();
    let line = match with_more.as_slice() {
        [] => return,
        [only] => message!("  {} is new; --depth deep would check more of it", Label::of(only)),
        several => message!("  --depth deep would check more of {} new resources", several.len()),
    };
    console.progress(&printable(&console.render(&line)));
}

pub fn summary(outcome: &Outcome) -> String {
    let statuses = [Status::Failed, Status::Error, Status::TimedOut, Status::Pending, Status::Ready];
    let counts =
        statuses.map(|status| (outcome.resources().filter(|state| state.status == status).count(), status.word()));
    let counts: Vec<String> =
        counts.iter().filter(|(count, _)| *count > 0).map(|(count, word)| format!("{count} {word}")).collect();
    let counts = if counts.is_empty() { String::new() } else { format!(" ({})", counts.join(", ")) };
    format!(
        "{} checked{counts}, {} skipped, after {}",
        outcome.resources().count(),
        outcome.skipped.len(),
        display(outcome.elapsed)
    )
}
