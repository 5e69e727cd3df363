//! Frees text that is kept from the memory of all the rows that it was read with.

use std::sync::Arc;

use arrow::array::{ArrayRef, AsArray, GenericByteViewArray};
use arrow::datatypes::{ByteViewType, DataType, FieldRef};
use datafusion::common::config::ConfigOptions;
use datafusion::common::tree_node::{Transformed, TransformedResult, TreeNode};
use datafusion::error::Result;
use datafusion::logical_expr::{ColumnarValue, Volatility, create_udf};
use datafusion::physical_expr::ScalarFunctionExpr;
use datafusion::physical_expr::expressions::Column;
use datafusion::physical_optimizer::PhysicalOptimizerRule;
use datafusion::physical_plan::projection::ProjectionExec;
use datafusion::physical_plan::sorts::sort::SortExec;
use datafusion::physical_plan::{ExecutionPlan, PhysicalExpr};

pub(crate) fn compact(array: &ArrayRef) -> ArrayRef {
    fn if_sparse<T: ByteViewType>(texts: &GenericByteViewArray<T>) -> Option<ArrayRef> {
        let held: usize = texts.data_buffers().iter().map(|buffer| buffer.capacity()).sum();
        (held > 2 * texts.total_buffer_bytes_used()).then(|| Arc::new(texts.gc()) as ArrayRef)
    }
    let compacted = array.as_string_view_opt().map_or_else(|| if_sparse(array.as_binary_view_opt()?), if_sparse);
    compacted.unwrap_or_else(|| array.clone())
}

/// A sort with a limit keeps a few rows from each of many pages, and would run out of memory holding those pages.
#[derive(Debug)]
pub(crate) struct CompactTopRows;

fn compacted(index: usize, field: &FieldRef, config: &ConfigOptions) -> Arc<dyn PhysicalExpr> {
    let column = Arc::new(Column::new(field.name(), index));
    if *field.data_type() != DataType::Utf8View {
        return column;
    }
    let run = |texts: &[ColumnarValue]| Ok(compact(&ColumnarValue::values_to_arrays(texts)?[0]).into());
    let function =
        create_udf("compact", vec![DataType::Utf8View], DataType::Utf8View, Volatility::Immutable, Arc::new(run));
    Arc::new(ScalarFunctionExpr::new("compact", function.into(), vec![column], field.clone(), config.clone().into()))
}

impl PhysicalOptimizerRule for CompactTopRows {
    fn optimize(&self, plan: Arc<dyn ExecutionPlan>, config: &ConfigOptions) -> Result<Arc<dyn ExecutionPlan>> {
        let feed = |input: Arc<dyn ExecutionPlan>| -> Result<Transformed<Arc<dyn ExecutionPlan>>> {
            let schema = input.schema();
            let columns =
                schema.fields().iter().enumerate().map(|(at, it)| (compacted(at, it, config), it.name().clone()));
            Ok(Transformed::yes(Arc::new(ProjectionExec::try_new(columns, input)?)))
        };
        let rewrite = |plan: Arc<dyn ExecutionPlan>| match plan.is::<SortExec>() && plan.fetch().is_some() {
            true => plan.map_children(feed),
            false => Ok(Transformed::no(plan)),
        };
        plan.transform_up(rewrite).data()
    }

    fn name(&self) -> &str {
        "compact_top_rows"
    }

    fn schema_check(&self) -> bool {
        true
    }
}
