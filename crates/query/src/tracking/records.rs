//! The tables with a row for each record, which are unpacked from the rows of service instances.

use std::fmt;
use std::sync::Arc;

use arrow::array::{
    ArrayRef, AsArray, Int64Builder, RecordBatch, RecordBatchOptions, StringViewArray, StringViewBuilder,
};
use arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{ColumnarValue, Expr, ScalarUDF, TableType, Volatility, create_udf};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::{StreamExt, TryStreamExt};
use milepost_engine::Engine;
use milepost_engine::rows::{Part, time_type};
use milepost_model::tracking::{self, Direction, Kind, Properties, Record};

use crate::table::{ActivityTable, external};
use crate::view::Context;

#[derive(Clone, Copy)]
enum Cell {
    /// Empty text is null.
    Text(for<'a> fn(&'a Record<'a>) -> &'a str),
    Integer(fn(&Record<'_>) -> Option<i64>),
    At,
    /// That of the service instance.
    State,
}

const COLUMNS: [(&str, Cell); 15] = [
    ("instance", Cell::Text(|record| &record.instance)),
    ("service", Cell::Text(|record| &record.service)),
    ("kind", Cell::Text(|record| record.kind.map_or("", Kind::name))),
    ("state", Cell::State),
    ("at", Cell::At),
    ("seq", Cell::Integer(|record| record.seq)),
    ("direction", Cell::Text(|record| record.direction.map_or("", Direction::name))),
    ("message", Cell::Text(|record| &record.message)),
    ("type", Cell::Text(|record| &record.message_type)),
    ("stage", Cell::Text(|record| &record.stage)),
    ("error", Cell::Text(|record| &record.error)),
    ("properties", Cell::Text(|record| &record.properties)),
    ("body_bytes", Cell::Integer(|record| record.body.as_ref().map(|body| body.bytes as i64))),
    ("body_sha256", Cell::Text(|record| record.body.as_ref().map_or("", |body| &body.sha256))),
    ("trace", Cell::Text(|record| &record.trace)),
];

pub(crate) struct RecordsTable {
    rows: ActivityTable,
    unpacker: Unpacker,
}

#[derive(Clone)]
struct Unpacker {
    engine: Arc<Engine>,
    wanted: fn(&Record<'_>) -> bool,
    cells: Vec<Cell>,
    schema: SchemaRef,
}

impl RecordsTable {
    pub(crate) fn new(context: &Context, wanted: fn(&Record<'_>) -> bool) -> Self {
        let mut table = context.state.table(tracking::ACTIVITY);
        table.columns.retain(|column| [Part::Id, Part::Records, Part::Item(tracking::STATE)].contains(&column.part));
        let field = |(name, cell)| {
            let kind = match cell {
                Cell::Text(_) | Cell::State => DataType::Utf8View,
                Cell::Integer(_) => DataType::Int64,
                Cell::At => time_type(),
            };
            Field::new(name, kind, true)
        };
        let (schema, cells) = (Schema::new(Vec::from(COLUMNS.map(field))).into(), COLUMNS.map(|it| it.1).into());
        Self {
            rows: ActivityTable::new(table),
            unpacker: Unpacker { engine: context.engine.clone(), wanted, cells, schema },
        }
    }
}

impl Unpacker {
    fn unpack(&self, rows: &RecordBatch) -> Result<RecordBatch> {
        let mut builders: Vec<_> = self.cells.iter().map(|_| (StringViewBuilder::new(), Int64Builder::new())).collect();
        let (states, mut count) = (rows.column(2).as_string_view(), 0);
        for row in 0..rows.num_rows() {
            let unpacked = self.engine.each_record(rows, row, |event| {
                let record = Record::of(event);
                if !(self.wanted)(&record) {
                    return;
                }
                count += 1;
                for (cell, (texts, numbers)) in self.cells.iter().zip(&mut builders) {
                    match cell {
                        Cell::Text(text) => texts.append_option(Some(text(&record)).filter(|text| !text.is_empty())),
                        Cell::Integer(number) => numbers.append_option(number(&record)),
                        Cell::At => numbers.append_value(record.at.0),
                        Cell::State => texts.append_value(states.value(row)),
                    }
                }
            });
            unpacked.map_err(external)?;
        }
        let arrays = self.cells.iter().zip(builders).map(|(cell, (mut texts, mut numbers))| match cell {
            Cell::Text(_) | Cell::State => Ok(Arc::new(texts.finish()) as ArrayRef),
            Cell::Integer(_) => Ok(Arc::new(numbers.finish()) as ArrayRef),
            Cell::At => arrow::compute::cast(&numbers.finish(), &time_type()),
        });
        let (arrays, options) = (arrays.collect::<std::result::Result<_, _>>()?, RecordBatchOptions::new());
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), arrays, &options.with_row_count(Some(count)))?)
    }
}

#[async_trait]
impl TableProvider for RecordsTable {
    fn schema(&self) -> SchemaRef {
        self.unpacker.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        _: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let mut unpacker = self.unpacker.clone();
        if let Some(wanted) = projection {
            unpacker.cells = wanted.iter().map(|index| COLUMNS[*index].1).collect();
            unpacker.schema = unpacker.schema.project(wanted)?.into();
        }
        let rows = self.rows.scan(session, None, &[], None).await?;
        let partition = |index| Arc::new(Partition { rows: rows.clone(), index, unpacker: unpacker.clone() }) as Arc<_>;
        let partitions = (0..rows.output_partitioning().partition_count()).map(partition).collect();
        Ok(Arc::new(StreamingTableExec::try_new(unpacker.schema.clone(), partitions, None, [], false, None)?))
    }
}

struct Partition {
    rows: Arc<dyn ExecutionPlan>,
    index: usize,
    unpacker: Unpacker,
}

impl PartitionStream for Partition {
    fn schema(&self) -> &SchemaRef {
        &self.unpacker.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let (unpacker, rows) = (self.unpacker.clone(), futures::stream::iter([self.rows.execute(self.index, context)]));
        let records = rows.try_flatten().map(move |rows| unpacker.unpack(&rows?));
        Box::pin(RecordBatchStreamAdapter::new(self.schema().clone(), records))
    }
}

impl fmt::Debug for RecordsTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "records of {:?}", self.rows)
    }
}

impl fmt::Debug for Partition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "records, part {}", self.index)
    }
}

/// `property(properties, 'Partner')`.
pub(crate) fn property() -> ScalarUDF {
    let look_up = |arguments: &[ColumnarValue]| {
        let arrays = ColumnarValue::values_to_arrays(arguments)?;
        let pairs = arrays[0].as_string_view().iter().zip(arrays[1].as_string_view());
        let values: StringViewArray = pairs.map(|(packed, name)| Properties::of(packed?).get(name?)).collect();
        Ok(ColumnarValue::Array(Arc::new(values)))
    };
    create_udf("property", vec![DataType::Utf8View; 2], DataType::Utf8View, Volatility::Immutable, Arc::new(look_up))
}
