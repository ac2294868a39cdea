//! The view on a terminal: a row for each unfinished check with its parts below it, and a bar for the whole.

use std::time::Duration;

use super::style::Style;
use super::words::{self, Label};
use crate::model::outcome::{CheckOutcome, Outcome, Status};
use crate::model::verdict::State;
use crate::text::duration::display;
use crate::text::{OptionNames, cut, printable};

const MOST_ROWS: usize = 30;
const MOST_PARTS: usize = 3;
const LONGEST_NAME: usize = 40;

/// The lines of one frame. They fit the window, so that the next frame can erase them.
pub fn frame(
    outcome: &Outcome,
    timeout: Duration,
    style: Style,
    names: OptionNames,
    (width, height): (usize, usize),
) -> Vec<String> {
    let fit = |line: String| cut(&line, width.saturating_sub(2));
    let polled = outcome.with_status(Status::Pending).filter(|state| words::assumed_ready_at(state).is_none());
    let by_time = words::waits_by_time_in_groups(outcome.checks.iter());
    let pending: Vec<&CheckOutcome> = polled.chain(by_time.iter().map(|(state, ..)| *state)).collect();
    // One row stays free above the frame, since tmux saves to its history whatever is erased from the top corner.
    let room = height.saturating_sub(4).min(MOST_ROWS);
    let shown = &pending[..pending.len().min(room)];
    let name = |state: &CheckOutcome| cut(&printable(&Label::brief(state).to_string()), LONGEST_NAME);
    let name_width = shown.iter().map(|state| name(state).chars().count()).max().unwrap_or(0);
    let elapsed = |since: Duration| display(Duration::from_secs(outcome.elapsed.saturating_sub(since).as_secs()));
    let mut spare_rows = room - shown.len();
    let mut lines = Vec::new();
    for state in shown {
        if let Some((_, until, others)) = by_time.iter().find(|(grouped, ..)| std::ptr::eq(*grouped, *state)) {
            let left = display(Duration::from_secs(until.saturating_sub(outcome.elapsed).as_secs()));
            let more = if *others > 0 { format!(", with {others} more") } else { String::new() };
            lines.push(fit(format!(
                "  {:name_width$} {:>6}  waiting by time alone{more}: {left} to go",
                name(state),
                elapsed(state.began)
            )));
            continue;
        }
        let unready = state.related.iter().filter(|related| related.state != State::Ready);
        let parts = Vec::from_iter(unready.take(spare_rows.min(MOST_PARTS)).map(words::part::row));
        spare_rows -= parts.len();
        let reason = if parts.is_empty() { words::reason(state) } else { words::reason_above_parts(state) };
        let reason = reason.render(names);
        lines.push(fit(format!("  {:name_width$} {:>6}  {}", name(state), elapsed(state.began), printable(&reason))));
        lines.extend(parts.iter().map(|part| fit(format!("    {}", printable(&part.render(names))))));
    }
    if pending.len() > shown.len() && height > 2 {
        lines.push(fit(format!("  … and {} more", pending.len() - shown.len())));
    }
    let count = |status| outcome.resources().filter(|state| state.status == status).count();
    let (total, ready, waiting) = (outcome.resources().count(), count(Status::Ready), count(Status::Pending));
    let given_up = match total - ready - waiting {
        0 => String::new(),
        count => format!(", {count} given up"),
    };
    let figures = fit(format!(" {ready}/{total} ready{given_up}, {} of {}", elapsed(Duration::ZERO), display(timeout)));
    let length = width.saturating_sub(figures.chars().count() + 1).min(30);
    let filled = length * (total - waiting) / total.max(1);
    let colour = if given_up.is_empty() { Status::Ready } else { Status::Failed };
    lines.push(format!("{}{}{figures}", style.paint(colour, &"█".repeat(filled)), "░".repeat(length - filled)));
    lines
}

pub fn window() -> (usize, usize) {
    terminal_size::terminal_size_of(std::io::stderr())
        .map_or((80, 24), |(width, height)| (width.0.into(), height.0.into()))
}

/// Line wrapping is off while drawing, since a wide character takes two columns and could make a line wrap.
pub fn draw(lines: &[String]) -> String {
    format!("\x1b[?7l{}\x1b[?7h\n", lines.join("\n"))
}

pub fn erase(lines: usize) -> String {
    if lines == 0 { String::new() } else { format!("\x1b[{lines}A\r\x1b[J") }
}

#[cfg(test)]
mod tests {
    use std::rc::Rc;

    use super::*;
    use crate::catalogue::Catalogue;
    use crate::input::job::Job;
    use crate::model::finding::WaitByTime;
    use crate::model::related::{PartName, Related};
    use crate::model::{finding::Fact, latest::Latest, trouble::Trouble};

    #[test]
    fn waits_by_time_alone_count_down_in_one_row() {
        let ports: Vec<String> = (1..=40).map(|port| format!("localhost:{port}")).collect();
        let spec = serde_json::json!({"tcp": ports}).to_string();
        let plan = Job::of(&[("STATECHECK_SPEC", spec)].into_iter().collect(), &Catalogue::built_in()).plan;
        let age = Duration::from_secs(120);
        let by_time = |check| {
            let mut state = CheckOutcome::new(Rc::new(check), Duration::ZERO);
            let fact = Fact::WaitByTime(Box::new(WaitByTime { age, is_over: false, probe: None, access: None }));
            state.latest.record(State::Pending, fact.into());
            state.seen.assumed_ready_at = Some(age);
            state
        };
        let checks = plan.checks.into_iter().map(by_time).collect();
        let outcome = Outcome { checks, elapsed: Duration::from_secs(75), ..Outcome::default() };
        let lines = frame(&outcome, age, Style { has_colour: false }, OptionNames::Flags, (100, 24));
        assert!(lines.len() == 2 && lines[0].ends_with("waiting by time alone, with 39 more: 45s to go"), "{lines:#?}");
    }

    #[test]
    fn thousands_of_checks_fit_any_window() {
        let ports: Vec<String> = (1..=5000).map(|port| format!("localhost:{port}")).collect();
        let spec = serde_json::json!({"tcp": ports}).to_string();
        let plan = Job::of(&[("STATECHECK_SPEC", spec)].into_iter().collect(), &Catalogue::built_in()).plan;
        let mut latest = Latest::default();
        latest.record(State::Pending, Fact::Trouble(Trouble::DnsSettings("a long reason\n".repeat(30))).into());
        let part = PartName {
            target: "r".to_owned(),
            called: "revision".to_owned(),
            name: Some("api--2".to_owned()),
            is_list: false,
        };
        let related =
            Related { part, level: 1, state: State::Pending, finding: Rc::new(Fact::StillExists(None).into()) };
        let state = |(index, check)| CheckOutcome {
            status: if index < 1000 { Status::Ready } else { Status::Pending },
            latest: latest.clone(),
            related: vec![related.clone(); 5],
            ..CheckOutcome::new(Rc::new(check), Duration::ZERO)
        };
        let mut outcome =
            Outcome { checks: plan.checks.into_iter().enumerate().map(state).collect(), ..Outcome::default() };
        let draw =
            |window| frame(&outcome, Duration::from_secs(60), Style { has_colour: false }, OptionNames::Flags, window);
        for (width, height) in [(80, 24), (200, 100), (20, 5), (3, 2)] {
            let lines = draw((width, height));
            assert!(
                lines.len() < height
                    && lines.iter().all(|line| line.chars().count() < width && !line.contains(['\n', '\x1b'])),
                "{lines:#?}"
            );
        }
        assert_eq!(
            draw((80, 24))[20..],
            ["  … and 3980 more".to_owned(), format!("{}{} 1000/5000 ready, 0s of 1m", "█".repeat(6), "░".repeat(24))]
        );
        outcome.checks.truncate(1001);
        let lines = frame(&outcome, Duration::from_secs(60), Style { has_colour: false }, OptionNames::Flags, (80, 24));
        assert_eq!(lines[1..4], ["    └ revision api--2: it still exists"; 3]);
    }
}
