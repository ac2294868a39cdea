//! Durations as people write and read them.

use std::time::Duration;

use jiff::fmt::friendly::{FractionalUnit, Spacing, SpanPrinter};
use jiff::{Span, SpanRelativeTo};

use crate::text::Problem;
use crate::text::quoted;

/// The longest duration that is accepted. It keeps every sum of an instant and a duration far from overflow.
pub const LONGEST: Duration = Duration::from_secs(365 * 24 * 3600);

/// Reads `30`, `500ms`, `15m`, `1h30m`, `15 minutes`, `PT15M` and `00:15:00`.
pub fn parse(text: &str) -> Result<Duration, Problem> {
    let lower = text.trim().to_ascii_lowercase();
    let bare =
        lower.parse::<f64>().ok().filter(|_| lower.starts_with(|first: char| first.is_ascii_digit() || first == '.'));
    let seconds = bare
        .or_else(|| parse_with_jiff(&lower))
        .or_else(|| parse_fraction(&lower))
        .or_else(|| parse_powershell_timespan(&lower))
        .ok_or_else(|| {
            Problem::new(format!("{} is not a duration", quoted(text)))
                .hint("write it like 30 (seconds), 500ms, 15m, 1h30m or PT15M")
        })?;
    Duration::try_from_secs_f64(seconds)
        .ok()
        .filter(|duration| *duration <= LONGEST)
        .ok_or_else(|| Problem::new(format!("{} is longer than a year", quoted(text))))
}

/// Parses the text with jiff, and returns seconds. A comma is refused, as `1,500ms` means different things in different
/// countries.
fn parse_with_jiff(text: &str) -> Option<f64> {
    let span: Span = text.parse().ok().filter(|span: &Span| !span.is_negative() && !text.contains(','))?;
    Some(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.as_secs_f64())
}

/// Parses the fractions that jiff refuses, which are those of a day and those with no leading digit: `1.5d`, `.5s`.
fn parse_fraction(text: &str) -> Option<f64> {
    let (number, unit) = text.split_at(text.find(|c: char| c.is_ascii_alphabetic())?);
    let is_one_term = unit.chars().all(|c| c.is_ascii_alphabetic()) && !number.starts_with(['-', '+']);
    Some(number.trim().parse::<f64>().ok().filter(|_| is_one_term)? * parse_with_jiff(&format!("1{unit}"))?)
}

/// Parses PowerShell's format, in which a day and two hours is `1.02:00:00`.
fn parse_powershell_timespan(text: &str) -> Option<f64> {
    let (days, clock) = text.split_once('.').filter(|(_, clock)| clock.contains(':'))?;
    parse_with_jiff(&format!("{days}d {clock}"))
}

/// Formats a duration for people: `0.4s`, `12s`, `14m3s`, `1h30m`.
pub fn display(duration: Duration) -> String {
    let has_tenths = duration.as_secs() < 10;
    let tenths = if has_tenths { duration.subsec_millis() / 100 } else { 0 };
    exact(Duration::new(duration.as_secs(), tenths * 100_000_000))
}

/// Formats an age: `40 seconds`, `12 minutes`, `56 days`.
pub fn roughly(duration: Duration) -> String {
    let units = [(86_400, "day"), (3600, "hour"), (60, "minute")];
    let (length, unit) =
        units.into_iter().find(|(length, _)| duration.as_secs() >= 2 * length).unwrap_or((1, "second"));
    super::counted((duration.as_secs() / length) as usize, unit)
}

/// Formats a duration for a spec, so that it parses back to the same value.
pub fn exact(duration: Duration) -> String {
    let printer = SpanPrinter::new().spacing(Spacing::None).fractional(Some(FractionalUnit::Second));
    printer.unsigned_duration_to_string(&duration)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_forms_people_write() {
        for (text, millis) in [
            ("30", 30_000),
            (" 0.5 ", 500),
            ("500ms", 500),
            ("15m", 900_000),
            ("1h30m", 5_400_000),
            ("1h 30m", 5_400_000),
            ("15 Minutes", 900_000),
            ("PT15M", 900_000),
            ("P1DT1S", 86_401_000),
            ("00:15:00", 900_000),
            ("1.01:00:00", 90_000_000),
            ("30s\r", 30_000),
            ("0", 0),
            (".5s", 500),
            ("1.5 days", 129_600_000),
        ] {
            assert_eq!(parse(text), Ok(Duration::from_millis(millis)), "{text}");
        }
    }

    #[test]
    fn what_is_ambiguous_or_absurd_is_refused() {
        for text in [
            "",
            "soon",
            "-1",
            "1h30",
            "P1M",
            "P",
            "PT",
            "1e9",
            "inf",
            "15:00",
            "1,5m",
            "1h ago",
            "1mo",
            "m",
            "400d",
            &"9".repeat(400),
        ] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn displayed_for_reading() {
        for (millis, text) in
            [(0, "0s"), (450, "0.4s"), (2000, "2s"), (12_900, "12s"), (843_200, "14m3s"), (5_400_000, "1h30m")]
        {
            assert_eq!(display(Duration::from_millis(millis)), text);
        }
    }
}
