//! The workbook of a pivot.
//!
//! Excel totals a pivot table from its cells, and a mean of means or a sum of medians would be wrong. With such a
//! measure the table gets no totals, and the summary has the true ones.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, BooleanArray, RecordBatch, StringArray};
use arrow::compute::filter_record_batch;
use arrow::datatypes::Int64Type;
use foldhash::HashMap;
use itertools::Itertools;
use milepost_api::Pivoted;
use milepost_engine::Result;
use rust_xlsxwriter::{ChartType, PivotTable, PivotTableFunction, PivotTableValueField, Worksheet};

use super::workbook::{Book, Plot, start_column, write_cell};
use super::{EMPTY_MEMBER, Kind, failed, for_each_cell};
use crate::view::Function;

const TOTAL: &str = "Total";

pub(crate) struct Crosstab<'a> {
    /// The levels, the measures and the mask of totalled levels, with all subtotals.
    pub(crate) rows: &'a RecordBatch,
    pub(crate) names: Vec<String>,
    pub(crate) functions: Vec<Function>,
    pub(crate) runs_in_time: bool,
    pub(crate) about: &'a Pivoted,
}

/// One row's members on one axis. A level that is totalled has none.
type Members = Vec<Option<String>>;

fn label(members: &[Option<String>]) -> String {
    members.iter().flatten().map(String::as_str).chain(members.contains(&None).then_some(TOTAL)).join(" / ")
}

impl Crosstab<'_> {
    fn levels(&self) -> usize {
        self.names.len() - 1 - self.functions.len()
    }

    fn part(&self, columns: std::ops::Range<usize>) -> Result<RecordBatch> {
        self.rows.project(&Vec::from_iter(columns)).map_err(failed)
    }

    pub(crate) fn workbook(&self) -> Result<Vec<u8>> {
        let (levels, masks) = (self.levels(), self.rows.column(self.names.len() - 1).as_primitive::<Int64Type>());
        let (down, mut members) = (levels - self.about.across, vec![Members::new(); masks.len()]);
        let mut cell = 0;
        for_each_cell(&self.part(0..levels)?, |level, _, text| {
            let is_totalled = masks.value(cell / levels) >> level & 1 == 1;
            members[cell / levels].push((!is_totalled).then(|| text.unwrap_or(EMPTY_MEMBER).into()));
            cell += 1;
            Ok(())
        })?;

        let (mut names, mut columns) = (self.names[..self.names.len() - 1].to_vec(), self.rows.columns().to_vec());
        columns.pop();
        let adds_up = self.functions.iter().all(|function| totalled_by(*function).is_some());
        // One field for each axis leaves Excel nothing to subtotal.
        let [down_fields, across_fields] = [0..down, down..levels].map(|axis| match adds_up || axis.len() < 2 {
            true => axis,
            false => {
                names.push(self.names[axis.clone()].join(" / "));
                columns
                    .push(Arc::new(StringArray::from_iter_values(members.iter().map(|row| label(&row[axis.clone()]))))
                        as ArrayRef);
                names.len() - 1..names.len()
            }
        });
        let all =
            RecordBatch::try_from_iter_with_nullable(columns.into_iter().map(|it| ("", it, true))).map_err(failed)?;
        let leaves = filter_record_batch(&all, &BooleanArray::from_unary(masks, |mask| mask == 0)).map_err(failed)?;
        let mut book = Book::new(&leaves.schema(), names)?;
        book.write(&leaves, |_, _| {})?;

        let mut table = PivotTable::new().set_row_grand_totals(adds_up).set_column_grand_totals(adds_up);
        table = book.names[down_fields].iter().fold(table, |table, name| table.add_row_field(name));
        table = book.names[across_fields].iter().fold(table, |table, name| table.add_column_field(name));
        for (name, function) in book.names[levels..].iter().zip(&self.functions) {
            let function = totalled_by(*function).unwrap_or(PivotTableFunction::Average);
            table = table.add_value_field(
                &PivotTableValueField::new(name).set_function(function).set_custom_name(book.caption(name)),
            );
        }
        let (summary, plot) = self.summary(&members)?;
        book.finish(summary, &plot, table, &self.remarks(adds_up))
    }

    /// The cells and the grand totals, as the portal lays them out.
    fn summary(&self, members: &[Members]) -> Result<(Worksheet, Plot)> {
        let (levels, mut sheet) = (self.levels(), Worksheet::new());
        let (down, measures) = (levels - self.about.across, &self.names[levels..self.names.len() - 1]);
        let is_shown = |axis: &&[Option<String>]| axis.iter().map(Option::is_some).all_equal();
        let lines = Vec::from_iter(members.iter().map(|row| &row[..down]).filter(is_shown).unique());
        let headings =
            Vec::from_iter(self.about.across_order.iter().map(|row| &members[*row][down..]).filter(is_shown).unique());
        let mut series = Vec::new();
        for (column, (heading, (position, measure))) in
            (1..).zip(headings.iter().cartesian_product(measures.iter().enumerate()))
        {
            let name = [label(heading), measure.clone()].into_iter().filter(|it| !it.is_empty()).join(": ");
            start_column(&mut sheet, column, Kind::of(self.rows.column(levels + position).data_type()), &name)?;
            series.extend((position == 0 && !heading.contains(&None)).then_some(column));
        }
        let corner = self.names[..down].join(" / ");
        start_column(&mut sheet, 0, Kind::Text, &corner)?;
        for (row, line) in (1..).zip(&lines) {
            write_cell(&mut sheet, (row, 0), Kind::Text, &if down == 0 { TOTAL.into() } else { label(line) })?;
        }
        let [rows, columns]: [HashMap<_, _>; 2] =
            [&lines, &headings].map(|axis| axis.iter().copied().zip(0..).collect());
        let mut cell = 0;
        for_each_cell(&self.part(levels..levels + measures.len())?, |measure, kind, text| {
            let (line, heading) = members[cell / measures.len()].split_at(down);
            cell += 1;
            let (Some(row), Some(column), Some(text)) = (rows.get(line), columns.get(heading), text) else {
                return Ok(());
            };
            write_cell(&mut sheet, (1 + *row as u32, (1 + column * measures.len() + measure) as u16), kind, text)
        })?;
        let plot = Plot {
            title: if down == 0 { measures[0].clone() } else { format!("{} by {corner}", measures[0]) },
            kind: if self.runs_in_time { ChartType::Line } else { ChartType::Column },
            rows: lines.iter().filter(|line| !line.contains(&None)).count() as u32,
            series,
            beside: (1 + headings.len() * measures.len()) as u16,
        };
        Ok((sheet, plot))
    }

    fn remarks(&self, adds_up: bool) -> Vec<String> {
        let Pivoted { measures, instances, orphans, now, .. } = self.about;
        let units = measures.iter().filter_map(|it| Some(format!("{} is in {}.", it.name, it.unit.as_ref()?)));
        let unsummed = "Some measures cannot be totalled from their cells, so the pivot table has no totals. Those here are exact.";
        let counted = format!("As of {now}. Instances counted: {instances}. Orphans left out: {orphans}.");
        [counted].into_iter().chain(units).chain((!adds_up).then(|| unsummed.into())).collect()
    }
}

/// How a total follows from the cells, if it does.
fn totalled_by(function: Function) -> Option<PivotTableFunction> {
    match function {
        Function::Count | Function::Sum | Function::Omitted => Some(PivotTableFunction::Sum),
        Function::Min => Some(PivotTableFunction::Min),
        Function::Max => Some(PivotTableFunction::Max),
        Function::Distinct | Function::Avg | Function::Percentile(_) => None,
    }
}
