//! An activity's rows as a DataFusion table: its segments' files, less the changed rows, plus those from memory.

use std::fmt;
use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::datasource::listing::PartitionedFile;
use datafusion::datasource::physical_plan::parquet::{CachedParquetFileReaderFactory, ParquetRowSelection};
use datafusion::datasource::physical_plan::{FileGroup, FileScanConfigBuilder, ParquetSource};
use datafusion::datasource::source::DataSourceExec;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::object_store::ObjectStoreUrl;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::union::UnionExec;
use datafusion::physical_plan::{ExecutionPlan, PhysicalExpr};
use milepost_engine::rows::{Column, Page, Segment};

/// What a plan calls the rows below a table that users name.
pub(crate) const STORED_ROWS: &str = "stored rows";

/// Whoever runs a plan over this table keeps the table until the plan is done: that keeps its files.
pub(crate) struct ActivityTable {
    columns: Vec<Column>,
    schema: SchemaRef,
    segments: Vec<Arc<Segment>>,
}

pub(crate) fn external(error: impl std::error::Error + Send + Sync + 'static) -> DataFusionError {
    DataFusionError::External(Box::new(error))
}

impl ActivityTable {
    /// Its columns have the names that files use.
    pub(crate) fn new(table: milepost_engine::rows::Table) -> Self {
        Self { schema: Column::schema(&table.columns), columns: table.columns, segments: table.segments }
    }

    fn scan_files(&self, session: &dyn Session, columns: &[Column]) -> Result<Option<Arc<dyn ExecutionPlan>>> {
        let mut files = Vec::new();
        // Lists mostly want the latest rows. Once those are in hand, statistics rule out the older files.
        for segment in self.segments.iter().rev() {
            let Some(file) = segment.file() else { continue };
            let mut scanned = PartitionedFile::new("", file.bytes());
            scanned.object_meta.location = datafusion::object_store::path::Path::from_absolute_path(file.path())?;
            files.push(match segment.unchanged_rows().map_err(external)? {
                Some(rows) => scanned.with_extension(ParquetRowSelection::new(rows)),
                None => scanned,
            });
        }
        if files.is_empty() {
            return Ok(None);
        }
        let (url, environment) = (ObjectStoreUrl::local_filesystem(), session.runtime_env());
        let footers = environment.cache_manager.get_file_metadata_cache();
        let source = ParquetSource::new(Column::schema(columns))
            .with_table_parquet_options(session.table_options().parquet.clone())
            .with_pushdown_filters(true)
            .with_parquet_file_reader_factory(Arc::new(CachedParquetFileReaderFactory::new(
                environment.object_store(&url)?,
                footers,
            )));
        let count = session.config().target_partitions().min(files.len());
        let groups = (0..count).map(|first| FileGroup::new(files.iter().skip(first).step_by(count).cloned().collect()));
        let config = FileScanConfigBuilder::new(url, Arc::new(source)).with_file_groups(groups.collect()).build();
        Ok(Some(DataSourceExec::from_data_source(config)))
    }

    fn scan_pages(&self, session: &dyn Session, columns: &[Column]) -> Result<Arc<dyn ExecutionPlan>> {
        let pages: Vec<_> = self.segments.iter().flat_map(|segment| segment.pages().cloned()).collect();
        let (schema, count) =
            (Column::schema(columns), session.config().target_partitions().min(pages.len() / 8).max(1));
        let partition = |first: usize| -> Arc<dyn PartitionStream> {
            let pages = pages.iter().skip(first).step_by(count).cloned().collect();
            Arc::new(Pages { pages, columns: columns.into(), schema: schema.clone() })
        };
        Ok(Arc::new(StreamingTableExec::try_new(
            schema.clone(),
            (0..count).map(partition).collect(),
            None,
            [],
            false,
            None,
        )?))
    }
}

#[async_trait]
impl TableProvider for ActivityTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    /// Filters reach the files later, when the physical plan is optimised.
    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        _: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let wanted = projection.map_or_else(|| (0..self.columns.len()).collect(), <[usize]>::to_vec);
        let mut columns: Vec<Column> = wanted.iter().map(|index| self.columns[*index].clone()).collect();
        // Counting rows needs some column, and this is the cheapest.
        if columns.is_empty() {
            columns.push(Column::group());
        }
        let mut inputs = Vec::from_iter(self.scan_files(session, &columns)?);
        if inputs.is_empty() || self.segments.iter().any(|segment| segment.pages().next().is_some()) {
            inputs.push(self.scan_pages(session, &columns)?);
        }
        let rows = UnionExec::try_new(inputs)?;
        let no_columns = Vec::<(Arc<dyn PhysicalExpr>, String)>::new();
        if wanted.is_empty() { Ok(Arc::new(ProjectionExec::try_new(no_columns, rows)?)) } else { Ok(rows) }
    }
}

impl fmt::Debug for ActivityTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} segments", self.segments.len())
    }
}

struct Pages {
    pages: Vec<Arc<Page>>,
    columns: Arc<[Column]>,
    schema: SchemaRef,
}

impl PartitionStream for Pages {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _: Arc<TaskContext>) -> SendableRecordBatchStream {
        let columns = self.columns.clone();
        let batches = self.pages.clone().into_iter().map(move |page| page.batch(&columns).map_err(external));
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), futures::stream::iter(batches)))
    }
}

impl fmt::Debug for Pages {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} pages", self.pages.len())
    }
}
