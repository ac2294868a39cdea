//! Times as Azure and people write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

/// One with no zone is in UTC, as all of Azure's are. A date alone is its midnight.
pub fn instant(text: &str) -> Option<Timestamp> {
    text.parse().ok().or_else(|| Offset::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok())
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
        assert_eq!(instant("soon"), None);
    }
}
