//! Instants and spans of time.

use std::fmt;

use jiff::civil::{self, DateTime};
use jiff::tz::{AmbiguousOffset, Offset, TimeZone};
use jiff::{Span, Timestamp};
use serde::{Deserialize, Serialize};

pub const DAY_MICROS: i64 = 86_400_000_000;

/// Microseconds since 1970 in UTC.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Time(pub i64);

/// Which instant is meant by a local time that a clock change repeats or skips.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClockChange {
    Earlier,
    Later,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum TimeError {
    #[error("is not a time; write it like 2027-01-04T09:00:00Z")]
    Malformed,
    #[error("has no offset; add one (Z or +01:00), or give the activity a zone")]
    NoOffset,
    #[error("does not exist in that zone, because the clocks went forward; add an offset")]
    Skipped,
    #[error("comes twice in that zone, because the clocks went back; add an offset")]
    Repeated,
    #[error("is outside the years 1 to 9999")]
    OutOfRange,
}

impl Time {
    pub const EARLIEST: Self = Self(-62_135_596_800_000_000);
    pub const LATEST: Self = Self(253_402_300_799_999_999);

    /// Reads ISO 8601. A time with no offset is local to `zone`.
    pub fn parse(text: &str, zone: Option<&TimeZone>) -> Result<Self, TimeError> {
        let pieces = jiff::fmt::temporal::Pieces::parse(text.trim()).map_err(|_| TimeError::Malformed)?;
        let local = pieces.date().to_datetime(pieces.time().unwrap_or(civil::Time::midnight()));
        let named_zone = pieces.to_time_zone().map_err(|_| TimeError::Malformed)?;
        match (pieces.to_numeric_offset(), named_zone.as_ref().or(zone)) {
            (Some(offset), _) => Self::at_offset(local, offset),
            (None, Some(zone)) => Self::in_zone(local, zone, None),
            (None, None) => Err(TimeError::NoOffset),
        }
    }

    pub fn in_zone(local: DateTime, zone: &TimeZone, choice: Option<ClockChange>) -> Result<Self, TimeError> {
        let offset = match (zone.to_ambiguous_timestamp(local).offset(), choice) {
            (AmbiguousOffset::Unambiguous { offset }, _) => offset,
            (AmbiguousOffset::Gap { .. }, None) => return Err(TimeError::Skipped),
            (AmbiguousOffset::Fold { .. }, None) => return Err(TimeError::Repeated),
            (AmbiguousOffset::Fold { before, after } | AmbiguousOffset::Gap { before, after }, Some(choice)) => {
                if choice == ClockChange::Earlier {
                    before.max(after)
                } else {
                    before.min(after)
                }
            }
        };
        Self::at_offset(local, offset)
    }

    /// What a clock at `offset` shows.
    pub fn local(self, offset: Offset) -> DateTime {
        EPOCH.saturating_add(jiff::SignedDuration::from_micros(self.0 + i64::from(offset.seconds()) * 1_000_000))
    }

    /// Counts from the calendar because `Timestamp` stops short of 9999-12-31, which ERPs use for "never".
    pub fn at_offset(local: DateTime, offset: Offset) -> Result<Self, TimeError> {
        let micros = local.duration_since(EPOCH).as_nanos().div_euclid(1000) as i64;
        let time = Self(micros - i64::from(offset.seconds()) * 1_000_000);
        if (Self::EARLIEST..=Self::LATEST).contains(&time) { Ok(time) } else { Err(TimeError::OutOfRange) }
    }
}

const EPOCH: DateTime = civil::date(1970, 1, 1).at(0, 0, 0, 0);

impl From<Timestamp> for Time {
    fn from(timestamp: Timestamp) -> Self {
        Self(timestamp.as_microsecond())
    }
}

/// RFC 3339 in UTC.
impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}Z", self.local(Offset::UTC))
    }
}

/// Finds a zone by its IANA name, or reads a fixed offset such as `+01:00`.
pub fn zone(name: &str) -> Result<TimeZone, String> {
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name).map_err(|_| {
        format!("{} is not a time zone; use a name such as Europe/Berlin or UTC", crate::names::quote(name))
    })
}

/// A length of time as a person wrote it, such as "30 days" or "never".
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Period {
    pub text: String,
    pub micros: i64,
}

impl Period {
    /// The time this long before `time`.
    pub fn before(&self, time: Time) -> Time {
        Time(time.0.saturating_sub(self.micros))
    }

    /// Months and years get the length that they have from a January 1st.
    pub fn parse(text: &str) -> Result<Self, String> {
        let measure = || {
            let length = text.parse::<Span>().ok()?.to_duration(EPOCH.date()).ok()?;
            i64::try_from(length.as_micros()).ok().filter(|micros| *micros >= 0)
        };
        let micros =
            if ["never", "forever"].contains(&&*text.to_ascii_lowercase()) { Some(i64::MAX) } else { measure() };
        match micros {
            Some(micros) => Ok(Self { text: text.into(), micros }),
            None => Err(format!(
                "{} is not a length of time; write it like \"30 days\", \"6 months\" or \"90 seconds\"",
                crate::names::quote(text)
            )),
        }
    }

    pub(crate) fn forever() -> Self {
        Self { text: "forever".into(), micros: i64::MAX }
    }

    pub(crate) fn of_days(text: &str, days: i64) -> Self {
        Self { text: text.into(), micros: days * DAY_MICROS }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_instants() {
        let berlin = zone("Europe/Berlin").unwrap();
        for (text, expected) in [
            ("2027-01-04T10:00+05:00", Ok("2027-01-04T05:00:00Z")),
            ("2027-01-04 09:00:00.1234567z", Ok("2027-01-04T09:00:00.123456Z")),
            ("2027-07-04T09:00:00", Ok("2027-07-04T07:00:00Z")),
            ("2027-01-04T09:00[America/New_York]", Ok("2027-01-04T14:00:00Z")),
            ("2027-01-04", Ok("2027-01-03T23:00:00Z")),
            ("9999-12-31T23:59:59Z", Ok("9999-12-31T23:59:59Z")),
            ("1969-12-31T23:59:59.9999999Z", Ok("1969-12-31T23:59:59.999999Z")),
            ("2027-03-28T02:30:00", Err(TimeError::Skipped)),
            ("2027-10-31T02:30:00", Err(TimeError::Repeated)),
            ("2027-02-30T00:00:00Z", Err(TimeError::Malformed)),
            ("0000-01-01T00:00:00Z", Err(TimeError::OutOfRange)),
        ] {
            let read = Time::parse(text, Some(&berlin)).map(|time| time.to_string());
            assert_eq!(read, expected.map(String::from), "{text}");
        }
        assert_eq!(Time::parse("2027-01-04T09:00:00", None), Err(TimeError::NoOffset));
    }

    #[test]
    fn the_default_periods_equal_their_text() {
        assert_eq!(Period::parse("30 days"), Ok(Period::of_days("30 days", 30)));
        assert_eq!(Period::parse("6 months"), Ok(Period::of_days("6 months", 181)));
        assert!(Period::parse("3 days ago").is_err());
    }
}
