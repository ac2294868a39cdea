//! Times as Azure and people write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// Parses a time. A time with no zone is in UTC, as all of Azure's are. A date alone is its midnight.
pub fn instant(text: &str) -> Option<Timestamp> {
    let in_utc = || Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse().ok().or_else(in_utc).or_else(|| http_date(text))
}

/// Parses an HTTP date, such as `Fri, 02 Jan 2026 00:00:00 GMT`.
pub fn http_date(text: &str) -> Option<Timestamp> {
    jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_with_no_zone_is_in_utc() {
        let midnight = Some(Timestamp::from_second(1_767_312_000).unwrap());
        for text in ["2026-01-02T00:00:00.0000000", "2026-01-02 00:00:00", "2026-01-02", "2026-01-02T01:00:00+01:00"] {
            assert_eq!(instant(text), midnight, "{text}");
        }
        assert_eq!(instant("Fri, 02 Jan 2026 00:00:00 GMT"), midnight);
        assert_eq!(instant("soon"), None);
    }
}
