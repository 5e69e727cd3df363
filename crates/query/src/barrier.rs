//! Keeps a reader's own expressions away from the rows that a view hides.
//!
//! The optimiser would evaluate them together with the row filter, and a cast that fails quotes its value. So the filtered
//! rows are planned on their own, and the reader's plan sees only a stream of them.

use std::sync::Arc;

use arrow::datatypes::SchemaRef;
use async_trait::async_trait;
use datafusion::catalog::{Session, TableProvider};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::expr_rewriter::unnormalize_col;
use datafusion::logical_expr::{
    BinaryExpr, Expr, LogicalPlan, LogicalPlanBuilder, Operator, TableProviderFilterPushDown, TableType, ident,
};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use datafusion::physical_plan::{ExecutionPlan, ExecutionPlanProperties};
use futures::TryStreamExt;

use crate::runner::veiled;

#[derive(Debug)]
pub(crate) struct Barrier(pub(crate) LogicalPlan);

/// Only such a condition may pass the barrier, where it spares reading most files.
fn cannot_fail(condition: &Expr) -> bool {
    use Operator::{Eq, Gt, GtEq, Lt, LtEq};
    let is_plain = |expr: &Expr| matches!(expr, Expr::Column(_) | Expr::Literal(..));
    match condition {
        Expr::BinaryExpr(BinaryExpr { left, op: Eq | Lt | LtEq | Gt | GtEq, right }) => {
            is_plain(left) && is_plain(right)
        }
        Expr::InList(among) => is_plain(&among.expr) && among.list.iter().all(is_plain),
        _ => false,
    }
}

#[async_trait]
impl TableProvider for Barrier {
    fn schema(&self) -> SchemaRef {
        self.0.schema().inner().clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        use TableProviderFilterPushDown::{Inexact, Unsupported};
        Ok(filters.iter().map(|filter| if cannot_fail(filter) { Inexact } else { Unsupported }).collect())
    }

    async fn scan(
        &self,
        session: &dyn Session,
        projection: Option<&[usize]>,
        filters: &[Expr],
        _: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let mut rows = LogicalPlanBuilder::from(self.0.clone());
        if let Some(condition) = filters.iter().cloned().map(unnormalize_col).reduce(Expr::and) {
            rows = rows.filter(condition)?;
        }
        if let Some(columns) = projection {
            rows = rows.project(columns.iter().map(|index| ident(self.0.schema().field(*index).name())))?;
        }
        let plan = session.create_physical_plan(&rows.build()?).await.map_err(veiled)?;
        let partition = |index| Arc::new(Partition { plan: plan.clone(), schema: plan.schema(), index }) as _;
        let partitions = (0..plan.output_partitioning().partition_count()).map(partition).collect();
        Ok(Arc::new(StreamingTableExec::try_new(plan.schema(), partitions, None, [], false, None)?))
    }
}

#[derive(Debug)]
struct Partition {
    plan: Arc<dyn ExecutionPlan>,
    schema: SchemaRef,
    index: usize,
}

impl PartitionStream for Partition {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let batches = futures::stream::iter([self.plan.execute(self.index, context)]).try_flatten();
        Box::pin(RecordBatchStreamAdapter::new(self.schema.clone(), batches.map_err(veiled)))
    }
}
