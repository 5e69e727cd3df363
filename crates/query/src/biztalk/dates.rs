//! T-SQL's arithmetic with dates, in UTC. Where it wants a date, a number counts days from 1900.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, Int64Array, TimestampMicrosecondArray};
use arrow::compute::{CastOptions, cast_with_options};
use arrow::datatypes::{DataType, Float64Type, Int64Type, TimeUnit, TimestampMicrosecondType};
use datafusion::common::{exec_datafusion_err, exec_err};
use datafusion::error::Result;
use datafusion::logical_expr::ScalarUDF;
use jiff::Span;
use jiff::civil::DateTime;
use jiff::tz::{Offset, TimeZone};
use milepost_engine::rows::time_type;
use milepost_model::names::quote;
use milepost_model::time::{DAY_MICROS, Time};

use crate::view::function;

pub(super) const TO_TIME: &str = "to_datetime";
/// The same, after the format of a date.
pub(super) const READ_TIME: &str = "read_datetime";
pub(super) const DAY_ZERO_MICROS: i64 = -25_567 * DAY_MICROS;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Year,
    Quarter,
    Month,
    DayOfYear,
    Day,
    Week,
    IsoWeek,
    Weekday,
    Hour,
    Minute,
    Second,
    Millisecond,
    Microsecond,
}

const UNITS: [(Unit, &str); 13] = [
    (Unit::Year, "year yy yyyy"),
    (Unit::Quarter, "quarter qq q"),
    (Unit::Month, "month mm m"),
    (Unit::DayOfYear, "dayofyear dy y"),
    (Unit::Day, "day dd d"),
    (Unit::Week, "week wk ww"),
    (Unit::IsoWeek, "iso_week isowk isoww"),
    (Unit::Weekday, "weekday dw w"),
    (Unit::Hour, "hour hh"),
    (Unit::Minute, "minute mi n"),
    (Unit::Second, "second ss s"),
    (Unit::Millisecond, "millisecond ms"),
    (Unit::Microsecond, "microsecond mcs"),
];

/// How long a unit is.
enum Length {
    Months(i64),
    Micros(i64),
}

impl Unit {
    pub(super) fn named(name: &str) -> Result<Self> {
        let found = UNITS.iter().find(|(_, names)| names.split(' ').any(|own| own.eq_ignore_ascii_case(name)));
        found
            .map(|it| it.0)
            .ok_or_else(|| exec_datafusion_err!("{} is no part of a date; use one like day or hour", quote(name)))
    }

    fn length(self) -> Length {
        match self {
            Self::Year => Length::Months(12),
            Self::Quarter => Length::Months(3),
            Self::Month => Length::Months(1),
            Self::Week | Self::IsoWeek => Length::Micros(7 * DAY_MICROS),
            Self::DayOfYear | Self::Day | Self::Weekday => Length::Micros(DAY_MICROS),
            Self::Hour => Length::Micros(3_600_000_000),
            Self::Minute => Length::Micros(60_000_000),
            Self::Second => Length::Micros(1_000_000),
            Self::Millisecond => Length::Micros(1000),
            Self::Microsecond => Length::Micros(1),
        }
    }

    /// Which one holds the time. `DATEDIFF` counts the boundaries between two, and not the time that has passed.
    fn index(self, micros: i64) -> i64 {
        // 1970 began on a Thursday, and weeks begin on Sunday.
        const SINCE_SUNDAY: i64 = 4 * DAY_MICROS;
        match self.length() {
            Length::Months(months) => {
                (i64::from(civil(micros).year()) * 12 + i64::from(civil(micros).month()) - 1).div_euclid(months)
            }
            Length::Micros(length) if length > DAY_MICROS => (micros + SINCE_SUNDAY).div_euclid(length),
            Length::Micros(length) => micros.div_euclid(length),
        }
    }

    fn add(self, count: i64, micros: i64) -> Option<i64> {
        let later = match self.length() {
            Length::Months(months) => {
                civil(micros).checked_add(Span::new().try_months(count.checked_mul(months)?).ok()?).ok()?
            }
            Length::Micros(length) => return micros.checked_add(count.checked_mul(length)?).filter(is_in_range),
        };
        Time::at_offset(later, Offset::UTC).ok().map(|time| time.0)
    }

    fn part(self, micros: i64) -> i64 {
        let time = civil(micros);
        let weekday = |time: DateTime| i32::from(time.weekday().to_sunday_zero_offset());
        i64::from(match self {
            Self::Year => time.year().into(),
            Self::Quarter => i32::from(time.month() + 2) / 3,
            Self::Month => time.month().into(),
            Self::DayOfYear => time.day_of_year().into(),
            Self::Day => time.day().into(),
            // The first is whichever holds January 1st.
            Self::Week => (i32::from(time.day_of_year()) - 1 + weekday(time.first_of_year())) / 7 + 1,
            Self::IsoWeek => time.iso_week_date().week().into(),
            Self::Weekday => weekday(time) + 1,
            Self::Hour => time.hour().into(),
            Self::Minute => time.minute().into(),
            Self::Second => time.second().into(),
            Self::Millisecond => time.millisecond().into(),
            Self::Microsecond => time.subsec_nanosecond() / 1000,
        })
    }
}

fn civil(micros: i64) -> DateTime {
    Time(micros).local(Offset::UTC)
}

fn is_in_range(micros: &i64) -> bool {
    (Time::EARLIEST.0..=Time::LATEST.0).contains(micros)
}

pub(super) fn converted(array: &ArrayRef, data_type: &DataType) -> Result<ArrayRef> {
    Ok(cast_with_options(array, data_type, &CastOptions { safe: false, ..CastOptions::default() })?)
}

/// `day` is how the date may be written, for `strptime`. Those that start with the year always work.
fn parse(text: &str, day: Option<&str>) -> Result<i64> {
    let in_format = |day: &str| {
        let with = |clock| jiff::fmt::strtime::parse(format!("{day}{clock}"), text.trim()).ok()?.to_datetime().ok();
        Time::at_offset(["", " %H:%M:%S%.f", " %H:%M"].into_iter().find_map(with)?, Offset::UTC).ok()
    };
    let usual = || Time::parse(text.trim(), Some(&TimeZone::UTC)).ok();
    match day
        .and_then(in_format)
        .or_else(usual)
        .or_else(|| ["%Y%m%d", "%Y/%m/%d", "%Y.%m.%d"].into_iter().find_map(in_format))
    {
        Some(time) => Ok(time.0),
        None if text.is_empty() => Ok(DAY_ZERO_MICROS),
        None => exec_err!("{} is no sure date; write it like '2027-01-04 09:30' or '20270104'", quote(text)),
    }
}

pub(super) fn times(array: &ArrayRef) -> Result<TimestampMicrosecondArray> {
    times_written(array, None)
}

fn times_written(array: &ArrayRef, day: Option<&str>) -> Result<TimestampMicrosecondArray> {
    let from_days = |days: f64| (days * DAY_MICROS as f64 + DAY_ZERO_MICROS as f64).round() as i64;
    let times: TimestampMicrosecondArray = match array.data_type() {
        kind if kind.is_numeric() => {
            converted(array, &DataType::Float64)?.as_primitive::<Float64Type>().unary(from_days)
        }
        kind if kind.is_string() => converted(array, &DataType::Utf8View)?
            .as_string_view()
            .iter()
            .map(|it| it.map(|text| parse(text, day)).transpose())
            .collect::<Result<_>>()?,
        DataType::Duration(_) => {
            let micros = converted(&converted(array, &DataType::Duration(TimeUnit::Microsecond))?, &DataType::Int64)?;
            micros.as_primitive::<Int64Type>().unary(|micros| micros.saturating_add(DAY_ZERO_MICROS))
        }
        _ => converted(array, &time_type())?.as_primitive::<TimestampMicrosecondType>().clone(),
    };
    if !times.iter().flatten().all(|micros| is_in_range(&micros)) {
        return exec_err!("a date is outside the years 1 to 9999");
    }
    Ok(times.with_data_type(time_type()))
}

/// An argument that is the same in every row.
fn constant(texts: &ArrayRef) -> Result<Option<String>> {
    let first = converted(&texts.slice(0, texts.len().min(1)), &DataType::Utf8View)?;
    Ok(first.as_string_view().iter().flatten().next().map(String::from))
}

fn unit(names: &ArrayRef) -> Result<Unit> {
    constant(names)?.map_or(Ok(Unit::Day), |name| Unit::named(&name))
}

pub(super) fn to_time() -> ScalarUDF {
    function(TO_TIME, time_type(), 1, |args| Ok(Arc::new(times(&args[0])?)))
}

/// The unit comes first, as a constant.
pub(super) fn functions() -> [ScalarUDF; 5] {
    let add = function("dateadd", time_type(), 3, |args| {
        let (unit, counts, times) = (unit(&args[0])?, converted(&args[1], &DataType::Int64)?, times(&args[2])?);
        let add = |count, time| {
            unit.add(count, time).ok_or_else(|| exec_datafusion_err!("DATEADD leaves the years 1 to 9999"))
        };
        let sums = counts
            .as_primitive::<Int64Type>()
            .iter()
            .zip(&times)
            .map(|(count, time)| count.zip(time).map(|it| add(it.0, it.1)).transpose());
        Ok(Arc::new(sums.collect::<Result<TimestampMicrosecondArray>>()?.with_data_type(time_type())))
    });
    let difference = function("datediff", DataType::Int64, 3, |args| {
        let (unit, from, to) = (unit(&args[0])?, times(&args[1])?, times(&args[2])?);
        Ok(Arc::new(
            from.iter().zip(&to).map(|(from, to)| Some(unit.index(to?) - unit.index(from?))).collect::<Int64Array>(),
        ))
    });
    let part = function("part_of_date", DataType::Int64, 2, |args| {
        let unit = unit(&args[0])?;
        Ok(Arc::new(times(&args[1])?.iter().map(|time| Some(unit.part(time?))).collect::<Int64Array>()))
    });
    let read = function(READ_TIME, time_type(), 2, |args| {
        Ok(Arc::new(times_written(&args[1], constant(&args[0])?.as_deref())?))
    });
    [add, difference, part, read, to_time()]
}
