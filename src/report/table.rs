//! The table that closes a run of several checks: what is not ready, and what was slowest. It fits 80 columns.

use std::cmp::Reverse;

use super::alike;
use super::console::Console;
use super::words::{self, Label};
use crate::model::outcome::{CheckOutcome, Outcome, Status};
use crate::text::duration::display;
use crate::text::{cut, message, printable};

const MOST_UNREADY: usize = 10;
const MOST_READY: usize = 5;
const LONGEST_NAME: usize = 56;
const LONGEST_REASON: usize = 75;

pub fn print(outcome: &Outcome, console: &Console) {
    let unready = alike::groups(outcome.unready());
    let mut ready: Vec<&CheckOutcome> =
        outcome.with_status(Status::Ready).filter(|state| state.check.is_resource()).collect();
    ready.sort_by_key(|state| Reverse(state.elapsed.saturating_sub(state.began)));
    let (listed, omitted) = unready.split_at(unready.len().min(MOST_UNREADY));
    let slowest = &ready[..ready.len().min(MOST_READY)];

    let shown = || listed.iter().map(|group| group[0]).chain(slowest.iter().copied());
    let name_width = shown().map(|state| name(state).chars().count()).max().unwrap_or(0);
    let status_width = shown().map(|state| state.status.word().len()).max().unwrap_or(0);
    let print_row = |state: &CheckOutcome| {
        let status = console.style.paint(state.status, &format!("{:status_width$}", state.status.word()));
        let took = display(state.elapsed.saturating_sub(state.began));
        console.progress(&format!("  {status}  {:name_width$} {took:>6}", name(state)));
    };
    for group in listed {
        print_row(group[0]);
        let reason = console.render(&words::reason(group[0]));
        console.progress(&format!("    {}", cut(&printable(&reason), LONGEST_REASON)));
        if group.len() > 1 {
            console.progress(&format!("    and {} more like it", group.len() - 1));
        }
    }
    if !omitted.is_empty() {
        let count: usize = omitted.iter().map(Vec::len).sum();
        console.progress(&console.render(&message!("  … and {} more not ready; --output json has them all", count)));
    }
    slowest.iter().copied().for_each(print_row);
    if ready.len() > slowest.len() {
        console.progress(&format!("  … and {} more ready, none of them slower", ready.len() - slowest.len()));
    }
}

/// A long name loses its middle, since its end distinguishes it from the next name.
fn name(state: &CheckOutcome) -> String {
    let name: Vec<char> = printable(&Label::brief(state).to_string()).chars().collect();
    if name.len() <= LONGEST_NAME {
        return String::from_iter(name);
    }
    let (start, end) = (&name[..LONGEST_NAME / 2 - 1], &name[name.len() - LONGEST_NAME / 2..]);
    format!("{}…{}", String::from_iter(start), String::from_iter(end))
}
