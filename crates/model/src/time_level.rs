//! The levels of a time dimension, and what their members are called.

use jiff::Timestamp;
use jiff::tz::{Offset, TimeZone};
use serde::{Deserialize, Serialize};

use crate::names::{quote, suggest};
use crate::time::{DAY_MICROS, Time};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TimeLevel {
    Year,
    Quarter,
    Month,
    Week,
    Day,
    Hour,
    Minute,
}

impl TimeLevel {
    const ALL: [Self; 7] = [Self::Year, Self::Quarter, Self::Month, Self::Week, Self::Day, Self::Hour, Self::Minute];

    pub fn name(self) -> &'static str {
        ["year", "quarter", "month", "week", "day", "hour", "minute"][self as usize]
    }

    pub fn named(name: &str) -> Result<Self, String> {
        let unknown =
            || format!("{} is not a level of time; {}", quote(name), suggest(name, Self::ALL.map(Self::name)));
        Self::ALL.into_iter().find(|level| level.name().eq_ignore_ascii_case(name)).ok_or_else(unknown)
    }

    /// Times with the same tick are in the same member. It is much quicker to get than the member's name.
    pub fn tick(self, time: Time, zone: &TimeZone) -> (i64, Offset) {
        let offset = zone.to_offset(Timestamp::from_microsecond(time.0).unwrap_or(Timestamp::MAX));
        let local = time.0 + i64::from(offset.seconds()) * 1_000_000;
        let tick = match self {
            Self::Minute => local.div_euclid(60_000_000),
            Self::Hour => local.div_euclid(3_600_000_000),
            _ => local.div_euclid(DAY_MICROS),
        };
        (tick, offset)
    }

    /// The member that a user means. Any time within an hour or a minute names that.
    pub fn read_member(self, given: &str, zone: &TimeZone) -> Result<String, String> {
        let of = |time: Time| self.member(time, self.tick(time, zone).1);
        let (given, example) = (given.trim().to_uppercase(), of(Time(1_799_053_200_000_000)));
        let shape = |text: &str| text.replace(|c: char| c.is_ascii_digit(), "0").replace('+', "-");
        match Time::parse(&given, Some(zone)) {
            // When clocks change by half an hour, a member's name can be an instant from before the change.
            Ok(time) if of(Time(time.0 + 3_599_000_000)) == given => Ok(given),
            // Offsets with seconds, which zones had long ago, do not survive their spelling.
            Ok(time) if self >= Self::Hour && self.tick(time, zone).1.seconds() % 60 == 0 => Ok(of(time)),
            _ if shape(&given) == shape(&example) => Ok(given),
            _ => Err(format!("{} is no {}; write it like {example}", quote(&given), self.name())),
        }
    }

    /// Hours and minutes carry their offset, so an hour that a clock change repeats is two members.
    pub fn member(self, time: Time, offset: Offset) -> String {
        let local = time.local(offset);
        let clock = |minute: i8| {
            let (minutes, sign) = (offset.seconds().abs() / 60, if offset.is_negative() { '-' } else { '+' });
            let zone = if minutes == 0 { "Z".into() } else { format!("{sign}{:02}:{:02}", minutes / 60, minutes % 60) };
            format!("{}T{:02}:{minute:02}{zone}", local.date(), local.hour())
        };
        match self {
            Self::Year => format!("{:04}", local.year()),
            Self::Quarter => format!("{:04}-Q{}", local.year(), (local.month() + 2) / 3),
            Self::Month => format!("{:04}-{:02}", local.year(), local.month()),
            Self::Week => format!("{:04}-W{:02}", local.iso_week_date().year(), local.iso_week_date().week()),
            Self::Day => local.date().to_string(),
            Self::Hour => clock(0),
            Self::Minute => clock(local.minute()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_member_around_a_clock_change_names_itself() {
        let zone = crate::time::zone("Australia/Lord_Howe").unwrap();
        for change in ["2026-04-04T15:00:00Z", "2026-10-03T15:30:00Z"] {
            for time in (-120..120).map(|minutes| Time(Time::parse(change, None).unwrap().0 + minutes * 60_000_000)) {
                for level in TimeLevel::ALL {
                    let member = level.member(time, level.tick(time, &zone).1);
                    assert_eq!(level.read_member(&member, &zone), Ok(member));
                }
            }
        }
    }
}
