//! What is shown while waiting: a line per change and a heartbeat, or the live view.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::time::Duration;

use super::console::Console;
use super::words::{self, Label};
use super::{Reporter, alike, live};
use crate::model::event::Event;
use crate::model::outcome::{CheckOutcome, Outcome, Status};
use crate::text::duration::display;
use crate::text::{FEW, counted, cut, first_few, printable};
use crate::text::{Message, Problem, message};

const HEARTBEAT: Duration = Duration::from_secs(30);
const FRAME: Duration = Duration::from_millis(200);
/// With more checks than this, the live view logs only failures; its rows and the closing table have the rest.
const FEW_CHECKS: usize = 3;
const MOST_HINTS: usize = 10;
const DETAIL_INDENT: &str = "           ";

pub struct Progress {
    console: Console,
    timeout: Duration,
    last_line_at: Duration,
    lines_drawn: usize,
    /// How many checks have been seen with each trouble.
    seen: HashMap<u64, usize>,
    /// For each trouble that has been logged often enough: its message, and the checks that have had it since their
    /// count was last printed.
    unlogged: BTreeMap<u64, (String, HashSet<usize>)>,
    hints: HashSet<Message>,
    /// The checks whose wait by time alone began since the last tick. Many of them share one line.
    by_time: BTreeSet<usize>,
}

impl Progress {
    pub fn new(console: Console) -> Self {
        let (timeout, last_line_at, seen, unlogged, hints, by_time) = Default::default();
        Self { console, timeout, last_line_at, lines_drawn: 0, seen, unlogged, hints, by_time }
    }

    /// Takes the live view off the screen.
    fn clear(&mut self) {
        if self.lines_drawn > 0 {
            self.console.raw_progress(live::erase(std::mem::take(&mut self.lines_drawn)));
        }
    }

    fn log(&mut self, outcome: &Outcome, text: &str) {
        self.clear();
        self.last_line_at = outcome.elapsed;
        self.console.progress(&format!("[{:>6}] {}", display(outcome.elapsed), printable(text)));
    }

    fn log_change(&mut self, outcome: &Outcome, index: usize, related: &[usize]) {
        let state = &outcome.checks[index];
        // A single check's outcome is printed by the closing lines, straight after.
        if outcome.checks.len() == 1 && state.status != Status::Pending && state.check.is_resource() {
            return;
        }
        if words::assumed_ready_at(state).is_some() {
            self.by_time.insert(index);
            if outcome.checks.len() == 1 {
                self.log_waits_by_time(outcome);
            }
            return;
        }
        let is_only_in_live_view =
            self.console.is_live && outcome.checks.len() > FEW_CHECKS && state.status != Status::Failed;
        if !is_only_in_live_view && !self.count_if_repeated(outcome, index) {
            let reason = if related.is_empty() { words::reason(state) } else { words::reason_above_parts(state) };
            let reason = shortened(&reason, &self.console);
            self.log(outcome, &format!("{}{}: {reason}", Label::of(state), status(state)));
            for related in related.iter().take(FEW).filter_map(|index| state.related.get(*index)) {
                self.log_below(&shortened(&words::part::row(related), &self.console));
            }
        }
        self.log_any_hint(outcome, state, is_only_in_live_view);
    }

    fn log_below(&self, text: &str) {
        self.console.progress(&format!("{DETAIL_INDENT}{}", printable(text)));
    }

    /// Records the check's trouble. Returns true if enough other checks have been logged with the same trouble, so that
    /// this check is only counted and gets no line of its own.
    fn count_if_repeated(&mut self, outcome: &Outcome, index: usize) -> bool {
        let state = &outcome.checks[index];
        if state.status <= Status::Ready || outcome.checks.len() <= alike::MAX_REPORTED_SEPARATELY {
            return false;
        }
        let group_key = alike::group_key(state);
        let seen = self.seen.entry(group_key).or_default();
        *seen += 1;
        if *seen > alike::MAX_REPORTED_SEPARATELY {
            let reason = || shortened(&words::reason(state), &self.console);
            let words = || format!("{}{}: {}", Label::of(state), status(state), reason());
            self.unlogged.entry(group_key).or_insert_with(|| (words(), HashSet::new())).1.insert(index);
        }
        *seen > alike::MAX_REPORTED_SEPARATELY
    }

    fn log_waits_by_time(&mut self, outcome: &Outcome) {
        let states = std::mem::take(&mut self.by_time).into_iter().filter_map(|index| outcome.checks.get(index));
        for (state, until, others) in words::waits_by_time_in_groups(states) {
            let more = if others > 0 { format!(", and {others} more like it") } else { String::new() };
            let end = message!("until {} UTC; --settle changes that", time_of_day(outcome, until));
            let (reason, end) = (shortened(&words::reason(state), &self.console), self.console.render(&end));
            self.log(outcome, &format!("{}{more}: {reason} ({end})", Label::of(state)));
        }
    }

    fn log_counts(&mut self, outcome: &Outcome) {
        self.log_waits_by_time(outcome);
        for (words, checks) in std::mem::take(&mut self.unlogged).into_values() {
            let others =
                if checks.len() > 1 { format!(" (and {} more like it)", checks.len() - 1) } else { String::new() };
            self.log(outcome, &format!("{words}{others}"));
        }
    }

    /// Prints a hint that the user can act on while the wait goes on. Each hint is printed once.
    fn log_any_hint(&mut self, outcome: &Outcome, state: &CheckOutcome, needs_heading: bool) {
        let is_repeated =
            || self.seen.get(&alike::group_key(state)).is_some_and(|seen| *seen > alike::MAX_REPORTED_SEPARATELY);
        if state.status != Status::Pending || self.hints.len() == MOST_HINTS || is_repeated() {
            return;
        }
        let Some(hint) = words::hint_while_waiting(state).filter(|hint| self.hints.insert(hint.clone())) else {
            return;
        };
        if needs_heading {
            self.log(outcome, &self.label_and_reason(state));
        }
        if let Some(until) = state.latest.role_awaited_until {
            self.log_below(&format!("waiting for a role until {} UTC", time_of_day(outcome, until.min(self.timeout))));
        }
        self.log_below(&format!("hint: {}", self.console.render(&hint)));
    }

    fn label_and_reason(&self, state: &CheckOutcome) -> String {
        format!("{}: {}", Label::of(state), shortened(&words::reason(state), &self.console))
    }

    fn heartbeat(&mut self, outcome: &Outcome) {
        let pending: Vec<&CheckOutcome> = outcome.with_status(Status::Pending).collect();
        let text = match pending[..] {
            [] => "the recheck".to_owned(),
            [only] => self.label_and_reason(only),
            _ if let Some(until) =
                pending.iter().map(|state| words::assumed_ready_at(state)).collect::<Option<Vec<_>>>() =>
            {
                let last = time_of_day(outcome, until.into_iter().max().unwrap_or_default());
                format!("{} that are waited for by time alone, the last until {last} UTC", pending.len())
            }
            _ => format!(
                "{} of {}: {}",
                pending.len(),
                outcome.resources().count().max(pending.len()),
                first_few(pending.iter().map(|state| Label::of(state).to_string()), ", ")
            ),
        };
        self.log(outcome, &format!("still waiting for {text}"));
    }
}

fn shortened(message: &Message, console: &Console) -> String {
    cut(&console.render(message), 300)
}

/// `at` counts from the run's start.
fn time_of_day(outcome: &Outcome, at: Duration) -> String {
    outcome.time_of_day(at.max(outcome.elapsed)).strftime("%H:%M:%S").to_string()
}

fn status(state: &CheckOutcome) -> String {
    match state.status {
        Status::Pending => String::new(),
        // A lookup has only found the name, which does not show that the resource is ready.
        Status::Ready if state.check.finder().is_some() => " found".to_owned(),
        other => format!(" {}", other.word()),
    }
}

impl Reporter for Progress {
    fn tick_interval(&self) -> Duration {
        if self.console.is_live { FRAME } else { HEARTBEAT / 6 }
    }

    fn notice(&mut self, event: &Event, outcome: &Outcome) {
        if matches!(event, Event::Tick) {
            self.log_counts(outcome);
        }
        match *event {
            Event::Started { timeout } => {
                self.timeout = timeout;
                let what = match &outcome.checks[..] {
                    [only] => Label::of(only).to_string(),
                    all => counted(all.len(), "check"),
                };
                let is_once = outcome.checks.iter().all(|state| state.check.policy.timing.once);
                self.log(
                    outcome,
                    &if is_once {
                        format!("polling {what} once")
                    } else {
                        format!("waiting up to {} for {what}", display(timeout))
                    },
                );
            }
            Event::Warning(ref warning) => {
                self.log(outcome, &format!("warning: {}", self.console.render(&words::warning(warning))))
            }
            Event::Changed { check, ref related } => self.log_change(outcome, check, related),
            Event::Rechecking(count) => {
                self.log(outcome, &format!("rechecking {}, last seen ready a while ago", counted(count, "resource")));
            }
            Event::Tick if self.console.is_live => {
                let lines =
                    live::frame(outcome, self.timeout, self.console.style, self.console.option_names, live::window());
                self.console.raw_progress(live::erase(self.lines_drawn) + &live::draw(&lines));
                self.lines_drawn = lines.len();
            }
            Event::Tick if outcome.elapsed >= self.last_line_at + HEARTBEAT => self.heartbeat(outcome),
            Event::Tick => {}
        }
    }

    fn finish(&mut self, outcome: &Outcome) -> Result<(), Problem> {
        self.log_counts(outcome);
        self.clear();
        Ok(())
    }
}
