//! Dates and times in the spellings of spreadsheets, databases and ERPs.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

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
    /// A spreadsheet's count of days.
    pub(crate) serial: bool,
}

pub(crate) struct SpelledTime {
    /// By [`DateOrder`].
    pub(crate) readings: [Option<DateTime>; 3],
    pub(crate) offset: Option<Offset>,
    /// Written like `04.01.2027`, which everywhere means the day first.
    pub(crate) dotted: bool,
}

/// English, and German where it differs.
const MONTHS: [&[&str]; 12] = [
    &["january", "januar"],
    &["february", "februar"],
    &["march", "märz", "mrz"],
    &["april"],
    &["may", "mai"],
    &["june", "juni"],
    &["july", "juli"],
    &["august"],
    &["september"],
    &["october", "oktober"],
    &["november"],
    &["december", "dezember"],
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];

impl SpelledTime {
    pub(crate) fn parse(cell: &str, extras: Extras) -> Option<Self> {
        if cell.len() > 64 {
            return None;
        }
        if let Some(only) = as_number(cell, extras) {
            return Some(Self { readings: [Some(only); 3], offset: None, dotted: false });
        }
        let (date, (time, offset)) = match cell.find(':') {
            None => (cell, (Time::midnight(), None)),
            Some(colon) => {
                let date = cell[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
                (date.strip_suffix(['T', 't']).unwrap_or(date), clock(&cell[date.len()..])?)
            }
        };
        let readings = dates(date)?.map(|date| Some(date?.to_datetime(time)));
        readings.iter().any(Option::is_some).then(|| Self { readings, offset, dotted: date.contains('.') })
    }
}

fn as_number(cell: &str, extras: Extras) -> Option<DateTime> {
    match cell.len() {
        8 | 14 if extras.compact && cell.bytes().all(|byte| byte.is_ascii_digit()) => {
            DateTime::strptime("%Y%m%d%H%M%S", format!("{cell:0<14}")).ok()
        }
        _ if extras.serial => {
            // Serials before March 1900 are off by a leap day that never was.
            let days = cell.replace(',', ".").parse::<f64>().ok().filter(|days| (61.0..2_958_466.0).contains(days))?;
            DateTime::constant(1899, 12, 30, 0, 0, 0, 0)
                .checked_add(SignedDuration::from_secs((days * 86_400.0).round() as i64))
                .ok()
        }
        _ => None,
    }
}

fn abbreviates(word: &str, name: &str) -> bool {
    word.len() >= 3 && word.starts_with(char::is_alphabetic) && name.starts_with(&word.to_lowercase())
}

fn digits<T: std::str::FromStr>(text: &str, max_length: usize) -> Option<T> {
    (text.len() <= max_length && text.bytes().all(|byte| byte.is_ascii_digit())).then(|| text.parse().ok())?
}

fn dates(text: &str) -> Option<[Option<Date>; 3]> {
    let words = text.split(['-', '/', '.', ',', ' ', '\u{a0}']).filter(|word| !word.is_empty());
    let (a, b, c) =
        itertools::Itertools::collect_tuple(words.filter(|word| !WEEKDAYS.iter().any(|day| abbreviates(word, day))))?;
    let month_named =
        |word| Some(MONTHS.iter().position(|names| names.iter().any(|name| abbreviates(word, name)))? as i8 + 1);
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
        _ if !text.contains(['-', '/', '.']) || (text.contains('.') && a.len() + b.len() + c.len() < 6) => None,
        _ if a.len() == 4 => date(a, digits(b, 2), c),
        _ => {
            let year_first = date(a, digits(b, 2), c).filter(|_| b.len() == 2);
            return Some([date(c, digits(b, 2), a), date(c, digits(a, 2), b), year_first]);
        }
    };
    Some([only; 3])
}

fn clock(text: &str) -> Option<(Time, Option<Offset>)> {
    let (numbers, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len()));
    let (whole, fraction) = numbers.split_once(['.', ',']).unwrap_or((numbers, "0"));
    let mut fields = whole.split(':');
    let (mut hour, minute): (i8, i8) = (digits(fields.next()?, 2)?, digits(fields.next()?, 2)?);
    let second = fields.next().map_or(Some(0).filter(|_| fraction == "0"), |second| digits(second, 2))?;
    let nanosecond = digits::<i32>(fraction, 9)? * 10i32.pow(9 - fraction.len() as u32);
    let mut rest = rest.trim_start();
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
    fields.next().is_none().then_some((Time::new(hour, minute, second, nanosecond).ok()?, offset))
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
            ("46391,375", "2027-01-04T09:00:00"),
            ("31.02.2027", ""),
            ("1.2.10", ""),
            ("2027-01-04 09:00 EST", ""),
            ("2027-01-04 13:00 PM", ""),
            ("09:00:00", ""),
        ] {
            let read = SpelledTime::parse(cell, Extras { compact: true, serial: true }).map(|time| {
                let readings = time.readings.iter().flatten().map(ToString::to_string).dedup();
                readings.chain(time.offset.map(|offset| offset.to_string())).join(" ")
            });
            assert_eq!(read.unwrap_or_default(), expected, "{cell}");
        }
    }
}
