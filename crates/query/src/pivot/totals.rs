//! What the roll-ups must keep for a pivot's measures, and how each measure follows from that.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array, Int64Array};
use arrow::compute::cast as cast_array;
use arrow::datatypes::{DataType, Decimal128Type, Float64Type, Int64Type};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, cast, lit};
use milepost_model::correlation::Status;

use crate::rollup::{Op, Precision, spread};
use crate::view::{Field, Function, Measure, Role, has_status, kernel};

/// The number of instances, among [`Needs::totals`].
pub(super) const INSTANCES: usize = 0;

pub(super) struct Needs {
    pub(super) totals: Vec<(Op, Expr)>,
    pub(super) precision: Precision,
}

/// Numbers are positions in [`Needs::totals`].
#[derive(Clone, Copy)]
pub(super) enum Formula {
    Count(usize),
    Total(usize),
    /// A sum in a unit, and divided by a count if there is one.
    Quotient {
        sum: usize,
        count: Option<usize>,
        unit: f64,
    },
    Distinct(usize),
    Percentile {
        spread: usize,
        precision: Precision,
        fraction: f64,
        least: usize,
        most: usize,
    },
}

impl Needs {
    pub(super) fn new(precision: Precision) -> Self {
        Self { totals: vec![(Op::Sum, lit(1i64))], precision }
    }

    fn total(&mut self, op: Op, value: Expr) -> usize {
        let wanted = (op, value);
        self.totals.iter().position(|known| *known == wanted).unwrap_or_else(|| {
            self.totals.push(wanted);
            self.totals.len() - 1
        })
    }

    fn count(&mut self, condition: Expr) -> usize {
        self.total(Op::Sum, cast(condition, DataType::Int64))
    }

    /// The count of the active instances that a measure of a duration leaves out.
    pub(super) fn omitted_by(&mut self, measure: &Measure) -> Option<usize> {
        measure.field.as_ref().filter(|field| field.unit().is_some()).map(|duration| self.omitted(duration))
    }

    fn omitted(&mut self, duration: &Field) -> usize {
        self.count(has_status(Status::Active).and(duration.expr.clone().is_null()))
    }

    /// With the unit that it is in.
    fn sum(&mut self, field: &Field) -> (usize, f64) {
        let wide = |whole: &Expr| {
            kernel("widened".into(), DataType::Decimal128(38, 0), vec![whole.clone()], |whole| {
                let wide = whole[0].as_primitive::<Int64Type>().unary::<_, Decimal128Type>(i128::from);
                Ok(Arc::new(wide.with_data_type(DataType::Decimal128(38, 0))))
            })
        };
        let (summed, unit) = match &field.role {
            Role::Duration { micros, unit_micros, .. } => (wide(micros), *unit_micros as f64),
            _ if field.data_type == DataType::Int64 => (wide(&field.expr), 1.0),
            _ => (field.expr.clone(), 1.0),
        };
        (self.total(Op::Sum, summed), unit)
    }

    pub(super) fn formula(&mut self, measure: &Measure) -> Formula {
        let Some(field) = &measure.field else { return Formula::Count(INSTANCES) };
        let value = field.expr.clone();
        match measure.function {
            Function::Count => Formula::Count(self.count(value.is_not_null())),
            Function::Omitted => Formula::Count(self.omitted(field)),
            Function::Min => Formula::Total(self.total(Op::Min, value)),
            Function::Max => Formula::Total(self.total(Op::Max, value)),
            Function::Sum if field.unit().is_none() => Formula::Total(self.sum(field).0),
            Function::Sum | Function::Avg => {
                let (sum, unit) = self.sum(field);
                let count = (measure.function == Function::Avg).then(|| self.count(value.is_not_null()));
                Formula::Quotient { sum, count, unit }
            }
            Function::Distinct => {
                let spreads =
                    kernel("hashed".into(), Precision::Exact.data_type(), vec![value], |it| spread::of_values(&it[0]));
                Formula::Distinct(self.total(Op::Spread, spreads))
            }
            Function::Percentile(fraction) => {
                let (precision, numbers) = (self.precision, cast(value, DataType::Float64));
                let [least, most] = [Op::Min, Op::Max].map(|op| self.total(op, numbers.clone()));
                let spreads = kernel(format!("{precision:?}"), precision.data_type(), vec![numbers], move |numbers| {
                    Ok(precision.spreads(&numbers[0]))
                });
                Formula::Percentile { spread: self.total(Op::Spread, spreads), precision, fraction, least, most }
            }
        }
    }
}

impl Formula {
    /// `totals` have a row for each cell of the result.
    pub(super) fn work_out(self, totals: &[ArrayRef]) -> Result<ArrayRef> {
        let counts = |total: usize| totals[total].as_primitive::<Int64Type>();
        Ok(match self {
            Self::Count(total) => {
                Arc::new(Int64Array::from_iter_values(counts(total).iter().map(Option::unwrap_or_default)))
            }
            Self::Total(total) => totals[total].clone(),
            Self::Quotient { sum, count, unit } => {
                let sums = cast_array(&totals[sum], &DataType::Float64)?;
                let divisor = |cell| count.map_or(1.0, |count| counts(count).value(cell) as f64) * unit;
                let sums = sums.as_primitive::<Float64Type>().iter().enumerate();
                Arc::new(sums.map(|(cell, sum)| Some(sum? / divisor(cell))).collect::<Float64Array>())
            }
            Self::Distinct(total) => Arc::new(spread::distinct(&totals[total])),
            Self::Percentile { spread, precision, fraction, least, most } => {
                let [least, most] = [least, most].map(|total| totals[total].as_primitive::<Float64Type>().values());
                Arc::new(precision.percentiles(&totals[spread], fraction, |cell| least[cell]..=most[cell]))
            }
        })
    }
}
