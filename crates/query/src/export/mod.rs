//! Writes a query's result as JSON, CSV, Parquet or a workbook.

mod crosstab;
mod listing;
mod workbook;

use std::fmt::Write;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Field, Float64Type, Int64Type, Schema, SchemaRef, TimeUnit};
use arrow::util::display::{ArrayFormatter, FormatOptions};
use milepost_api::{Column, Table, TableFormat};
use milepost_engine::{Error, Result};
use milepost_model::time::Time;
use parquet::arrow::ArrowWriter;
use parquet::basic::Compression;
use parquet::file::properties::WriterProperties;

pub(crate) use self::crosstab::Crosstab;
use self::listing::Listing;

const EMPTY_MEMBER: &str = "(empty)";
const PARQUET_ROW_GROUP_BYTES: usize = 32 << 20;

pub(crate) enum Encoder {
    Json { bytes: Vec<u8>, any_rows: bool },
    Csv { bytes: Vec<u8>, guard_formulas: bool },
    Parquet { writer: Box<ArrowWriter<Vec<u8>>>, schema: SchemaRef },
    Workbook(Box<Listing>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Timestamp,
    Date,
    /// Written as seconds.
    Duration,
    Integer,
    Decimal,
    Float,
    Boolean,
    Text,
}

impl Kind {
    fn of(data_type: &DataType) -> Self {
        match data_type {
            DataType::Timestamp(..) => Self::Timestamp,
            DataType::Date32 => Self::Date,
            DataType::Duration(_) => Self::Duration,
            DataType::Boolean => Self::Boolean,
            DataType::Decimal128(_, 0) => Self::Integer,
            DataType::Dictionary(_, values) => Self::of(values),
            other if other.is_integer() => Self::Integer,
            other if other.is_floating() => Self::Float,
            other if other.is_numeric() => Self::Decimal,
            _ => Self::Text,
        }
    }

    fn name(self) -> &'static str {
        ["timestamp", "date", "duration", "integer", "decimal", "float", "boolean", "text"][self as usize]
    }
}

fn failed(error: impl std::fmt::Display) -> Error {
    Error::Invalid(format!("the result cannot be written: {error}"))
}

pub(crate) fn column_of(name: &str, data_type: &DataType) -> Column {
    Column { name: name.into(), kind: Kind::of(data_type).name().into() }
}

pub(crate) fn encode(format: TableFormat, rows: &RecordBatch, names: Vec<String>) -> Result<Vec<u8>> {
    let mut encoder = Encoder::new(format, &rows.schema(), names)?;
    encoder.write(rows)?;
    encoder.finish()
}

/// For replies that hold more than a table.
pub(crate) fn table_of(rows: &RecordBatch, names: Vec<String>) -> Result<Table> {
    serde_json::from_slice(&encode(TableFormat::Json, rows, names)?).map_err(Error::internal)
}

pub(crate) fn json(reply: &impl serde::Serialize) -> Result<Vec<u8>> {
    serde_json::to_vec(reply).map_err(Error::internal)
}

impl Encoder {
    pub(crate) fn new(format: TableFormat, schema: &Schema, names: Vec<String>) -> Result<Self> {
        let named = names.iter().zip(schema.fields());
        match format {
            TableFormat::Json => {
                let column = |(name, field): (&String, &Arc<Field>)| column_of(name, field.data_type());
                let columns = serde_json::to_string(&named.map(column).collect::<Vec<_>>()).map_err(failed)?;
                Ok(Self::Json { bytes: format!(r#"{{"columns":{columns},"rows":["#).into(), any_rows: false })
            }
            TableFormat::Csv | TableFormat::RawCsv => {
                let (mut writer, guard_formulas) = (csv::Writer::from_writer(Vec::new()), format == TableFormat::Csv);
                let guarded =
                    |name: &String| if guard_formulas && is_formula(name) { format!("'{name}") } else { name.clone() };
                writer.write_record(names.iter().map(guarded)).map_err(failed)?;
                Ok(Self::Csv { bytes: writer.into_inner().map_err(failed)?, guard_formulas })
            }
            TableFormat::Xlsx => Ok(Self::Workbook(Listing::new(schema, names)?.into())),
            TableFormat::Parquet => {
                let fields = named.map(|(name, field)| match Kind::of(field.data_type()) {
                    Kind::Duration => Field::new(name, DataType::Float64, true),
                    _ => Field::new(name, field.data_type().clone(), true),
                });
                let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
                let properties = WriterProperties::builder()
                    .set_compression(Compression::SNAPPY)
                    .set_max_row_group_bytes(Some(PARQUET_ROW_GROUP_BYTES));
                // Arrow's own schema would ask readers for view types, which many do not know.
                let options = parquet::arrow::arrow_writer::ArrowWriterOptions::new()
                    .with_properties(properties.build())
                    .with_skip_arrow_metadata(true);
                let writer = ArrowWriter::try_new_with_options(Vec::new(), schema.clone(), options).map_err(failed)?;
                Ok(Self::Parquet { writer: Box::new(writer), schema })
            }
        }
    }

    /// The bytes written so far, once they are at least `enough`. A workbook has none until it is finished.
    pub(crate) fn take(&mut self, enough: usize) -> Option<Vec<u8>> {
        let bytes = match self {
            Self::Json { bytes, .. } | Self::Csv { bytes, .. } => bytes,
            Self::Parquet { writer, .. } => writer.inner_mut(),
            Self::Workbook(_) => return None,
        };
        (bytes.len() >= enough).then(|| std::mem::take(bytes))
    }

    pub(crate) fn write(&mut self, batch: &RecordBatch) -> Result<()> {
        match self {
            Self::Json { bytes, any_rows } => for_each_cell(batch, |column, kind, text| {
                let first_in_later_row = column == 0 && std::mem::replace(any_rows, true);
                let opening = if first_in_later_row { "],[" } else { "[" };
                bytes.extend(if column > 0 { "," } else { opening }.as_bytes());
                match text {
                    None => bytes.extend(b"null"),
                    // JSON has no NaN or infinity, so those go as text.
                    Some(text) if is_literal(kind, text) => bytes.extend(text.as_bytes()),
                    Some(text) => serde_json::to_writer(&mut *bytes, text).map_err(failed)?,
                }
                Ok(())
            }),
            Self::Csv { bytes, guard_formulas } => {
                let mut writer = csv::Writer::from_writer(bytes);
                for_each_cell(batch, |column, kind, text| {
                    match text.unwrap_or_default() {
                        text if *guard_formulas && kind == Kind::Text && is_formula(text) => {
                            writer.write_field(format!("'{text}"))
                        }
                        text => writer.write_field(text),
                    }
                    .and_then(|()| {
                        if column + 1 == batch.num_columns() { writer.write_record(None::<&[u8]>) } else { Ok(()) }
                    })
                    .map_err(failed)
                })?;
                writer.flush().map_err(failed)
            }
            Self::Parquet { writer, schema } => {
                let columns: std::result::Result<_, _> = batch.columns().iter().map(in_seconds).collect();
                let batch = RecordBatch::try_new(schema.clone(), columns.map_err(failed)?).map_err(failed)?;
                writer.write(&batch).map_err(failed)
            }
            Self::Workbook(listing) => listing.write(batch),
        }
    }

    pub(crate) fn finish(self) -> Result<Vec<u8>> {
        match self {
            Self::Json { mut bytes, any_rows } => {
                bytes.extend(if any_rows { &b"]]}"[..] } else { b"]}" });
                Ok(bytes)
            }
            Self::Csv { bytes, .. } => Ok(bytes),
            Self::Parquet { writer, .. } => writer.into_inner().map_err(failed),
            Self::Workbook(listing) => listing.finish(),
        }
    }
}

/// Makes durations plain seconds, which every reader understands. Other arrays pass.
fn in_seconds(array: &ArrayRef) -> std::result::Result<ArrayRef, arrow::error::ArrowError> {
    if Kind::of(array.data_type()) != Kind::Duration {
        return Ok(array.clone());
    }
    let micros = cast(&cast(array, &DataType::Duration(TimeUnit::Microsecond))?, &DataType::Int64)?;
    Ok(Arc::new(micros.as_primitive::<Int64Type>().unary::<_, Float64Type>(|micros| micros as f64 / 1e6)))
}

fn is_literal(kind: Kind, text: &str) -> bool {
    match kind {
        Kind::Duration | Kind::Integer | Kind::Decimal | Kind::Boolean => true,
        Kind::Float => text.ends_with(|last: char| last.is_ascii_digit()),
        Kind::Timestamp | Kind::Date | Kind::Text => false,
    }
}

fn is_formula(text: &str) -> bool {
    text.starts_with(['\t', '\r']) || text.trim_start().starts_with(['=', '+', '-', '@'])
}

/// Calls `take` row by row, with each cell's column, kind and text.
fn for_each_cell(batch: &RecordBatch, mut take: impl FnMut(usize, Kind, Option<&str>) -> Result<()>) -> Result<()> {
    let plain = |array: &ArrayRef| match Kind::of(array.data_type()) {
        Kind::Timestamp => {
            cast(&cast(array, &DataType::Timestamp(TimeUnit::Microsecond, Some("UTC".into())))?, &DataType::Int64)
        }
        _ => in_seconds(array),
    };
    let arrays = batch.columns().iter().map(plain).collect::<std::result::Result<Vec<_>, _>>().map_err(failed)?;
    let (options, mut columns) = (FormatOptions::default(), Vec::new());
    for (array, original) in arrays.iter().zip(batch.columns()) {
        let formatter = ArrayFormatter::try_new(array, &options).map_err(failed)?;
        columns.push((Kind::of(original.data_type()), array, array.logical_nulls(), formatter));
    }
    let mut text = String::new();
    for row in 0..batch.num_rows() {
        for (column, (kind, array, nulls, formatter)) in columns.iter().enumerate() {
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                take(column, *kind, None)?;
                continue;
            }
            text.clear();
            match kind {
                Kind::Timestamp => {
                    write!(text, "{}", Time(array.as_primitive::<Int64Type>().value(row))).map_err(failed)?
                }
                _ => formatter.value(row).write(&mut text).map_err(failed)?,
            }
            let padded = *kind == Kind::Decimal && text.contains('.');
            take(column, *kind, Some(if padded { text.trim_end_matches('0').trim_end_matches('.') } else { &text }))?;
        }
    }
    Ok(())
}
