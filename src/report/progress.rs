//! What is shown while waiting: a line per change and a heartbeat, or the live view.

use std::time::Duration;

use super::console::Console;
use super::words::{self, Label};
use super::{Reporter, live};
use crate::model::event::Event;
use crate::model::outcome::{CheckOutcome, Outcome, Status};
use crate::text::Problem;
use crate::text::duration::display;
use crate::text::{FEW, counted, cut, first_few, printable};

const HEARTBEAT: Duration = Duration::from_secs(30);
const FRAME: Duration = Duration::from_millis(200);
/// With more checks than this, the live view logs only failures; its rows and the closing table have the rest.
const FEW_CHECKS: usize = 3;
const UNDER_THE_TIME: &str = "           ";

pub struct Progress {
    console: Console,
    timeout: Duration,
    last_line_at: Duration,
    lines_drawn: usize,
}

impl Progress {
    pub fn new(console: Console) -> Self {
        Self { console, timeout: Duration::ZERO, last_line_at: Duration::ZERO, lines_drawn: 0 }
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

    fn log_change(&mut self, outcome: &Outcome, state: &CheckOutcome, related: &[usize]) {
        // A lone check's ending is told by the closing words, straight after.
        let is_told_next = outcome.checks.len() == 1 && state.status != Status::Pending && state.check.is_resource();
        let is_in_a_row = self.console.is_live && outcome.checks.len() > FEW_CHECKS && state.status != Status::Failed;
        if !is_told_next && !is_in_a_row {
            let status =
                if state.status == Status::Pending { String::new() } else { format!(" {}", state.status.word()) };
            let reason = if related.is_empty() { words::reason(state) } else { words::reason_above_parts(state) };
            // That a name was found does not make its resource ready.
            let status =
                if state.check.finder().is_some() && state.status == Status::Ready { " found" } else { &status };
            self.log(outcome, &format!("{}{status}: {}", Label::of(&state.check), cut(&reason, 300)));
            for related in related.iter().take(FEW).filter_map(|index| state.related.get(*index)) {
                self.console.progress(&format!("{UNDER_THE_TIME}{}", printable(&cut(&words::part::row(related), 300))));
            }
        }
    }

    fn heartbeat(&mut self, outcome: &Outcome) {
        let pending: Vec<&CheckOutcome> = outcome.with_status(Status::Pending).collect();
        let text = match pending[..] {
            [] => "the recheck".to_owned(),
            [only] => format!("{}: {}", Label::of(&only.check), cut(&words::reason(only), 300)),
            _ => format!(
                "{} of {}: {}",
                pending.len(),
                outcome.checks.len(),
                first_few(pending.iter().map(|state| Label::of(&state.check).to_string()), ", ")
            ),
        };
        self.log(outcome, &format!("still waiting for {text}"));
    }
}

impl Reporter for Progress {
    fn tick_interval(&self) -> Duration {
        if self.console.is_live { FRAME } else { HEARTBEAT / 6 }
    }

    fn notice(&mut self, event: &Event, outcome: &Outcome) {
        match *event {
            Event::Started { timeout } => {
                self.timeout = timeout;
                let what = match &outcome.checks[..] {
                    [only] if only.check.finder().is_some() => Label::of(&only.check).to_string(),
                    [only] => only.check.read.target(),
                    all => counted(all.len(), "check"),
                };
                let is_once = outcome.checks.iter().all(|state| state.check.policy.timing.once);
                self.log(
                    outcome,
                    &if is_once {
                        format!("looking once at {what}")
                    } else {
                        format!("waiting up to {} for {what}", display(timeout))
                    },
                );
            }
            Event::Warning(ref warning) => self.log(outcome, &format!("warning: {}", words::warning(warning))),
            Event::Changed { check, ref related } => self.log_change(outcome, &outcome.checks[check], related),
            Event::Rechecking(count) => {
                self.log(outcome, &format!("rechecking {}, last seen ready a while ago", counted(count, "resource")));
            }
            Event::Tick if self.console.is_live => {
                let lines = live::frame(outcome, self.timeout, self.console.style, live::window());
                self.console.raw_progress(live::erase(self.lines_drawn) + &live::draw(&lines));
                self.lines_drawn = lines.len();
            }
            Event::Tick if outcome.elapsed >= self.last_line_at + HEARTBEAT => self.heartbeat(outcome),
            Event::Tick => {}
        }
    }

    fn finish(&mut self, _: &Outcome) -> Result<(), Problem> {
        self.clear();
        Ok(())
    }
}
