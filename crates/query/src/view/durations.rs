//! The time from one milestone to another, by the clock or by a calendar.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array, TimestampMicrosecondArray};
use arrow::compute::binary;
use arrow::datatypes::{DataType, Int64Type};
use datafusion::functions::core::expr_fn::coalesce;
use datafusion::logical_expr::{Expr, cast, lit, not, when};
use milepost_model::correlation::Status;
use milepost_model::definitions::views::{Duration, Unit};
use milepost_model::time::Time;
use parking_lot::Mutex;

use super::kernel::{ago, kernel};
use super::{Field, Fit, Lens, Role, has_status, stored};
use milepost_engine::rows::Part;

fn times(ends: &[ArrayRef]) -> [&TimestampMicrosecondArray; 2] {
    [0, 1].map(|end| ends[end].as_primitive())
}

fn by_the_clock(ends: Vec<Expr>) -> Expr {
    kernel("elapsed".into(), DataType::Int64, ends, |ends| {
        let [from, to] = times(ends);
        Ok(Arc::new(binary::<_, _, _, Int64Type>(from, to, |from, to| to.wrapping_sub(from))?))
    })
}

fn in_unit(name: &str, micros: Expr, unit_micros: i64, unit: String) -> Field {
    let value = cast(micros.clone(), DataType::Float64) / lit(unit_micros as f64);
    let role = Role::Duration { micros: micros.into(), unit_micros, unit };
    Field { role, ..Field::new(name, value, DataType::Float64) }
}

/// From an instance's first event to its last.
pub(super) fn elapsed() -> Field {
    let micros = by_the_clock([Part::FirstAt, Part::LastAt].map(stored).into());
    in_unit("_elapsed", micros, Unit::Seconds.micros(), Unit::Seconds.name().into())
}

impl Lens<'_> {
    pub(super) fn duration(&self, name: &str, duration: &Duration) -> Fit<Field> {
        let end = |name: &String| Ok::<_, String>(self.source(name)?.milestone()?.expr.clone());
        let (from, to) = (end(&duration.from)?, duration.to.as_ref().map(end).transpose()?);
        let open = not(has_status(Status::Completed));
        let now_if_open =
            when(open.clone(), ago(self.context.now, 0, open)).end().map_err(|error| error.to_string())?;
        let ends: Vec<Expr> =
            vec![from, coalesce(to.into_iter().chain(duration.so_far.then_some(now_if_open)).collect())];

        let (mut unit_micros, mut unit) = (duration.unit.micros(), duration.unit.name().to_owned());
        if let Some(calendar) = &duration.calendar {
            unit.insert_str(0, "working ");
            if duration.unit == Unit::Days {
                unit_micros = self.definitions.timetable(calendar)?.day_micros();
            }
        }
        Ok(in_unit(name, self.micros_between(ends, duration.calendar.as_deref())?, unit_micros, unit))
    }

    pub(super) fn micros_between(&self, ends: Vec<Expr>, calendar: Option<&str>) -> Fit<Expr> {
        let Some(name) = calendar else { return Ok(by_the_clock(ends)) };
        let timetable = Mutex::new(self.definitions.timetable(name)?);
        let fingerprint = xxhash_rust::xxh3::xxh3_64(format!("{:?}", self.definitions.calendars.get(name)).as_bytes());
        Ok(kernel(format!("worked_{fingerprint:x}"), DataType::Int64, ends, move |ends| {
            let (mut timetable, [from, to]) = (timetable.lock(), times(ends));
            let worked = from.iter().zip(to).map(|(from, to)| Some(timetable.between(Time(from?), Time(to?))));
            Ok(Arc::new(worked.collect::<Int64Array>()))
        }))
    }
}
