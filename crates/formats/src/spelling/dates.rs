//! Dates and times in the spellings of spreadsheets, databases and ERPs.

use anyhow::anyhow;
use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, date};
use jiff::tz::{Offset, TimeZone};
use milepost_model::names::quote;
use milepost_model::time::{self, ClockChange, TimeError};

/// The order of a date that is all digits and does not start with a year of four.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
    YearFirst,
}

/// Spellings that look like plain numbers, and count only in a column that is known to hold times.
#[derive(Clone, Copy, Default)]
pub(crate) struct Extras {
    /// `20270104` and `20270104093000`.
    pub(crate) compact: bool,
    pub(crate) count: Option<TimeCount>,
}

/// What a time that is a plain number counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TimeCount {
    /// Days, as spreadsheets do.
    Serial,
    /// Seconds or milliseconds since 1970.
    Unix,
}

pub(crate) struct SpelledTime {
    /// By [`DateOrder`].
    pub(crate) readings: [Option<DateTime>; 3],
    pub(crate) offset: Option<Offset>,
    /// Written like `04.01.2027`, which everywhere means the day first.
    pub(crate) dotted: bool,
}

/// English, German and French.
const MONTHS: [&str; 12] = [
    "january januar janvier",
    "february februar février",
    "march märz mrz mars",
    "april avril",
    "may mai",
    "june juni juin",
    "july juli juillet",
    "august août",
    "september septembre",
    "october oktober octobre",
    "november novembre",
    "december dezember décembre",
];
/// What SQL Server, .NET, spreadsheets and SAP write for "not yet" or "never".
const PLACEHOLDERS: [Date; 5] =
    [date(1, 1, 1), date(1753, 1, 1), date(1899, 12, 30), date(1900, 1, 1), date(9999, 12, 31)];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

impl SpelledTime {
    pub(crate) fn parse(cell: &str, extras: Extras) -> Option<Self> {
        if !(5..=64).contains(&cell.len()) {
            return None;
        }
        if let Some((only, offset)) = as_number(cell, extras) {
            return Some(Self { readings: [Some(only); 3], offset, dotted: false });
        }
        let Some(colon) = cell.find(':') else {
            return Self::on(cell, extras.compact, SignedDuration::ZERO, None)
                .or_else(|| Self::parse(&with_colons(cell)?, extras));
        };
        let day = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
        let (since_midnight, offset) = clock(&cell[day.len()..])?;
        Self::on(day.strip_suffix(['T', 't']).unwrap_or(day), true, since_midnight, offset)
    }

    /// `surely_a_date` allows spellings that could be something else.
    fn on(day: &str, surely_a_date: bool, since_midnight: SignedDuration, offset: Option<Offset>) -> Option<Self> {
        let readings =
            dates(day, surely_a_date)?.map(|date| date?.to_datetime(Time::midnight()).checked_add(since_midnight).ok());
        readings.iter().any(Option::is_some).then(|| Self { readings, offset, dotted: day.contains('.') })
    }

    /// `None` if it is no date in that order. `cell` is for the error.
    pub(crate) fn instant(
        &self,
        order: DateOrder,
        zone: &TimeZone,
        change: Option<ClockChange>,
        cell: &str,
    ) -> Option<anyhow::Result<time::Time>> {
        let local = self.readings[order as usize]?;
        let time = self
            .offset
            .map_or_else(|| time::Time::in_zone(local, zone, change), |offset| time::Time::at_offset(local, offset));
        Some(time.map_err(|error| explain(cell, error)))
    }

    pub(crate) fn is_placeholder(&self) -> bool {
        self.readings.iter().flatten().all(|time| PLACEHOLDERS.contains(&time.date()))
    }
}

fn explain(cell: &str, error: TimeError) -> anyhow::Error {
    let remedy = "by a clock change; check --zone, or add --clock-change earlier or --clock-change later";
    match error {
        TimeError::Repeated => anyhow!("{} is ambiguous: it is repeated {remedy}", quote(cell)),
        TimeError::Skipped => anyhow!("{} is skipped {remedy}", quote(cell)),
        other => anyhow!("{} {other}", quote(cell)),
    }
}

/// Rewrites a time of day like Oracle's and DB2's `09.05.00`, or the French `09h05`, in the usual way.
fn with_colons(cell: &str) -> Option<String> {
    let is_mark = |at: &usize| {
        matches!(
            cell.as_bytes()[at - 3..],
            [b' ' | b'-', b'0'..=b'2', b'0'..=b'9', b'.' | b'h', b'0'..=b'5', b'0'..=b'9', ..]
        )
    };
    let mark = (9..cell.len()).find(is_mark)?;
    Some(format!("{}:{}", &cell[..mark], cell[mark + 1..].replacen('.', ":", 1)))
}

fn as_number(cell: &str, extras: Extras) -> Option<(DateTime, Option<Offset>)> {
    let number = || cell.replace(',', ".").parse::<f64>().ok();
    let (start, micros, offset) = match extras.count {
        // Serials before March 1900 are off by a leap day that never was.
        Some(TimeCount::Serial) => {
            (date(1899, 12, 30), (number().filter(|days| *days >= 61.0)? * 86_400.0).round() * 1e6, None)
        }
        Some(TimeCount::Unix) => {
            (date(1970, 1, 1), number().map(|count| count * if count < 1e11 { 1e6 } else { 1e3 })?, Some(Offset::UTC))
        }
        None if extras.compact && cell.len() == 14 => {
            return Some((DateTime::strptime("%Y%m%d%H%M%S", cell).ok()?, None));
        }
        None => return None,
    };
    let micros = Some(micros.round()).filter(|micros| micros.is_finite())? as i64;
    Some((start.to_datetime(Time::midnight()).checked_add(SignedDuration::from_micros(micros)).ok()?, offset))
}

fn abbreviates(word: &str, name: &str) -> bool {
    word.len() >= 3 && word.starts_with(char::is_alphabetic) && name.starts_with(&word.to_lowercase())
}

fn digits<T: std::str::FromStr>(text: &str, max_length: usize) -> Option<T> {
    (text.len() <= max_length && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().ok())?
}

fn dates(text: &str, surely_a_date: bool) -> Option<[Option<Date>; 3]> {
    if surely_a_date && text.trim().len() == 8 && digits::<u32>(text.trim(), 8).is_some() {
        return Some([Date::strptime("%Y%m%d", text.trim()).ok(); 3]);
    }
    let words = text.split(['-', '/', '.', ',', ' ', '\u{a0}']).filter(|word| !word.is_empty());
    let (a, b, c) =
        itertools::Itertools::collect_tuple(words.filter(|word| !WEEKDAYS.iter().any(|day| abbreviates(word, day))))?;
    let month_named =
        |word| Some(MONTHS.iter().position(|names| names.split(' ').any(|name| abbreviates(word, name)))? as i8 + 1);
    let date = |year: &str, month: Option<i8>, day: &str| {
        let year = match (year.len(), digits::<i16>(year, 4)?) {
            (4, year @ 1..) => year,
            (2, year) => year + if year < 69 { 2000 } else { 1900 },
            _ => return None,
        };
        Date::new(year, month?, digits(day, 2)?).ok()
    };
    let only = match (month_named(a), month_named(b)) {
        (month @ Some(_), _) => date(c, month, b),
        (_, month @ Some(_)) if a.len() == 4 => date(a, month, c),
        (_, month @ Some(_)) => date(c, month, a),
        // Such as the number 1 234 567, or the version 1.2.10.
        _ if !text.contains(['-', '/', '.'])
            || (!surely_a_date && text.contains('.') && a.len() + b.len() + c.len() < 6) =>
        {
            None
        }
        _ if a.len() == 4 => date(a, digits(b, 2), c),
        _ => {
            let year_first = date(a, digits(b, 2), c).filter(|_| b.len() == 2);
            return Some([date(c, digits(b, 2), a), date(c, digits(a, 2), b), year_first]);
        }
    };
    Some([only; 3])
}

pub(crate) fn is_clock(cell: &str) -> bool {
    clock(cell).is_some()
}

/// The time since midnight, and the offset.
fn clock(text: &str) -> Option<(SignedDuration, Option<Offset>)> {
    let (numbers, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len()));
    let (whole, fraction) = numbers.split_once(['.', ',']).unwrap_or((numbers, "0"));
    let mut fields = whole.split(':');
    let (mut hour, minute): (i8, i8) = (digits(fields.next()?, 2)?, digits(fields.next()?, 2)?);
    let second = fields.next().map_or((fraction == "0").then_some(0), |second| digits(second, 2))?;
    let nanosecond = digits::<i32>(fraction, 9)? * 10i32.pow(9 - fraction.len() as u32);
    let mut rest = rest.trim_start().trim_start_matches("Uhr");
    if let Some(half) =
        ["am", "pm"].iter().position(|half| rest.get(..2).is_some_and(|start| start.eq_ignore_ascii_case(half)))
    {
        hour = Some(hour).filter(|hour| (1..=12).contains(hour))? % 12 + 12 * half as i8;
        rest = rest[2..].trim_start();
    }
    let offset = match rest.strip_prefix("UTC").or(rest.strip_prefix("GMT")).unwrap_or(rest) {
        _ if rest.is_empty() => None,
        "" | "Z" | "z" => Some(Offset::UTC),
        signed => Some(offset(signed)?),
    };
    let since_midnight = match (hour, minute, second, nanosecond) {
        (24, 0, 0, 0) => SignedDuration::from_hours(24),
        _ => Time::new(hour, minute, second, nanosecond).ok()?.duration_since(Time::midnight()),
    };
    fields.next().is_none().then_some((since_midnight, offset))
}

fn offset(text: &str) -> Option<Offset> {
    let unsigned = text.strip_prefix(['+', '-'])?;
    let (hours, minutes) = unsigned
        .split_once(':')
        .or(unsigned.split_at_checked(2).filter(|_| unsigned.len() == 4))
        .unwrap_or((unsigned, "0"));
    let seconds = digits::<i32>(hours, 2)? * 3600 + digits::<i32>(minutes, 2).filter(|minutes| *minutes < 60)? * 60;
    Offset::from_seconds(if text.starts_with('-') { -seconds } else { seconds }).ok()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    #[test]
    fn each_spelling_gives_every_reading_that_it_allows() {
        for (cell, expected) in [
            ("2027-01-04T09:00:00.5+05:30", "2027-01-04T09:00:00.5 +05:30"),
            ("2027/01/04 09:00:00.000", "2027-01-04T09:00:00"),
            ("2027-01-04 09:00:00 -0500", "2027-01-04T09:00:00 -05"),
            ("13.01.2027 9:05", "2027-01-13T09:05:00"),
            ("04/01/2027", "2027-01-04T00:00:00 2027-04-01T00:00:00"),
            ("1/15/27 12:05 AM", "2027-01-15T00:05:00"),
            ("1/15/2027 12:05:01\u{202f}PM", "2027-01-15T12:05:01"),
            ("15/01/27", "2027-01-15T00:00:00 2015-01-27T00:00:00"),
            ("Mon, 04 Jan 2027 09:00:00 GMT", "2027-01-04T09:00:00 +00"),
            ("January 4, 2027", "2027-01-04T00:00:00"),
            ("04-OKT-27", "2027-10-04T00:00:00"),
            ("20270104", "2027-01-04T00:00:00"),
            ("20270104 09:05:00", "2027-01-04T09:05:00"),
            ("20270104090500", "2027-01-04T09:05:00"),
            ("04-JAN-27 09.05.00.000000 PM", "2027-01-04T21:05:00"),
            ("2027-01-04-09.05.00.500000", "2027-01-04T09:05:00.5"),
            ("4 févr. 2027 09h05", "2027-02-04T09:05:00"),
            ("14.1.27 24:00 Uhr", "2027-01-15T00:00:00"),
            ("31.02.2027", ""),
            ("2027-01-04 09:00 EST", ""),
            ("2027-01-04 13:00 PM", ""),
            ("09:00:00", ""),
        ] {
            let read = SpelledTime::parse(cell, Extras { compact: true, count: None }).map(|time| {
                let readings = time.readings.iter().flatten().map(ToString::to_string).dedup();
                readings.chain(time.offset.map(|offset| offset.to_string())).join(" ")
            });
            assert_eq!(read.unwrap_or_default(), expected, "{cell}");
        }
    }
}
