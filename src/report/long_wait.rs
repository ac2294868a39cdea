//! Summarises a long wait, for a log in which many waits run side by side.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use super::console::Console;
use super::words::{self, Label};
use super::{Reporter, closing};
use crate::model::event::Event;
use crate::model::outcome::{Outcome, Status};
use crate::text::duration::display;
use crate::text::{FEW, Problem, cut, printable};

const LONG: Duration = Duration::from_secs(60);

pub struct LongWait {
    console: Console,
    /// What each check was last waiting for, by its name.
    waited_for: HashMap<String, String>,
}

impl LongWait {
    pub fn new(console: Console) -> Self {
        Self { console, waited_for: HashMap::new() }
    }

    /// The totals, and then the checks that took longest.
    fn lines(&self, outcome: &Outcome) -> Vec<String> {
        if outcome.elapsed <= LONG {
            return Vec::new();
        }
        let mut slowest: Vec<_> =
            outcome.checks.iter().filter_map(|state| Some((state, self.waited_for.get(&state.check.name)?))).collect();
        slowest.sort_by_key(|(state, _)| Reverse(state.elapsed));
        let mut lines = vec![format!("summary of a long wait: {}", closing::summary(outcome))];
        for (state, reason) in slowest.into_iter().take(FEW) {
            lines.push(format!("  {} was waited for until {}: {reason}", Label::of(state), display(state.elapsed)));
        }
        lines
    }
}

impl Reporter for LongWait {
    fn notice(&mut self, event: &Event, outcome: &Outcome) {
        if let Event::Changed { check, .. } = event
            && let Some(state) = outcome.checks.get(*check).filter(|state| state.status == Status::Pending)
        {
            self.waited_for.insert(state.check.name.clone(), cut(&self.console.render(&words::reason(state)), 300));
        }
    }

    fn finish(&mut self, outcome: &Outcome) -> Result<(), Problem> {
        self.lines(outcome).iter().for_each(|line| self.console.progress(&printable(line)));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::Catalogue;
    use crate::input::job::Job;
    use crate::model::environment::Environment;
    use crate::model::finding::Fact;
    use crate::model::outcome::CheckOutcome;
    use crate::model::verdict::State;

    #[test]
    fn only_a_wait_of_over_a_minute_is_summed_up_with_what_it_waited_for() {
        let environment = Environment::from_iter([("STATECHECK_SPEC", r#"{"tcp": ["slow:1", "quick:1"]}"#.to_owned())]);
        let checks = Job::of(&environment, &Catalogue::built_in()).plan.checks.into_iter();
        let checks = checks.map(|check| CheckOutcome::new(check.into(), Duration::ZERO)).collect();
        let mut outcome = Outcome { checks, elapsed: LONG, ..Outcome::default() };
        let mut reporter = LongWait::new(Console::open(&environment).unwrap());
        outcome.checks[0].latest.record(State::Pending, Fact::Port { is_open: false }.into());
        reporter.notice(&Event::Changed { check: 0, related: Vec::new() }, &outcome);
        outcome.checks.iter_mut().for_each(|state| state.set_status(Status::Ready));
        assert!(reporter.lines(&outcome).is_empty());

        (outcome.elapsed, outcome.checks[0].elapsed) = (2 * LONG, 2 * LONG);
        let expected = [
            "summary of a long wait: 2 checked (2 ready), 0 skipped, after 2m",
            r#"  port "slow:1" was waited for until 2m: it accepts no connection"#,
        ];
        assert_eq!(reporter.lines(&outcome), expected);
    }
}
