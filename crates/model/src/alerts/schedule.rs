//! The stretch of each day in which an `expect` rule counts.

use std::ops::Range;

use jiff::ToSpan;
use jiff::tz::{Offset, TimeZone};
use milepost_api::AlertRule;

use crate::calendar::{DAY_MINUTES, Timetable, instant, minutes, weekdays};
use crate::definitions::Definitions;
use crate::names::quote;
use crate::time::{self, DAY_MICROS, Time};

pub struct Schedule {
    zone: TimeZone,
    /// In minutes from the day's midnight. It may start on the day before.
    counted: Range<i64>,
    weekdays: Vec<usize>,
    timetable: Option<Timetable>,
}

impl Schedule {
    pub fn of(rule: &AlertRule, definitions: &Definitions) -> Result<Self, String> {
        let expect = rule.expect.as_ref().ok_or("it expects nothing; add expect = …")?;
        if expect.at_least == 0 {
            return Err("at_least = 0 is always met; expect 1 or more".into());
        }
        let clock =
            |text| minutes(text).ok_or_else(|| format!("{} is no time of day; write it like \"09:00\"", quote(text)));
        let (since, by) = (clock(expect.since.as_deref().unwrap_or("00:00"))?, clock(&expect.by)?);
        let timetable = expect.calendar.as_deref().map(|name| definitions.timetable(name)).transpose()?;
        let of_view = rule.view.as_ref().and_then(|view| definitions.views.get(view)).map(|view| &*view.zone);
        let zone = match (&rule.zone, &timetable) {
            (None, Some(timetable)) => timetable.zone.clone(),
            (own, _) => time::zone(own.as_deref().or(of_view).unwrap_or("UTC"))?,
        };
        let days = expect.days.as_deref().unwrap_or("mon-sun").split(',').map(weekdays);
        let weekdays = days.collect::<Result<Vec<_>, _>>()?.concat();
        Ok(Self { zone, counted: if since < by { since } else { since - DAY_MINUTES }..by, weekdays, timetable })
    }

    /// The stretches that end after `from` and by `to`, in order. A day has one, however its clocks change.
    pub fn ending_between(&self, from: Time, to: Time) -> Vec<Range<Time>> {
        let [first, last] = [from.0 - 2 * DAY_MICROS, to.0 + DAY_MICROS].map(|at| Time(at).local(Offset::UTC).date());
        let days = first.series(1.day()).take_while(|date| *date <= last).filter(|date| {
            self.weekdays.contains(&(date.weekday().to_monday_zero_offset() as usize))
                && self.timetable.as_ref().is_none_or(|timetable| timetable.works_on(*date))
        });
        let stretch =
            |date| Some(instant(date, self.counted.start, &self.zone)?..instant(date, self.counted.end, &self.zone)?);
        days.filter_map(stretch).filter(|stretch| from < stretch.end && stretch.end <= to).collect()
    }
}
