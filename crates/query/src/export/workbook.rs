//! Writes a result as an Excel workbook: the rows as typed cells, a summary with a chart, and a pivot table.
//!
//! Text is always written as text, so none becomes a formula or loses its leading zeros.

use arrow::array::RecordBatch;
use arrow::datatypes::Schema;
use foldhash::HashSet;
use jiff::tz::TimeZone;
use milepost_engine::{Error, Result};
use milepost_model::time::{DAY_MICROS, Time};
use rust_xlsxwriter::{Chart, ChartType, Format, PivotTable, PivotTableLayout, Workbook, Worksheet, XlsxError};

use super::{Kind, failed, for_each_cell};

const SUMMARY: &str = "Summary";
const DATA: &str = "Data";
const MAX_ROWS: u32 = (1 << 20) - 1;
const MAX_TEXT_CHARS: usize = 32_767;
/// A cell holds a binary number, and Excel drops the digits after these.
const MAX_DIGITS: usize = 15;
const EPOCH_SERIAL: f64 = 25_569.0;
/// Serials before March 1900 are off by a leap day that never was.
const FIRST_SERIAL: f64 = 61.0;
/// The usual level takes as long as all the rest, for a file that is a tenth smaller.
const ZIP_LEVEL: u8 = 2;
const CHARTED_ROWS: u32 = 60;
const CHARTED_SERIES: usize = 12;

pub(super) struct Book {
    workbook: Workbook,
    data: Worksheet,
    /// All different, as a pivot table needs them.
    pub(super) names: Vec<String>,
    rows: u32,
}

/// What the chart shows of the summary, whose first row and column are labels.
pub(super) struct Plot {
    pub(super) title: String,
    pub(super) kind: ChartType,
    pub(super) rows: u32,
    pub(super) series: Vec<u16>,
    /// The first free column.
    pub(super) beside: u16,
}

fn serial(micros: i64) -> Option<f64> {
    Some(micros as f64 / DAY_MICROS as f64 + EPOCH_SERIAL).filter(|serial| *serial >= FIRST_SERIAL)
}

fn bold() -> Format {
    Format::new().set_bold()
}

/// Cells take their column's format, which is much quicker than one of their own.
pub(super) fn start_column(sheet: &mut Worksheet, column: u16, kind: Kind, name: &str) -> Result<()> {
    let (format, least_width) = match kind {
        Kind::Timestamp => ("yyyy-mm-dd hh:mm:ss", 20),
        Kind::Date => ("yyyy-mm-dd", 12),
        Kind::Text => ("@", 20),
        _ => ("General", 12),
    };
    let mut start = || {
        sheet.set_column_format(column, &Format::new().set_num_format(format))?;
        sheet.set_column_width(column, (name.chars().count() as u32 + 4).clamp(least_width, 40))?;
        sheet.write_string_with_format(0, column, name, &bold()).map(drop)
    };
    start().map_err(|error| explain(error, 0))
}

/// A value that Excel would change stays text.
pub(super) fn write_cell(sheet: &mut Worksheet, (row, column): (u32, u16), kind: Kind, text: &str) -> Result<()> {
    let is_short = || text.trim_start_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit).count() <= MAX_DIGITS;
    let number = match kind {
        Kind::Timestamp | Kind::Date => Time::parse(text, Some(&TimeZone::UTC)).ok().and_then(|time| serial(time.0)),
        Kind::Integer | Kind::Decimal if !is_short() => None,
        Kind::Integer | Kind::Decimal | Kind::Float | Kind::Duration => {
            text.parse().ok().filter(|it: &f64| it.is_finite())
        }
        Kind::Boolean | Kind::Text => None,
    };
    let written = match number {
        Some(number) => sheet.write_number(row, column, number),
        None if kind == Kind::Boolean => sheet.write_boolean(row, column, text == "true"),
        None => sheet.write_string(row, column, text),
    };
    written.map(drop).map_err(|error| explain(error, row))
}

fn explain(error: XlsxError, row: u32) -> Error {
    match error {
        XlsxError::MaxStringLengthExceeded => Error::Invalid(format!(
            "row {row} has a text of over {MAX_TEXT_CHARS} characters, which no cell holds; leave its column out, or use CSV"
        )),
        XlsxError::RowColumnLimitError => {
            Error::Invalid("the result is too wide for a sheet; use CSV, or move a level to the rows".into())
        }
        other => failed(other),
    }
}

impl Book {
    pub(super) fn new(schema: &Schema, names: Vec<String>) -> Result<Self> {
        let mut workbook = Workbook::new();
        workbook.set_zip_compression_level(ZIP_LEVEL);
        // The rows go to a temporary file as they come.
        let data = workbook.new_worksheet_with_constant_memory().map_err(Error::internal)?;
        let mut book = Self { workbook, data, names: Vec::new(), rows: 0 };
        let mut taken = HashSet::default();
        for ((column, name), field) in (0..).zip(names).zip(schema.fields()) {
            let name: String = name.chars().take(200).collect();
            let others = (2..).map(|number| format!("{name} {number}"));
            let name = std::iter::once(name.clone())
                .chain(others)
                .find(|it| !it.is_empty() && taken.insert(it.to_lowercase()));
            let name = name.unwrap_or_default();
            start_column(&mut book.data, column, Kind::of(field.data_type()), &name)?;
            book.names.push(name);
        }
        Ok(book)
    }

    /// `watch` is shown each cell.
    pub(super) fn write(&mut self, batch: &RecordBatch, mut watch: impl FnMut(usize, Option<&str>)) -> Result<()> {
        if batch.num_rows() > (MAX_ROWS - self.rows) as usize {
            return Err(Error::Invalid(format!(
                "a sheet holds {MAX_ROWS} rows; narrow the query, or use CSV or Parquet"
            )));
        }
        for_each_cell(batch, |column, kind, text| {
            self.rows += u32::from(column == 0);
            watch(column, text);
            text.map_or(Ok(()), |text| write_cell(&mut self.data, (self.rows, column as u16), kind, text))
        })
    }

    /// A pivot table's figures cannot have the name of a column.
    pub(super) fn caption(&self, wanted: &str) -> String {
        let is_taken = |name: &String| self.names.iter().any(|own| own.to_lowercase() == name.to_lowercase());
        (0..).map(|spaces| format!("{wanted}{}", " ".repeat(spaces))).find(|name| !is_taken(name)).unwrap_or_default()
    }

    pub(super) fn finish(
        mut self,
        mut summary: Worksheet,
        plot: &Plot,
        table: PivotTable,
        remarks: &[String],
    ) -> Result<Vec<u8>> {
        let last = self.names.len().saturating_sub(1) as u16;
        let finish = || {
            self.data.set_name(DATA)?.set_freeze_panes(1, 0)?.autofilter(0, 0, self.rows, last)?;
            summary.set_name(SUMMARY)?.set_freeze_panes(1, 0)?;
            for (row, remark) in (22..).zip(remarks) {
                summary.write_string(row, plot.beside + 1, remark)?;
            }
            if plot.rows > 0 && !plot.series.is_empty() {
                summary.insert_chart(1, plot.beside + 1, &plot.chart())?;
            }
            let mut pivot = Worksheet::new();
            let table = table.set_data_source((DATA, 0, 0, self.rows.max(1), last)).set_field_names(&self.names);
            pivot.set_name("Pivot table")?.add_pivot_table(0, 0, &table.set_layout(PivotTableLayout::Tabular))?;
            [self.data, summary, pivot].into_iter().for_each(|sheet| self.workbook.push_worksheet(sheet));
            self.workbook.save_to_buffer()
        };
        finish().map_err(failed)
    }
}

impl Plot {
    fn chart(&self) -> Chart {
        let (mut chart, rows) = (Chart::new(self.kind), self.rows.min(CHARTED_ROWS));
        for column in self.series.iter().take(CHARTED_SERIES) {
            let series = chart.add_series().set_name((SUMMARY, 0, *column));
            series.set_categories((SUMMARY, 1, 0, rows, 0)).set_values((SUMMARY, 1, *column, rows, *column));
        }
        let is_cut = rows < self.rows || self.series.len() > CHARTED_SERIES;
        // The library would read a title like `Data!A1` as a reference to that cell.
        let title = format!(
            "{}{}",
            self.title.replace('!', "ǃ").trim_start_matches('='),
            if is_cut { " (the first ones)" } else { "" }
        );
        chart.title().set_name(&title);
        chart.set_width(720).set_height(400);
        chart
    }
}
