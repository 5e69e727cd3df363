//! Working time: the hours of a week in one zone, less holidays.

use std::collections::{BTreeMap, HashSet, VecDeque};

use indexmap::IndexMap;
use itertools::Itertools;
use jiff::civil::{self, Date};
use jiff::tz::{Offset, TimeZone};
use jiff::{SignedDuration, ToSpan};
use serde::{Deserialize, Serialize};

use crate::names::quote;
use crate::time::{self, ClockChange, DAY_MICROS, Time};

const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
pub(crate) const DAY_MINUTES: i64 = 24 * 60;
/// Working hours are laid out for this long at a time.
const BLOCK_MICROS: i64 = 256 * DAY_MICROS;

/// A calendar as it was written.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Calendar {
    pub zone: String,
    pub holidays: Vec<String>,
    /// From days such as `mon-fri` to shifts such as `09:00-17:00`.
    pub hours: IndexMap<String, Vec<String>>,
}

/// Measures working time, and remembers the stretches of the calendar that it has laid out.
pub struct Timetable {
    pub(crate) zone: TimeZone,
    /// From Monday. Each shift is in minutes from its day's midnight, and may end on the next day.
    shifts: [Vec<(i64, i64)>; 7],
    /// With no year for every year.
    holidays: HashSet<(Option<i16>, i8, i8)>,
    /// The working time before each block from `first_block` on, counted from an arbitrary start.
    before_block: VecDeque<i64>,
    first_block: i64,
    /// Each shift's start and end, and the working time in the block up to its end.
    blocks: BTreeMap<i64, Vec<[i64; 3]>>,
}

/// Counted from Monday.
pub(crate) fn weekdays(text: &str) -> Result<Vec<usize>, String> {
    let day = |name: &str| {
        let name = name.trim().to_lowercase();
        WEEKDAYS.iter().position(|day| name.len() >= 3 && day.starts_with(&name))
    };
    let (first, last) = text.split_once(['-', '–']).unwrap_or((text, text));
    match (day(first), day(last)) {
        (Some(first), Some(last)) => Ok((0..=(last + 7 - first) % 7).map(|later| (first + later) % 7).collect()),
        _ => Err(format!("{} names no day; write it like mon or mon-fri", quote(text))),
    }
}

/// Since midnight.
pub(crate) fn minutes(clock: &str) -> Option<i64> {
    let (hours, minutes) = clock.trim().split_once(':')?;
    let (hours, minutes) = (hours.parse::<u8>().ok()?, minutes.parse::<u8>().ok().filter(|it| *it < 60)?);
    Some(i64::from(hours) * 60 + i64::from(minutes)).filter(|minutes| *minutes <= DAY_MINUTES)
}

/// When a clock in `zone` shows `minutes` past the midnight of `date`. Of two such times, it is the later.
pub(crate) fn instant(date: Date, minutes: i64, zone: &TimeZone) -> Option<Time> {
    let local = date.to_datetime(civil::Time::midnight()).saturating_add(SignedDuration::from_mins(minutes));
    Time::in_zone(local, zone, Some(ClockChange::Later)).ok()
}

fn shift(text: &str) -> Result<(i64, i64), String> {
    match text.split_once(['-', '–']).and_then(|(from, to)| minutes(from).zip(minutes(to))) {
        Some((from, to)) if from < to => Ok((from, to)),
        Some((from, to)) if from > to && from < DAY_MINUTES => Ok((from, to + DAY_MINUTES)),
        _ => Err(format!("{} is not a shift; write it like \"09:00-17:00\" or \"00:00-24:00\"", quote(text))),
    }
}

fn holiday(text: &str) -> Result<(Option<i16>, i8, i8), String> {
    let once = text.parse::<Date>().ok().filter(|_| text.len() == 10).map(|date| (Some(date.year()), date));
    // A leap year has every day.
    let yearly = || format!("2000-{text}").parse::<Date>().ok().map(|date| (None, date));
    let wrong = || format!("{} is not a date; write it like 2027-12-24, or \"12-24\" for every year", quote(text));
    once.or_else(yearly).map(|(year, date)| (year, date.month(), date.day())).ok_or_else(wrong)
}

impl Timetable {
    /// An error comes with the key that is wrong.
    pub fn new(calendar: &Calendar) -> Result<Self, (&'static str, String)> {
        let mut shifts: [Vec<(i64, i64)>; 7] = Default::default();
        for (days, texts) in &calendar.hours {
            let of_day: Vec<(i64, i64)> =
                texts.iter().map(|text| shift(text)).try_collect().map_err(|it| ("hours", it))?;
            weekdays(days).map_err(|it| ("hours", it))?.into_iter().for_each(|day| shifts[day].extend(&of_day));
        }
        shifts.iter_mut().for_each(|day| day.sort_unstable());
        let in_week = (0..8).flat_map(|day| shifts[day % 7].iter().map(move |shift| (day, shift)));
        let overlap = in_week
            .tuple_windows()
            .find(|((day, first), (next, second))| first.1 > second.0 + (next - day) as i64 * DAY_MINUTES);
        if let Some(((day, _), _)) = overlap {
            return Err(("hours", format!("shifts overlap on {}; list each hour once", WEEKDAYS[day % 7])));
        }
        if shifts.iter().all(Vec::is_empty) {
            return Err((
                "hours",
                "the calendar has no working hours; add some, like mon-fri = \"09:00-17:00\"".into(),
            ));
        }
        Ok(Self {
            zone: time::zone(&calendar.zone).map_err(|error| ("zone", error))?,
            shifts,
            holidays: calendar
                .holidays
                .iter()
                .map(|text| holiday(text))
                .try_collect()
                .map_err(|it| ("holidays", it))?,
            before_block: VecDeque::new(),
            first_block: 0,
            blocks: BTreeMap::new(),
        })
    }

    /// The length of the commonest working day, or of the longest among equally common ones.
    pub fn day_micros(&self) -> i64 {
        let lengths = self.shifts.iter().map(|day| day.iter().map(|(from, to)| to - from).sum::<i64>());
        let counts = lengths.filter(|minutes| *minutes > 0).counts();
        counts.into_iter().max_by_key(|(minutes, days)| (*days, *minutes)).map_or(0, |(minutes, _)| minutes)
            * 60_000_000
    }

    /// In microseconds. It is negative if `to` is the earlier.
    pub fn between(&mut self, from: Time, to: Time) -> i64 {
        self.worked_until(to) - self.worked_until(from)
    }

    fn worked_until(&mut self, time: Time) -> i64 {
        let block = time.0.div_euclid(BLOCK_MICROS);
        if !self.blocks.contains_key(&block) {
            self.count_up_to(block);
            self.blocks.insert(block, self.lay_out(block));
        }
        let shifts = &self.blocks[&block];
        let begun = shifts[..shifts.partition_point(|[from, ..]| *from <= time.0)].last();
        self.before_block[(block - self.first_block) as usize]
            + begun.map_or(0, |[_, to, worked]| worked - (to - time.0).max(0))
    }

    fn count_up_to(&mut self, block: i64) {
        let total = |this: &Self, block| this.lay_out(block).last().map_or(0, |[.., worked]| *worked);
        if self.before_block.is_empty() {
            (self.first_block, self.before_block) = (block, [0].into());
        }
        while block < self.first_block {
            self.first_block -= 1;
            self.before_block.push_front(self.before_block[0] - total(self, self.first_block));
        }
        for last in self.before_block.len() as i64 - 1..block - self.first_block {
            self.before_block.push_back(self.before_block[last as usize] + total(self, self.first_block + last));
        }
    }

    fn lay_out(&self, block: i64) -> Vec<[i64; 3]> {
        let (mut reached, end) = (block * BLOCK_MICROS, (block + 1) * BLOCK_MICROS);
        // A zone's offset and a night shift can each reach a day into the block.
        let [first, last] = [reached - 2 * DAY_MICROS, end + DAY_MICROS].map(|at| Time(at).local(Offset::UTC).date());
        let (mut laid_out, mut worked) = (Vec::new(), 0);
        for date in first.series(1.day()).take_while(|date| *date <= last).filter(|date| !self.is_holiday(*date)) {
            let instant = |minutes| instant(date, minutes, &self.zone).map(|time| time.0);
            for (from, to) in &self.shifts[date.weekday().to_monday_zero_offset() as usize] {
                let clipped = instant(*from).zip(instant(*to)).map(|(from, to)| (from.max(reached), to.min(end)));
                if let Some((from, to)) = clipped.filter(|(from, to)| from < to) {
                    (reached, worked) = (to, worked + to - from);
                    laid_out.push([from, to, worked]);
                }
            }
        }
        laid_out
    }

    /// How much working time a span such as `2 days 4 hours` is. A day is a working day.
    pub fn length(&self, span: &str) -> Result<i64, String> {
        let calendar_units =
            |span: &jiff::Span| span.get_years() != 0 || span.get_months() != 0 || span.get_weeks() != 0;
        let parsed = span.parse::<jiff::Span>().ok().filter(|span| !calendar_units(span));
        let days = parsed.ok_or_else(|| format!("{} is no working time; give days, hours or minutes", quote(span)))?;
        Ok(time::Period::parse(span)?.micros - i64::from(days.get_days()) * (DAY_MICROS - self.day_micros()))
    }

    pub(crate) fn works_on(&self, date: Date) -> bool {
        !self.is_holiday(date) && !self.shifts[date.weekday().to_monday_zero_offset() as usize].is_empty()
    }

    fn is_holiday(&self, date: Date) -> bool {
        [Some(date.year()), None].into_iter().any(|year| self.holidays.contains(&(year, date.month(), date.day())))
    }
}
