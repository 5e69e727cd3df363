//! What the roll-ups must keep for a pivot's measures, and how each measure follows from that.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, Float64Array, Int64Array};
use arrow::compute::cast as cast_array;
use arrow::datatypes::{DataType, Float64Type, Int64Type};
use datafusion::error::Result;
use datafusion::logical_expr::{Expr, cast, lit};
use milepost_model::correlation::Status;

use crate::rollup::{Op, Precision, percentile};
use crate::view::{Field, Function, Measure, Role, has_status, kernel};

/// The number of instances, among [`Needs::totals`].
pub(super) const INSTANCES: usize = 0;

pub(super) struct Needs {
    pub(super) totals: Vec<(Op, Expr)>,
    /// Values of which every different one is counted, each in a roll-up of its own.
    pub(super) spreads: Vec<Expr>,
    precision: Precision,
}

/// Numbers are positions in [`Needs`].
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
    Percentile(usize, f64),
}

/// One spread's rows, each with its cell of the result.
pub(super) struct Spread<'a> {
    pub(super) cells: Vec<usize>,
    pub(super) values: &'a ArrayRef,
    pub(super) counts: &'a Int64Array,
}

fn position<T: PartialEq>(list: &mut Vec<T>, wanted: T) -> usize {
    list.iter().position(|known| *known == wanted).unwrap_or_else(|| {
        list.push(wanted);
        list.len() - 1
    })
}

impl Needs {
    pub(super) fn new(precision: Precision) -> Self {
        Self { totals: vec![(Op::Sum, lit(1i64))], spreads: Vec::new(), precision }
    }

    fn count(&mut self, condition: Expr) -> usize {
        position(&mut self.totals, (Op::Sum, cast(condition, DataType::Int64)))
    }

    pub(super) fn omitted(&mut self, duration: &Field) -> usize {
        self.count(has_status(Status::Active).and(duration.expr.clone().is_null()))
    }

    /// With the unit that it is in.
    fn sum(&mut self, field: &Field) -> (usize, f64) {
        let wide = |whole: &Expr| {
            kernel("widened".into(), DataType::Decimal128(38, 0), vec![whole.clone()], |whole| {
                let wide =
                    whole[0].as_primitive::<Int64Type>().unary::<_, arrow::datatypes::Decimal128Type>(i128::from);
                Ok(Arc::new(wide.with_data_type(DataType::Decimal128(38, 0))))
            })
        };
        let (summed, unit) = match &field.role {
            Role::Duration { micros, unit_micros, .. } => (wide(micros), *unit_micros as f64),
            _ if field.data_type == DataType::Int64 => (wide(&field.expr), 1.0),
            _ => (field.expr.clone(), 1.0),
        };
        (position(&mut self.totals, (Op::Sum, summed)), unit)
    }

    pub(super) fn formula(&mut self, measure: &Measure) -> Formula {
        let Some(field) = &measure.field else { return Formula::Count(INSTANCES) };
        let value = field.expr.clone();
        match measure.function {
            Function::Count => Formula::Count(self.count(value.is_not_null())),
            Function::Omitted => Formula::Count(self.omitted(field)),
            Function::Min => Formula::Total(position(&mut self.totals, (Op::Min, value))),
            Function::Max => Formula::Total(position(&mut self.totals, (Op::Max, value))),
            Function::Sum if field.unit().is_none() => Formula::Total(self.sum(field).0),
            Function::Sum | Function::Avg => {
                let (sum, unit) = self.sum(field);
                let count = (measure.function == Function::Avg).then(|| self.count(value.is_not_null()));
                Formula::Quotient { sum, count, unit }
            }
            Function::Distinct => Formula::Distinct(position(&mut self.spreads, value)),
            Function::Percentile(fraction) => {
                let precision = self.precision;
                let kept = kernel(
                    format!("{precision:?}"),
                    DataType::Float64,
                    vec![cast(value, DataType::Float64)],
                    move |values| {
                        Ok(Arc::new(
                            values[0]
                                .as_primitive::<Float64Type>()
                                .unary::<_, Float64Type>(|value| precision.keep(value)),
                        ))
                    },
                );
                Formula::Percentile(position(&mut self.spreads, kept), fraction)
            }
        }
    }
}

impl Formula {
    /// `totals` have a row for each cell of the result.
    pub(super) fn work_out(self, totals: &[ArrayRef], spreads: &[Spread<'_>]) -> Result<ArrayRef> {
        let counts = |total: usize| totals[total].as_primitive::<Int64Type>();
        let cells = totals[INSTANCES].len();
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
            Self::Distinct(spread) => Arc::new(Int64Array::from(spreads[spread].distinct(cells)?)),
            Self::Percentile(spread, fraction) => Arc::new(spreads[spread].percentiles(cells, fraction)),
        })
    }
}

impl Spread<'_> {
    fn distinct(&self, cells: usize) -> Result<Vec<i64>> {
        // In a total, one value comes from several of the roll-up's cells.
        let converter =
            arrow::row::RowConverter::new(vec![arrow::row::SortField::new(self.values.data_type().clone())])?;
        let values = converter.convert_columns(std::slice::from_ref(self.values))?;
        let (mut seen, mut counts) = (foldhash::HashSet::default(), vec![0; cells]);
        for (cell, value) in self.cells.iter().zip(&values) {
            counts[*cell] += i64::from(seen.insert((*cell, value.data())));
        }
        Ok(counts)
    }

    fn percentiles(&self, cells: usize, fraction: f64) -> Float64Array {
        let mut by_cell = vec![Vec::new(); cells];
        let counted = self.values.as_primitive::<Float64Type>().values().iter().zip(self.counts.values());
        self.cells.iter().zip(counted).for_each(|(cell, (value, count))| by_cell[*cell].push((*value, *count)));
        let of_cell = |mut counted: Vec<(f64, i64)>| {
            counted.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
            percentile(&counted, fraction)
        };
        by_cell.into_iter().map(of_cell).collect()
    }
}
