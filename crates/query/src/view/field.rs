//! One value for each instance: an item, something worked out from items, or a level of a dimension.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Int64Array};
use arrow::datatypes::DataType;
use datafusion::common::ScalarValue;
use datafusion::logical_expr::{Expr, ident, lit};
use jiff::tz::TimeZone;
use milepost_engine::rows::Part;
use milepost_model::correlation::Status;
use milepost_model::definitions::ItemNo;
use milepost_model::names::quote;
use milepost_model::time::{ClockChange, Time, TimeError};
use milepost_model::time_level::TimeLevel;
use milepost_model::value::{ItemType, Value, parse_decimal};

use super::Fit;
use super::kernel::{instant, kernel};

#[derive(Clone)]
pub(crate) struct Field {
    pub(crate) name: String,
    /// Over the columns as files name them.
    pub(crate) expr: Expr,
    pub(crate) data_type: DataType,
    pub(crate) role: Role,
}

#[derive(Clone)]
pub(crate) enum Role {
    Plain,
    Item(ItemNo),
    /// Sums are taken of whole microseconds, so that they do not depend on the order of the rows.
    Duration {
        micros: Box<Expr>,
        unit_micros: i64,
        unit: String,
    },
    /// Its members, in order.
    Listed(Vec<String>),
    Period(TimeLevel),
}

pub(crate) fn stored(part: Part) -> Expr {
    ident(part.stored_name())
}

pub(crate) fn text(text: &str) -> Expr {
    lit(ScalarValue::Utf8View(Some(text.into())))
}

pub(crate) fn has_status(status: Status) -> Expr {
    stored(Part::Status).eq(text(status.name()))
}

impl Field {
    pub(crate) fn new(name: &str, expr: Expr, data_type: DataType) -> Self {
        Self { name: name.into(), expr, data_type, role: Role::Plain }
    }

    pub(crate) fn called(&self, name: &str) -> Self {
        Self { name: name.into(), ..self.clone() }
    }

    pub(crate) fn is_time(&self) -> bool {
        self.data_type.is_temporal()
    }

    /// `what` says what it must be.
    pub(crate) fn must_be(&self, holds: bool, what: &str) -> Fit<&Self> {
        holds.then_some(self).ok_or_else(|| format!("{} is not {what}; name {what}", quote(&self.name)))
    }

    pub(crate) fn milestone(&self) -> Fit<&Self> {
        self.must_be(self.is_time(), "a milestone")
    }

    pub(crate) fn number(&self) -> Fit<&Self> {
        self.must_be(self.data_type.is_numeric(), "a number or a duration")
    }

    pub(crate) fn unit(&self) -> Option<String> {
        if let Role::Duration { unit, .. } = &self.role { Some(unit.clone()) } else { None }
    }

    /// A value to compare it with. A time with no offset is local to `zone`, and a bare date is its first instant.
    pub(crate) fn literal(&self, given: &str, zone: &TimeZone) -> Fit<Expr> {
        let scalar = || match &self.data_type {
            DataType::Timestamp(..) => match (Time::parse(given, Some(zone)), given.parse::<jiff::civil::Date>()) {
                (Err(TimeError::Skipped), Ok(date)) if given.len() == 10 => {
                    Time::in_zone(date.into(), zone, Some(ClockChange::Later))
                }
                (Err(TimeError::Repeated), Ok(date)) if given.len() == 10 => {
                    Time::in_zone(date.into(), zone, Some(ClockChange::Earlier))
                }
                (time, _) => time,
            }
            .map(instant)
            .map_err(|error| error.to_string()),
            DataType::Int64 | DataType::Decimal128(..) => {
                let number = parse_decimal(given.trim())?;
                let exact = ScalarValue::Decimal128(Some(number.mantissa()), 38, number.scale() as i8);
                // In the column's own type, the comparison can use a file's statistics.
                let places = if let DataType::Decimal128(_, places) = self.data_type { places as u32 } else { 0 };
                Ok(exact.cast_to(&self.data_type).ok().filter(|_| number.scale() <= places).unwrap_or(exact))
            }
            DataType::Float64 => match given.trim().parse::<f64>() {
                Ok(number) if number.is_finite() => Ok((number + 0.0).into()),
                _ => Err("is not a number; write it like 1234.56".into()),
            },
            DataType::Boolean => {
                Value::parse(ItemType::Boolean, given.into(), None).map(|flag| (flag == Value::Boolean(true)).into())
            }
            _ => Ok(ScalarValue::Utf8View(Some(given.into()))),
        };
        scalar().map(lit).map_err(|error| format!("{}: {} {error}", self.name, quote(given)))
    }

    /// What to sort and compare it by, if that is not its value.
    pub(crate) fn ranking(&self) -> Option<Self> {
        let name = match &self.role {
            Role::Listed(members) => format!("rank among {members:?}"),
            Role::Period(TimeLevel::Hour | TimeLevel::Minute) => "rank in time".into(),
            _ => return None,
        };
        let field = self.clone();
        let ranks = kernel(name, DataType::Int64, vec![self.expr.clone()], move |members| Ok(field.ranks(&members[0])));
        Some(Self::new(&self.name, ranks, DataType::Int64))
    }

    /// The same for some members.
    pub(crate) fn ranks(&self, members: &ArrayRef) -> ArrayRef {
        let by = |rank: &dyn Fn(&str) -> Option<i64>| -> ArrayRef {
            Arc::new(members.as_string_view().iter().map(|member| rank(member?)).collect::<Int64Array>())
        };
        match &self.role {
            Role::Listed(listed) => by(&|member| listed.iter().position(|it| it == member).map(|rank| rank as i64)),
            Role::Period(TimeLevel::Hour | TimeLevel::Minute) => {
                // A zone can take the first hours of the year 1 out of the range of times.
                by(&|member| Some(Time::parse(member, None).map_or(i64::MIN, |time| time.0)))
            }
            _ => members.clone(),
        }
    }
}
